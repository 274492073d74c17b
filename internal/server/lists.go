package server

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

type scoredItem struct {
	Item  string  `json:"item"`
	Score float32 `json:"score"`
}

// List is what both routes for lists reply. It is exported for huma to see its fields.
type List struct {
	Items        []scoredItem `json:"items" nullable:"false" doc:"The best first; fewer than k if there are no more candidates"`
	Personalised bool         `json:"personalised" doc:"False for a user with no item that the model knows, who gets the average user's list"`
	Named
}

// list makes p's list of k items, where zero means the default, and counts it as served.
func (s *Server) list(e *edition, b *bench, p person, k int) (List, error) {
	if e.Scorer == nil {
		return List{}, unprocessable(model.ErrNoItems)
	}
	if k > s.options.MaxK {
		return List{}, unprocessable(fmt.Errorf("k is %d, over this server's limit of %d", k, s.options.MaxK))
	}
	if s.options.KeepSeen {
		p.seen = nil
	}
	best := b.ranker.Top(p.vector, p.seen, cmp.Or(k, s.options.K))
	if e.exposure != nil {
		e.exposure.count(best, p.seen)
	}
	items := make([]scoredItem, len(best))
	for i, entry := range best {
		items[i] = scoredItem{e.Items.At(int(entry.Item)), e.ListScore(entry.Score)}
	}
	return List{items, p.personalised, e.named()}, nil
}

type listRequest struct {
	ID string `path:"id" doc:"The user's id, percent-encoded"`
	K  int    `query:"k" minimum:"1" doc:"Length of the list (default: the server's --k)"`
}

func (s *Server) listForUser(e *edition, in *listRequest) (List, error) {
	b := e.take()
	defer e.benches.Put(b)
	p, err := e.find(b, in.ID)
	if err != nil {
		return List{}, err
	}
	return s.list(e, b, p, in.K)
}

type interaction struct {
	Item  string   `json:"item"`
	Value *float32 `json:"value,omitempty" doc:"A rating, or 1 for a right answer and 0 for a wrong one; a model that only ranks needs none"`
}

type newUser struct {
	History []interaction `json:"history"`
	K       int           `json:"k,omitempty" minimum:"1" doc:"Length of the list (default: the server's --k)"`
}

type newUserReply struct {
	List
	Vector       []float32 `json:"vector" nullable:"false" doc:"The user's filtered vector"`
	UnknownItems int       `json:"unknown_items" doc:"How many entries of the history were left out, because the model does not know the item"`
}

func (s *Server) listForHistory(e *edition, in *struct{ Body newUser }) (newUserReply, error) {
	if err := e.CanEncode(); err != nil {
		return newUserReply{}, unprocessable(err)
	}
	known, err := e.knownRows(in.Body.History)
	if err != nil {
		return newUserReply{}, unprocessable(err)
	}
	b := e.take()
	defer e.benches.Put(b)
	items, values := distinct(known)
	p := e.fold(b, items, values)
	list, err := s.list(e, b, p, in.Body.K)
	return newUserReply{list, e.exported(p.vector), len(in.Body.History) - len(known)}, err
}

type row struct {
	item  int32
	value float32
}

func (e *edition) knownRows(history []interaction) ([]row, error) {
	var known []row
	for at, entry := range history {
		var value float32
		if e.Task != scorer.Ranking {
			if err := e.checkValue(entry.Value); err != nil {
				return nil, fmt.Errorf("body.history[%d]: %w", at, err)
			}
			value = *entry.Value
		}
		if i, ok := e.Items.Index(entry.Item); ok {
			known = append(known, row{int32(i), value})
		}
	}
	return known, nil
}

func (e *edition) checkValue(value *float32) error {
	switch {
	case value == nil:
		return fmt.Errorf("%s needs a value with each item", e.Kind)
	case e.Task == scorer.Response && *value != 0 && *value != 1:
		return fmt.Errorf("%s takes 1 for a right answer and 0 for a wrong one; leave out what was not answered", e.Kind)
	case e.Task == scorer.Rating && (*value < e.Scale[0] || *value > e.Scale[1]):
		return fmt.Errorf("the value is outside the model's ratings, which run from %g to %g", e.Scale[0], e.Scale[1])
	}
	return nil
}

// distinct returns the items in ascending order, each with the mean of its values.
func distinct(rows []row) (items []int32, values []float32) {
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.item, b.item), cmp.Compare(a.value, b.value)) })
	for len(rows) > 0 {
		n, sum := 0, 0.0
		for ; n < len(rows) && rows[n].item == rows[0].item; n++ {
			sum += float64(rows[n].value)
		}
		items, values, rows = append(items, rows[0].item), append(values, float32(sum/float64(n))), rows[n:]
	}
	return items, values
}
