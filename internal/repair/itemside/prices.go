package itemside

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// maxRounds bounds one search for prices on a pool.
	maxRounds = 60
	// patience is the number of rounds that a search may go without progress.
	patience = 6
	// closeEnough is the relative error of the rates that counts as parity.
	closeEnough = 0.002
)

// prices holds the number that each group adds to its items' scores.
//
// Only the differences between rates are prescribed. The common rate that costs
// least is the one at which Σ chances·price is 0, as Lagrange's condition says,
// so prices are kept that way.
type prices []float64

func (b prices) centre(chances []float64) {
	mean := floats.Dot(b, chances) / max(floats.Sum(chances), 1)
	for group := range b {
		if chances[group] > 0 {
			b[group] -= mean
		}
	}
}

// targets returns each group's rate, relative to the mean, in the cheapest
// lists whose disparity is aim. A group is left short in proportion to what
// one more step of its rate costs, which is chances·price.
func (b prices) targets(g *gauge, aim float64) []float64 {
	targets := floats.MulTo(make([]float64, len(b)), b, g.chances)
	scale := 0.0
	if length := floats.Norm(targets, 2); length > 0 {
		scale = aim * math.Sqrt(float64(len(b)-len(g.idle()))) / length
	}
	for group, cost := range targets {
		targets[group] = max(1-scale*cost, 0.02)
	}
	return targets
}

// shortfalls returns the logarithm of each group's wanted count over its count,
// from −1 to 1. It is 0 where no whole number would be closer, so a group with
// a handful of chances is not chased to the top of every list.
func (b prices) shortfalls(g *gauge, counts []float64, aim float64) []float64 {
	wanted := b.targets(g, aim)
	floats.Mul(wanted, g.chances)
	floats.Scale(floats.Sum(counts)/max(floats.Sum(wanted), 1), wanted)
	shortfalls := make([]float64, len(b))
	for group, count := range counts {
		if math.Abs(wanted[group]-count) > 0.5 {
			shortfalls[group] = min(max(math.Log((wanted[group]+0.5)/(count+0.5)), -1), 1)
		}
	}
	return shortfalls
}

func rootMeanSquare(x []float64) float64 { return floats.Norm(x, 2) / math.Sqrt(float64(len(x))) }

// search moves prices toward a disparity of aim on the pool, each by no more
// than its reach, and leaves the pool ranked by the result.
func (p *pool) search(ctx context.Context, f form, start prices, reach []float64, aim float64) (prices, error) {
	b, least, stale := slices.Clone(start), math.Inf(1), 0
	// Where scores thin out exponentially, a price of depth multiplies a small
	// group's rate by poolSize/K. Each gain then grows until its group overshoots.
	gains, last := make([]float64, len(b)), make([]float64, len(b))
	floats.AddConst(0.7*p.depth/math.Log(float64(p.poolSize())/float64(min(p.K, p.items()))), gains)
	for round := 0; ; round++ {
		counts, err := p.rerank(ctx, f.offsets(p.Groups, b))
		if err != nil {
			return nil, err
		}
		shortfalls := b.shortfalls(p.gauge, counts, aim)
		miss := rootMeanSquare(shortfalls)
		if stale++; miss < 0.9*least {
			least, stale = miss, 0
		}
		if miss < closeEnough/2 || stale > patience || round == maxRounds {
			return b, nil
		}
		for group, shortfall := range shortfalls {
			if turn := shortfall * last[group]; turn > 0 {
				gains[group] *= 1.25
			} else if turn < 0 {
				gains[group] *= 0.5
			}
			b[group] += min(max(gains[group]*shortfall, -reach[group]), reach[group])
		}
		b.centre(p.chances)
		for group := range b {
			b[group] = min(max(b[group], start[group]-reach[group]), start[group]+reach[group])
		}
		last = shortfalls
	}
}
