package evenhand

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
)

// Vectors is a batch of vectors.
type Vectors struct {
	// IDs is nil, or names each vector.
	IDs []string
	// Data holds the vectors one after another, each of Dim numbers.
	Dim  int
	Data []float32
}

// ErrOtherTraining is wrapped by the error for vectors that are not from the
// training that was repaired. Retraining rotates vectors, and so voids a filter.
var ErrOtherTraining = model.ErrOtherTraining

// VectorFilter passes user vectors of the unrepaired model through a model's
// filters, and gathers evidence of which training they come from. It needs no
// attribute. It is for one goroutine, and cheap to make.
type VectorFilter struct {
	model *model.Model
	drift *model.Watch
	width int
	zeros int
}

// NewVectorFilter fails if a repair retrained the user vectors themselves.
func (m *Model) NewVectorFilter() (_ *VectorFilter, err error) {
	defer typed(&err)
	if err := m.check(); err != nil {
		return nil, err
	}
	if err := m.inner.CanFilter(); err != nil {
		return nil, err
	}
	return &VectorFilter{model: m.inner, drift: m.inner.NewWatch(), width: m.inner.ExportedDim()}, nil
}

// Apply returns the filtered vectors, as the export command writes them. Call
// [VectorFilter.Check] before they are used.
func (f *VectorFilter) Apply(ctx context.Context, v Vectors) (_ Vectors, err error) {
	defer typed(&err)
	rows := len(v.Data) / max(v.Dim, 1)
	if rows*v.Dim != len(v.Data) || v.IDs != nil && len(v.IDs) != rows {
		return Vectors{}, invalidf("%d numbers and %d ids do not make vectors of length %d", len(v.Data), len(v.IDs), v.Dim)
	}
	raw, filtered, err := filterOutside(ctx, f.model, kernel.Matrix{Rows: rows, Cols: v.Dim, Data: slices.Clone(v.Data)})
	if err != nil {
		return Vectors{}, err
	}
	return Vectors{v.IDs, f.width, f.see(v.IDs, raw, filtered).Data}, nil
}

// see takes note of a block, and returns it as it is exported.
func (f *VectorFilter) see(ids []string, raw, filtered kernel.Matrix) kernel.Matrix {
	f.drift.See(ids, raw, filtered)
	f.zeros += model.CountZero(raw)
	return model.Exported(filtered, f.width)
}

// Check returns an error that wraps [ErrOtherTraining] if the vectors so far come
// from another training, and otherwise whether they were enough to be sure.
// Five with the ids of users that the model knows are enough.
func (f *VectorFilter) Check() (sure bool, err error) {
	defer typed(&err)
	return f.drift.Verdict()
}

// Filter passes one vector through a [VectorFilter]. A vector from another
// training comes out unprotected, and one is too little to notice that.
func (m *Model) Filter(vector []float32) ([]float32, error) {
	f, err := m.NewVectorFilter()
	if err != nil {
		return nil, err
	}
	filtered, err := f.Apply(context.Background(), Vectors{Dim: len(vector), Data: vector})
	return filtered.Data, err
}
