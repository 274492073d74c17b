package scorer

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/work"
)

func pmfKind() Kind {
	return Kind{Name: "pmf", Task: Rating, Stops: true, Fit: fitPMF, LoadScorer: LoadBilinear, LoadEncoder: loadRidgeEncoder}
}

// pmfRecipe has 62 factors so that, with the two biases, a row is 64 numbers.
func pmfRecipe() recipe {
	return recipe{name: "pmf", dim: 62, epochs: 20, rate: 0.04, decay: 0.04, checkEvery: 2, noise: 0.005}
}

func fitPMF(ctx context.Context, p Problem) (Fitted, error) {
	r := pmfRecipe().with(p.Settings)
	f, err := newFactoriser(ctx, p, r)
	if err != nil {
		return Fitted{}, err
	}
	stoppedAt, err := r.descend(ctx, p, f)
	if err != nil {
		return Fitted{}, err
	}
	table := f.itemTable()
	f.scale.restore(table)
	encoder := &ridgeEncoder{table, f.userPenalty}
	vectors, err := encodeUsers(ctx, encoder, p.Train, r.dim+1)
	return Fitted{Vectors: vectors, Scorer: NewBilinear(table), Encoder: encoder, StoppedAt: stoppedAt}, err
}

// A factoriser fits biased matrix factorisation to standardised ratings by
// stochastic descent. A user's row is [factors, bias, 1] and an item's is
// [factors, 1, bias], each then padded with zeros.
type factoriser struct {
	Problem
	dim          int
	scale        ratingScale
	userPenalty  penalty
	users, items kernel.Side
	grid         *grid
}

func newFactoriser(ctx context.Context, p Problem, r recipe) (*factoriser, error) {
	f := &factoriser{
		Problem: p, dim: r.dim, scale: scaleOf(p.Train.Value), grid: newGrid(p.Train, p.Items, 1),
		userPenalty: priorOf(50, r.decay),
	}
	itemPenalty := priorOf(75, r.decay)
	starts := itemStarts(p.Train, p.Items)
	f.users = newSide(f.userPenalty.perStep(p.Train.Start), r.dim, r.dim+1, random.NewStream(p.Seed, "users", 0))
	f.items = newSide(itemPenalty.perStep(starts), r.dim, r.dim, random.NewStream(p.Seed, "items", 0))

	stripeOf := make([]int32, p.Items)
	cuts := evenCuts(starts, f.grid.side)
	for stripe := range f.grid.side {
		for item := cuts[stripe]; item < cuts[stripe+1]; item++ {
			stripeOf[item] = int32(stripe)
		}
	}
	if err := f.grid.deal(ctx, stripeOf, p.Seed); err != nil {
		return nil, err
	}
	return f, work.For(ctx, len(f.grid.ends), 1, func(_, block, _ int) {
		cells := f.grid.block(block)
		for i := range cells {
			cells[i].Value = f.scale.standard(cells[i].Value)
		}
		shuffleInPlace(cells, random.NewStream(p.Seed, "cells", block))
	})
}

// newSide starts a row for each decay, with 1 in the column constant.
func newSide(decay []float32, dim, constant int, stream random.Stream) kernel.Side {
	table := randomTable(len(decay), padded(dim+2), dim, 0.01, stream)
	for i := range table.Rows {
		table.Row(i)[constant] = 1
	}
	return kernel.Side{Table: table, Rate: make([]float32, table.Cols), Decay: decay}
}

func (f *factoriser) setRate(rate float32) {
	copy(f.users.Rate, slices.Repeat([]float32{rate}, f.dim))
	copy(f.items.Rate, f.users.Rate[:f.dim])
	f.users.Rate[f.dim], f.items.Rate[f.dim+1] = rate, rate
}

func (f *factoriser) epoch(ctx context.Context, seed uint64, rate float32) error {
	f.setRate(rate)
	return f.grid.sweep(ctx, seed, func(_, block int) {
		kernel.DescendCells(&f.users, &f.items, f.grid.block(block))
	})
}

func (f *factoriser) validate(ctx context.Context) (float64, error) {
	return f.scale.squaredError(ctx, NewBilinear(f.itemTable()), f.users.Table, f.Valid)
}

func (f *factoriser) shared() [][]float32 { return [][]float32{f.items.Table.Data} }

// itemTable returns a copy of the items' rows without their padding.
func (f *factoriser) itemTable() kernel.Matrix { return f.items.Table.Columns(0, f.dim+2) }
