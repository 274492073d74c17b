package carry

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/outlier"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

// mostItems bounds the items that the two models are compared on.
const mostItems = 1 << 14

// startingMaps returns guesses at the map from the job's vectors to earlier's:
// none at all, as after a warm start, and those that the shared items suggest.
func startingMaps(ctx context.Context, job userside.Job, earlier *model.Model) ([]kernel.Matrix, error) {
	dim, earlierDim := job.Model.Vectors.Cols, earlier.Vectors.Cols
	maps := []kernel.Matrix{linalg.Identity(max(dim, earlierDim)).Slice(0, dim).Columns(0, earlierDim)}
	today, before := sharedItems(ctx, job, earlier)
	if today.Rows <= 2*max(dim, earlierDim) {
		return maps, nil
	}
	// A penalty on both sides leaves training free only to turn users and items alike.
	cross, err := linalg.CrossCovariance(ctx, today, before, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	rotation, err := nearestRotation(cross)
	if err != nil {
		return nil, err
	}
	// Otherwise the users turn against the items, which keeps the scores.
	a, aErr := linalg.Whiten(ctx, today, nil, userside.RoundingShare)
	b, bErr := linalg.Whiten(ctx, before, nil, userside.RoundingShare)
	if err := cmp.Or(aErr, bErr); err != nil || len(a.Variances) == 0 || len(b.Variances) == 0 {
		return maps, err
	}
	turn, err := nearestRotation(linalg.Product(linalg.Product(a.To.Transposed(), cross), b.To))
	if err != nil {
		return nil, err
	}
	return append(maps, rotation, linalg.Product(linalg.Product(a.From.Transposed(), turn), b.To.Transposed())), nil
}

// sharedItems returns both models' factors of the items that both know. Each
// item comes with its opposite, so that no mean is taken out: a column of ones
// stands for the user's bias.
func sharedItems(ctx context.Context, job userside.Job, earlier *model.Model) (today, before kernel.Matrix) {
	hasFactors := func(m *model.Model) bool { return m.Plain != nil && m.Plain.Items().Cols > m.Vectors.Cols }
	if !hasFactors(job.Model) || !hasFactors(earlier) {
		return today, before
	}
	rowOf, _ := job.Model.Items.Match(earlier.Items)
	items := slices.DeleteFunc(dataset.UpTo[int32](len(rowOf)), func(item int32) bool { return rowOf[item] < 0 })
	items = random.Thin(items, mostItems, random.NewStream(job.Seed, "carried items", 0))
	factors := func(m *model.Model, rows []int32) kernel.Matrix {
		x, _ := outlier.Find(ctx, m.Plain.Items().Gather(rows).Columns(0, m.Vectors.Cols)).Cleaned()
		both := kernel.Matrix{Rows: 2 * x.Rows, Cols: x.Cols, Data: slices.Concat(x.Data, x.Data)}
		kernel.Scale(-1, both.Slice(0, x.Rows).Data)
		return both
	}
	return factors(job.Model, items), factors(earlier, pick(rowOf, items))
}

// nearestRotation solves the orthogonal Procrustes problem: c·(cᵀc)^−½, within c's range.
func nearestRotation(c kernel.Matrix) (kernel.Matrix, error) {
	values, vectors, err := linalg.Eigen(linalg.Product(c.Transposed(), c))
	if err != nil {
		return c, err
	}
	scales := make([]float32, len(values))
	for i, value := range values {
		if value > 1e-7*values[0] {
			scales[i] = float32(1 / math.Sqrt(float64(value)))
		}
	}
	turned := linalg.Product(c, vectors)
	linalg.ScaleColumns(turned, scales)
	return linalg.Product(turned, vectors.Transposed()), nil
}
