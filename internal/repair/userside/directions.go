package userside

import (
	"context"
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
)

const (
	// allowedGap is the squared gap that directions of equal gain may add up to.
	// Labels alone tell the gaps less well than an estimator does.
	allowedGap, allowedGapOfLabels = 0.19, 0.165
	// priorPrecision says how small the gap in one direction tends to be anyway.
	priorPrecision = 30
	// enoughGain is the share of all gains past which no direction is kept. The
	// rest add nothing to scores, and can give the removed direction back.
	enoughGain = 0.99
)

// bestDirections solves erase's problem for a linear filter. gaps has a row per
// coordinate, and holds its covariances with the signals. The result has a
// column for each direction whose effect on scores, as a share of all, exceeds
// weight times its squared gaps, best first; gains holds those excesses.
func (c *cohort) bestDirections(ctx context.Context, gaps kernel.Matrix, weight float64) (directions kernel.Matrix, gains []float32, err error) {
	white, err := linalg.Whiten(ctx, c.coords, c.weights, roundingShare)
	if err != nil {
		return kernel.Matrix{}, nil, err
	}
	effects := white.From.Clone()
	scaleColumns(effects, c.shares())
	gain := product(effects, white.From.Transposed())
	var total float32
	for i := range gain.Rows {
		total += gain.Row(i)[i]
	}
	kernel.Scale(1/total, gain.Data)
	gaps = product(gaps.Transposed(), white.To)
	kernel.Axpy(-float32(weight), product(gaps.Transposed(), gaps).Data, gain.Data)
	gains, turn, err := linalg.Eigen(gain)
	if err != nil {
		return kernel.Matrix{}, nil, err
	}
	worth := 0
	for worth < len(gains) && gains[worth] > roundingShare {
		worth++
	}
	return product(white.To, turn.Columns(0, worth)), gains[:worth], nil
}

// labelledGaps returns the gaps that the labelled users alone show. Each
// stretch of coordinates is shrunk by the share of noise in it (James and
// Stein), or the filter would trade a real gap against an imagined one.
func (c *cohort) labelledGaps(ctx context.Context, given []disclosure) (kernel.Matrix, error) {
	parts := make([]kernel.Matrix, len(given))
	for i, d := range given {
		z := d.centred()
		scaleColumns(z, d.scales())
		gaps, err := linalg.CrossCovariance(ctx, c.coords.Gather(d.known), z, nil, nil, nil)
		if err != nil {
			return kernel.Matrix{}, err
		}
		noise := kernel.Dot(z.Data, z.Data) / float32(z.Rows) / float32(z.Rows)
		for lo, hi := 0, 4; lo < gaps.Rows; lo, hi = hi, 2*hi {
			stretch := gaps.Slice(lo, min(hi, gaps.Rows))
			if seen := kernel.Dot(stretch.Data, stretch.Data); seen > 0 {
				kernel.Scale(max(0, 1-noise*float32(stretch.Rows)/seen), stretch.Data)
			}
		}
		parts[i] = gaps
	}
	return kernel.Join(parts...), nil
}

// leastPrecision returns the precision of the attribute that is known worst.
func leastPrecision(given []disclosure) float64 {
	precision := math.Inf(1)
	for _, d := range given {
		// Many classes are each known less well, but they also differ less.
		precision = min(precision, d.precision()*float64(len(d.shares)-1))
	}
	return precision
}

// affordable returns how many directions to keep, given their gains. Each one
// kept adds about 1/precision to the squared gap that remains, since the labels
// tell its gap no better. So the number grows with the precision, and with how
// much the last direction adds beside the mean of those kept.
func affordable(gains []float32, given []disclosure, allowed float64) int {
	precision, enough := leastPrecision(given), enoughGain*float64(kernel.Sum(gains))
	var sum float64
	for kept, gain := range gains {
		if sum > enough {
			return kept
		}
		sum += float64(gain)
		count := float64(kept + 1)
		if count > allowed*(precision+priorPrecision)*math.Sqrt(count*float64(gain)/sum) {
			return kept
		}
	}
	return len(gains)
}
