package synthetic

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Files returns generated data as CSV files of the plain layout in a folder. If
// wide is set, the interactions have a row per user, with the attributes and
// then a column per item.
func Files(o Options, folder string, wide bool) ([]table.Output, error) {
	o = o.withDefaults()
	work := fmt.Sprintf("generating %d users, %d items and %d rows", o.Users, o.Items, o.Rows)
	if err := memory.Check(o.bytes(), work, "lower {{user-count}}, {{item-count}} or {{rows}}"); err != nil {
		return nil, err
	}
	d := New(o)
	gender, errGender := d.Attribute("gender")
	age, errAge := d.Attribute("age")
	file := func(name string, sheet table.Sheet) table.Output {
		return table.Output{Path: filepath.Join(folder, name), Write: sheet.As(name, nil)}
	}
	users, rows := d.UserSheet([]dataset.Attribute{gender, age}), d.RowSheet(d.Train, d.Valid, d.Test)
	if d.Feedback == dataset.Responses {
		rows.Columns[2].Name = "correct"
	}
	if wide {
		d.Items = countingIDs("item", d.Items.Len())
		d.ItemTable.IDs, rows = d.Items, withItemColumns(users, d)
	}
	name := map[dataset.Feedback]string{dataset.Ratings: "ratings.csv", dataset.Implicit: "interactions.csv", dataset.Responses: "responses.csv"}[d.Feedback]
	files := []table.Output{file(name, rows), file("items.csv", d.ItemSheet())}
	if !wide {
		files = append(files, file("users.csv", users))
	}
	return files, cmp.Or(errGender, errAge)
}

// withItemColumns adds the values to a sheet that has a row for each of d's users.
func withItemColumns(users table.Sheet, d *dataset.Dataset) table.Sheet {
	columns := slices.Clone(users.Columns)
	for _, item := range d.Items.All() {
		columns = append(columns, table.Column{Name: item, Kind: table.Real})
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
