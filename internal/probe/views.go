package probe

import (
	"context"
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/outlier"
)

// leadingWidth bounds the principal components that are worked out. Their cost
// grows with its cube, and that of the quadratic probe with its square.
const leadingWidth = 128

// views are the same vectors, centred and with their outliers cleaned. All have
// no columns if the vectors are all alike.
type views struct {
	// scaled keeps their shape, at a mean variance of 1.
	scaled kernel.Matrix
	// white gives every direction a variance of 1, which undoes a filter that only
	// shrinks the telling ones.
	white kernel.Matrix
	// leading is the largest principal components of white.
	leading kernel.Matrix
}

func newViews(ctx context.Context, x kernel.Matrix) (views, error) {
	if sum := float64(kernel.Sum(x.Data)); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return views{}, linalg.ErrNotFinite
	}
	x, marks := outlier.Find(ctx, x).Cleaned()
	if marks.Cols > 0 {
		// A mark is as large as the vectors' usual number, whatever its unit.
		kernel.Scale(rootMeanSquare(x), marks.Data)
		x = kernel.Join(x, marks)
	}
	centred, sizes := standardised(x)
	white, err := whitened(ctx, centred)
	if err != nil || white.Cols == 0 {
		return views{white, white, white}, err
	}
	linalg.ScaleColumns(centred, sizes)
	// centred is white·loadingsᵀ, so the axes of loadings turn white to principal components.
	loadings, err := linalg.CrossCovariance(ctx, centred, white, nil, nil, nil)
	if err != nil {
		return views{}, err
	}
	spreads, turn, err := leadingAxes(ctx, dense{loadings}, leadingWidth)
	if err != nil {
		return views{}, err
	}
	v := views{scaled: centred, white: white}
	if v.leading, err = linalg.Project(ctx, white, nil, turn); err != nil {
		return views{}, err
	}
	// With about as many directions as rows, whitening puts all rows equally far apart.
	if white.Cols <= leadingWidth || 10*white.Cols > 9*white.Rows {
		v.white = v.leading
	}
	// Trees split along axes, and the given ones may mean something, unless they
	// only repeat a few directions.
	if white.Cols <= leadingWidth && white.Cols < x.Cols {
		v.scaled = v.leading.Clone()
		linalg.ScaleColumns(v.scaled, spreads)
	}
	kernel.Scale(1/rootMeanSquare(v.scaled), v.scaled.Data)
	return v, nil
}

func rootMeanSquare(x kernel.Matrix) float32 {
	var squares float64
	for _, v := range x.Data {
		squares += float64(v) * float64(v)
	}
	return float32(math.Sqrt(squares / float64(len(x.Data))))
}

// standardised returns x with each column centred and divided by its size: its
// root mean square before centring, to which rounding is proportional. The sizes
// are returned as shares of the largest.
func standardised(x kernel.Matrix) (kernel.Matrix, []float32) {
	means, sizes := make([]float64, x.Cols), make([]float64, x.Cols)
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			means[j] += float64(v)
			sizes[j] += float64(v) * float64(v)
		}
	}
	var largest float64
	for j := range sizes {
		means[j], sizes[j] = means[j]/float64(x.Rows), max(math.Sqrt(sizes[j]/float64(x.Rows)), math.SmallestNonzeroFloat32)
		largest = max(largest, sizes[j])
	}
	out, shares := kernel.NewMatrix(x.Rows, x.Cols), make([]float32, x.Cols)
	for i := range x.Rows {
		row := out.Row(i)
		for j, v := range x.Row(i) {
			row[j] = float32((float64(v) - means[j]) / sizes[j])
		}
	}
	for j, size := range sizes {
		shares[j] = float32(size / largest)
	}
	return out, shares
}
