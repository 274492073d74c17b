package bpr

import (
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
	comparisons []kernel.Comparison
	// counts is 0 for the items of the user at hand, and 1 for the others.
	counts []float32
	// pool is the block's items, and then their start again.
	pool []int32
}

const mostItems = len(kernel.Comparison{}.Items)

func (d *sampler) setPool(items []int32) {
	for d.pool = d.pool[:0]; len(d.pool) < len(items)+mostItems; {
		d.pool = append(d.pool, items[:min(len(items), len(items)+mostItems-len(d.pool))]...)
	}
}

// next fills d.comparisons from the first users of pairs, and returns the rest.
// The pool is in random order, so a comparison's negatives are a run of it. One that
// the user has touched is void, not redrawn, so no history can make this loop.
func (d *sampler) next(pairs []pair, stream *random.Stream) []pair {
	counts := d.counts
	for d.comparisons = d.comparisons[:0]; len(pairs) > 0 && len(d.comparisons) < comparisonBatch; {
		n := 0
		for ; n < len(pairs) && pairs[n].user == pairs[0].user; n++ {
			counts[pairs[n].item] = 0
		}
		for rest := pairs[:n]; len(rest) > 0; {
			chosen := min(len(rest), mostChosen)
			d.comparisons = append(d.comparisons, kernel.Comparison{})
			c := &d.comparisons[len(d.comparisons)-1]
			if c.User, c.Chosen, c.Size = rest[0].user, int32(chosen), int32(mostItems); chosen <= fewChosen {
				c.Size /= 2
			}
			c.Items = [mostItems]int32(d.pool[stream.Below(len(d.pool)-mostItems):])
			for k, p := range rest[:chosen] {
				c.Items[k] = p.item
			}
			for k, item := range c.Items[:c.Size] {
				c.Counts[k] = counts[item]
			}
			rest = rest[chosen:]
		}
		for _, p := range pairs[:n] {
			counts[p.item] = 1
		}
		pairs = pairs[n:]
	}
	return pairs
}
