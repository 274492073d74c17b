package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

const (
	// sampleRows is how many rows are looked at to understand a table.
	sampleRows = 100
	// firstBytes is how much is read at first in search of them.
	firstBytes = 8 << 10
)

// holdsSample settles for a few rows where they are long.
func (t *Table) holdsSample() bool {
	rows := bytes.Count(t.pending, []byte{t.newline})
	return rows > 2*sampleRows || rows >= 4 && len(t.pending) >= blockBytes
}

var errEmpty = errors.New("is empty")

// A sample is the first rows of a table as one dialect divides them.
type sample struct {
	dialect
	rows  [][]string
	lines []int
	err   error
}

func (t *Table) understand(o Options) error {
	for size := firstBytes; !t.drained && len(t.pending) <= MaxLineBytes && !t.holdsSample(); size *= 2 {
		if err := t.fill(min(size, MaxLineBytes+1)); err != nil {
			return err
		}
	}
	s, header := t.choose(o)
	if len(s.rows) == 0 {
		return cmp.Or(s.err, fmt.Errorf("%s %w", t.Name, errEmpty))
	}
	if t.Recognised = header >= 0; t.named {
		header, t.Recognised = 0, o.IsHeader != nil && o.IsHeader(s.rows[0])
	} else if !t.Recognised {
		if s.err != nil {
			return s.err
		}
		header = s.firstFullRow()
	}
	t.dialect, t.Header, t.Sample, t.Titles = s.dialect, s.rows[header], s.rows[header+1:], header
	t.headerLine, t.firstLine = s.lines[header], s.lines[header]+1
	if t.Recognised && t.newline != rowEnd && hasRowNames(t.Header, t.Sample) {
		t.Header = slices.Insert(t.Header, 0, "")
	}
	t.Numbers = numbersOf(s.rows[header:], s.separator)
	return nil
}

// hasRowNames reports whether the rows are numbered in a column that has no
// cell in the header, as R's write.table leaves them.
func hasRowNames(header []string, rows [][]string) bool {
	for i, row := range rows {
		if len(trimEnd(row)) != len(header)+1 || row[0] != strconv.Itoa(i+1) {
			return false
		}
	}
	return len(rows) > 1
}

// choose takes the first separator that shows a header, or else the first that
// divides most rows. The header's index is -1 if there is none.
func (t *Table) choose(o Options) (sample, int) {
	separators := o.Separators
	if separators == nil {
		separators = []string{"::", "\t", ";", ",", "|", " "}
	}
	var samples []sample
	for _, separator := range separators {
		s := t.sample(dialect{separator, t.newline, o.Literal || separator == "::"})
		samples = append(samples, s)
		// Any title may be words with spaces, so spaces are a last resort.
		if separator == " " && slices.ContainsFunc(samples[:len(samples)-1], sample.divided) {
			break
		}
		if header := s.header(o.IsHeader); header >= 0 && (s.divided() || len(s.rows) <= 2*header+2) && len(s.rows[header]) > 1 {
			return s, header
		}
	}
	s := samples[0]
	if i := slices.IndexFunc(samples, sample.divided); i >= 0 {
		s = samples[i]
	} else if i := slices.Index(separators, ","); i >= 0 {
		s = samples[i]
	}
	return s, s.header(o.IsHeader)
}

func (t *Table) sample(d dialect) sample {
	s := sample{dialect: d}
	text, err := t.wholeRowsOf(d)
	rows := Rows{dialect: d, table: t, text: text, next: t.base, err: err}
	if rows.err == nil {
		rows.err = rows.checkText()
	}
	for cells := 0; len(rows.text) > 0 && rows.err == nil && len(s.rows) < sampleRows && cells < 4*MaxColumns; {
		if rows.split() {
			row := make([]string, len(rows.Cells))
			for i, cell := range rows.Cells {
				row[i] = string(cell)
			}
			s.rows, s.lines, cells = append(s.rows, row), append(s.lines, rows.Line), cells+len(row)
		}
	}
	if len(text) == 0 && !t.drained && err == nil {
		rows.err = t.tooLong()
	}
	s.err = rows.err
	return s
}

// divided reports whether the separator is in most rows below any titles.
func (s sample) divided() bool {
	lower, n := s.rows[len(s.rows)/2:], 0
	for _, row := range lower {
		if len(row) > 1 {
			n++
		}
	}
	return 2*n > len(lower)
}

func (s sample) header(isHeader func([]string) bool) int {
	if isHeader == nil || len(s.rows) == 0 {
		return -1
	}
	full := s.firstFullRow()
	for i, row := range s.rows[:min(len(s.rows), full+20)] {
		// Above the first full row "User" may be a title, and below it
		// "student" may be data.
		if i < full && filled(row) < 2 || i > full && slices.ContainsFunc(row, IsNumber) {
			continue
		}
		if isHeader(row) {
			return i
		}
	}
	return -1
}

// firstFullRow skips titles, which have fewer cells than the rows below them.
func (s sample) firstFullRow() int {
	var widths, fills []int
	for _, row := range s.rows[len(s.rows)/2:] {
		widths, fills = append(widths, len(trimEnd(row))), append(fills, filled(row))
	}
	width, fill := slices.Min(widths), slices.Max(fills)
	return max(0, slices.IndexFunc(s.rows, func(row []string) bool {
		return len(trimEnd(row)) >= width && (2*filled(row) > fill || fill == 2 && row[0] == "")
	}))
}

func trimEnd(row []string) []string {
	for len(row) > 0 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	return row
}

func filled(row []string) (n int) {
	for _, cell := range row {
		if cell != "" {
			n++
		}
	}
	return n
}
