package model

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/matrices"
	"github.com/evenhand-go/evenhand/internal/nn"
	"github.com/evenhand-go/evenhand/internal/progress"
)

// Affine maps a row x to x·W + B.
type Affine = nn.Dense

// Filter maps a user vector x through a narrower code and back to its own space:
//
//	code = Linear(x) + leaky(Hidden(x))·Mix
//	code = each of Transports, in turn, of x and code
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
	Slope      float32
	Transports []Transport
	Back       Affine
}

// A Transport moves the code by a blend of affine maps, in shares that follow x:
//
//	code = Σ softmax(Gate(x))[i] · (block i of Maps(code))
type Transport struct {
	// Gate has a column for each map, and Maps holds them side by side.
	Gate, Maps Affine
}

// Apply returns the moved code of each row of x.
func (t Transport) Apply(x, code kernel.Matrix) kernel.Matrix {
	shares, images := t.Gate.Apply(x), t.Maps.Apply(code)
	kernel.Softmax(shares, shares, nil)
	moved := kernel.NewMatrix(code.Rows, code.Cols)
	for i := range code.Rows {
		for j, share := range shares.Row(i) {
			kernel.Axpy(share, images.Row(i)[j*code.Cols:][:code.Cols], moved.Row(i))
		}
	}
	return moved
}

// ApplyBlock filters the rows of x on the calling goroutine. A row gets the
// same bits in any company. A row of zeros stands for no user, and stays so.
func (f Filter) ApplyBlock(x kernel.Matrix) kernel.Matrix {
	if f.Length > 0 {
		x = AtLength(x, f.Length)
	}
	code := f.Linear.Apply(x)
	if f.Mix.Rows > 0 {
		hidden := f.Hidden.Apply(x)
		kernel.LeakyReLU(hidden.Data, hidden.Data, f.Slope)
		kernel.MulAdd(code, hidden, f.Mix)
	}
	for _, t := range f.Transports {
		code = t.Apply(x, code)
	}
	y := f.Back.Apply(code)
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

// ApplyTo is Apply for all of a model's users, into y, which may be x.
func (f Filter) ApplyTo(ctx context.Context, y, x kernel.Matrix) error {
	return progress.For(ctx, "filtering the users", x.Rows, 256, func(_, lo, hi int) {
		copy(y.Slice(lo, hi).Data, f.ApplyBlock(x.Slice(lo, hi)).Data)
	})
}

// Between returns the filter that maps x by in, after any scaling to Length,
// then filters it as f does, and maps the result by out.
func (f Filter) Between(in, out Affine) Filter {
	f.Linear, f.Back = in.Then(f.Linear), f.Back.Then(out)
	if f.Mix.Rows > 0 {
		f.Hidden = in.Then(f.Hidden)
	}
	f.Transports = slices.Clone(f.Transports)
	for i, t := range f.Transports {
		f.Transports[i].Gate = in.Then(t.Gate)
	}
	return f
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

func (f Filter) save(to matrices.Set) {
	f.Linear.Save(to.Under("linear"))
	f.Back.Save(to.Under("back"))
	if f.Length > 0 {
		to.PutNumber("length", f.Length)
	}
	if f.Mix.Rows > 0 {
		f.Hidden.Save(to.Under("hidden"))
		to.Put("mix", f.Mix)
		to.PutNumber("slope", f.Slope)
	}
	for i, t := range f.Transports {
		t.Gate.Save(transportPart(to, i).Under("gate"))
		t.Maps.Save(transportPart(to, i).Under("maps"))
	}
}

func transportPart(set matrices.Set, i int) matrices.Set {
	return set.Under("transports." + strconv.Itoa(i))
}

func loadFilter(from matrices.Set, dim int) Filter {
	f := Filter{Linear: nn.LoadDense(from.Under("linear"), dim, matrices.AnySize)}
	f.Back = nn.LoadDense(from.Under("back"), f.Linear.W.Cols, dim)
	if from.Has("length") {
		f.Length = from.Number("length")
	}
	if from.Has("mix") {
		f.Hidden = nn.LoadDense(from.Under("hidden"), dim, matrices.AnySize)
		f.Mix = from.Get("mix", f.Hidden.W.Cols, f.Linear.W.Cols)
		f.Slope = from.Number("slope")
	}
	for i, width := 0, f.Linear.W.Cols; transportPart(from, i).Has("gate.weight"); i++ {
		gate := nn.LoadDense(transportPart(from, i).Under("gate"), dim, matrices.AnySize)
		if gate.W.Cols == 0 {
			from.Fail(errors.New("a transport has no maps"))
		}
		f.Transports = append(f.Transports, Transport{gate, nn.LoadDense(transportPart(from, i).Under("maps"), width, gate.W.Cols*width)})
	}
	return f
}
