package irt

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
)

// information is the observed information of all of a fit's parameters, the
// items' and then the groups'. It is never written out: a product with it costs
// one round of EM, however many items there are.
type information struct {
	*Fit
	blocks []block
	// start holds each block's first parameter, and then their number.
	start []int
	// userRows and codeRows are scratch space.
	userRows, codeRows kernel.Matrix
}

func (f *Fit) information() *information {
	m := &information{Fit: f, start: []int{0}, userRows: kernel.NewMatrix(f.posterior.Rows, gridNodes), codeRows: kernel.NewMatrix(f.counts.Rows, gridNodes)}
	for i, it := range f.Items {
		m.blocks = append(m.blocks, f.itemBlock(it, f.codes.rows(f.counts, i)))
	}
	for group := range f.population.groups {
		m.blocks = append(m.blocks, f.population.groupBlock(group, f.groupCounts().Row(group)))
	}
	for i, b := range m.blocks {
		m.start = append(m.start, m.start[i]+b.scores.Rows)
	}
	return m
}

func (m *information) size() int { return m.start[len(m.blocks)] }

func (m *information) part(v []float32, block int) []float32 {
	return v[m.start[block]:m.start[block+1]]
}

// gradient is that of the log posterior.
func (m *information) gradient() []float32 {
	var all []float32
	for _, b := range m.blocks {
		all = append(all, b.gradient...)
	}
	return all
}

// times sets product to the information times v, by Louis's (1982) identity:
// what known abilities would tell, less the posterior variance of the score.
// It sets rates to the derivative along v of each user's log likelihood.
func (m *information) times(ctx context.Context, v, product, rates []float32) error {
	along := kernel.NewMatrix(m.counts.Rows, gridNodes)
	cells := along.Data
	for i, b := range m.blocks {
		for k, x := range m.part(v, i) {
			kernel.Axpy(x, b.scores.Row(k), cells)
		}
		cells = cells[b.scores.Cols:]
	}
	err := m.sumByCode(ctx, m.codeRows, m.userRows, func(lo, hi int) {
		clear(m.userRows.Slice(lo, hi).Data)
		for u := lo; u < hi; u++ {
			row, posterior := m.userRows.Row(u), m.posterior.Row(u)
			addRows(row, along, m.byUser.Items(u), nil)
			rates[u] = kernel.Dot(row, posterior)
			kernel.Axpy(-rates[u], ones[:gridNodes], row)
			kernel.Hadamard(row, row, posterior)
		}
	})
	cells, missing := along.Data, m.codeRows.Data
	for i, b := range m.blocks {
		own := cells[:b.scores.Cols]
		kernel.Hadamard(own, own, b.expected)
		kernel.Axpy(-1, missing[:len(own)], own)
		for k, x := range m.part(v, i) {
			m.part(product, i)[k] = kernel.Dot(b.scores.Row(k), own) + b.precision[k]*x
		}
		cells, missing = cells[len(own):], missing[len(own):]
	}
	return err
}

// solve returns the information's inverse times target, by conjugate gradients,
// and the derivative along that of each user's log likelihood. If target is a
// statistic's gradient, those are the users' influence on the statistic. It
// must not depend on the scale's origin and unit, of which the answers say
// nothing. found is false if they say next to nothing of the statistic either.
func (m *information) solve(ctx context.Context, target []float32) (solution, influence []float32, found bool, err error) {
	const (
		mostSteps = 100
		// A residual of 1% leaves out under 2% of a variance, even where the forms
		// keep a two-hundredth of what known abilities would tell.
		residualShare = 1e-2
	)
	solution, influence = make([]float32, len(target)), make([]float32, m.posterior.Rows)
	residual, product, rates := slices.Clone(target), make([]float32, len(target)), make([]float32, m.posterior.Rows)
	direction := m.preconditioned(residual)
	size := kernel.Dot(residual, direction)
	enough := residualShare * residualShare * size
	for range mostSteps {
		if err := m.times(ctx, direction, product, rates); err != nil {
			return nil, nil, false, err
		}
		curvature := kernel.Dot(direction, product)
		if !(curvature > 0) {
			break
		}
		kernel.Axpy(size/curvature, direction, solution)
		kernel.Axpy(size/curvature, rates, influence)
		kernel.Axpy(-size/curvature, product, residual)
		next, before := m.preconditioned(residual), size
		if size = kernel.Dot(residual, next); size <= enough {
			return solution, influence, true, nil
		}
		kernel.Axpy(size/before, direction, next)
		direction = next
	}
	return solution, influence, false, nil
}

// preconditioned solves each block by itself, as if abilities were known.
func (m *information) preconditioned(v []float32) []float32 {
	v = slices.Clone(v)
	for i, b := range m.blocks {
		kernel.CholeskySolve(b.factor, m.part(v, i))
	}
	return v
}
