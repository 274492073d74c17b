package evenhand

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/report"
	"github.com/evenhand-go/evenhand/internal/rerank"
	"github.com/evenhand-go/evenhand/internal/setting"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Reranking is the lists that [Rerank] made, with what they meet and what that
// cost. Its JSON form is that of the rerank command.
type Reranking struct {
	doc         report.Reranking
	options     RerankOptions
	constraints *rerank.Constraints
	users       *dataset.IDs
	data        *dataset.Dataset
	inputs      []string
	// tested says that the data has test rows.
	tested bool
}

func (r *Reranking) hasLists() bool { return r != nil && r.doc.Result != nil && r.doc.Lists != nil }

// Met reports whether the lists meet every limit.
func (r *Reranking) Met() bool { return r.hasLists() && r.doc.Met }

// Lists returns each user's, with the ranker's own scores.
func (r *Reranking) Lists() (lists []List) {
	for u := 0; r.hasLists() && u < r.users.Len(); u++ {
		lists = append(lists, r.list(u, r.doc.Lists[u]))
	}
	return lists
}

func (r *Reranking) list(u int, entries []rank.Entry) List {
	return newList(r.users.At(u), r.constraints.Items, entries, true)
}

// Prices returns, by group, what another service should add to its scores for
// nearly the same lists. FA*IR has none.
func (r *Reranking) Prices() map[string]float64 {
	if !r.hasLists() || r.doc.Method != byPrices {
		return nil
	}
	prices := map[string]float64{}
	for _, g := range r.doc.Groups {
		prices[g.Name] = g.Price
	}
	return prices
}

// Save writes a table of user, rank, item and score and, unless its path is
// empty, one of group and price. Both appear whole or not at all.
func (r *Reranking) Save(ctx context.Context, lists, prices string) (err error) {
	defer typed(&err)
	if !r.hasLists() {
		return errors.New("there are no lists to save")
	}
	files := []table.Output{sheetFile(ctx, lists, table.Sheet{Columns: listColumns(), Rows: func(add func([]table.Cell) error) error {
		write := newListWriter(len(listColumns()), add)
		stage := progress.Begin(ctx, "writing lists", len(r.doc.Lists))
		defer stage.End()
		for u, list := range r.doc.Lists {
			if err := write(r.list(u, list)); err != nil {
				return err
			}
			stage.Advance(1)
		}
		return nil
	}})}
	if prices != "" && len(r.Prices()) == 0 {
		return invalidf("there are no {{prices}} without {{balance}}, or with {{method}} fair")
	} else if prices != "" {
		files = append(files, sheetFile(ctx, prices, r.constraints.PriceSheet(r.doc.Prices())))
	}
	written, err := writeFiles(ctx, r.inputs, files...)
	if err == nil {
		r.doc.Files = written.Files
	}
	return err
}

// WriteText writes what was met, and its price, for a terminal.
func (r *Reranking) WriteText(w io.Writer) {
	if r.doc.Result != nil {
		r.doc.WriteText(w)
	}
}

// MarshalJSON implements [json.Marshaler].
func (r *Reranking) MarshalJSON() ([]byte, error) {
	doc := r.doc
	doc.Notes = spelled(doc.Notes, setting.Flag)
	return json.Marshal(doc)
}
