package evenhand

import (
	"cmp"
	"context"

	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Lists returns user, rank, item and score for each user of d. If some new user
// has no known item, a further column, personalised, marks that list with 0.
func (m *Model) Lists(ctx context.Context, d *Dataset, o RecommenderOptions) (_ *Table, err error) {
	defer typed(&err)
	if err := cmp.Or(m.check(), d.check()); err != nil {
		return nil, err
	}
	r, err := m.NewRecommender(ctx, d, o)
	if err != nil {
		return nil, err
	}
	users := r.audience.Users.Len()
	// A block of lists holds about a million items.
	size := min(max(1<<20/min(r.options.K, m.inner.Items.Len()), 256), 1<<14)
	block := func(ctx context.Context, i int) ([]List, error) {
		return r.lists(ctx, i*size, min((i+1)*size, users))
	}
	columns := listColumns()
	if r.origins[model.Average] > 0 {
		columns = append(columns, table.Column{Name: "personalised", Kind: table.Whole})
	}
	return &Table{func(ctx context.Context) table.Sheet {
		return table.Sheet{Columns: columns, Rows: func(add func([]table.Cell) error) error {
			stage := progress.Begin(ctx, "recommend", users)
			defer stage.End()
			for i := range parallel.Chunks(users, size) {
				lists, err := block(ctx, i)
				if err := cmp.Or(err, ctx.Err(), addLists(lists, len(columns), add)); err != nil {
					return err
				}
				stage.Advance(len(lists))
			}
			return nil
		}}
	}, append(d.Files(), m.path, o.Available)}, nil
}

func listColumns() []table.Column {
	return []table.Column{{Name: "user"}, {Name: "rank", Kind: table.Whole}, {Name: "item"}, {Name: "score", Kind: table.Real}}
}

func addLists(lists []List, columns int, add func([]table.Cell) error) error {
	var row [5]table.Cell
	for _, list := range lists {
		if row[0].Text, row[4].Number = list.User, 0; list.Personalised {
			row[4].Number = 1
		}
		for place, item := range list.Items {
			row[1].Number, row[2].Text, row[3].Number = float64(place+1), item, float64(list.Scores[place])
			if err := add(row[:columns]); err != nil {
				return err
			}
		}
	}
	return nil
}
