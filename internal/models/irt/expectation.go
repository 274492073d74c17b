package irt

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/parallel"
)

const userGrain = 256

// expect is the E step.
func (f *Fit) expect(ctx context.Context) error {
	logs, g := kernel.NewMatrix(f.counts.Rows, gridNodes), standardQuadrature()
	for group, own := range f.population.groups {
		own.tabulate(&g, logs.Row(f.codes.count()+group))
	}
	err := parallel.For(ctx, len(f.Items), 16, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			f.Items[i].tabulate(&g, f.codes.rows(logs, i))
		}
	})
	return cmp.Or(err, f.sumByCode(ctx, f.counts, f.posterior, func(lo, hi int) {
		rows := f.posterior.Slice(lo, hi)
		clear(rows.Data)
		for u := lo; u < hi; u++ {
			addRows(f.posterior.Row(u), logs, f.byUser.Items(u), nil)
		}
		toWeights(rows)
	}))
}

// Users are cut into slabs whose rows stay in one core's cache from being made to
// being summed, as far as a code then still has codeUsers in each.
const slabUsers, codeUsers, mostSlabs = 1024, 64, 256

// sumByCode has fill make each range of byUser's rows, and sets each row of sums to
// the weighted sum of its code's users' rows.
func (f *Fit) sumByCode(ctx context.Context, sums, byUser kernel.Matrix, fill func(lo, hi int)) error {
	slabs := max(1, min(byUser.Rows/slabUsers, f.byCode.Len()/sums.Rows/codeUsers, mostSlabs))
	parts := make([]kernel.Matrix, slabs)
	// The inner loops spread only where slabs are few. They fail only as the outer one does.
	err := parallel.For(ctx, slabs, 1, func(_, slab, _ int) {
		first, end := slab*byUser.Rows/slabs, (slab+1)*byUser.Rows/slabs
		_ = parallel.For(ctx, end-first, userGrain, func(_, lo, hi int) { fill(first+lo, first+hi) })
		parts[slab] = kernel.NewMatrix(sums.Rows, gridNodes)
		_ = parallel.For(ctx, sums.Rows, 1, func(_, code, _ int) {
			users := f.byCode.Items(code)
			from, _ := slices.BinarySearch(users, int32(first))
			to, _ := slices.BinarySearch(users, int32(end))
			addRows(parts[slab].Row(code), byUser, users[from:to], f.byCode.Values(code)[from:to])
		})
	})
	if err != nil {
		return err
	}
	clear(sums.Data)
	for _, part := range parts {
		kernel.Axpy(1, part.Data, sums.Data)
	}
	return nil
}
