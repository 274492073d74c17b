package rerank

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/rank"
)

const (
	// maxRounds bounds a search, and patience its rounds without progress.
	maxRounds, patience = 150, 20
	// A move is scaled by its group's gain, which makes up for the others' moves.
	// It grows slowly up to maxGain, doubles while moves do next to nothing, as
	// among tied groups, and falls after an overshoot. Tuned on 500 sellers of
	// MovieLens and the artists of LFM-2b; momentum made both worse.
	minGain, maxGain = 0.1, 1.5
)

// A Goal says what exposure the groups should have.
type Goal interface {
	// Needs returns the exposure that each group should gain, or lose if it is
	// negative, and one figure for how far off they are.
	Needs(prices, exposure []float64) (needs []float64, miss float64)
	// Constrain corrects prices that have just moved.
	Constrain(prices []float64)
}

// A planner is a Goal whose needs depend on how exposure would respond to prices.
type planner interface {
	// plan revises needs, and may move prices. predict returns a group's exposure
	// after a move of its price alone.
	plan(prices, needs, windows []float64, predict func(group int, move float64) float64)
}

// Search moves the prices until they miss the goal by no more than tolerance, or
// stop improving. It returns the best with their miss, and leaves the candidates
// ranked by them.
//
// In a round each group moves to the price at which it would meet its need if
// the others stood still. That price is read from the candidates, so no step
// size has to suit the scale or the shape of the scores.
func (p *Problem) Search(ctx context.Context, goal Goal, start []float64, tolerance float64) ([]float64, float64, error) {
	p.weigh()
	spread, err := p.spread(ctx)
	if err != nil {
		return nil, 0, err
	}
	n, stage := len(start), progress.IfLong(ctx, "finding prices", maxRounds)
	defer stage.End()
	prices, best, exposure := slices.Clone(start), start, make([]float64, n)
	windows, gains, last := slices.Repeat([]float64{cmp.Or(p.window, spread)}, n), slices.Repeat([]float64{1}, n), make([]float64, n)
	least, mark, stale := math.Inf(1), math.Inf(1), 0
	for range maxRounds {
		responses, err := p.respond(ctx, prices, windows)
		if stage.Advance(1); err != nil {
			return nil, 0, err
		}
		for group := range responses {
			exposure[group] = float64(responses[group].exposure) / wholeSlot
		}
		needs, miss := goal.Needs(prices, exposure)
		if miss <= tolerance {
			return prices, miss, nil
		}
		if miss < least {
			best, least = slices.Clone(prices), miss
		}
		if stale++; miss < 0.9*mark {
			mark, stale = miss, 0
		} else if stale > patience {
			break
		}
		if planner, ok := goal.(planner); ok {
			planner.plan(prices, needs, windows, func(group int, move float64) float64 {
				return exposure[group] + responses[group].change(move/windows[group])
			})
		}
		for group, need := range needs {
			if need == 0 {
				continue
			}
			if last[group] != 0 {
				gains[group] = nextGain(gains[group], need/last[group])
			}
			move := responses[group].move(need) * windows[group]
			windows[group] = min(max(4*math.Abs(move), windows[group]/4, 1e-7*spread), 1e12*spread)
			last[group] = need
			prices[group] += gains[group] * move
		}
		goal.Constrain(prices)
	}
	_, err = p.respond(ctx, best, nil)
	return best, least, err
}

// nextGain follows a move that left the share rest of a need.
func nextGain(gain, rest float64) float64 {
	switch {
	case rest < 0:
		return max(0.6*min(gain, 1), minGain)
	case rest > 0.9:
		return min(2*gain, 1e6)
	}
	return min(1.2*gain, maxGain)
}

// Spread returns the median range of a user's scores, among some users whose
// scores differ, or 1 if there are none.
func Spread(candidates [][]rank.Entry) float64 {
	var ranges []float64
	for _, user := range spreadUsers(len(candidates)) {
		low, high := math.Inf(1), math.Inf(-1)
		for _, c := range candidates[user] {
			low, high = min(low, float64(c.Score)), max(high, float64(c.Score))
		}
		if high > low {
			ranges = append(ranges, high-low)
		}
	}
	if len(ranges) == 0 {
		return 1
	}
	slices.Sort(ranges)
	return ranges[len(ranges)/2]
}

func spreadUsers(all int) (users []int32) {
	for user := 0; user < all; user += 1 + all/1024 {
		users = append(users, int32(user))
	}
	return users
}

func (p *Problem) spread(ctx context.Context) (float64, error) {
	err := p.hold(ctx, spreadUsers(len(p.Candidates)))
	return Spread(p.Candidates), err
}
