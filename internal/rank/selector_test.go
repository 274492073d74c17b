package rank

import (
	"cmp"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/random"
)

// The expected list comes from a stable sort of all the scores.
func TestSelectorMatchesAFullSort(t *testing.T) {
	for trial := range 300 {
		rng := random.New(1, "selector", trial)
		scores := make([]float32, rng.IntN(200)*rng.IntN(20))
		var want []Entry
		for i := range scores {
			if scores[i] = float32(rng.IntN(30)-15) * float32(1-2*rng.IntN(2)); scores[i] < -12 {
				scores[i] = Hidden()
			} else {
				want = append(want, Entry{int32(i), scores[i]})
			}
		}
		k := rng.IntN(2 * longestSorted)
		slices.SortStableFunc(want, func(a, b Entry) int { return cmp.Compare(b.Score, a.Score) })
		want = want[:min(k, len(want))]

		var s Selector
		s.Reset(make([]Entry, k))
		cut := rng.IntN(len(scores) + 1)
		s.Scan(0, scores[:cut])
		s.Scan(cut, scores[cut:])
		if got := s.Best(); !slices.Equal(got, want) {
			t.Fatalf("trial %d: got %v, want %v", trial, got, want)
		}
	}
}
