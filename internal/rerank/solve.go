package rerank

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/rank"
)

const (
	// From sampledFrom users, prices are first found on one in sampleStride.
	sampledFrom, sampleStride = 50_000, 16
)

// A solver finds the best lists within the constraints.
type solver struct {
	*Problem
	// groups counts the constraints' groups. The problem may have one more, for
	// the items that are in none.
	groups int
	// start is the lists with no prices, and least and most each group's reach.
	start       tally
	least, most []float64
	// single says that each item is in just one group of the problem.
	single bool
}

// A solution is what a solver found, beside the lists that the candidates start with.
type solution struct {
	tally
	prices []float64
	// bound is a score that no lists exceed, unless they miss the constraints by more.
	bound float64
}

// newSolver takes over p, whose candidates are sorted.
func newSolver(ctx context.Context, p *Problem) (s *solver, err error) {
	c := p.constraints
	s = &solver{Problem: p, groups: len(c.Min)}
	if c.MaxPerGroup > 0 && c.MaxPerGroup < len(p.Weights) {
		if err := p.limitLists(ctx); err != nil {
			return nil, err
		}
	}
	if s.single = !slices.ContainsFunc(p.Groups, func(of []int32) bool { return len(of) > 1 }); s.single {
		p.Groups, p.only = slices.Clone(p.Groups), make([]int32, len(p.Groups))
		for item, of := range p.Groups {
			if p.only[item] = int32(s.groups); len(of) > 0 {
				p.only[item] = of[0]
			}
			p.Groups[item] = p.groupsOf(int32(item))
		}
		if err := p.shareItems(ctx); err != nil {
			return nil, err
		}
	}
	if p.weigh(); p.limit != nil {
		if _, err := p.respond(ctx, make([]float64, s.groups+1), nil); err != nil {
			return nil, err
		}
	}
	if s.start, err = p.tally(ctx, s.groups+1); err != nil {
		return nil, err
	}
	s.least, s.most, err = p.reach(ctx, s.groups+1)
	return s, err
}

// unreachable returns 1 if the candidates cannot lift a group to its floor, −1 if
// they cannot keep it under its cap, and otherwise 0.
func (s *solver) unreachable(group int) float64 {
	switch {
	case s.most[group] < min(s.constraints.Min[group], s.constraints.Max[group])*s.start.total-slotError:
		return 1
	case s.least[group] > s.constraints.Max[group]*s.start.total+slotError:
		return -1
	}
	return 0
}

// attempts returns the bounds to try in turn. Shares that add up to the whole ask
// for equality, which whole slots seldom allow, so the last bounds are then wider.
func (s *solver) attempts() (all []*bounds) {
	c, widest := s.constraints, s.widest
	r := rounding{min: c.Min, max: c.Max, total: s.start.total}
	r.divisor, r.lightest = s.grain()
	add := func(low, high []float64) {
		// A price of twice the widest range outweighs any score.
		b := &bounds{low: append(low, 0), high: append(high, r.total), fixed: make([]float64, s.groups+1), highest: 128 * widest}
		for group := range s.groups {
			b.fixed[group] = 2 * widest * s.unreachable(group)
		}
		if all = append(all, b); s.single {
			b.total = r.total
		}
	}
	low, high := r.inward()
	room := min(r.total-floats.Sum(low), floats.Sum(high)-r.total)
	if r.fine() {
		room -= float64(s.groups) * r.lightest / 4
	}
	floors, caps := c.equalities()
	if !floors && !caps || !s.single || room >= -slotError {
		add(low, high)
	}
	if floors || caps {
		add(r.outward(floors, caps))
	}
	return all
}

// widestPrices returns those of the last attempt, and leaves the candidates ranked by them.
func (s *solver) widestPrices(ctx context.Context) ([]float64, error) {
	attempts := s.attempts()
	b := attempts[len(attempts)-1]
	return s.findPrices(ctx, b, b.fixed)
}

// solve leaves the lists first among the candidates.
func (s *solver) solve(ctx context.Context) (found solution, err error) {
	for _, b := range s.attempts() {
		var met bool
		if found, met, err = s.within(ctx, b); met || err != nil {
			break
		}
	}
	return found, err
}

// within finds the best lists within some bounds, and reports whether it met all that can be.
func (s *solver) within(ctx context.Context, b *bounds) (found solution, met bool, err error) {
	if found.prices, err = s.findPrices(ctx, b, b.fixed); err != nil {
		return found, false, err
	}
	priced, err := s.tally(ctx, len(b.low))
	if err != nil {
		return found, false, err
	}
	best := priced
	if noise := s.noise; noise != 0 {
		// The bound needs the lists that the prices alone give.
		s.noise = 0
		if best, err = s.listsAt(ctx, found.prices); err != nil {
			return found, false, err
		}
		s.noise = noise
		if priced, err = s.listsAt(ctx, found.prices); err != nil {
			return found, false, err
		}
	}
	best.exposure = slices.Clone(best.exposure)
	spread, err := s.spread(ctx)
	if err != nil {
		return found, false, err
	}
	swapper := s.newSwapper(b, found.prices, priced, spread)
	if err := swapper.meetBounds(ctx, lightPenalty*swapper.spread); err != nil {
		return found, false, err
	}
	bound := s.dualBound(b, found.prices, best, swapper.exposure)
	if err := swapper.polish(ctx, bound, s.start.score-bound); err != nil {
		return found, false, err
	}
	if found.bound = s.dualBound(b, found.prices, best, swapper.exposure); swapper.exhaust() {
		found.bound = swapper.score
	}
	found.tally, err = s.tally(ctx, len(b.low))
	found.bound = max(found.bound, found.score)
	return found, swapper.outside() == 0, err
}

