package linalg

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/evenhand-go/evenhand/internal/kernel"
)

// ErrNotFinite is returned for a matrix that holds NaN or an infinity.
var ErrNotFinite = errors.New("the numbers overflowed or are not finite; check the vectors, or lower the learning rate")

// Eigen decomposes the symmetric matrix a as V·diag(values)·Vᵀ. The values
// fall, and the largest entry of each column of V is positive.
func Eigen(a kernel.Matrix) (values []float32, vectors kernel.Matrix, err error) {
	if a.Rows == 0 {
		return nil, kernel.Matrix{}, nil
	}
	wide, v, err := eigen(a.Rows, widen(a))
	if err != nil {
		return nil, kernel.Matrix{}, err
	}
	return scaled(1, a.Rows, 1, wide).Data, narrow(v), nil
}

func eigen(n int, a []float64) ([]float64, *mat.Dense, error) {
	var found mat.EigenSym
	if !finite(a) || !found.Factorize(mat.NewSymDense(n, a), true) {
		return nil, nil, ErrNotFinite
	}
	var rising mat.Dense
	found.VectorsTo(&rising)
	values, vectors := make([]float64, n), mat.NewDense(n, n, nil)
	for j, value := range found.RawValues() {
		column := mat.Col(nil, j, &rising)
		if -floats.Min(column) > floats.Max(column) {
			floats.Scale(-1, column)
		}
		values[n-1-j] = value
		vectors.SetCol(n-1-j, column)
	}
	return values, vectors, nil
}

func finite(x []float64) bool {
	sum := floats.Sum(x)
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

// Whitening maps rows to their principal components, each of variance 1.
type Whitening struct {
	Mean []float32
	// Variances are those of the components kept, falling.
	Variances []float32
	// The code of x is (x − Mean)·To, and code·From + Mean is the part of x
	// that was kept.
	To, From kernel.Matrix
}

// Whiten fits a Whitening to the rows of x. It keeps the components whose
// variance is over cutoff times the largest, which is none for constant rows.
// Components under about 1e-6 of the largest are blurred by rounding.
func Whiten(ctx context.Context, x kernel.Matrix, weights []float32, cutoff float64) (Whitening, error) {
	mean, err := Means(ctx, x, weights)
	if err != nil {
		return Whitening{}, err
	}
	cov, err := Covariance(ctx, x, mean, weights)
	if err != nil {
		return Whitening{}, err
	}
	values, vectors, err := Eigen(cov)
	if err != nil {
		return Whitening{}, err
	}
	rank := 0
	for rank < len(values) && values[rank] > max(0, float32(cutoff)*values[0]) {
		rank++
	}
	from := vectors.Columns(0, rank).Transposed()
	to := from.Clone()
	for i, variance := range values[:rank] {
		deviation := float32(math.Sqrt(float64(variance)))
		kernel.Scale(deviation, from.Row(i))
		kernel.Scale(1/deviation, to.Row(i))
	}
	return Whitening{Mean: mean, Variances: values[:rank], To: to.Transposed(), From: from}, nil
}

// Apply returns the codes of x's rows.
func (w Whitening) Apply(ctx context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	return Project(ctx, x, w.Mean, w.To)
}
