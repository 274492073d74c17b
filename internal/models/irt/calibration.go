package irt

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/setting"
)

const (
	defaultEpochs = 200
	// tolerance ends the fit once no parameter moves further in an epoch.
	tolerance = 1e-3
)

// Options say what Calibrate fits.
type Options struct {
	// Weights are those of survey.Design.
	Weights []float32
	// Attributes hold each user's class, as in dataset.Attribute. With one, each
	// class has its own mean and variance of ability, so that an item given mostly
	// to a weak class is not taken for a hard one. With several, the means add up
	// from an effect of each class.
	Attributes [][]int16
	// CommonSlope asks for Rasch's model.
	CommonSlope bool
	// Start, if not nil, holds items to start from. Fixed keeps them as they are.
	Start Items
	Fixed bool
	// Epochs bounds the rounds of EM, and Decay is the precision of the slopes' prior.
	Epochs int
	Decay  *float64
}

// Fit is a test's items with the distribution of its students' abilities, on
// the scale where that has mean 0 and variance 1.
type Fit struct {
	Options
	Items Items
	// Settled says that EM converged, and Rounds how long it ran.
	Settled bool
	Rounds  int

	population *population
	answers    dataset.Rows
	codes      answerCodes
	// byUser lists each user's answer codes and then a code for the user's group,
	// which come after those of all answers. byCode lists each code's users, with
	// their weights.
	byUser, byCode dataset.Rows
	// posterior has a row per user, and counts sums those rows by code.
	posterior, counts kernel.Matrix
	precision         float64
}

// Calibrate maximises the marginal likelihood of whole scores from 0 up by the
// EM algorithm of Bock and Aitkin (1981).
func Calibrate(ctx context.Context, answers dataset.Rows, items int, o Options) (*Fit, error) {
	f, err := newFit(ctx, answers, items, o)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(o.Epochs, defaultEpochs)
	stage := progress.Begin(ctx, "fitting items", limit)
	defer stage.End()
	for ; f.Rounds < limit && !f.Settled; f.Rounds++ {
		if err := cmp.Or(f.expect(ctx), f.maximise(ctx)); err != nil {
			return nil, err
		}
		stage.Advance(1)
	}
	if !o.Fixed {
		f.orient()
	}
	return f, f.expect(ctx)
}

// Warnings says so if the fit did not settle.
func (f *Fit) Warnings() []string {
	if f.Settled {
		return nil
	}
	return []string{fmt.Sprintf("The item parameters were still moving after %d epochs; raise {{epochs}}.", f.Rounds)}
}

func newFit(ctx context.Context, answers dataset.Rows, items int, o Options) (*Fit, error) {
	users := answers.Users()
	f := &Fit{Options: o, Items: o.Start.clone(), answers: answers, precision: setting.Or(o.Decay, slopePrecision)}
	if err := parallel.Do(ctx, func() error {
		if o.Start == nil {
			f.Items = roughItems(answers, items)
		}
		f.codes = f.Items.codes()
		return nil
	}, func() error {
		size := answers.Len() + users
		f.population, f.posterior = newPopulation(users, o.Attributes), kernel.NewMatrix(users, gridNodes)
		f.byUser = dataset.Rows{Start: make([]int, users+1), Item: make([]int32, size), Value: make([]float32, size)}
		for u := range users {
			f.byUser.Start[u+1] = f.byUser.Start[u] + len(answers.Items(u)) + 1
		}
		return nil
	}); err != nil {
		return nil, err
	}
	if err := parallel.For(ctx, users, userGrain, func(_, lo, hi int) {
		for u := lo; u < hi; u++ {
			own, weight, weights := f.byUser.Items(u), f.weight(u), f.byUser.Values(u)
			f.codes.append(own[:0], answers.Items(u), answers.Values(u))
			own[len(own)-1] = int32(f.codes.count()) + f.population.of[u]
			for j := range weights {
				weights[j] = weight
			}
		}
	}); err != nil {
		return nil, err
	}
	f.counts = kernel.NewMatrix(f.codes.count()+len(f.population.groups), gridNodes)
	f.byCode = f.byUser.TransposedOn(parallel.Threads(ctx), f.counts.Rows)
	f.byUser.Value = nil
	return f, nil
}

