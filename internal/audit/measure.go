package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/rerank"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Part is the per-user work of an audit for a range of users. It can be sent
// with encoding/gob, and holds no attribute.
type Part struct {
	Lo, Hi int
	// Plan tells the parts of one audit from those of another.
	Plan   string
	Models []Measured
}

// Measured is what one model made of a range of users.
type Measured struct {
	// Predictions has an entry per test row.
	Predictions []float32
	// Lists hide the training rows, and Served all rows. They have an entry per
	// ranked user.
	Lists, Served [][]int32
}

// Users returns the end of the range that the parts of an audit must cover.
func Users(models []Subject) int {
	n := 0
	for _, s := range models {
		n = max(n, s.Model.Users.Len())
	}
	return n
}

// Measure predicts and ranks for the users from lo to hi in each model's own
// order. A range may reach past a model's last user.
func Measure(ctx context.Context, models []Subject, d *dataset.Dataset, o Options, lo, hi int) (*Part, error) {
	if lo < 0 || hi < lo {
		return nil, fmt.Errorf("%d to %d is not a range of users", lo, hi)
	}
	p, err := newPlan(ctx, models, d, o)
	if err != nil {
		return nil, err
	}
	return p.measure(ctx, lo, hi)
}

func (p *plan) key() string {
	d := p.subjects[0].data
	// The terms hold paths, which differ by machine. Of them, only the stock changes a part.
	o := p.Options
	o.Terms = rerank.Terms{}
	key := fmt.Sprint(d.Fingerprint(), d.Valid.Len(), d.Test.Len(), o)
	for _, s := range p.subjects {
		key += fmt.Sprint(" ", s.Checksum, len(s.ranked))
		if s.recommends() && s.terms.Available != nil {
			key += fmt.Sprintf(" %x", sha256.Sum256(fmt.Append(nil, s.terms.Available)))
		}
	}
	return key
}

func (p *plan) measure(ctx context.Context, lo, hi int) (*Part, error) {
	part := &Part{Lo: lo, Hi: hi, Plan: p.key(), Models: make([]Measured, len(p.subjects))}
	for i, s := range p.subjects {
		lo, hi := min(lo, s.Users.Len()), min(hi, s.Users.Len())
		var err error
		if part.Models[i].Predictions, err = s.predict(ctx, lo, hi); err != nil {
			return nil, err
		}
		from, _ := slices.BinarySearch(s.ranked, int32(lo))
		to, _ := slices.BinarySearch(s.ranked, int32(hi))
		if err := p.rank(ctx, s, s.ranked[from:to], &part.Models[i]); err != nil {
			return nil, err
		}
	}
	return part, nil
}

// join gives each subject the work of all parts.
func (p *plan) join(parts []*Part, users int) error {
	parts = slices.SortedFunc(slices.Values(parts), func(a, b *Part) int { return cmp.Or(a.Lo-b.Lo, a.Hi-b.Hi) })
	next, key := 0, p.key()
	for _, part := range parts {
		if part.Plan != key || len(part.Models) != len(p.subjects) {
			return errors.New("a part of the audit was measured with other models, data or options: measure it again")
		}
		if part.Lo != next {
			return fmt.Errorf("the parts of the audit leave out or repeat users at %d", min(next, part.Lo))
		}
		next = part.Hi
		for i, s := range p.subjects {
			m := part.Models[i]
			if len(parts) > 1 {
				m = Measured{append(s.Predictions, m.Predictions...), append(s.Lists, m.Lists...), append(s.Served, m.Served...)}
			}
			s.Measured = m
		}
	}
	if next < users {
		return fmt.Errorf("the parts of the audit end at user %d of %d", next, users)
	}
	return nil
}

func (s *subject) predict(ctx context.Context, lo, hi int) ([]float32, error) {
	test := s.data.Test
	if !s.predicts() || test.Value == nil {
		return nil, nil
	}
	first := test.Start[lo]
	predictions := memory.Large[float32](test.Start[hi] - first)
	passes := parallel.NewScratch(ctx, s.Scorer.NewPass)
	return predictions, progress.For(ctx, "predicting", hi-lo, 256, func(worker, from, to int) {
		for u := lo + from; u < lo+to; u++ {
			s.predictFor(passes.Of(worker), u, test.Items(u), predictions[test.Start[u]-first:test.Start[u+1]-first])
		}
	})
}

