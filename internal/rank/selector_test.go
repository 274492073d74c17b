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
		scores := make([]float32, rng.IntN(200))
		var want []Entry
		for i := range scores {
			if scores[i] = float32(rng.IntN(30)); scores[i] < 3 {
				scores[i] = Hidden()
			} else {
				want = append(want, Entry{int32(i), scores[i]})
			}
		}
		k := rng.IntN(40)
		slices.SortStableFunc(want, func(a, b Entry) int { return cmp.Compare(b.Score, a.Score) })
		want = want[:min(k, len(want))]

		var s Selector
		s.Reset(make([]Entry, k))
		cut := rng.IntN(len(scores) + 1)
		s.Scan(0, scores[:cut])
		for i := cut; i < len(scores); i++ {
			s.Offer(Entry{int32(i), scores[i]})
		}
		if got := s.Best(); !slices.Equal(got, want) {
			t.Fatalf("trial %d: got %v, want %v", trial, got, want)
		}
	}
}
