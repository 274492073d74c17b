package rerank

import (
	"context"
	"math"
	"slices"
)

const (
	// swapUsers is the number of users whose swaps are tried for one want.
	swapUsers = 24
	// The penalty on a slot outside the bounds starts at lightPenalty spreads of a
	// user's scores, so that cheap swaps go first, and rises to heavyPenalty times
	// the highest price.
	lightPenalty, heavyPenalty = 1.0 / 256, 1e4
	// Being outside at all counts as anyExcess slots more, or a sliver would take the
	// heaviest penalties to close. Tuned on 300 sellers of ml-1m with log weights.
	anyExcess = 0.1
	// maxSweeps bounds the sweeps over the groups at one penalty.
	maxSweeps = 50
	// polishWork bounds the swaps tried for the sake of the score alone: about a second's worth.
	polishWork, polishRounds = 20_000_000, 14
	// All of that is worth spending on a gap to the bound of farFromBound of the least
	// possible loss, less on a smaller one, and none on nearBound.
	nearBound, farFromBound = 0.001, 0.015
)

// A swapper closes what prices leave, since exposure moves in whole slots. It
// lowers the loss of score plus a penalty on exposure outside the bounds.
type swapper struct {
	*Problem
	*bounds
	prices, exposure []float64
	score            float64
	spread           float64
	// rate is the penalty on a slot outside the bounds, over and above the group's price.
	rate       float64
	negligible float64
	// near holds the users to try for each want, and changed marks those whose
	// lists have changed since. stale says that some want is running out of users.
	near    [][]int32
	changed []bool
	stale   bool
	// work counts the swaps tried.
	work int
	// journal holds the swaps since the best lists so far.
	journal []swap
	chains  chainSearch
}

func (p *Problem) newSwapper(b *bounds, prices []float64, now tally, spread float64) *swapper {
	s := &swapper{Problem: p, bounds: b, prices: prices, exposure: now.exposure, score: now.score, spread: spread, stale: true}
	s.negligible = 1e-9 * s.spread
	s.chains = chainSearch{swapper: s, latest: make([]int, 2*len(prices)), moved: make([]float64, len(prices))}
	return s
}

func (s *swapper) penalty(group int32, exposure float64) float64 {
	excess := s.excess(int(group), exposure)
	if excess == 0 || s.fixed[group] != 0 {
		return excess * math.Abs(s.fixed[group])
	}
	return excess*math.Abs(s.prices[group]) + (excess+anyExcess)*s.rate
}

// strain returns what a change in a group's exposure costs, beyond its price.
func (s *swapper) strain(group int32, change float64) float64 {
	return s.prices[group]*change + s.penalty(group, s.exposure[group]+change) - s.penalty(group, s.exposure[group])
}

// each visits the groups whose exposure a swap changes.
func (s *swapper) each(x swap, visit func(group int32, change float64)) {
	list, weights := s.Candidates[x.user], s.weights(int(x.user))
	falls, rises := s.groupsOf(list[x.high].Item), s.groupsOf(list[x.low].Item)
	weight := weightAt(weights, int(x.high)) - weightAt(weights, int(x.low))
	for _, group := range falls {
		if !slices.Contains(rises, group) {
			visit(group, -weight)
		}
	}
	for _, group := range rises {
		if !slices.Contains(falls, group) {
			visit(group, weight)
		}
	}
}

// loss returns the score that a swap gives up.
func (s *swapper) loss(x swap) float64 {
	list, weights := s.Candidates[x.user], s.weights(int(x.user))
	return (weightAt(weights, int(x.high)) - weightAt(weights, int(x.low))) * (float64(list[x.high].Score) - float64(list[x.low].Score))
}

func (s *swapper) apply(x swap) {
	s.score -= s.loss(x)
	s.each(x, func(group int32, change float64) { s.exposure[group] += change })
	list := s.Candidates[x.user]
	list[x.high], list[x.low], s.changed[x.user] = list[x.low], list[x.high], true
	s.journal = append(s.journal, x)
}

// tidy makes the swaps within one list that are good by themselves, as when an
// item that lost the first slot would do well in the last.
func (s *swapper) tidy(user int32) {
	list, weights := s.Candidates[user], s.weights(int(user))
	for again := true; again; {
		again = false
		for high := range len(weights) - 1 {
			for low := high + 1; low < len(list); low++ {
				if list[low].Score <= list[high].Score {
					continue
				}
				x := swap{user, int32(high), int32(low)}
				cost := s.loss(x)
				s.each(x, func(group int32, change float64) { cost += s.strain(group, change) - s.prices[group]*change })
				if cost < -s.negligible && s.allows(int(user), high, low) {
					s.apply(x)
					again = true
				}
			}
		}
	}
}