func (s *subject) predictFor(pass scorer.Pass, u int, items []int32, into []float32) {
	if len(items) == 0 {
		return
	}
	pass.Score(s.Vectors.Row(u), items, into)
	for j, score := range into {
		into[j] = s.Prediction(score)
	}
}

// hidden returns the rows that the audited lists leave out, and those that the
// served ones do.
func (o Options) hidden(d *dataset.Dataset) (audited, served []dataset.Rows) {
	if o.KeepSeen {
		return nil, nil
	}
	return []dataset.Rows{d.Train}, []dataset.Rows{d.Train, d.Valid, d.Test}
}

// rankedAtOnce bounds the memory of ranking, and paces its progress.
const rankedAtOnce = 2048

func (p *plan) rank(ctx context.Context, s *subject, users []int32, into *Measured) error {
	if len(users) == 0 {
		return nil
	}
	stage := progress.Begin(ctx, "ranking", len(users))
	defer stage.End()
	longest := min(slices.Max(append([]int{p.K}, p.MoreK...)), s.Items.Len())
	serves := (p.Balance != "" || len(p.subjects) > 1) && !p.Skip.Served || len(p.targets) > 0 && p.probesLists()
	depth := longest
	if serves {
		// Nearly every served list is among these, which spares a second ranking.
		depth = max(longest, 3*min(p.K, longest))
	}
	var hide dataset.Rows
	if !p.KeepSeen {
		hide = s.data.Train
	}
	stocked := s.stocked().Scorer
	for chunk := range slices.Chunk(users, rankedAtOnce) {
		tops, err := scorer.Top(ctx, stocked, s.Vectors, chunk, hide, depth)
		if err != nil {
			return err
		}
		for _, top := range tops {
			into.Lists = append(into.Lists, firstItems(top, longest, nil))
		}
		if serves {
			served, err := p.serve(ctx, s, stocked, chunk, tops, depth)
			if err != nil {
				return err
			}
			into.Served = append(into.Served, served...)
		}
		stage.Advance(len(chunk))
	}
	return nil
}

// serve returns the lists that recommend gives, from the best depth items
// outside the training rows.
func (p *plan) serve(ctx context.Context, s *subject, stocked scorer.Scorer, users []int32, tops [][]rank.Entry, depth int) ([][]int32, error) {
	_, hidden := p.hidden(s.data)
	served := make([][]int32, len(users))
	rankers := parallel.NewScratch(ctx, func() *scorer.Ranker { return scorer.NewRanker(stocked, 1) })
	return served, parallel.For(ctx, len(users), 64, func(worker, lo, hi int) {
		var seen []int32
		for at := lo; at < hi; at++ {
			u := int(users[at])
			seen = seen[:0]
			for _, rows := range hidden[min(1, len(hidden)):] {
				seen = append(seen, rows.Items(u)...)
			}
			slices.Sort(seen)
			served[at] = firstItems(tops[at], p.K, seen)
			if len(served[at]) < p.K && len(tops[at]) == depth && len(seen) > 0 {
				seen = append(seen, s.data.Train.Items(u)...)
				slices.Sort(seen)
				served[at] = firstItems(rankers.Of(worker).Top(s.Vectors.Row(u), seen, p.K), p.K, nil)
			}
		}
	})
}

// firstItems returns the first k of the entries' items that are not in skip,
// which ascends.
func firstItems(entries []rank.Entry, k int, skip []int32) []int32 {
	items := make([]int32, 0, min(k, len(entries)))
	for _, e := range entries {
		if len(items) < k && !holds(skip, e.Item) {
			items = append(items, e.Item)
		}
	}
	return items
}

func holds(ascending []int32, item int32) bool {
	_, found := slices.BinarySearch(ascending, item)
	return found
}

// pick returns the lists of some of the ranked users.
func (s *subject) pick(lists [][]int32, users []int32) [][]int32 {
	picked := make([][]int32, len(users))
	for i, u := range users {
		at, _ := slices.BinarySearch(s.ranked, u)
		picked[i] = lists[at]
	}
	return picked
}
