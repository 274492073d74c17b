package mf

import (
	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/matrices"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// RidgeEncoder makes the vector u that minimises Σ(rating − score)² + λ‖u‖²
// for a bilinear item table.
type RidgeEncoder struct {
	Table   kernel.Matrix
	penalty training.Penalty
}

// LoadRidgeEncoder undoes Save.
func LoadRidgeEncoder(from matrices.Set, dim, items int) scorer.Encoder {
	return &RidgeEncoder{from.Get("items", items, dim+1), training.LoadPenalty(from)}
}

// Save implements scorer.Encoder.
func (e *RidgeEncoder) Save(to matrices.Set) {
	to.Put("items", e.Table)
	e.penalty.Save(to)
}

// NewFoldIn implements scorer.Encoder.
func (e *RidgeEncoder) NewFoldIn() scorer.FoldIn {
	return e.NewCentredFoldIn(func([]int32, []float32) {})
}

// NewCentredFoldIn has the penalty on the distance from a vector other than
// zero, which centre writes over zeros for a user's items.
func (e *RidgeEncoder) NewCentredFoldIn(centre func(items []int32, vector []float32)) scorer.FoldIn {
	solver := newRidge(e.Table.Cols)
	return func(items []int32, values, vector []float32) {
		clear(vector)
		centre(items, vector)
		solver.solve(e.Table, items, values, e.penalty.Total(len(items)), vector)
	}
}

// ridge solves ridge regressions by conjugate gradients, in time linear in the
// history and in the dimension. Its vectors span whole rows of the table, bias
// included, because the kernels are fastest on those.
type ridge struct {
	residual, direction, product, perItem, ones []float32
}

func newRidge(cols int) *ridge {
	return &ridge{residual: make([]float32, cols), direction: make([]float32, cols), product: make([]float32, cols)}
}

// ridgeTolerance is the share of the first gradient's squared length that may remain.
const ridgeTolerance = 1e-6

// solve moves u to the minimum of Σ(values − scores)² + λ‖u − u₀‖², where u₀ is
// u as given, and scores are bilinear in the items' rows of table.
func (r *ridge) solve(table kernel.Matrix, items []int32, values []float32, lambda float32, u []float32) {
	bias := len(u)
	r.perItem = memory.Resized(r.perItem, len(items))
	if len(r.ones) < len(items) {
		r.ones = dataset.Ones(2 * len(items))
	}
	r.direction[copy(r.direction, u)] = 1
	kernel.GatherDot(r.perItem, r.direction, table, items)
	for j, value := range values {
		r.perItem[j] = value - r.perItem[j]
	}
	clear(r.residual)
	kernel.GatherAxpy(r.residual, r.perItem, table, items)
	r.residual[bias] = 0
	copy(r.direction, r.residual)
	left := kernel.Dot(r.residual, r.residual)
	enough := left * ridgeTolerance
	for step := 0; step < 2*len(u) && left > enough; step++ {
		clear(r.product)
		kernel.Axpy(lambda, r.direction, r.product)
		kernel.GatherGradient(r.product, r.direction, r.ones, 0, 0, table, items)
		r.product[bias] = 0
		curvature := kernel.Dot(r.direction, r.product)
		if !(curvature > 0) {
			return
		}
		kernel.Axpy(left/curvature, r.direction[:bias], u)
		kernel.Axpy(-left/curvature, r.product, r.residual)
		before := left
		left = kernel.Dot(r.residual, r.residual)
		kernel.Scale(left/before, r.direction)
		kernel.Axpy(1, r.residual, r.direction)
	}
}
