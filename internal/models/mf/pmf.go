// Package mf is biased matrix factorisation of ratings, the model pmf. ncf and
// lightgcn build on its Factoriser.
package mf

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Kind is probabilistic matrix factorisation (Salakhutdinov and Mnih 2007).
func Kind() scorer.Kind {
	return scorer.Kind{
		Name: "pmf", Task: scorer.Rating, Stops: true, Reads: []string{"dim", "epochs", "rate", "decay"},
		Fit: fit, LoadScorer: scorer.LoadBilinear, LoadEncoder: LoadRidgeEncoder,
	}
}

// defaults has 62 factors so that, with the two biases, a row is 64 numbers.
func defaults() training.Schedule {
	return training.Schedule{Name: "pmf", Dim: 62, Epochs: 20, Rate: 0.04, Decay: 0.04, CheckEvery: 2, Noise: 0.005}
}

func fit(ctx context.Context, p scorer.Problem) (scorer.Fitted, error) {
	plan := defaults().With(p.Settings)
	if err := training.CheckMemory("dim", (p.Train.Users()+4*p.Items)*(plan.Dim+4)); err != nil {
		return scorer.Fitted{}, err
	}
	f := NewPMF(p, plan)
	stoppedAt, err := plan.Descend(ctx, p, f)
	if err != nil {
		return scorer.Fitted{}, err
	}
	// The users' table makes room for their vectors.
	f.UserSide = kernel.Side{}
	memory.Release(ctx, p.Train.Len())
	return f.fitted(ctx, stoppedAt)
}

// NewPMF returns a Factoriser with pmf's penalties.
func NewPMF(p scorer.Problem, plan training.Schedule) *Factoriser {
	return NewFactoriser(p, plan.Dim, training.PriorOf(50, plan.Decay), training.PriorOf(75, plan.Decay))
}

// Fit descends, and keeps the users' table for a later descent to go on from.
func (f *Factoriser) Fit(ctx context.Context, plan training.Schedule) (scorer.Fitted, error) {
	stoppedAt, err := plan.Descend(ctx, f.Problem, f)
	if err != nil {
		return scorer.Fitted{}, err
	}
	return f.fitted(ctx, stoppedAt)
}

// fitted makes the users anew with the encoder.
func (f *Factoriser) fitted(ctx context.Context, stoppedAt int) (scorer.Fitted, error) {
	encoder := f.RidgeEncoder()
	vectors, err := training.EncodeUsers(ctx, encoder, f.Train, f.Dim+1)
	return scorer.Fitted{Vectors: vectors, Scorer: scorer.NewBilinear(encoder.Table), Encoder: encoder, StoppedAt: stoppedAt}, err
}

// RidgeEncoder returns the encoder over a copy of the items, on the ratings' scale.
func (f *Factoriser) RidgeEncoder() *RidgeEncoder {
	table := f.ItemTable()
	f.Scale.Restore(table)
	return &RidgeEncoder{table, f.userPenalty}
}

// A Factoriser fits biased matrix factorisation to standardised ratings by
// stochastic descent. A user's row is [factors, bias, 1] and an item's is
// [factors, 1, bias], each then padded with zeros.
type Factoriser struct {
	scorer.Problem
	Dim                int
	Scale              RatingScale
	userPenalty        training.Penalty
	UserSide, ItemSide kernel.Side
	grid               training.Grid
	// cuts has each stripe's first item, and taken counts each user's rows in the stripes before the next.
	cuts  []int
	taken []int32
}

// NewFactoriser starts from small random factors.
func NewFactoriser(p scorer.Problem, dim int, userPenalty, itemPenalty training.Penalty) *Factoriser {
	f := &Factoriser{Problem: p, Dim: dim, userPenalty: userPenalty, Scale: scaleOf(p.Train.Value), grid: newGrid(p.Train, p.Items)}
	starts := itemStarts(p.Train, p.Items)
	f.UserSide = newSide(userPenalty.PerStep(p.Train.Start), dim, dim+1, random.NewStream(p.Seed, "users", 0))
	f.ItemSide = newSide(itemPenalty.PerStep(starts), dim, dim, random.NewStream(p.Seed, "items", 0))
	f.cuts, f.taken = training.EvenCuts(starts, f.grid.Side), make([]int32, p.Train.Users())
	return f
}

// newSide starts a row for each decay, with 1 in the column constant.
func newSide(decay []float32, dim, constant int, stream random.Stream) kernel.Side {
	table := training.RandomTable(len(decay), training.Padded(dim+2), dim, 0.01, stream)
	for i := range table.Rows {
		table.Row(i)[constant] = 1
	}
	return kernel.Side{Table: table, Rate: make([]float32, table.Cols), Decay: decay}
}

func (f *Factoriser) setRate(rate float32) {
	copy(f.UserSide.Rate, slices.Repeat([]float32{rate}, f.Dim))
	copy(f.ItemSide.Rate, f.UserSide.Rate[:f.Dim])
	f.UserSide.Rate[f.Dim], f.ItemSide.Rate[f.Dim+1] = rate, rate
}

// Validate implements training.Descent.
func (f *Factoriser) Validate(ctx context.Context) (float64, error) {
	return f.Scale.squaredError(ctx, scorer.NewBilinear(f.ItemTable()), f.UserSide.Table, f.Valid)
}

// Shared implements training.Descent.
func (f *Factoriser) Shared() [][]float32 { return [][]float32{f.ItemSide.Table.Data} }

// ItemTable returns a copy of the items' rows without their padding.
func (f *Factoriser) ItemTable() kernel.Matrix { return f.ItemSide.Table.Columns(0, f.Dim+2) }
