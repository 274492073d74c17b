package probe

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
)

// resolution is the least standard deviation that counts as a direction, with
// every column scaled to a mean square of 1. float32 rounds at 6e-8 of a number,
// and a filter's sums, or a file of six digits, at up to 1e-6.
const resolution = 1e-5

// views are the same vectors, centred and without the directions in which they
// do not vary. Both have no columns if the vectors are all alike.
type views struct {
	// scaled keeps their shape, at a mean variance of 1.
	scaled kernel.Matrix
	// white gives every principal component a variance of 1, which undoes a
	// filter that only shrinks the telling directions.
	white kernel.Matrix
}

// newViews works in float64: the rounding of a float32 covariance would hide
// any direction under a thousandth of the largest.
func newViews(ctx context.Context, x kernel.Matrix) (views, error) {
	centred, sizes := standardised(x)
	spreads, axes, err := principalAxes(centred, float64(x.Rows))
	if err != nil {
		return views{}, err
	}
	rank := 0
	for rank < len(spreads) && spreads[rank] > resolution {
		rank++
	}
	if rank == 0 {
		return views{kernel.NewMatrix(x.Rows, 0), kernel.NewMatrix(x.Rows, 0)}, nil
	}
	// centred·to is white, and centred·to·backᵀ is x less its mean.
	to, back := mat.NewDense(x.Cols, rank, nil), mat.NewDense(x.Cols, rank, nil)
	to.Apply(func(j, k int, _ float64) float64 { return axes.At(j, k) / spreads[k] }, to)
	back.Apply(func(j, k int, _ float64) float64 { return axes.At(j, k) * spreads[k] * sizes[j] }, back)
	spreads, turn, err := principalAxes(back, 1)
	if err != nil {
		return views{}, err
	}
	var turned, white mat.Dense
	turned.Mul(to, turn)
	white.Mul(centred, &turned)
	v := views{white: narrowed(&white, nil)}
	if rank == x.Cols {
		// The given axes may mean something, and trees split along axes.
		v.scaled = narrowed(centred, sizes)
	} else {
		v.scaled = narrowed(&white, spreads)
	}
	return v, ctx.Err()
}

// standardised returns x with each column centred and divided by its size: its
// root mean square before centring, to which rounding is proportional.
func standardised(x kernel.Matrix) (*mat.Dense, []float64) {
	means, sizes := make([]float64, x.Cols), make([]float64, x.Cols)
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			means[j] += float64(v)
			sizes[j] += float64(v) * float64(v)
		}
	}
	for j := range sizes {
		means[j], sizes[j] = means[j]/float64(x.Rows), max(math.Sqrt(sizes[j]/float64(x.Rows)), math.SmallestNonzeroFloat32)
	}
	out := mat.NewDense(x.Rows, x.Cols, nil)
	for i := range x.Rows {
		row := out.RawRowView(i)
		for j, v := range x.Row(i) {
			row[j] = (float64(v) - means[j]) / sizes[j]
		}
	}
	return out, sizes
}

// principalAxes returns the roots of the eigenvalues of xᵀx/n, falling, and its
// eigenvectors as columns.
func principalAxes(x *mat.Dense, n float64) ([]float64, *mat.Dense, error) {
	var moments mat.SymDense
	moments.SymOuterK(-1/n, x.T()) // Negated, since gonum sorts eigenvalues upwards.
	var eigen mat.EigenSym
	if trace := moments.Trace(); math.IsNaN(trace) || !eigen.Factorize(&moments, true) {
		return nil, nil, linalg.ErrNotFinite
	}
	spreads := eigen.Values(nil)
	for k, v := range spreads {
		spreads[k] = math.Sqrt(max(0, -v))
	}
	var axes mat.Dense
	eigen.VectorsTo(&axes)
	return spreads, &axes, nil
}

// narrowed returns x in float32. Given scales, it multiplies the columns by
// them, and then all by one number to a mean square of 1.
func narrowed(x *mat.Dense, scales []float64) kernel.Matrix {
	rows, cols := x.Dims()
	var squares float64
	for i := range rows {
		for j, scale := range scales {
			v := x.RawRowView(i)[j] * scale
			squares += v * v
		}
	}
	size := math.Sqrt(squares / float64(rows*cols))
	out := kernel.NewMatrix(rows, cols)
	for i := range rows {
		for j, v := range x.RawRowView(i) {
			if scales != nil {
				v *= scales[j] / size
			}
			out.Data[i*cols+j] = float32(v)
		}
	}
	return out
}
