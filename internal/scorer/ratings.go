package scorer

import (
	"context"
	"math"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/work"
)

// A ratingScale standardises ratings, so that one set of defaults suits stars,
// shares and percentages.
type ratingScale struct{ mean, deviation float32 }

func scaleOf(ratings []float32) ratingScale {
	var sum, squares float64
	for _, r := range ratings {
		shifted := float64(r) - float64(ratings[0])
		sum += shifted
		squares += shifted * shifted
	}
	n := float64(len(ratings))
	scale := ratingScale{ratings[0] + float32(sum/n), float32(math.Sqrt(squares/n - sum*sum/(n*n)))}
	if !(scale.deviation > 0) {
		scale.deviation = 1
	}
	return scale
}

func (s ratingScale) standard(rating float32) float32 { return (rating - s.mean) / s.deviation }

// restore moves the biases in an item table's last column to the ratings'
// scale. The factors stay: the user vectors take the scale on.
func (s ratingScale) restore(table kernel.Matrix) {
	for at := table.Cols - 1; at < len(table.Data); at += table.Cols {
		table.Data[at] = s.mean + s.deviation*table.Data[at]
	}
}

// squaredError returns the mean squared error of a scorer of standardised
// ratings. A user's vector is the first s.Dim() columns of their row.
func (s ratingScale) squaredError(ctx context.Context, model Scorer, users kernel.Matrix, rows dataset.Rows) (float64, error) {
	const grain = 4 * userGrain
	sums := make([]float64, work.Chunks(rows.Users(), grain))
	passes := work.NewScratch(ctx, model.NewPass)
	err := work.For(ctx, rows.Users(), grain, func(worker, lo, hi int) {
		var scores []float32
		var sum float64
		for u := lo; u < hi; u++ {
			scores = resized(scores, len(rows.Items(u)))
			passes.Of(worker).Score(users.Row(u)[:model.Dim()], rows.Items(u), scores)
			for j, rating := range rows.Values(u) {
				miss := float64(s.standard(rating) - scores[j])
				sum += miss * miss
			}
		}
		sums[lo/grain] = sum
	})
	var total float64
	for _, sum := range sums {
		total += sum
	}
	return total / float64(rows.Len()), err
}

// A penalty is the L2 weight of a user's or an item's vector: a prior that
// matters to short histories, and a part that grows with the ratings.
type penalty struct{ prior, perRating float32 }

// priorOf returns the penalty whose prior weighs as much as so many ratings.
func priorOf(ratings, decay float64) penalty {
	return penalty{float32(ratings * decay), float32(decay)}
}

func (p penalty) total(ratings int) float32 { return p.prior + p.perRating*float32(ratings) }

// perStep returns the share of each row's penalty that one rating bears.
func (p penalty) perStep(start []int) []float32 {
	decay := make([]float32, len(start)-1)
	for i := range decay {
		n := max(1, start[i+1]-start[i])
		decay[i] = p.total(n) / float32(n)
	}
	return decay
}

// itemStarts returns the Start of the transposed rows.
func itemStarts(rows dataset.Rows, items int) []int {
	start := make([]int, items+1)
	for _, item := range rows.Item {
		start[item+1]++
	}
	for item := range items {
		start[item+1] += start[item]
	}
	return start
}