// usersFor returns the nearest users, without those already used if there are others.
func (s *swapper) usersFor(w want) []int32 {
	users := s.near[w]
	for at := 0; at < swapUsers && len(users) > swapUsers; at++ {
		if s.changed[users[at]] {
			copy(users[1:at+1], users[:at])
			users, at = users[1:], at-1
			s.stale = s.stale || len(users) == swapUsers
		}
	}
	s.near[w] = users
	return users[:min(len(users), swapUsers)]
}

// refresh finds the nearest users again, the more the farther a group has to go.
func (s *swapper) refresh(ctx context.Context) (err error) {
	needs, _ := s.Needs(s.prices, s.exposure)
	sizes := slices.Repeat([]int{3 * swapUsers}, 2*len(needs))
	for group, need := range needs {
		sizes[wantOf(int32(group), need > 0)] += min(int(8*math.Abs(need)), len(s.Candidates))
	}
	if s.near, err = s.nearest(ctx, s.prices, sizes); err == nil {
		err = s.hold(ctx, s.near...)
	}
	s.changed, s.stale = make([]bool, len(s.Candidates)), false
	s.work += len(s.Candidates) * len(s.Weights)
	return err
}

// outside returns the exposure outside the bounds, of the groups that can get within them.
func (s *swapper) outside() (sum float64) {
	for group, exposure := range s.exposure {
		if s.fixed[group] == 0 {
			sum += s.excess(group, exposure)
		}
	}
	return sum
}

// sweep applies chains for each want for as long as it is wanted, and reports whether there were any.
func (s *swapper) sweep(ctx context.Context, wanted func(want) bool) (moved bool, err error) {
	if s.stale {
		if err := s.refresh(ctx); err != nil {
			return false, err
		}
	}
	for w := range want(len(s.near)) {
		for ctx.Err() == nil && wanted(w) && !s.spent(w) {
			chain := s.chains.find(w)
			if chain == nil {
				break
			}
			for _, x := range chain {
				s.apply(x)
			}
			for _, x := range chain {
				s.tidy(x.user)
			}
			moved = true
		}
	}
	return moved, ctx.Err()
}

// spent reports whether most of the users that are left for a want have been used.
func (s *swapper) spent(w want) bool {
	used := 0
	for _, user := range s.usersFor(w) {
		if s.changed[user] {
			used++
		}
	}
	return s.stale && 2*used > swapUsers
}

// meetBounds raises the penalty from a rate until no group is outside its bounds.
func (s *swapper) meetBounds(ctx context.Context, rate float64) error {
	outside := func(w want) bool {
		group := w.group()
		return s.fixed[group] == 0 && s.excess(int(group), s.exposure[group]) > 0 && w.gain() == (s.exposure[group] < s.low[group])
	}
	for s.rate = rate; s.outside() > 0 && s.rate < heavyPenalty*s.highest; s.rate *= 4 {
		// Past the spread of the scores, it is the lack of a chain that holds a group back.
		s.chains.daring = s.rate > s.spread && s.rate < 16*s.spread
		for n, moved := 0, true; moved && n < maxSweeps && s.outside() > 0; n++ {
			var err error
			if moved, err = s.sweep(ctx, outside); err != nil {
				return err
			}
			s.stale = s.stale || moved && s.rate > s.spread
		}
	}
	s.rate = heavyPenalty * s.highest
	return nil
}

// polish wins back score while that is worth the work, where no lists score over
// bound or lose under least. When no chain helps,
// it lets the lists leave the bounds for a while, and keeps the best seen.
func (s *swapper) polish(ctx context.Context, bound, least float64) error {
	start, gap := s.work, 0.0
	going := func(want) bool {
		// The gap is that of the last lists within the bounds.
		if s.outside() == 0 {
			gap = (bound - s.score) / max(least, s.negligible)
		} else if s.work == start {
			gap = farFromBound
		}
		return gap > nearBound && float64(s.work-start) < polishWork*min(gap*gap/(farFromBound*farFromBound), 1)
	}
	descend := func(daring bool) (err error) {
		for moved := true; moved && err == nil && going(0); {
			s.chains.daring, s.stale = daring, true
			moved, err = s.sweep(ctx, going)
		}
		return err
	}
	for round := 0; round < polishRounds && going(0); round++ {
		best := s.penalised()
		s.journal = nil
		if round > 1 {
			s.rate = s.spread * lightPenalty * math.Pow(2, float64(round%6))
			if err := descend(true); err != nil {
				return err
			}
			if err := s.meetBounds(ctx, s.rate); err != nil {
				return err
			}
		}
		if err := descend(round > 0); err != nil {
			return err
		}
		if s.penalised() > best {
			for _, x := range slices.Backward(s.journal) {
				s.apply(x)
			}
		}
	}
	return nil
}

// penalised returns the loss that a swapper lowers, up to a constant.
func (s *swapper) penalised() float64 {
	sum := -s.score
	for group, exposure := range s.exposure {
		sum += s.penalty(int32(group), exposure)
	}
	return sum
}
