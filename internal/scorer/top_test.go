package scorer

import (
	"cmp"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/rank"
)

// rankingCase has small whole numbers, so that scores are exact and often tie.
// User 0 has touched every item and user 1 all but three.
func rankingCase(users, items, dim int, seenShare float64) (Scorer, kernel.Matrix, dataset.Rows) {
	rng := random.New(1, "ranking case", 0)
	table, vectors := kernel.NewMatrix(items, dim+1), kernel.NewMatrix(users, dim)
	for _, data := range [][]float32{table.Data, vectors.Data} {
		for i := range data {
			data[i] = float32(rng.IntN(21) - 10)
		}
	}
	hide := dataset.Rows{Start: []int{0}}
	for u := range users {
		for i := range items {
			if u == 0 || u == 1 && i > 2 || u > 1 && rng.Float64() < seenShare {
				hide.Item = append(hide.Item, int32(i))
			}
		}
		hide.Start = append(hide.Start, len(hide.Item))
	}
	return NewBilinear(table), vectors, hide
}

// The expected lists come from a stable sort of scores summed in a plain loop.
func TestTopMatchesAFullSort(t *testing.T) {
	const k = 15
	s, vectors, hide := rankingCase(userBlock+5, ItemBlock+77, 5, 0.2)
	lists, err := Top(t.Context(), s, vectors, nil, hide, k)
	if err != nil {
		t.Fatal(err)
	}
	alone := NewRanker(s, 1)
	for u, got := range lists {
		var want []rank.Entry
		for i := range int32(s.Items().Rows) {
			if _, seen := slices.BinarySearch(hide.Items(u), i); !seen {
				row := s.Items().Row(int(i))
				score := row[s.Dim()]
				for j, v := range vectors.Row(u) {
					score += v * row[j]
				}
				want = append(want, rank.Entry{Item: i, Score: score})
			}
		}
		slices.SortStableFunc(want, func(a, b rank.Entry) int { return cmp.Compare(b.Score, a.Score) })
		want = want[:min(k, len(want))]
		if !slices.Equal(got, want) || !slices.Equal(alone.Top(vectors.Row(u), hide.Items(u), k), want) {
			t.Fatalf("user %d: got %v, want %v", u, got, want)
		}
	}
}

func BenchmarkTop(b *testing.B) {
	s, vectors, hide := rankingCase(6040, 3706, 65, 0.03)
	for b.Loop() {
		if _, err := Top(b.Context(), s, vectors, nil, hide, 15); err != nil {
			b.Fatal(err)
		}
	}
}
