//go:build linux

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/table"
)

// formats reads the same ten million ratings as CSV and as Parquet, in turns.
func (b *bench) formats() error {
	header("Ids", "CSV", "Parquet", "Parquet ÷ CSV: time", "memory")
	for _, ids := range []struct {
		name string
		kind table.Kind
	}{{"numbers", table.Whole}, {"text", table.Text}} {
		if !b.only.MatchString(ids.name) {
			continue
		}
		names := [2]string{"ratings.csv", "ratings.parquet"}
		sheet := randomRatings(ids.kind)
		output := func(name string) table.Output {
			return table.Output{Path: filepath.Join(b.dir, name), Write: sheet.As(name, nil)}
		}
		if err := table.WriteFiles(context.Background(), output(names[0]), output(names[1])); err != nil {
			return err
		}
		inspect := func(name string) func() (cost, error) {
			return func() (cost, error) { return b.evenhand("inspect --data " + name) }
		}
		costs, err := b.medians(inspect(names[0]), inspect(names[1]))
		if err != nil {
			return err
		}
		csv, parquet := costs[0], costs[1]
		row(ids.name, csv.String(), parquet.String(), fmt.Sprintf("%.2f", parquet.seconds/csv.seconds), fmt.Sprintf("%.2f", parquet.megabytes/csv.megabytes))
	}
	return nil
}

// randomRatings are made as they are written, since a child's peak memory is
// never reported as less than its parent's.
func randomRatings(ids table.Kind) table.Sheet {
	const rows, users, items = 10_000_000, 100_000, 10_000
	return table.Sheet{
		Columns: []table.Column{{Name: "user", Kind: ids}, {Name: "item", Kind: ids}, {Name: "rating", Kind: table.Real}},
		Rows: func(add func([]table.Cell) error) (err error) {
			row := make([]table.Cell, 3)
			for i := uint64(0); i < rows && err == nil; i++ {
				user := i % users
				item := (random.Mix(user)%items + i/users*97) % items
				row[0], row[1] = table.Cell{Text: "u" + strconv.FormatUint(user, 10), Number: float64(user)}, table.Cell{Text: "i" + strconv.FormatUint(item, 10), Number: float64(item)}
				row[2].Number = float64(1 + random.Mix(i)%5)
				err = add(row)
			}
			return err
		},
	}
}
