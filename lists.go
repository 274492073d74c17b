package evenhand

import (
	"cmp"
	"context"

	"github.com/evenhand-go/evenhand/internal/model"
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
	columns := listColumns()
	if r.origins[model.Average] > 0 {
		columns = append(columns, table.Column{Name: "personalised", Kind: table.Whole})
	}
	return &Table{func(ctx context.Context) table.Sheet {
		return table.Sheet{Columns: columns, Rows: func(add func([]table.Cell) error) error {
			return r.eachList(ctx, newListWriter(len(columns), add))
		}}
	}, append(d.Files(), m.path, o.Available)}, nil
}

func listColumns() []table.Column {
	return []table.Column{{Name: "user"}, {Name: "rank", Kind: table.Whole}, {Name: "item"}, {Name: "score", Kind: table.Real}}
}

// newListWriter returns what adds a row for each item of a list.
func newListWriter(columns int, add func([]table.Cell) error) func(List) error {
	var row [5]table.Cell
	return func(list List) error {
		if row[0].Text, row[4].Number = list.User, 0; list.Personalised {
			row[4].Number = 1
		}
		for place, item := range list.Items {
			row[1].Number, row[2].Text, row[3].Number = float64(place+1), item, float64(list.Scores[place])
			if err := add(row[:columns]); err != nil {
				return err
			}
		}
		return nil
	}
}
