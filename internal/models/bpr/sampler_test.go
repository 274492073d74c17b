package bpr

import (
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/scorer/scorertest"
)

// Pools smaller than a comparison, and runs that pass a pool's end, repeat its start.
func TestEachPairIsChosenOnceAndNoItemOfTheUserIsANegative(t *testing.T) {
	const lo = 5
	for _, size := range []int{1, 3, 16, 17, 60} {
		rng, stream := random.New(1, "pairs", size), random.NewStream(1, "draws", size)
		var pairs, chosen []pair
		for user := range int32(200) {
			for _, place := range rng.Perm(size)[:1+rng.IntN(min(size, 9))] {
				pairs = append(pairs, pair{user, int32(lo + place)})
			}
		}
		d := newSampler(lo+size+5, mostChosen)
		d.setPool(lo, lo+size)
		for rest := pairs; len(rest) > 0; {
			rest = d.next(rest, &stream)
			for _, c := range d.comparisons {
				for k, place := range c.Items {
					if k < int(c.Chosen) {
						chosen = append(chosen, pair{c.User, place})
					}
					negative := k < int(c.Size) && !slices.Contains(pairs, pair{c.User, place})
					if place < lo || int(place) >= lo+size || (c.Counts[k] == 1) != negative {
						t.Fatalf("in a pool of %d, item %d of %+v is wrong", size, k, c)
					}
				}
			}
		}
		if !slices.Equal(chosen, pairs) {
			t.Errorf("in a pool of %d, the chosen pairs are not the block's", size)
		}
	}
}

func TestSettingsThatTheFirstReleaseBoreDoNotDiverge(t *testing.T) {
	p, _ := scorertest.Real(t, "ml-1m", "")
	for _, p.Settings = range []scorer.Settings{{Rate: 0.13}, {Decay: new(0.0)}} {
		p.StopAt = 10
		if _, err := fit(t.Context(), p); err != nil {
			t.Error(err)
		}
	}
}
