package load

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
)

func TestSortRowsKeepsValuesAndTimesWithTheirItems(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, items := range []int{1, 31, 256, 257, 70_000, 1<<24 + 1} {
		rows, times, want := dataset.Rows{Start: []int{0}}, []float64(nil), []int32(nil)
		for _, n := range []int{0, 1, 23, 24, 25, 300} {
			own := []int32{int32(items - 1)}
			for range n {
				own = append(own, rng.Int32N(int32(items)))
			}
			slices.Sort(own)
			own = slices.Compact(own)
			want = append(want, own...)
			for _, at := range rng.Perm(len(own)) {
				rows.Item, rows.Value, times = append(rows.Item, own[at]), append(rows.Value, float32(own[at])), append(times, -float64(own[at]))
			}
			rows.Start = append(rows.Start, rows.Len())
		}
		got, times, found, err := sortRows(t.Context(), rows, times, items, dataset.Ratings)
		if err != nil || found != (repeats{}) || !slices.Equal(got.Item, want) {
			t.Fatalf("%d items: got %v, %+v and %v, want %v", items, got.Item, found, err, want)
		}
		for at, item := range want {
			if got.Value[at] != float32(item) || times[at] != -float64(item) {
				t.Fatalf("%d items: item %d has the value %g and the time %g", items, item, got.Value[at], times[at])
			}
		}
	}
}
