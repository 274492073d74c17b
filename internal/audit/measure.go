package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/rerank"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// Measured is what one model made of a range of users.
type Measured struct {
	// Predictions has an entry per test row.
	Predictions []float32
	// Lists hide the training rows, and Served all rows. They have an entry per
	// ranked user.
	Lists, Served [][]int32
}

// measure predicts and ranks for a subject, here or on a cluster.
func (p *plan) measure(ctx context.Context, s *subject) (err error) {
	if shard.Of(ctx) != nil && s.Scorer != nil {
		return p.measureInParts(ctx, s)
	}
	if s.Predictions, err = s.predict(ctx); err != nil {
		return err
	}
	return p.ranking(s).rank(ctx, s, &s.Measured)
}

// A measureOrder is a range of one subject's users, with none of their attributes.
type measureOrder struct {
	Side      model.ItemSide
	Available shard.Ref[shard.Raw[bool]]
	Vectors   shard.Raw[float32]
	Rows      dataset.Piece
	Ranked    []int32
	Ranking   ranking
}

var measurePart = shard.Define("measure", func(ctx context.Context, o measureOrder) (_ Measured, err error) {
	s := &subject{data: o.Rows.Dataset(nil, ""), ranked: o.Ranked}
	s.terms.Constraints = &rerank.Constraints{}
	if s.Model, err = o.Side.Open(ctx, o.Vectors); err == nil {
		s.terms.Available, err = shard.Shared(ctx, o.Available, shard.AsItIs)
	}
	if err == nil {
		s.Predictions, err = s.predict(ctx)
	}
	if err == nil {
		err = o.Ranking.rank(ctx, s, &s.Measured)
	}
	return s.Measured, err
})

func (p *plan) measureInParts(ctx context.Context, s *subject) error {
	var marked shard.Raw[bool]
	if s.recommends() {
		marked = s.terms.Available
	}
	side, err := s.Share(ctx, nil)
	available, putErr := shard.Put(ctx, marked)
	if err := cmp.Or(err, putErr); err != nil {
		return err
	}
	firsts := shard.Of(ctx).Cut(s.Users.Len())
	return measurePart.Map(ctx, len(firsts)-1, func(i int) measureOrder {
		lo, hi := firsts[i], firsts[i+1]
		o := measureOrder{Side: side, Available: available, Vectors: s.Vectors.Slice(lo, hi).Data, Rows: s.data.Piece(lo, hi), Ranking: p.ranking(s)}
		for at, _ := slices.BinarySearch(s.ranked, int32(lo)); at < len(s.ranked) && int(s.ranked[at]) < hi; at++ {
			o.Ranked = append(o.Ranked, s.ranked[at]-int32(lo))
		}
		return o
	}, func(_ int, m Measured) error {
		s.Measured = Measured{append(s.Predictions, m.Predictions...), append(s.Lists, m.Lists...), append(s.Served, m.Served...)}
		return nil
	})
}

func (s *subject) predict(ctx context.Context) ([]float32, error) {
	test := s.data.Test
	if !s.predicts() || test.Value == nil {
		return nil, nil
	}
	predictions := memory.Large[float32](test.Len())
	passes := parallel.NewScratch(ctx, s.Scorer.NewPass)
	return predictions, progress.For(ctx, "predicting", test.Users(), 256, func(worker, lo, hi int) {
		for u := lo; u < hi; u++ {
			s.predictFor(passes.Of(worker), u, test.Items(u), predictions[test.Start[u]:test.Start[u+1]])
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

// A ranking says which lists are made.
type ranking struct {
	// K is the length of a served list, and Longest that of an audited one.
	K, Longest       int
	KeepSeen, Serves bool
}

func (p *plan) ranking(s *subject) ranking {
	if len(s.ranked) == 0 {
		return ranking{}
	}
	return ranking{
		K: p.K, Longest: min(slices.Max(append([]int{p.K}, p.MoreK...)), s.Items.Len()), KeepSeen: p.KeepSeen,
		Serves: (p.Balance != "" || len(p.subjects) > 1) && !p.Skip.Served || len(p.targets) > 0 && p.probesLists(),
	}
}

func (p ranking) rank(ctx context.Context, s *subject, into *Measured) error {
	users, longest, serves := s.ranked, p.Longest, p.Serves
	if len(users) == 0 {
		return nil
	}
	stage := progress.Begin(ctx, "ranking", len(users))
	defer stage.End()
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
		tops, err := scorer.Top(progress.Muted(ctx), stocked, s.Vectors, chunk, hide, depth)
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
func (p ranking) serve(ctx context.Context, s *subject, stocked scorer.Scorer, users []int32, tops [][]rank.Entry, depth int) ([][]int32, error) {
	_, hidden := Options{KeepSeen: p.KeepSeen}.hidden(s.data)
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