func (p *Problem) listsAt(ctx context.Context, prices []float64) (tally, error) {
	if _, err := p.respond(ctx, prices, nil); err != nil {
		return tally{}, err
	}
	return p.tally(ctx, len(prices))
}

// dualBound returns the Lagrangian of best, the lists that the prices alone give.
// A bound that was missed counts as what was reached.
func (s *solver) dualBound(b *bounds, prices []float64, best tally, reached []float64) float64 {
	bound, ceiling := best.score, s.start.score
	if s.limit != nil {
		bound, ceiling = bound+floats.Sum(s.limit.doubt), math.Inf(1)
	}
	for group, price := range prices {
		if price > 0 {
			bound += price * (best.exposure[group] - min(b.low[group], reached[group]))
		} else {
			bound += price * (best.exposure[group] - max(b.high[group], reached[group]))
		}
	}
	return min(bound, ceiling)
}

// findPrices leaves the candidates ranked by the prices.
func (p *Problem) findPrices(ctx context.Context, b *bounds, start []float64) (prices []float64, err error) {
	spread, err := p.spread(ctx)
	if err != nil {
		return nil, err
	}
	groups := float64(len(start))
	tolerance := min(groups/4, float64(len(p.Candidates))/150)
	if len(p.Candidates) >= sampledFrom {
		sample, err := p.sample(ctx)
		if err != nil {
			return nil, err
		}
		sample.weigh()
		if start, err = sample.findPrices(ctx, b.scaled(sample.total()/p.total()), start); err != nil {
			return nil, err
		}
		// A pass now costs more than the swaps that it would spare.
		p.noise, p.window, tolerance = sample.noise, spread/16, max(2*groups, p.total()*2e-4)
		if p.noise != 0 {
			p.window = p.noise
		}
		return p.refine(ctx, b, start, tolerance)
	}
	p.noise, p.window = 0, 0
	prices, miss := start, math.Inf(1)
	if !oftenTied(p.Candidates) {
		if prices, miss, err = p.Search(ctx, b, start, tolerance); err != nil || miss < 2*groups {
			return prices, err
		}
	}
	// Where scores tie, a price moves many users at once. Noise parts them, and
	// shrinks while the prices follow.
	noisy, noisyMiss := prices, miss
	for _, share := range []float64{0.5, 1.0 / 8, 1.0 / 32, 1.0 / 128, 1.0 / 512, 1.0 / 4096} {
		p.noise, p.window = share*spread, 4*share*spread
		if noisy, noisyMiss, err = p.Search(ctx, b, noisy, tolerance); err != nil {
			return nil, err
		}
	}
	if noisyMiss < miss {
		return noisy, nil
	}
	p.noise = 0
	_, err = p.respond(ctx, prices, nil)
	return prices, err
}

// refine searches among the candidates near the lists, from prices that are nearly
// right, and then among all.
func (p *Problem) refine(ctx context.Context, b *bounds, prices []float64, tolerance float64) (_ []float64, err error) {
	if near := *p; p.limit == nil {
		if p.store == nil {
			near.Candidates = slices.Clone(p.Candidates)
		}
		near.sizes = slices.Clone(p.sizes)
		err = narrowPass.run(ctx, &near, prices, nil)
		if err == nil {
			prices, _, err = near.Search(ctx, b, prices, tolerance/2)
		}
	}
	if err == nil {
		p.window /= 8
		prices, _, err = p.Search(ctx, b, prices, tolerance)
	}
	return prices, err
}

// narrowPass cuts each user's candidates to the list and those within the window of it.
var narrowPass = definePass("narrow", reorders, func(p *Problem, ctx context.Context, prices []float64) (bool, error) {
	r := p.newRanking(prices)
	return true, parallel.For(ctx, len(p.Candidates), userGrain, func(_, lo, hi int) {
		var keys []float32
		for user := lo; user < hi; user++ {
			list, k := p.Candidates[user], p.length(user)
			keys = r.keys(keys, user)
			promote(list, keys, k)
			for place, cut := k, k-1; place < len(list); place++ {
				if keys[cut]-keys[place] < float32(p.window) {
					list[k], list[place], k = list[place], list[k], k+1
				}
			}
			p.Candidates[user] = list[:k]
		}
	})
})

// oftenTied reports whether a tenth of some users' scores repeat another of theirs.
func oftenTied(candidates [][]rank.Entry) bool {
	var all, distinct int
	for user := 0; user < len(candidates); user += 1 + len(candidates)/256 {
		scores := map[float32]bool{}
		for _, c := range candidates[user] {
			scores[c.Score] = true
		}
		all, distinct = all+len(candidates[user]), distinct+len(scores)
	}
	return 10*distinct < 9*all
}

// total returns the weight of the filled slots.
func (p *Problem) total() (total float64) {
	for user := range p.Candidates {
		for _, weight := range p.weights(user) {
			total += float64(weight) / wholeSlot
		}
	}
	return total
}

// sample returns the problem of one user in each sampleStride. It shares their candidates.
func (p *Problem) sample(ctx context.Context) (*Problem, error) {
	users := make([]int32, len(p.Candidates)/sampleStride)
	for at := range users {
		users[at] = int32(at*sampleStride + int(random.Mix(uint64(at))%sampleStride))
	}
	few := *p
	few.Candidates, few.store, few.sizes = make([][]rank.Entry, len(users)), nil, nil
	if p.limit != nil {
		few.limit = &listLimit{p.limit.most, make([]int, len(users)), make([]float64, len(users))}
	}
	err := p.hold(ctx, users)
	for at, user := range users {
		if few.Candidates[at] = p.Candidates[user]; p.limit != nil {
			few.limit.lengths[at] = p.limit.lengths[user]
		}
	}
	return &few, err
}