// weight is zero for a user with no answer.
func (f *Fit) weight(u int) float32 {
	switch {
	case len(f.answers.Items(u)) == 0:
		return 0
	case f.Weights == nil:
		return 1
	}
	return f.Weights[u]
}

// roughItems have a slope of 1, and the odds of their scores among all users.
func roughItems(answers dataset.Rows, count int) Items {
	items := make(Items, count)
	for i, top := range answers.TopScores(count) {
		items[i] = Item{1, make([]float64, top)}
	}
	codes := items.codes()
	sizes := make([]float64, codes.count())
	for row, item := range answers.Item {
		sizes[codes[item]+int32(answers.Value[row])]++
	}
	for i, it := range items {
		for j := range it.Intercepts {
			it.Intercepts[j] = math.Log((sizes[int(codes[i])+j+1] + 0.5) / (sizes[int(codes[i])+j] + 0.5))
		}
	}
	return items
}

func (f *Fit) groupCounts() kernel.Matrix { return f.counts.Slice(f.codes.count(), f.counts.Rows) }

// maximise is the M step: one of Newton's for each item. It then restates all
// on the scale in which the pooled posterior is standard. That holds at the
// optimum anyway, and spares EM its slowest directions (Liu, Rubin and Wu 1998).
func (f *Fit) maximise(ctx context.Context) error {
	all, shift := f.population.refit(f.groupCounts(), !f.Fixed)
	if f.Settled = shift <= tolerance; f.Fixed {
		return nil
	}
	shifts := make([]float64, len(f.Items))
	err := parallel.For(ctx, len(f.Items), 8, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			it := &f.Items[i]
			b := f.itemBlock(*it, f.codes.rows(f.counts, i))
			step := b.gradient
			kernel.CholeskySolve(b.factor, step)
			// A full step can overshoot where the curve is flat.
			training.Shorten(step, 1)
			slope := it.Slope + float64(step[0])
			shifts[i], it.Slope = math.Abs(slope*all.spread-it.Slope), slope*all.spread
			for j := range it.Intercepts {
				move := float64(step[1+j]) + slope*all.mean
				shifts[i], it.Intercepts[j] = max(shifts[i], math.Abs(move)), it.Intercepts[j]+move
			}
		}
	})
	f.Settled = f.Settled && !slices.ContainsFunc(shifts, func(shift float64) bool { return shift > tolerance })
	return err
}

// orient chooses, of the two mirror images that fit equally well, the one in
// which more ability means higher scores.
func (f *Fit) orient() {
	var total float64
	for i, it := range f.Items {
		total += it.Slope * float64(f.byCode.Start[f.codes[i+1]]-f.byCode.Start[f.codes[i]])
	}
	if total >= 0 {
		return
	}
	for i := range f.Items {
		f.Items[i].Slope *= -1
	}
	for group := range f.population.groups {
		f.population.groups[group].mean *= -1
	}
}

// Ability returns the mean and standard deviation of a user's posterior, which
// draws on the user's classes as well as the answers.
func (f *Fit) Ability(u int) (mean, spread float64) {
	g := standardQuadrature()
	return g.moments(f.posterior.Row(u))
}

// ExpectedScores returns the posterior mean of each answer's expected score.
func (f *Fit) ExpectedScores(ctx context.Context) ([]float32, error) {
	curves, g := kernel.NewMatrix(len(f.Items), gridNodes), standardQuadrature()
	for i, it := range f.Items {
		for n := range gridNodes {
			curves.Row(i)[n] = float32(it.Expected(g.node(n)))
		}
	}
	scores := make([]float32, f.answers.Len())
	return scores, parallel.For(ctx, f.posterior.Rows, userGrain, func(_, lo, hi int) {
		for u := lo; u < hi; u++ {
			kernel.GatherDot(scores[f.answers.Start[u]:f.answers.Start[u+1]], f.posterior.Row(u), curves, f.answers.Items(u))
		}
	})
}

// Unit returns what an ability of 1 is in published figures. Those of Rasch's
// model are in logits, where every slope is 1.
func (items Items) Unit(commonSlope bool) float64 {
	if commonSlope {
		return items[0].Slope
	}
	return 1
}
