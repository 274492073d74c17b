package itemside

import (
	"context"
	"math"
)

// maxPools bounds the rankings of all items in one descent.
const maxPools = 14

// A draft is a set of offsets, with the pool drawn under them.
type draft struct {
	form   form
	prices prices
	pool   *pool
	// counts are the goal's counts by group, from a ranking of all items.
	counts []float64
	// f1 is that of the same lists, on the validation rows.
	f1 float64
}

func (g *gauge) draft(ctx context.Context, f form, b prices) (draft, error) {
	p, err := g.pool(ctx, f.offsets(g.Groups, b))
	if err != nil {
		return draft{}, err
	}
	return draft{f, b, p, p.counts(), p.f1()}, nil
}

func (d draft) value() float64 { return d.pool.disparity(d.counts) }

// aim returns the disparity to steer for: the limit, less room for the noise
// between the rows read here and those of an audit.
func (d draft) aim() float64 {
	g, noise := d.pool.gauge, 0.0
	if g.Goal == REO || g.sampled {
		for group, count := range d.counts {
			if g.chances[group] > 0 {
				noise += 1 / max(count, 1)
			}
		}
		noise = 1.5 * math.Sqrt(noise/float64(len(d.counts)))
	}
	return max(0.97*g.Limit-noise, 0)
}

func (d draft) shortfalls(aim float64) []float64 {
	return d.prices.shortfalls(d.pool.gauge, d.counts, aim)
}

// descend takes turns at searching a pool and drawing the next, until the rates
// miss their targets by no more than tolerance, or stop improving.
func (d draft) descend(ctx context.Context, aim, tolerance float64) (draft, error) {
	best, least := d, rootMeanSquare(d.shortfalls(aim))
	reach := make([]float64, len(d.prices))
	for round := 0; round < maxPools && least > tolerance; round++ {
		for group := range reach {
			reach[group] = max(reach[group], d.pool.depth)
		}
		start := d.prices
		b, err := d.pool.search(ctx, d.form, start, reach, aim)
		if err != nil {
			return d, err
		}
		if d, err = d.pool.draft(ctx, d.form, b); err != nil {
			return d, err
		}
		// A group far below the others has no candidates, so its reach doubles
		// for as long as all of it is too little.
		shortfalls, travelling := d.shortfalls(aim), false
		for group, shortfall := range shortfalls {
			move := b[group] - start[group]
			far := math.Abs(move) > 0.9*reach[group]
			if far && move*shortfall > 0 {
				reach[group] *= 2
			} else {
				reach[group] /= 2
			}
			travelling = travelling || far
		}
		miss := rootMeanSquare(shortfalls)
		stuck := miss > 0.8*least && !travelling
		if miss <= least {
			best, least = d, miss
		}
		if stuck {
			break
		}
	}
	return best, nil
}
