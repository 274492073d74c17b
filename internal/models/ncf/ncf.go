// Package ncf adds an MLP over both vectors to matrix factorisation.
package ncf

import (
	"cmp"
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/models/mf"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// networkShare of the training rows are first kept from the factors, for the MLP.
const networkShare = 0.2

// Kind is neural collaborative filtering (He et al. 2017), fitted to ratings.
func Kind() scorer.Kind {
	return scorer.Kind{
		Name: "ncf", Task: scorer.Rating, Stops: true, Reads: []string{"dim", "epochs", "rate", "decay", "hidden"},
		Fit: fit, LoadScorer: loadScorer, LoadEncoder: mf.LoadRidgeEncoder,
	}
}

// defaults shrinks the factors harder than pmf's, since the MLP makes up for it.
func defaults() training.Schedule {
	return training.Schedule{Name: "ncf", Dim: 62, Epochs: 20, Rate: 0.04, Decay: 0.05, CheckEvery: 2, Noise: 0.005}
}

// fit fits the MLP to ratings that the factors have not seen: on their own
// ratings it would learn only to undo their penalty. The factors then go on
// from where they were, and so in the same basis, to fit all the ratings.
func fit(ctx context.Context, p scorer.Problem) (scorer.Fitted, error) {
	plan := defaults().With(p.Settings)
	if err := cmp.Or(training.CheckMemory("dim", 4*(p.Train.Users()+p.Items)*plan.Dim+2*p.Train.Len()), training.CheckMemory("hidden", 2*p.Items*p.Settings.Hidden)); err != nil {
		return scorer.Fitted{}, err
	}
	first, second := p, p
	first.StopAt, first.Valid = 0, dataset.Rows{}
	first.Train, second.Train = training.Slice(p.Train, networkShare, random.Hash(p.Seed, "ncf slice"))
	if first.Train.Len() == 0 || second.Train.Len() == 0 {
		first.Train, second.Train = p.Train, p.Train
	}
	initial := mf.NewPMF(first, plan)
	early, err := initial.Fit(ctx, plan)
	if err != nil {
		return scorer.Fitted{}, err
	}
	net, err := fitNetwork(ctx, second, early.Vectors, initial)
	if err != nil {
		return scorer.Fitted{}, err
	}
	users, items := initial.UserSide.Table, initial.ItemSide.Table
	final := mf.NewPMF(p, plan)
	final.UserSide.Table, final.ItemSide.Table = users, items
	plan.Rate *= 0.75
	fitted, err := final.Fit(ctx, plan)
	fitted.Scorer = newScorer(net, final.ItemTable(), final.Scale)
	return fitted, err
}
