package table

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// columnReader steps through one column of a Parquet file, row group by row group.
type columnReader struct {
	parquetField
	file *io.SectionReader
	// groups are those not begun, and the current one has left rows more.
	groups []format.RowGroup
	left   int
	pages  pageReader
	// level and value are the places reached in the current page.
	level, value int
	// err stays, since a reader that failed has lost its place.
	err error
}

// read appends the next n rows to a column that was reset.
func (c *columnReader) read(n int, to *typedColumn) error {
	if c.err != nil {
		return c.err
	}
	c.err = damaged(errors.New("a page can't be decoded")) // It stays if the library panics.
	c.err = c.readRows(n, to)
	return c.err
}

func (c *columnReader) readRows(n int, to *typedColumn) (err error) {
	if c.kind == unreadKind {
		return nil
	}
	for row := 0; row < n; {
		for c.left == 0 {
			if err := c.pages.open(&c.parquetField, c.file, c.groups[0].Columns[c.stored.Index()].MetaData); err != nil {
				return err
			}
			c.left, c.groups, c.level, c.value = int(c.groups[0].NumRows), c.groups[1:], 0, 0
		}
		rows := min(n-row, c.left)
		if c.isList() {
			err = c.readLists(rows, to)
		} else {
			err = c.readFlat(row, rows, to)
		}
		if row, c.left = row+rows, c.left-rows; err != nil {
			return err
		} else if c.left == 0 && (c.level < c.pages.levels || c.pages.left > 0) {
			return errRowCounts
		}
	}
	return nil
}

// more reports whether the row group has another entry, and turns the page for it if need be.
func (c *columnReader) more() (bool, error) {
	for c.level == c.pages.levels {
		if c.pages.left == 0 {
			return false, nil
		}
		if err := c.pages.next(); err != nil {
			return false, err
		}
		c.level, c.value = 0, 0
	}
	return true, nil
}

// readFlat appends n rows to a column that has some already.
func (c *columnReader) readFlat(have, n int, to *typedColumn) error {
	p, defined := &c.pages, byte(c.stored.MaxDefinitionLevel())
	for end := have + n; have < end; {
		if ok, err := c.more(); err != nil {
			return err
		} else if !ok {
			return errRowCounts
		}
		rows := min(end-have, p.levels-c.level)
		values := rows
		if p.nulls > 0 || len(to.start) > 0 {
			for row := len(to.start); row <= have; row++ {
				to.start = append(to.start, int32(row))
			}
			first := to.start[have]
			at := first
			for i := range rows {
				if p.nulls == 0 || p.definition[c.level+i] == defined {
					at++
				}
				to.start = append(to.start, at)
			}
			values = int(at - first)
		}
		if err := c.take(values, to); err != nil {
			return err
		}
		have, c.level = have+rows, c.level+rows
	}
	return nil
}

// readLists appends n rows of lists, each of which may go on in the next page.
func (c *columnReader) readLists(n int, to *typedColumn) error {
	p, defined := &c.pages, byte(c.stored.MaxDefinitionLevel())
	// A null among floats keeps its place, so that no coordinate moves.
	keepsNulls := c.stored.Optional() && (c.kind == singleKind || c.kind == doubleKind)
	if len(to.start) == 0 {
		to.start = append(to.start, 0)
	}
	for begun := 0; ; {
		ok, err := c.more()
		switch {
		case err != nil:
			return err
		case begun == n && (!ok || p.repetition[c.level] == 0):
			return nil
		case !ok || begun == 0 && p.repetition[c.level] != 0:
			return errRowCounts
		case p.repetition[c.level] == 0:
			to.start, begun = append(to.start, to.start[len(to.start)-1]), begun+1
		}
		end, first := &to.start[len(to.start)-1], c.level
		if c.level++; p.definition[first] == defined {
			for c.level < p.levels && p.repetition[c.level] != 0 && p.definition[c.level] == defined {
				c.level++
			}
			*end, err = *end+int32(c.level-first), c.take(c.level-first, to)
		} else if keepsNulls && p.definition[first] == defined-1 {
			*end, to.reals = *end+1, append(to.reals, math.NaN())
		}
		if err != nil {
			return err
		} else if *end > maxPageValues {
			return errLargePage
		}
	}
}

// take appends the page's next n values.
func (c *columnReader) take(n int, to *typedColumn) error {
	p, first := &c.pages, c.value
	c.value += n
	from, indexes := &p.values, []int32(nil)
	if p.indexed {
		from, indexes = &p.dictionary, p.indexes[first:c.value]
	}
	switch c.kind {
	case textKind:
		if !p.indexed {
			appendTexts(to, from.text, from.ends[first:c.value+1])
		}
		for at := 0; at < len(indexes) && len(to.text) <= MaxPageBytes; at++ {
			to.text = append(to.text, from.text[from.ends[indexes[at]]:from.ends[indexes[at]+1]]...)
			to.ends = append(to.ends, len(to.text))
		}
		if len(to.text) > MaxPageBytes {
			return errLargePage
		}
	case singleKind, doubleKind:
		to.reals = appendValues(to.reals, from.reals, indexes, first, n)
	default:
		to.wholes = appendValues(to.wholes, from.wholes, indexes, first, n)
	}
	return nil
}

// appendValues appends the values at the indexes or, if those are nil, the n from first on.
func appendValues[T any](to, from []T, indexes []int32, first, n int) []T {
	if indexes == nil {
		return append(to, from[first:first+n]...)
	}
	to = slices.Grow(to, n)[:len(to)+n]
	added := to[len(to)-n:]
	for at, i := range indexes {
		added[at] = from[i]
	}
	return to
}
