package rerank

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

func TestDrawnCandidatesDoAsWellAsAllItems(t *testing.T) {
	const users, items = 500, 600
	rng := rand.New(rand.NewPCG(5, 5))
	for _, c := range []struct{ groups, perList int }{{8, 0}, {120, 0}, {400, 1}} {
		in := skewed(rng, 0, 0, items, c.groups, false, slices.Repeat([]float64{1}, 5)).limited(0.7, 0.25)
		in.MaxPerGroup, in.Available = c.perList, slices.Repeat([]bool{true}, items)
		in.Available[items-1] = false
		source, table := Source{Vectors: kernel.NewMatrix(users, 4), Hidden: dataset.Rows{Start: []int{0}}}, kernel.NewMatrix(items, 5)
		for _, x := range [][]float32{source.Vectors.Data, table.Data} {
			for at := range x {
				x[at] = float32(rng.NormFloat64())
			}
		}
		for item, of := range in.Groups.Of {
			table.Row(item)[4] = -8 * float32(of[0]) / float32(c.groups)
		}
		for user := range users {
			source.Hidden.Item, source.Hidden.Start = append(source.Hidden.Item, int32(user)), append(source.Hidden.Start, user+1)
		}
		source.Scorer = scorer.NewBilinear(table)
		in.candidates = testenv.Must(scorer.Top(t.Context(), scorer.Only(source.Scorer, in.Available), source.Vectors, nil, source.Hidden, items))
		drawn := testenv.Must(source.Draw(t.Context(), in.Constraints))
		got, want := testenv.Must(Run(t.Context(), drawn, in.Constraints, Options{})), testenv.Must(Run(t.Context(), in.copied(), in.Constraints, Options{}))
		score, met := in.recount(got.Lists)
		if lost, least := want.Score.Before-score, want.Score.Before-want.Score.After; !got.Met || !met || got.Short > 0 || lost > 1.01*least || len(drawn.Held[0]) > items/4 {
			t.Errorf("%+v: %d candidates lose %g where all lose %g: %q", c, len(drawn.Held[0]), lost, least, got.Unmet)
		}
	}
}
