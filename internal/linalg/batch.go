package linalg

import (
	"context"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/evenhand-go/evenhand/internal/kernel"
)

// BatchWhitener is a differentiable layer that gives a batch the mean 0 and
// the covariance I: y = (x − Mean)·W, where W = U⁻¹ and UᵀU is the batch's
// covariance plus Epsilon·I. The zero value is ready for use.
type BatchWhitener struct {
	// Epsilon is added to each variance, besides a millionth of that variance.
	Epsilon float64
	// Mean and W are those of the last Forward.
	Mean []float32
	W    kernel.Matrix

	y kernel.Matrix
}

// Forward sets y to the whitened rows of x, which has at least one column.
// y may be x, and must stay as it is until Backward.
func (b *BatchWhitener) Forward(ctx context.Context, y, x kernel.Matrix) error {
	mean, err := Means(ctx, x, nil)
	if err != nil {
		return err
	}
	cov, err := Covariance(ctx, x, mean, nil)
	if err != nil {
		return err
	}
	w, err := inverseFactor(cov, b.Epsilon)
	if err != nil {
		return err
	}
	b.Mean, b.W, b.y = mean, w, y
	return project(ctx, y, x, mean, w)
}

// inverseFactor returns U⁻¹ for UᵀU = cov + epsilon·I. The diagonal is raised
// by a small share too, and by more if rounding has left cov indefinite.
func inverseFactor(cov kernel.Matrix, epsilon float64) (kernel.Matrix, error) {
	n := cov.Rows
	for share := singular; share < 1; share *= 10 {
		a := mat.NewSymDense(n, widen(cov))
		for i := range n {
			v := a.At(i, i)*(1+share) + epsilon
			if v == 0 {
				v = 1 // A constant column stays zero under any factor.
			}
			a.SetSym(i, i, v)
		}
		var factor mat.Cholesky
		if !finite(a.RawSymmetric().Data) || !factor.Factorize(a) {
			continue
		}
		var u mat.TriDense
		factor.UTo(&u)
		if lapack64.Trtri(u.RawTriangular()) {
			return narrow(mat.DenseCopyOf(&u)), nil
		}
	}
	return kernel.Matrix{}, ErrNotFinite
}

// Backward sets dx to the gradient in the last Forward's x, given dy in its y,
// through the mean and the covariance too. dx may be dy.
//
//	dx = (dy − mean(dy) − y·S)·Wᵀ
//
// S is the symmetric matrix with the upper triangle of yᵀ·dy/rows.
func (b *BatchWhitener) Backward(ctx context.Context, dx, dy kernel.Matrix) error {
	mean, err := Means(ctx, dy, nil)
	if err != nil {
		return err
	}
	s := kernel.NewMatrix(dy.Cols, dy.Cols)
	if err := MulAddTN(ctx, s, b.y, dy); err != nil {
		return err
	}
	mirrorUpper(s)
	kernel.Scale(-float32(perWeight(dy.Rows, nil)), s.Data)
	back, blocks := b.W.Transposed(), newBlocks(ctx)
	return forBlocks(ctx, dy.Rows, func(worker, lo, hi int) {
		inner := centred(&blocks.Of(worker)[0], dy.Slice(lo, hi), mean)
		kernel.MulAdd(inner, b.y.Slice(lo, hi), s)
		kernel.Mul(dx.Slice(lo, hi), inner, back)
	})
}
