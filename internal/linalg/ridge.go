package linalg

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/evenhand-go/evenhand/internal/kernel"
)

// singular is the share of the largest eigenvalue under which one is taken for
// the rounding of float32 sums.
const singular = 1e-6

// Ridge returns the w and b that minimise the weighted mean over rows of
// ‖x·w + b − y‖², plus lambda·‖w‖². Directions in which x does not vary get no
// weight, so lambda may be 0.
func Ridge(ctx context.Context, x, y kernel.Matrix, weights []float32, lambda float64) (w kernel.Matrix, b []float32, err error) {
	xMean, xErr := Means(ctx, x, weights)
	b, yErr := Means(ctx, y, weights)
	cov, covErr := Covariance(ctx, x, xMean, weights)
	cross, crossErr := CrossCovariance(ctx, x, y, xMean, b, weights)
	if err := cmp.Or(xErr, yErr, covErr, crossErr); err != nil {
		return kernel.Matrix{}, nil, err
	}
	if w, err = Solve(cov, cross, lambda); err != nil {
		return kernel.Matrix{}, nil, err
	}
	kernel.Scale(-1, xMean)
	kernel.MulAdd(kernel.RowMatrix(b), kernel.RowMatrix(xMean), w)
	return w, b, nil
}

// Solve returns the w with (a + lambda·I)·w = b, for a symmetric a without
// negative eigenvalues. Where that is singular, it solves within a's range.
func Solve(a, b kernel.Matrix, lambda float64) (kernel.Matrix, error) {
	n := a.Rows
	if n == 0 || b.Cols == 0 {
		return kernel.NewMatrix(n, b.Cols), nil
	}
	system, right := mat.NewDense(n, n, widen(a)), mat.NewDense(n, b.Cols, widen(b))
	// A unit diagonal keeps the cut-off from dropping a column for its scale.
	scales := make([]float64, n)
	for i := range n {
		system.Set(i, i, system.At(i, i)+lambda)
		if d := system.At(i, i); d > 0 {
			scales[i] = 1 / math.Sqrt(d)
		}
	}
	system.Apply(func(i, j int, v float64) float64 { return v * scales[i] * scales[j] }, system)
	values, vectors, err := eigen(n, system.RawMatrix().Data)
	if err != nil || !finite(right.RawMatrix().Data) {
		return kernel.Matrix{}, ErrNotFinite
	}
	for i, scale := range scales {
		floats.Scale(scale, vectors.RawRowView(i))
	}
	var rotated, w mat.Dense
	rotated.Mul(vectors.T(), right)
	for i, value := range values {
		inverse := 0.0
		if value > singular*values[0] {
			inverse = 1 / value
		}
		floats.Scale(inverse, rotated.RawRowView(i))
	}
	w.Mul(vectors, &rotated)
	return narrow(&w), nil
}
