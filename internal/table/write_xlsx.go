package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

// xlsxRows writes text as strings, which a spreadsheet never takes for formulas.
type xlsxRows struct {
	w       io.Writer
	book    *excelize.File
	stream  *excelize.StreamWriter
	columns []Column
	values  []any
	rows    int
}

func newXLSX(w io.Writer, columns []Column) (sink, error) {
	x := &xlsxRows{w: w, book: excelize.NewFile(), columns: columns, values: make([]any, len(columns))}
	for i, column := range columns {
		x.values[i] = column.Name
	}
	var err error
	if x.stream, err = x.book.NewStreamWriter(x.book.GetSheetName(0)); err == nil {
		err = x.setRow()
	}
	if err != nil {
		return nil, errors.Join(err, x.book.Close())
	}
	return x, nil
}

func (x *xlsxRows) setRow() error {
	if x.rows++; x.rows > excelize.TotalRows {
		return fmt.Errorf("an xlsx sheet holds only %d rows; write .csv or .parquet", excelize.TotalRows)
	}
	return x.stream.SetRow("A"+strconv.Itoa(x.rows), x.values)
}

func (x *xlsxRows) add(row []Cell) error {
	for i, cell := range row {
		switch kind := x.columns[i].Kind; {
		case kind == Text && utf8.RuneCountInString(cell.Text) > excelize.TotalCellChars:
			return fmt.Errorf("%s is too long for an xlsx cell; write .csv or .parquet", Quote(cell.Text))
		case kind == Text:
			x.values[i] = cell.Text
		case kind == Whole:
			x.values[i] = int64(cell.Number)
		case math.IsNaN(cell.Number):
			x.values[i] = nil
		default:
			x.values[i] = float32(cell.Number)
		}
	}
	return x.setRow()
}

func (x *xlsxRows) end(whole bool) (err error) {
	if whole {
		if err = x.stream.Flush(); err == nil {
			err = x.book.Write(x.w)
		}
	}
	return errors.Join(err, x.book.Close())
}
