package rerank

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/rank"
)

// Options say how lists are made.
type Options struct {
	// Alpha, unless zero, asks for FA*IR at this significance in place of prices.
	Alpha float64
	// BestEffort asks for lists even if they cannot meet the constraints.
	BestEffort bool
	// Attributes, unless empty, holds a centred row per user that lists must not give
	// away. The candidates must then be held.
	Attributes kernel.Matrix
	// Compared are the users whose lists are wanted as they were, too.
	Compared []int32
}

// Spreads reports whether a cluster's passes pay for this many users. Fewer are
// searched for hundreds of short rounds, with no sample to start from.
func Spreads(users int) bool { return users >= sampledFrom }

// Run makes each user's list. It reorders the candidates, which are distinct and
// finite and index c.Items, and their order changes no result.
func Run(ctx context.Context, candidates rank.Lists, c *Constraints, o Options) (_ *Result, err error) {
	if !Spreads(len(candidates.Sizes)) {
		if candidates, err = candidates.Gather(); err != nil {
			return nil, err
		}
	}
	p, err := newProblem(ctx, candidates, c)
	if err != nil {
		return nil, err
	}
	r, err := newResult(ctx, p, c, o)
	if r.Unmet = c.Contradictions(); err != nil || r.Unmet != nil && !o.BestEffort {
		return r, err
	}
	if o.Alpha != 0 {
		err = r.rankFairly(ctx, p, o.Alpha)
	} else {
		err = r.rankByPrices(ctx, p, o)
	}
	if r.Met = len(r.Unmet) == 0; !r.Met && !o.BestEffort {
		r.Lists = nil
	}
	return r, err
}

// newProblem drops the candidates that are not available, and sorts the rest, best first.
func newProblem(ctx context.Context, candidates rank.Lists, c *Constraints) (*Problem, error) {
	p, err := problemOf(ctx, candidates, c)
	if err == nil {
		err = sortPass.run(ctx, p, true, func(widest float64) { p.widest = max(p.widest, widest) })
	}
	if p.weigh(); err == nil && p.total() == 0 {
		err = errors.New("no user has a candidate that can be listed in a slot with any weight")
	}
	p.widest = cmp.Or(p.widest, 1)
	return p, err
}

var sortPass = definePass("sort", replaces, func(p *Problem, ctx context.Context, _ bool) (widest float64, err error) {
	available := p.constraints.Available
	err = parallel.For(ctx, len(p.Candidates), userGrain, func(_, lo, hi int) {
		var sorter rank.Sorter
		for user := lo; user < hi; user++ {
			list, kept := p.Candidates[user], 0
			for place, entry := range list {
				if available == nil || available[entry.Item] {
					list[place], list[kept], kept = list[kept], entry, kept+1
				}
			}
			p.Candidates[user] = list[:kept]
			sorter.Sort(p.Candidates[user])
		}
	})
	for _, list := range p.Candidates {
		if len(list) > 0 {
			widest = max(widest, float64(list[0].Score)-float64(list[len(list)-1].Score))
		}
	}
	return widest, err
})

func (r *Result) rankByPrices(ctx context.Context, p *Problem, o Options) error {
	var scored [][]rank.Entry
	if o.Attributes.Rows > 0 {
		scored = slices.Clone(p.Candidates)
	}
	s, err := newSolver(ctx, p)
	if err != nil {
		return err
	}
	if r.noteReach(s); len(r.Unmet) > 0 && !o.BestEffort {
		return nil
	}
	r.Score.PerList = r.Score.Before - s.start.score*r.unit
	if o.Attributes.Rows > 0 {
		if s, err = s.protected(ctx, o.Attributes); err != nil {
			return err
		}
	}
	found, err := s.solve(ctx)
	if err != nil {
		return err
	}
	if err := showPass.run(ctx, s.Problem, true, r.addLists); err != nil {
		return err
	}
	for user := 0; o.Attributes.Rows > 0 && user < len(r.Lists); user++ {
		// The adjusted scores would give the estimates away.
		for place, listed := range r.Lists[user] {
			r.Lists[user][place] = scored[user][slices.IndexFunc(scored[user], func(c rank.Entry) bool { return c.Item == listed.Item })]
		}
	}
	if err := r.recount(ctx); err != nil {
		return err
	}
	r.Score.Bound = new(math.Min(r.Score.After+(found.bound-found.score)*r.unit, math.Max(r.Score.Before, r.Score.After)))
	r.notePrices(found.prices, s.start)
	r.judge()
	return nil
}

func (r *Result) addLists(part rank.Packed) { r.Lists = append(r.Lists, part.Lists()...) }

// showPass returns the lists in the order of their ranks.
var showPass = definePass("show", reads, func(p *Problem, ctx context.Context, _ bool) (shown rank.Packed, _ error) {
	size := 0
	for user := range p.Candidates {
		shown.Lengths, size = append(shown.Lengths, int32(p.length(user))), size+p.length(user)
	}
	shown.Entries = memory.Large[rank.Entry](size)
	lists := shown.Lists()
	descends := slices.IsSortedFunc(p.Weights, func(a, b float64) int { return cmp.Compare(b, a) })
	return shown, parallel.For(ctx, len(lists), userGrain, func(_, lo, hi int) {
		for user := lo; user < hi; user++ {
			list, weights := lists[user], p.weights(user)
			copy(list, p.Candidates[user])
			// Of slots with one weight, the earlier gets the better score.
			for first, end := 0, 1; first < len(list); end++ {
				if end == len(list) || weights[end] != weights[first] {
					slices.SortFunc(list[first:end], byScore)
					first = end
				}
			}
			if descends {
				continue
			}
			ranks := dataset.UpTo[int](len(list))
			slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(p.Weights[b], p.Weights[a]) })
			for slot, entry := range slices.Clone(list) {
				list[ranks[slot]] = entry
			}
		}
	})
})
