package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Options say what is known of a table before it is read.
type Options struct {
	// Encoding names that of text with no byte-order mark; empty is UTF-8.
	Encoding string
	// Separators are those to choose from, the likeliest first; nil is the usual ones.
	Separators []string
	// Literal text has no quoting.
	Literal bool
	// IsHeader recognises the header row, so that titles above it are skipped.
	IsHeader func(cells []string) bool
}

// Table is an open table. Its rows can be read once, by Scan or Each.
type Table struct {
	Name string
	// Header is the row that IsHeader recognised, or else the first row that
	// is not a title.
	Header     []string
	Recognised bool
	// Sample holds the first few rows below Header.
	Sample [][]string
	// Titles counts the rows above Header that were not empty.
	Titles  int
	Numbers Numbers

	dialect
	headerLine, firstLine int
	// unit is what a place in the file is called, and base is the first one's number.
	unit string
	base int

	closer  io.Closer
	source  io.Reader
	pending []byte
	line    int
	drained bool
}

// Open reads the start of a table, and works out its separator and header.
func Open(file File, o Options) (*Table, error) {
	in, err := file.input()
	if err != nil {
		return nil, err
	}
	t := &Table{Name: file.Name, closer: in, unit: "row", base: 1}
	switch format, _ := Format(file.Name); format {
	case ".xls", ".ods", ".sav", ".dta", ".rds", ".json", ".jsonl", ".npy", ".zip":
		err = fmt.Errorf("%s files are not read here; save the table as CSV, Parquet or xlsx", format)
	default:
		t.unit = "line"
		t.source, err = decode(in, o.Encoding)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", t.Name, err)
	} else {
		t.line = t.base
		err = t.understand(o)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func decode(in io.Reader, name string) (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop
	if name != "" {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, fmt.Errorf("--encoding %s is not known; try utf-8, utf-16le, latin1, windows-1252, shift_jis or gbk", Quote(name))
		}
		if encoding != unicode.UTF8 {
			decoder = encoding.NewDecoder()
		}
	}
	return transform.NewReader(bufio.NewReaderSize(in, 64<<10), unicode.BOMOverride(decoder)), nil
}

// Close releases the file.
func (t *Table) Close() { _ = t.closer.Close() }

// Errorf returns an error that names a line of the table.
func (t *Table) Errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s, %s %d: %w", t.Name, t.unit, line, fmt.Errorf(format, args...))
}

// Headerless says that Header is in fact the first row of data, and gives the
// first columns their names. The others have none.
func (t *Table) Headerless(names ...string) {
	t.Sample = slices.Insert(t.Sample, 0, t.Header)
	t.Header = make([]string, len(t.Header))
	copy(t.Header, names)
	t.Recognised, t.firstLine = false, t.headerLine
}

// sampleRows is how many rows are looked at to understand a table.
const sampleRows = 100

// A sample is the first rows of a table as one dialect divides them.
type sample struct {
	dialect
	rows  [][]string
	lines []int
	err   error
}

func (t *Table) understand(o Options) error {
	if err := t.fill(blockBytes); err != nil {
		return err
	}
	for !t.drained && len(t.pending) <= MaxLineBytes && bytes.Count(t.pending, []byte{'\n'}) < 4 {
		if err := t.fill(2 * len(t.pending)); err != nil {
			return err
		}
	}
	t.newline = '\n'
	if bytes.IndexByte(t.pending, '\n') < 0 && bytes.IndexByte(t.pending, '\r') >= 0 ||
		bytes.Count(t.pending, []byte{'\r'}) > 2*bytes.Count(t.pending, []byte{'\n'}) {
		t.newline = '\r'
	}
	s, header := t.choose(o)
	if len(s.rows) == 0 {
		return cmp.Or(s.err, fmt.Errorf("%s is empty", t.Name))
	}
	if t.Recognised = header >= 0; !t.Recognised {
		if s.err != nil {
			return s.err
		}
		header = s.firstFullRow()
	}
	t.dialect, t.Header, t.Sample, t.Titles = s.dialect, s.rows[header], s.rows[header+1:], header
	t.headerLine, t.firstLine = s.lines[header], s.lines[header]+1
	t.Numbers = numbersOf(s.rows[header:], s.separator)
	return nil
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

// fill reads until size bytes are pending or the file ends.
func (t *Table) fill(size int) error {
	if t.drained || len(t.pending) >= size {
		return nil
	}
	have := len(t.pending)
	t.pending = slices.Grow(t.pending, size+1-have)
	n, err := io.ReadFull(t.source, t.pending[have:size])
	t.pending = t.pending[:have+n]
	if t.drained = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !t.drained {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	return nil
}

// wholeRowsOf returns the complete rows among the pending bytes.
func (t *Table) wholeRowsOf(d dialect) ([]byte, error) {
	if t.drained && len(t.pending) > 0 {
		return append(t.pending, d.newline), nil
	}
	n := d.wholeRows(t.pending)
	if len(t.pending) > MaxLineBytes && d.wholeRows(t.pending[:MaxLineBytes]) == 0 {
		return nil, t.tooLong()
	}
	return t.pending[:n], nil
}

func (t *Table) tooLong() error {
	return t.Errorf(t.line, "the row is longer than the limit of %d MiB; is this a table, and is every quote closed?", MaxLineBytes>>20)
}
