package table

import (
	"bytes"
	"math"
	"slices"
)

// Rows steps through one block of a table. Text loses its outer spaces unless it
// is quoted; empty rows and repeats of the header are skipped.
type Rows struct {
	// Line is where the current row begins.
	Line int
	// Done is the share of the table up to the block's end, or 0 if that is not known.
	Done float64

	// table is the file that the block is from. In a folder of parts, order maps
	// the folder's columns to the file's, or to ^i for partition[i].
	table     *Table
	order     []int
	partition [][]byte
	// final marks a file's last block.
	final bool
	// err is a fault in the block, and failure one that follows it.
	err, failure error

	// A block is delimited text, which ends in a newline and lies in buffer;
	dialect
	text, buffer []byte
	next         int
	// quotedLine is the latest that began with a quoted cell.
	quotedLine int
	// or records, which are divided already. cells are the current row's.
	records []record
	cells   [][]byte
	// Or it is size rows of typed columns, of which at is the current one.
	columns  []typedColumn
	at, size int
	turns    []columnTurn
	// scratch holds the typed values that were asked for as text.
	scratch []byte
}

// columnTurn is a block's turn to decode a column.
type columnTurn struct {
	column int
	turn
}

// setColumns gives the block n typed columns, all unread.
func (r *Rows) setColumns(n int) {
	r.columns = slices.Grow(r.columns[:0], n)[:n]
	for i := range r.columns {
		r.columns[i].kind = unreadKind
	}
}

// record is a row of cells, with its place in the file.
type record struct {
	line  int
	cells [][]byte
}

// Next moves to the next row. It returns false at the end of the block, or at
// a fault, which Scan then reports.
func (r *Rows) Next() bool {
	if r.size > 0 {
		return r.nextTyped()
	}
	t := r.table
	for r.err == nil && (len(r.text) > 0 || len(r.records) > 0) {
		isText := len(r.records) == 0
		if !isText {
			r.Line, r.cells, r.records = r.records[0].line, r.records[0].cells, r.records[1:]
		} else if !r.split() {
			continue
		}
		if r.Line < t.firstLine || r.repeatsHeader() {
			continue
		}
		if r.final && t.skipTotal && isTotal(r.cells[0]) && len(r.records) == 0 && len(bytes.TrimLeft(r.text, " \r\n"+r.separator)) == 0 {
			t.Total = true
			continue
		}
		// Only in text can a cell too many mean that the others have shifted.
		if len(r.cells) > len(t.Header) && isText && !t.ragged && slices.ContainsFunc(r.cells[len(t.Header):], isFilled) {
			r.err = r.Errorf("the row has %d cells but the table has %d columns; put quotes round cells that hold %q",
				len(r.cells), len(t.Header), r.separator)
		}
		return r.err == nil
	}
	return false
}

func (r *Rows) nextTyped() bool {
	for r.at+1 < r.size {
		r.at++
		r.Line++
		if r.at+1 == r.size && r.final && r.table.skipTotal && isTotal(r.columns[0].cell(r.at, &r.scratch)) {
			r.table.Total = true
			break
		}
		for i := range r.columns {
			if r.table.keepsEmpty || r.columns[i].isFilled(r.at) {
				return true
			}
		}
	}
	return false
}

func isFilled(cell []byte) bool { return len(cell) > 0 }

func isTotal(label []byte) bool {
	label = bytes.TrimSuffix(label, []byte(":"))
	return len(label) > 2 && label[0] > '9' &&
		slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, func(word string) bool { return bytes.EqualFold(label, []byte(word)) })
}

// repeatsHeader finds the headers in the middle of files that were joined.
func (r *Rows) repeatsHeader() bool {
	t := r.table
	if !t.Recognised || t.Named {
		return false
	}
	header := t.start.rows[t.headerRow]
	if len(r.cells) != len(header) {
		return false
	}
	for i := len(header) - 1; i > 0; i-- {
		if string(r.cells[i]) != header[i] {
			return false
		}
	}
	return string(bytes.TrimPrefix(r.cells[0], []byte("\ufeff"))) == header[0]
}

// Errorf returns an error that names the current row.
func (r *Rows) Errorf(format string, args ...any) error {
	return r.table.Errorf(r.Line, format, args...)
}

// Width returns the number of the current row's cells in a table that is Ragged.
func (r *Rows) Width() int { return len(r.cells) }

// EndsBefore reports whether the current row is a line of text that stops short of a column.
func (r *Rows) EndsBefore(column int) bool {
	if r.order != nil {
		column = r.order[column]
	}
	return column >= len(r.cells) && r.newline != 0
}

// Cell returns a cell of the current row as text, which is valid until the
// block's end. It is empty if there is no value.
func (r *Rows) Cell(column int) []byte {
	if r.order != nil {
		if column = r.order[column]; column < 0 {
			return r.partition[^column]
		}
	}
	switch {
	case column < len(r.cells):
		return r.cells[column]
	case r.size > 0:
		return r.columns[column].cell(r.at, &r.scratch)
	}
	return nil
}

// typed returns the column and the range of the current row's values in it, or
// nil if the format holds only text.
func (r *Rows) typed(column int) (c *typedColumn, first, end int) {
	if r.order != nil {
		column = r.order[column]
	}
	if r.size == 0 || column < 0 {
		return nil, 0, 0
	}
	c = &r.columns[column]
	first, end = c.span(r.at)
	return c, first, end
}

// Whole returns a cell that the format holds as a whole number. For any other,
// ask for the Cell.
func (r *Rows) Whole(column int) (number int64, ok bool) {
	if c, first, end := r.typed(column); end == first+1 && c.kind == wholeKind {
		return c.wholes[first], true
	} else if end == first+1 && c.kind == doubleKind && math.Abs(c.reals[first]) < 1<<53 {
		return int64(c.reals[first]), c.reals[first] == math.Trunc(c.reals[first])
	}
	return 0, false
}

// Number returns a cell that the format holds as a number or a truth value, if
// it is finite as a float32. For any other, ask for the Cell.
func (r *Rows) Number(column int) (number float64, ok bool) {
	if c, first, end := r.typed(column); end == first+1 {
		return c.number(first)
	}
	return 0, false
}

// Float32s appends the numbers of a cell that holds one or a list of them. At an
// error, the result ends before the member at fault.
func (r *Rows) Float32s(column int, to []float32) ([]float32, error) {
	start := len(to)
	if c, first, end := r.typed(column); c != nil {
		for ; first < end; first++ {
			number, ok := c.number(first)
			if !ok {
				break
			}
			to = append(to, float32(number))
		}
		if first == end {
			return to, nil
		}
	}
	to = to[:start]
	for _, member := range Members(r.Cell(column)) {
		number, err := Numbers{}.Float32(member)
		if err != nil {
			return to, err
		}
		to = append(to, number)
	}
	return to, nil
}

// Members divides the text of a list of numbers, such as "[0.1, 0.2]", "{1,2}" or "1 2".
func Members(cell []byte) [][]byte {
	return bytes.FieldsFunc(cell, func(c rune) bool {
		return c <= ' ' || c == ',' || c == '|' || c == '[' || c == ']' || c == '{' || c == '}'
	})
}
