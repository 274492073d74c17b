package model

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/tensor"
)

// Affine maps a row x to x·W + B.
type Affine struct {
	W kernel.Matrix
	B []float32
}

func (a Affine) apply(x kernel.Matrix) kernel.Matrix {
	y := kernel.NewMatrix(x.Rows, a.W.Cols)
	kernel.FillRows(y, a.B)
	kernel.MulAdd(y, x, a.W)
	return y
}

func (a Affine) save(to tensor.Set) {
	to.Put("weight", a.W)
	to.PutVector("bias", a.B)
}

func loadAffine(from tensor.Set, in, out int) Affine {
	w := from.Get("weight", in, out)
	return Affine{w, from.Vector("bias", w.Cols)}
}

// Filter maps a user vector x through a narrow code and back to its own space:
//
//	code = Linear(x) + leaky(Hidden(x))·Mix
//	y    = Back(code)
//
// The code is kept as a step of its own: rounding in one merged matrix would
// let a trace of the removed directions through.
type Filter struct {
	// Length, if not zero, is what x is scaled to first.
	Length float32
	Linear Affine
	// Hidden and Mix are empty in a linear filter.
	Hidden Affine
	Mix    kernel.Matrix
	// Slope is that of leaky below zero.
	Slope float32
	Back  Affine
}

// ApplyBlock filters the rows of x on the calling goroutine. A row gets the
// same bits in any company. A row of zeros stands for no user, and stays so.
func (f Filter) ApplyBlock(x kernel.Matrix) kernel.Matrix {
	if f.Length > 0 {
		x = AtLength(x, f.Length)
	}
	code := f.Linear.apply(x)
	if f.Mix.Rows > 0 {
		hidden := f.Hidden.apply(x)
		kernel.LeakyReLU(hidden.Data, hidden.Data, f.Slope)
		kernel.MulAdd(code, hidden, f.Mix)
	}
	y := f.Back.apply(code)
	for i := range x.Rows {
		if IsZero(x.Row(i)) {
			clear(y.Row(i))
		}
	}
	return y
}

// Apply is ApplyBlock on all cores.
func (f Filter) Apply(ctx context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	return inBlocks(ctx, x, f.ApplyBlock)
}

// AtLength returns x with each row that is not zero scaled to this length.
func AtLength(x kernel.Matrix, length float32) kernel.Matrix {
	x = x.Clone()
	for i := range x.Rows {
		normalise(x.Row(i))
		kernel.Scale(length, x.Row(i))
	}
	return x
}

// IsZero reports whether every coordinate of a vector is zero.
func IsZero(vector []float32) bool {
	for _, v := range vector {
		if v != 0 {
			return false
		}
	}
	return true
}

// CountZero returns the number of x's rows that are all zero.
func CountZero(x kernel.Matrix) (n int) {
	for row := range x.Rows {
		if IsZero(x.Row(row)) {
			n++
		}
	}
	return n
}

func (f Filter) save(to tensor.Set) {
	f.Linear.save(to.Under("linear"))
	f.Back.save(to.Under("back"))
	if f.Length > 0 {
		to.PutVector("length", []float32{f.Length})
	}
	if f.Mix.Rows > 0 {
		f.Hidden.save(to.Under("hidden"))
		to.Put("mix", f.Mix)
		to.PutVector("slope", []float32{f.Slope})
	}
}

func loadFilter(from tensor.Set, dim int) Filter {
	f := Filter{Linear: loadAffine(from.Under("linear"), dim, tensor.AnySize)}
	f.Back = loadAffine(from.Under("back"), f.Linear.W.Cols, dim)
	if from.Has("length") {
		if length := from.Vector("length", 1); length != nil {
			f.Length = length[0]
		}
	}
	if from.Has("mix") {
		f.Hidden = loadAffine(from.Under("hidden"), dim, tensor.AnySize)
		f.Mix = from.Get("mix", f.Hidden.W.Cols, f.Linear.W.Cols)
		if slope := from.Vector("slope", 1); slope != nil {
			f.Slope = slope[0]
		}
	}
	return f
}
