package synthetic

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/table"
)

var rowFiles = map[dataset.Feedback]string{dataset.Ratings: "ratings", dataset.Implicit: "interactions", dataset.Responses: "responses"}

// Files returns generated data as CSV files of the plain layout in a folder,
// whose rows are made as they are written. If wide is set, the interactions
// have a row per user, with the attributes and then a column per item.
func Files(ctx context.Context, o Options, folder string, wide bool) ([]table.Output, error) {
	o = o.withDefaults()
	work := fmt.Sprintf("generating %d users, %d items and %d rows", o.Users, o.Items, o.Rows)
	if err := memory.Check(o.bytes(wide), work, "lower {{user-count}}, {{item-count}} or {{rows}}"); err != nil {
		return nil, err
	}
	// Splitting a batch hashes every item, so a batch has at least as many rows.
	g, name := newGenerator(o, max(batchRows, o.Items)), rowFiles[o.Feedback]+".csv"
	if wide {
		return []table.Output{file(folder, name, withItemColumns(g.userSheet(), New(o))), file(folder, "items.csv", g.itemSheet(countingIDs("item", 0, o.Items)))}, nil
	}
	items := countingIDs("", 0, o.Items)
	return []table.Output{file(folder, name, g.rowSheet(ctx, items)), file(folder, "items.csv", g.itemSheet(items)), file(folder, "users.csv", g.userSheet())}, nil
}

func file(folder, name string, sheet table.Sheet) table.Output {
	return table.Output{Path: filepath.Join(folder, name), Write: sheet.As(name, nil)}
}

// rowSheet has each user's training, validation and test rows in turn.
func (g *generator) rowSheet(ctx context.Context, items *dataset.IDs) table.Sheet {
	columns := []table.Column{{Name: "user"}, {Name: "item"}}
	if name, ok := map[dataset.Feedback]string{dataset.Ratings: "rating", dataset.Responses: "correct"}[g.Feedback]; ok {
		columns = append(columns, table.Column{Name: name, Kind: table.Real})
	}
	return table.Sheet{Columns: columns, Rows: func(add func([]table.Cell) error) error {
		stage := progress.IfLong(ctx, "generating", len(g.batches))
		defer stage.End()
		for _, b := range g.batches {
			d, err := g.divided(progress.Muted(ctx), b, items)
			if err != nil {
				return err
			}
			if err := d.RowSheet(d.Train, d.Valid, d.Test).Rows(add); err != nil {
				return err
			}
			stage.Advance(1)
		}
		return nil
	}}
}

func (g *generator) userSheet() table.Sheet {
	return table.Sheet{Columns: []table.Column{{Name: "user"}, {Name: "gender"}, {Name: "age"}}, Rows: func(add func([]table.Cell) error) error {
		for _, b := range g.batches {
			for u, user := range b.users() {
				known := user.attributes()
				if err := add([]table.Cell{{Text: strconv.Itoa(b.lo + u + 1)}, {Text: known[0]}, {Text: known[1]}}); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

func (g *generator) itemSheet(ids *dataset.IDs) table.Sheet {
	return (&dataset.Dataset{Items: ids, ItemTable: g.itemTable(ids), Feedback: g.Feedback}).ItemSheet()
}

// withItemColumns adds the values to a sheet that has a row for each of d's users.
func withItemColumns(users table.Sheet, d *dataset.Dataset) table.Sheet {
	columns := slices.Clone(users.Columns)
	for _, item := range d.Items.All() {
		columns = append(columns, table.Column{Name: "item" + item, Kind: table.Real})
	}
	return table.Sheet{Columns: columns, Rows: func(add func([]table.Cell) error) error {
		all, u := d.All(), 0
		return users.Rows(func(start []table.Cell) error {
			cells := slices.Repeat([]table.Cell{{Number: math.NaN()}}, d.Items.Len())
			for at, item := range all.Items(u) {
				if cells[item].Number = 1; all.Value != nil {
					cells[item].Number = float64(all.Values(u)[at])
				}
			}
			u++
			return add(slices.Concat(start, cells))
		})
	}}
}
