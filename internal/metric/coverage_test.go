package metric

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/random"
)

// covers simulates many samples, and wants the truth in nine intervals of ten.
func covers(t *testing.T, name string, truth float64, sample func(rng *rand.Rand, seed uint64) Estimate) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		const samples = 200
		covered := 0
		for seed := range uint64(samples) {
			e := sample(random.New(seed, name, 0), seed)
			covered += count(e.Low <= truth && truth <= e.High)
		}
		t.Logf("covered in %d of %d", covered, samples)
		if covered < samples*9/10 {
			t.Errorf("only %d of %d intervals hold %g", covered, samples, truth)
		}
	})
}

// A user's errors share a bias, so resampling rows would be far too narrow.
func TestIntervalsOfAnErrorCoverTheTruth(t *testing.T) {
	for _, users := range []int{40, 1500} {
		covers(t, fmt.Sprint(users, " users"), math.Hypot(0.5, 0.7), func(rng *rand.Rand, seed uint64) Estimate {
			tally := NewTally(2, seed)
			for range users {
				sums, bias := tally.User(), 0.5*rng.NormFloat64()
				for range 1 + rng.IntN(20) {
					miss := bias + 0.7*rng.NormFloat64()
					sums[0], sums[1] = sums[0]+miss*miss, sums[1]+1
				}
			}
			return tally.Resample().Estimate(func(sums []float64) float64 { return math.Sqrt(sums[0] / sums[1]) })
		})
	}
}

func TestIntervalsOfADisparityCoverTheTruth(t *testing.T) {
	parity := func(groups int) []float64 {
		rates := make([]float64, groups)
		for g := range rates {
			rates[g] = 0.1
		}
		return rates
	}
	for name, rates := range map[string][]float64{
		"parity of 2": parity(2), "parity of 4": parity(4), "parity of 18": parity(18),
		"near parity": {0.1, 0.11, 0.09, 0.1}, "far from it": {0.2, 0.1, 0.05, 0.02},
	} {
		covers(t, name, Disparity(rates), func(rng *rand.Rand, seed uint64) Estimate {
			n := len(rates)
			tally, above, below := NewTally(2*n, seed), make([]int, n), make([]int, n)
			for range 200 {
				sums := tally.User()
				for g, rate := range rates {
					above[g], below[g] = g, n+g
					taste := 2 * rng.Float64()
					for range rng.IntN(4 + 2*g) {
						sums[g], sums[n+g] = sums[g]+float64(count(rng.Float64() < rate*taste)), sums[n+g]+1
					}
				}
			}
			disparity, _ := tally.Resample().Disparity(above, below)
			return disparity
		})
	}
}

func TestIntervalsOfASpreadCoverTheTruth(t *testing.T) {
	const users, items = 240, 30
	for _, c := range []struct {
		classes    int
		gap, truth float64
	}{{2, 0, 0}, {2, 0.1, 0.1}, {2, 0.8, 0.8}, {4, 0, 0}, {4, 0.4, 0.4 * math.Sqrt(1.25)}} {
		covers(t, fmt.Sprint(c.classes, " classes ", c.gap, " apart"), c.truth, func(rng *rand.Rand, seed uint64) Estimate {
			labels, levels := make([]int16, users), make([]float64, users)
			for u := range labels {
				labels[u] = int16(rng.IntN(c.classes))
				levels[u] = c.gap*float64(labels[u]) + 0.4*rng.NormFloat64()
			}
			byItem := dataset.Rows{Start: []int{0}}
			for range items {
				for u, level := range levels {
					if rng.IntN(3) == 0 {
						byItem.Item, byItem.Value = append(byItem.Item, int32(u)), append(byItem.Value, float32(level+0.3*rng.NormFloat64()))
					}
				}
				byItem.Start = append(byItem.Start, byItem.Len())
			}
			return SpreadByItem(byItem, labels, c.classes, seed).Estimate
		})
	}
}
