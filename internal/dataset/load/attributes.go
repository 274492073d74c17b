package load

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/table"
)

// idTable is a table whose rows are each about one user or item.
type idTable struct {
	*table.Table
	kind string
	// idColumns together hold the id. With none, the rows are numbered from 1.
	idColumns  []int
	attributes []int
	// guess tells what was assumed of the ids.
	guess string
}

// Past both of these, the users' columns are read only when they are asked for.
const (
	heldColumns = 32
	heldCells   = 8 << 20
)

// read gathers the attributes, and calls visit, which may be nil, on each row.
// used are the columns that visit needs. reopen, unless it is nil, opens the table again.
func (t *idTable) read(ctx context.Context, s *settings, used []int, reopen func() (*idTable, error), visit func(id []byte, row *table.Rows) error) (*dataset.Table, error) {
	held, unread := t.attributes, []int(nil)
	if reopen != nil && len(held) > heldColumns && (t.Rows < 0 || t.Rows*len(held) > heldCells) {
		held = nil
		for _, column := range t.attributes {
			if s.names(t.Header[column]) {
				held = append(held, column)
			} else {
				unread = append(unread, column)
			}
		}
	}
	if t.Rows != 0 {
		t.Use(slices.Concat([]int{0}, t.idColumns, held, used)...)
	}
	if len(t.idColumns) == 0 {
		t.KeepEmptyRows()
	}
	b := dataset.NewTableBuilder(t.Name, namesOf(t.Table, held), t.Numbers)
	var id []byte
	err := t.Each(ctx, func(row *table.Rows) (err error) {
		if id, err = t.appendID(id[:0], row, b.Rows()+1); err != nil {
			return err
		}
		if b.Add(string(id), row.Line, func(i int) []byte { return row.Cell(held[i]) }); visit != nil {
			return visit(id, row)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	stage := progress.IfLarge(ctx, "sorting by id", b.Rows())
	defer stage.End()
	out := b.Finish()
	for i, c := range out.Columns {
		applyCodebook(c, t.Codebook(held[i]), s)
	}
	for _, column := range unread {
		out.Unread = append(out.Unread, dataset.UnreadColumn{Name: t.Header[column], Read: sync.OnceValues(func() (*dataset.Table, error) {
			return readOne(context.WithoutCancel(ctx), s, reopen, t.Header, column)
		})})
	}
	if unread != nil {
		t.Notes = append(t.Notes, fmt.Sprintf("%s is large, so %s such as %s are read only when they are named, as with {{protect}}.",
			t.Name, dataset.Count(len(unread), "column"), table.List(namesOf(t.Table, unread[:min(3, len(unread))]), 3)))
	}
	return out, nil
}

// names reports whether an option speaks of one of the users' columns.
func (s *settings) names(column string) bool {
	return s.bins[dataset.Key(column)] != nil || s.missing[dataset.Key(column)] != nil || s.Sampling.names(column)
}

// readOne reads a table again, for one of the columns in header.
func readOne(ctx context.Context, s *settings, reopen func() (*idTable, error), header []string, column int) (*dataset.Table, error) {
	t, err := reopen()
	if err != nil {
		return nil, err
	}
	defer t.Close()
	if !slices.Equal(t.Header, header) {
		return nil, fmt.Errorf("%s has changed since it was read; read it again", t.Name)
	}
	t.attributes = []int{column}
	out, err := t.read(ctx, s, nil, nil, nil)
	finishColumns(out, false)
	return out, err
}

func (t *idTable) appendID(id []byte, row *table.Rows, number int) ([]byte, error) {
	if len(t.idColumns) == 0 {
		return strconv.AppendInt(id, int64(number), 10), nil
	}
	for i, column := range t.idColumns {
		cell := row.Cell(column)
		if len(cell) == 0 {
			return nil, row.Errorf("the row has no %s id; fill it in or remove the row", t.kind)
		} else if i > 0 {
			id = append(id, '+')
		}
		id = append(id, cell...)
	}
	return id, nil
}

// describe says what was read, and assumed.
func (t *idTable) describe(read *dataset.Table) (file dataset.File, notes []string) {
	file = fileOf(t.Table)
	file.Rows, file.Columns[t.kind] = len(read.ID), "the rows' numbers"
	for i, column := range t.idColumns {
		if i == 0 {
			file.Columns[t.kind] = t.Header[column]
		} else {
			file.Columns[t.kind] += "+" + t.Header[column]
		}
	}
	rounded := Rounded(t.Name, t.kind, read.IDs, slices.ContainsFunc(t.idColumns, t.IsFloat32))
	return file, slices.DeleteFunc(append([]string{t.guess, rounded}, t.Notes...), func(note string) bool { return note == "" })
}

// nameOf shows a column in a message.
func nameOf(t *table.Table, column int) string {
	if t.Header[column] == "" {
		return fmt.Sprint("column ", column+1)
	}
	return table.Quote(t.Header[column])
}

// hasRowNumbers reports whether the first of several columns only counts the rows.
func hasRowNumbers(t *table.Table) bool {
	return len(t.Header) > 1 && IsIndex(t.Header[0]) && isCounting(sampleColumn(t, 0))
}
