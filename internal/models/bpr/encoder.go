package bpr

import (
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/matrices"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// encoder fits a user vector to the pairwise loss without drawing
// negatives. It takes a random item's score to be normal, with the mean m = u·μ
// and variance v = uᵀΣu that the item table gives. The expected loss of a
// touched item with score s is then close to κ·softplus((m − s)/κ), where
// κ = √(1 + πv/8), and that is convex in u.
type encoder struct {
	// centred holds the factors less their mean μ, and covariance is Σ.
	centred, covariance kernel.Matrix
	penalty             training.Penalty
}

func newEncoder(factors kernel.Matrix, p training.Penalty) *encoder {
	e := &encoder{factors.Clone(), kernel.NewMatrix(factors.Cols, factors.Cols), p}
	share := 1 / float32(factors.Rows)
	mean := make([]float32, factors.Cols)
	for item := range factors.Rows {
		kernel.Axpy(share, factors.Row(item), mean)
	}
	for item := range factors.Rows {
		kernel.Axpy(-1, mean, e.centred.Row(item))
	}
	kernel.MulAddTN(e.covariance, e.centred, e.centred)
	kernel.Scale(share, e.covariance.Data)
	return e
}

func loadEncoder(from matrices.Set, dim, items int) scorer.Encoder {
	return &encoder{from.Get("items", items, dim), from.Get("covariance", dim, dim), training.LoadPenalty(from)}
}

func (e *encoder) Save(to matrices.Set) {
	to.Put("items", e.centred)
	to.Put("covariance", e.covariance)
	e.penalty.Save(to)
}

func (e *encoder) NewFoldIn() scorer.FoldIn {
	f := &userLoss{encoder: e, spread: make([]float32, e.centred.Cols)}
	search := newLBFGS(e.centred.Cols)
	return func(items []int32, _, vector []float32) {
		clear(vector)
		if len(items) > 0 {
			f.setItems(items)
			search.minimise(f.loss, vector)
		}
	}
}

type userLoss struct {
	*encoder
	items  []int32
	spread []float32
	// These have a number for each item.
	margins, wrong, tails []float32
}

func (f *userLoss) setItems(items []int32) {
	n := len(items)
	f.items, f.margins, f.wrong, f.tails = items, memory.Resized(f.margins, n), memory.Resized(f.wrong, n), memory.Resized(f.tails, n)
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// loss returns the mean loss of the user's items with its penalty, and sets its gradient.
func (f *userLoss) loss(u, gradient []float32) float64 {
	kernel.Mul(kernel.RowMatrix(f.spread), kernel.RowMatrix(u), f.covariance)
	const c = math.Pi / 8
	kappa := math.Sqrt(1 + c*float64(kernel.Dot(u, f.spread)))
	kernel.GatherDot(f.margins, u, f.centred, f.items)
	share := 1 / float64(len(f.items))
	// With z = −margin/κ, softplus(z) is max(z, 0) − log sigmoid(|z|), and its slope the sigmoid.
	z, wrong, tails := f.margins, f.wrong, f.tails
	kernel.Scale(float32(-1/kappa), z)
	kernel.Sigmoid(wrong, z)
	var softplus float64
	for j, x := range z {
		tails[j], softplus = 0.5+abs(wrong[j]-0.5), softplus+float64(x+abs(x))/2
	}
	kernel.Log(tails, tails)
	softplus = (softplus - float64(kernel.Sum(tails))) * share
	dKappa := softplus - float64(kernel.Dot(z, wrong))*share
	kernel.Scale(float32(-share), wrong)
	clear(gradient)
	decay := f.penalty.Total(len(f.items)) * float32(share)
	kernel.Axpy(decay, u, gradient)
	kernel.Axpy(float32(dKappa*c/kappa), f.spread, gradient)
	kernel.GatherAxpy(gradient, wrong, f.centred, f.items)
	return kappa*softplus + float64(decay*kernel.Dot(u, u))/2
}
