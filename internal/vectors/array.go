package vectors

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/table"
)

func (f File) scanArray(ctx context.Context, visit func(Block) error) error {
	array, err := f.openArray()
	if err != nil {
		return err
	}
	defer array.Close()
	if err := f.checkDim(array.Cols); err != nil {
		return err
	}
	if array.Name != "" && f.Key == "" {
		f.warnf("%s: took the array %s.", f.Path, table.Quote(array.Name))
	}
	if f.expect != nil {
		if err := f.expect(array.Rows, array.Cols); err != nil {
			return err
		}
	}
	var ids dataset.IDList
	if f.IDs != "" {
		if ids, err = f.readIDs(ctx); err != nil {
			return err
		}
		if ids.Len() != array.Rows {
			return fmt.Errorf("%s has %d vectors and %s has %d ids; %s", f.Path, array.Rows, f.IDs, ids.Len(), likelyFix(array, ids.Len()))
		}
	}
	stage := progress.IfLong(ctx, "reading "+filepath.Base(f.Path), array.Rows)
	defer stage.End()
	step := blockNumbers / array.Cols
	for lo := 0; lo < array.Rows && ctx.Err() == nil; lo += step {
		rows := min(step, array.Rows-lo)
		b := Block{make([]string, rows), kernel.NewMatrix(rows, array.Cols)}
		for i := 0; i < rows && f.IDs != ""; i++ {
			b.IDs[i] = ids.At(lo + i)
		}
		if err := array.Read(lo, b.Vectors.Data); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		for at, number := range b.Vectors.Data {
			if !Usable(number) {
				return fmt.Errorf("%s, at [%d, %d]: %w", f.Path, lo+at/array.Cols, at%array.Cols, unusable(number))
			}
		}
		if err := visit(b); err != nil {
			return err
		}
		stage.Advance(rows)
	}
	return ctx.Err()
}

func likelyFix(array *table.Array, ids int) string {
	switch ids {
	case array.Rows - 1:
		return "the likely cause is a padding row, such as row 0 in RecBole or padding_idx in PyTorch: save the array without it"
	case array.Rows + 1:
		return "if the first line of the ids is a header, remove it"
	case array.Cols:
		return "save the array transposed, with a row for each id"
	default:
		return "give one id a line, in the order of the rows"
	}
}

func (f File) readIDs(ctx context.Context) (ids dataset.IDList, err error) {
	t, err := table.Open(table.Path(f.IDs), table.Options{Encoding: f.Encoding, Separators: []string{""}, Literal: true})
	if err != nil {
		return ids, err
	}
	defer t.Close()
	t.Headerless()
	err = t.Each(ctx, func(row *table.Rows) error {
		ids.Add(string(row.Cell(0)))
		return nil
	})
	return ids, err
}
