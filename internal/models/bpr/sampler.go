package bpr

import (
	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/random"
)

const (
	// Up to mostChosen of a user's items share one draw of negatives, which fill the
	// comparison up to 16 items, or to 8 beside fewChosen or fewer. Tuned on the
	// validation rows of ml-1m and the DPR sets: as good as 7 negatives for each item, in half the time.
	mostChosen, fewChosen = 4, 2
	// comparisonBatch is the number of comparisons drawn before they are descended.
	comparisonBatch = 64
)

// A sampler turns a block's pairs into comparisons.
type sampler struct {
	// chosen is the most of a user's items in a comparison.
	chosen      int
	comparisons []kernel.Comparison
	// counts is 0 at the places of the user at hand, and 1 at the others.
	counts []float32
	// pool is the block's places, and then their start again.
	pool []int32
}

func newSampler(items, chosen int) *sampler {
	return &sampler{chosen: chosen, counts: dataset.Ones(items)}
}

const mostItems = len(kernel.Comparison{}.Items)

func (d *sampler) setPool(lo, hi int) {
	d.pool = d.pool[:0]
	for place := lo; place < hi; place++ {
		d.pool = append(d.pool, int32(place))
	}
	for k := range mostItems {
		d.pool = append(d.pool, d.pool[k])
	}
}

// next fills d.comparisons from the first users of pairs, and returns the rest.
func (d *sampler) next(pairs []pair, stream *random.Stream) []pair {
	counts := d.counts
	for d.comparisons = d.comparisons[:0]; len(pairs) > 0 && len(d.comparisons) < comparisonBatch; {
		n := 0
		for ; n < len(pairs) && pairs[n].user == pairs[0].user; n++ {
			counts[pairs[n].place] = 0
		}
		for rest := pairs[:n]; len(rest) > 0; {
			chosen := rest[:min(len(rest), d.chosen)]
			d.comparisons = append(d.comparisons, kernel.Comparison{})
			d.fill(&d.comparisons[len(d.comparisons)-1], chosen, stream)
			rest = rest[len(chosen):]
		}
		for _, p := range pairs[:n] {
			counts[p.place] = 1
		}
		pairs = pairs[n:]
	}
	return pairs
}

// fill draws the negatives of chosen. Places are in random order, so a run of them will
// do. One that the user has touched is void, not redrawn, so no history can make this loop.
func (d *sampler) fill(c *kernel.Comparison, chosen []pair, stream *random.Stream) {
	size := len(d.pool) - mostItems
	from := stream.Below(size)
	items, counts := [mostItems]int32(d.pool[from:]), [mostItems]float32{}
	if from+mostItems <= size {
		counts = [mostItems]float32(d.counts[items[0]:])
	} else {
		for k, place := range items {
			counts[k] = d.counts[place]
		}
	}
	c.User, c.Chosen, c.Size, c.Items, c.Counts = chosen[0].user, int32(len(chosen)), int32(mostItems), items, counts
	if len(chosen) <= fewChosen {
		c.Size /= 2
		clear(c.Counts[mostItems/2:])
	}
	for k, p := range chosen {
		c.Items[k], c.Counts[k] = p.place, 0
	}
}
