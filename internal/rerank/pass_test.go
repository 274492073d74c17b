package rerank

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/testenv"
	"github.com/evenhand-go/evenhand/internal/testenv/testcluster"
)

func TestPartsGiveTheListsOfOneMachine(t *testing.T) {
	for name, c := range map[string]struct {
		overlap, tied bool
		perList       int
		alpha         float64
		weights       []float64
	}{
		"weighted":    {weights: []float64{0.6, 1, 0.5}},
		"tied":        {tied: true, perList: 2, weights: []float64{1, 1, 1}},
		"overlapping": {overlap: true, perList: 1, weights: []float64{1, 1}},
		"fair":        {alpha: 0.6, weights: []float64{1, 1, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			in := skewed(rand.New(rand.NewPCG(7, 7)), sampledFrom+300, 7, 40, 5, c.overlap, c.weights).limited(0.9, 1)
			in.MaxPerGroup, in.candidates[11], in.candidates[12] = c.perList, nil, in.candidates[12][:1]
			for user := 0; c.tied && user < len(in.candidates); user++ {
				for place, entry := range in.candidates[user] {
					in.candidates[user][place].Score = float32(math.Round(4 * float64(entry.Score)))
				}
			}
			ctx := testcluster.Context(t, 3)
			stored := rank.Lists{Firsts: shard.Of(ctx).Cut(len(in.candidates))}
			for i, end := range stored.Firsts[1:] {
				part := rank.Pack(in.candidates[stored.Firsts[i]:end])
				stored.Parts, stored.Sizes = append(stored.Parts, testenv.Must(shard.Put(ctx, part))), append(stored.Sizes, part.Lengths...)
			}
			o := Options{Alpha: c.alpha, BestEffort: true, Compared: []int32{3, 40_000}}
			got, want := testenv.Must(Run(ctx, stored, in.Constraints, o)), testenv.Must(Run(t.Context(), in.copied(), in.Constraints, o))
			if !reflect.DeepEqual(got, want) || want.Score.After == want.Score.Before {
				t.Errorf("in parts the score is %+v and the groups %+v, and whole %+v and %+v", got.Score, got.Groups, want.Score, want.Groups)
			}
		})
	}
}
