package model

import (
	"context"
	"errors"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/outlier"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Side is the users or the items of a model trained elsewhere.
type Side struct {
	IDs *dataset.IDs
	// Vectors has a row for each id, and Bias is nil or has a number for each.
	Vectors kernel.Matrix
	Bias    []float32
}

// Outside is a model trained elsewhere, which scores
// user · item + user bias + item bias + GlobalBias.
type Outside struct {
	// Items.IDs is nil for user vectors alone.
	Users, Items Side
	GlobalBias   float32
	// Cosine scales every vector to unit length first.
	Cosine bool
	// Task may be empty, and is then settled by Bind.
	Task scorer.Task
	// UsedLabels, if not nil, says that the model was trained on the output of
	// split, and marks the users whose labels it saw.
	UsedLabels []bool
	// Split and Fingerprint are those of that output, where they are known.
	Split       dataset.Split
	Fingerprint string
}

// Import makes a model of outside vectors, whose storage it takes over.
func Import(o Outside) (*Model, error) {
	dim := o.Users.Vectors.Cols
	if o.Items.IDs != nil && o.Items.Vectors.Cols != dim {
		return nil, fmt.Errorf("user vectors have %d numbers and item vectors %d: give biases with {{user-biases}} and {{item-biases}}, and check that both files come from one model", dim, o.Items.Vectors.Cols)
	}
	m := &Model{
		Info: Info{
			Kind: Imported, Task: o.Task, Split: o.Split, Fingerprint: o.Fingerprint,
			Source: &Source{Cosine: o.Cosine, UserBias: o.Users.Bias != nil, GlobalBias: o.GlobalBias, FairSplit: o.UsedLabels != nil},
		},
		Users: o.Users.IDs, Items: o.Items.IDs, UsedLabels: o.UsedLabels,
	}
	m.Vectors = m.Source.prepare(o.Users.Vectors, o.Users.Bias)
	if IsZero(m.Vectors.Data) {
		return nil, errors.New("every user vector is all zeros: check that the model was trained before it was saved")
	}
	if o.Items.IDs != nil {
		m.SetItemSide(scorer.NewBilinear(o.itemTable(m.Vectors.Cols)), nil)
	}
	return m, nil
}

// Outliers returns a warning for each side that has diverged vectors or fill values.
func (o Outside) Outliers(ctx context.Context) []string {
	var notes []string
	for i, side := range []Side{o.Users, o.Items} {
		var ids []string
		for _, row := range outlier.Find(ctx, side.withBias()).Rows {
			ids = append(ids, side.IDs.At(int(row)))
		}
		if len(ids) > 0 {
			notes = append(notes, fmt.Sprintf("%s vectors that are far from the rest, or hold a fill value such as -999 (%d of %d): %s. "+
				"Check them: probes and repairs are fitted to an ordinary vector in their place, but scores use them as they are.",
				[]string{"User", "Item"}[i], len(ids), side.IDs.Len(), table.List(ids, 5)))
		}
	}
	return notes
}

func (s Side) withBias() kernel.Matrix {
	if s.Bias == nil {
		return s.Vectors
	}
	return kernel.Join(s.Vectors, kernel.Matrix{Rows: len(s.Bias), Cols: 1, Data: s.Bias})
}

// itemTable gives each item a 1 to meet any user bias, and then its own bias.
func (o Outside) itemTable(userDim int) kernel.Matrix {
	dim := o.Items.Vectors.Cols
	table := kernel.NewMatrix(o.Items.Vectors.Rows, userDim+1)
	for i := range table.Rows {
		row := table.Row(i)
		copy(row, o.Items.Vectors.Row(i))
		if o.Cosine {
			normalise(row[:dim])
		}
		if o.Users.Bias != nil {
			row[dim] = 1
		}
		row[len(row)-1] = o.GlobalBias
		if o.Items.Bias != nil {
			row[len(row)-1] += o.Items.Bias[i]
		}
	}
	return table
}

// prepare turns outside vectors, which it may overwrite, into the model's own.
func (s *Source) prepare(vectors kernel.Matrix, bias []float32) kernel.Matrix {
	if s != nil && s.Cosine {
		for u := range vectors.Rows {
			normalise(vectors.Row(u))
		}
	}
	return Side{Vectors: vectors, Bias: bias}.withBias()
}

// Unfiltered turns outside user vectors, which it may overwrite, into those that
// the filters take. They are as long as the model's own, with any bias last, or
// are in the exported form, which ends in a further 1.
func (m *Model) Unfiltered(x kernel.Matrix) (kernel.Matrix, error) {
	dim := m.Vectors.Cols
	if x.Cols == dim+1 && endsInOne(x) {
		x = x.Columns(0, dim)
	}
	biased := m.Source != nil && m.Source.UserBias
	switch {
	case x.Cols == dim-1 && biased:
		return x, errors.New("the model was imported with user biases, which are part of each vector: give them too, with {{user-biases}} or as a last column")
	case x.Cols != dim:
		return x, fmt.Errorf("these vectors have %d numbers and the model's have %d: give the unfiltered user vectors of the model that was repaired", x.Cols, dim)
	case biased:
		return m.Source.prepare(x.Columns(0, dim-1), x.Columns(dim-1, dim).Data), nil
	default:
		return m.Source.prepare(x, nil), nil
	}
}

func endsInOne(x kernel.Matrix) bool {
	for u := range x.Rows {
		if x.Row(u)[x.Cols-1] != 1 {
			return false
		}
	}
	return true
}

// Apply is Filtered on all cores.
func (m *Model) Apply(ctx context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	return inBlocks(ctx, x, m.Filtered)
}

func inBlocks(ctx context.Context, x kernel.Matrix, apply func(kernel.Matrix) kernel.Matrix) (kernel.Matrix, error) {
	y := kernel.NewMatrix(x.Rows, x.Cols)
	return y, parallel.For(ctx, x.Rows, 256, func(_, lo, hi int) {
		copy(y.Slice(lo, hi).Data, apply(x.Slice(lo, hi)).Data)
	})
}
