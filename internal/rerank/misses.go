package rerank

import (
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// NearMisses returns about 3k items a user, and every item equally often: it goes
// to the user, in each run of users, whose top k it misses most narrowly. Those
// are the lists that a rise in its price would first put it in. The users are
// rows of vectors and of hide, which may be the zero Rows, and best holds their
// rankings.
func NearMisses(ctx context.Context, s scorer.Scorer, vectors kernel.Matrix, users []int32, hide dataset.Rows, best [][]rank.Entry, k int) ([][]int32, error) {
	const block = 48
	items, misses := s.Items().Rows, make([][]int32, len(users))
	run, passes := max(items/3/k, 1), parallel.NewScratch(ctx, s.NewPass)
	buffers := parallel.NewScratch(ctx, func() []float32 { return make([]float32, block*scorer.ItemBlock) })
	return misses, progress.For(ctx, "ranking near misses", len(users), run, func(worker, lo, hi int) {
		least, nearest := slices.Repeat([]float32{math.MaxFloat32}, items), make([]int, items)
		for from := lo; from < hi && ctx.Err() == nil; from += block {
			some := vectors.Gather(users[from:min(from+block, hi)])
			for first := 0; first < items; first += scorer.ItemBlock {
				width := min(scorer.ItemBlock, items-first)
				scores := kernel.Matrix{Rows: some.Rows, Cols: width, Data: buffers.Of(worker)[:some.Rows*width]}
				passes.Of(worker).ScoreRange(some, first, scores)
				for at := from; at < from+some.Rows; at++ {
					if len(best[at]) <= k {
						continue
					}
					row, cut := scores.Row(at-from), best[at][k-1].Score
					if hide.Start != nil {
						own := hide.Items(int(users[at]))
						for j, _ := slices.BinarySearch(own, int32(first)); j < len(own) && int(own[j]) < first+width; j++ {
							row[int(own[j])-first] = rank.Hidden()
						}
					}
					for j, score := range row {
						if gap := cut - score; gap < least[first+j] && gap > 0 {
							least[first+j], nearest[first+j] = gap, at
						}
					}
				}
			}
		}
		for item, at := range nearest {
			if least[item] < math.MaxFloat32 {
				misses[at] = append(misses[at], int32(item))
			}
		}
	})
}
