package dpr

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/outlier"
	"github.com/evenhand-go/evenhand/internal/repair/itemside"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// mostFATRGroups bounds the dimensions that fatr adds to every vector.
const mostFATRGroups = 256

// fitFATR is FATR (Zhu, Hu and Caverlee 2018) for a matrix. Each group gets a
// dimension, in which an item's factor is fixed and says whether it belongs. The
// other factors are kept orthogonal to those, and only they make the final scores.
// So every user gives every group the same mean score.
func fitFATR(ctx context.Context, g *itemside.Meter) (itemside.Fix, error) {
	m, groups := g.Model, len(g.Groups.Names)
	if _, ok := m.Plain.(*scorer.Bilinear); !ok {
		return itemside.Fix{}, fmt.Errorf("fatr needs scores that are dot products, and %s's are not: use {{method}} offset or dpr", m.Kind)
	}
	if groups > mostFATRGroups {
		return itemside.Fix{}, fmt.Errorf("fatr takes up to %d groups, not %d: choose some with {{groups}}, or use {{method}} offset", mostFATRGroups, groups)
	}
	members, err := newMembership(ctx, g.Input)
	if err != nil {
		return itemside.Fix{}, err
	}
	fix, vectors := itemside.Fix{Items: m.Plain.Items().Clone()}, m.Vectors
	loadings, err := members.remove(ctx, fix.Items)
	// Any other model's task is to keep its scores, which it now does exactly.
	if err == nil && m.Spec().Pairwise {
		if fix, err = members.trainOn(ctx, g, fix.Items, loadings); fix.Vectors.Rows > 0 {
			vectors = fix.Vectors
		}
	}
	if err != nil {
		return itemside.Fix{}, err
	}
	fix.Reached, err = g.Measure(ctx, scorer.NewBilinear(fix.Items), vectors)
	return fix, err
}

// A membership holds the fixed factors: a row per item and a column per group.
// They are centred, so that the mean score of all items stays with the others.
type membership struct {
	fixed kernel.Matrix
	// weights are 0 for outlying items, and 1 for the rest.
	weights []float32
}

func newMembership(ctx context.Context, in *itemside.Input) (membership, error) {
	table := in.Model.Plain.Items()
	s := membership{kernel.NewMatrix(table.Rows, len(in.Groups.Names)), slices.Repeat([]float32{1}, table.Rows)}
	outliers := outlier.Find(ctx, table).Rows
	for _, item := range outliers {
		s.weights[item] = 0
	}
	// On the scale of the other factors, one learning rate suits all.
	unit := float32(size(withRows(table, outliers, kernel.Matrix{})))
	for item, groups := range in.Groups.Of {
		for _, group := range groups {
			s.fixed.Row(item)[group] = unit
		}
	}
	mean, err := linalg.Means(ctx, s.fixed, s.weights)
	for item := range table.Rows {
		kernel.Axpy(-1, mean, s.fixed.Row(item))
	}
	return s, err
}

// remove takes from table the part that follows the groups, which is fixed·loadings.
func (s membership) remove(ctx context.Context, table kernel.Matrix) (loadings kernel.Matrix, err error) {
	if loadings, _, err = linalg.Ridge(ctx, s.fixed, table, s.weights, 0); err == nil {
		opposite := loadings.Clone()
		kernel.Scale(-1, opposite.Data)
		kernel.MulAdd(table, s.fixed, opposite)
	}
	return loadings, err
}

// trainOn puts the groups' dimensions first, with user factors that give the
// model's scores as they were, trains on, and drops those dimensions.
func (s membership) trainOn(ctx context.Context, g *itemside.Meter, table, loadings kernel.Matrix) (itemside.Fix, error) {
	users, groups := g.Model.Vectors, s.fixed.Cols
	byGroup, turned := kernel.NewMatrix(users.Rows, groups), loadings.Transposed()
	kernel.MulBias(byGroup, users, turned.Slice(0, users.Cols), turned.Row(users.Cols))
	wide, in := *g, *g.Input
	wide.Input, in.Model = &in, g.Model.Copy()
	in.Model.Vectors, in.Settings.Alpha, in.Settings.Beta = kernel.Join(byGroup, users), nil, new(0.0)
	in.Model.SetItemSide(scorer.NewBilinear(kernel.Join(s.fixed, table)), nil)
	fix, err := retrain(ctx, &wide, "fatr", schedule{steps: 200, rate: 0.018, constrain: func(table kernel.Matrix) error {
		_, err := s.remove(ctx, table)
		for item := range table.Rows {
			copy(table.Row(item), s.fixed.Row(item))
		}
		return err
	}}, meanGaps{}, s.weights)
	if err != nil {
		return fix, err
	}
	if fix.Items = fix.Items.Columns(groups, fix.Items.Cols); fix.Vectors.Rows > 0 {
		fix.Vectors = fix.Vectors.Columns(groups, fix.Vectors.Cols)
	}
	return fix, nil
}
