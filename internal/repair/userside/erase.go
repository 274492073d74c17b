package userside

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/setting"
)

const (
	// widestBend is the most dimensions that a filter with a network keeps.
	// Beyond it, a few random waves say little and cost much.
	widestBend = 96
	// bendInputs is the most coordinates that such a filter reads.
	bendInputs = 192
	mostUnits  = 1024
)

// eraseRecipe is Settings with erase's defaults filled in.
type eraseRecipe struct {
	// linear and curved weigh the two terms of dependence.
	linear, curved float64
	steps, units   int
	rate           float64
	refit          bool
}

func newEraseRecipe(job Job) (eraseRecipe, error) {
	s := job.Settings
	strength := cmp.Or(s.Strength, 1)
	r := eraseRecipe{
		linear: strength * 100, curved: strength * setting.Or(s.KernelWeight, 1) * 0.5,
		steps: cmp.Or(s.FilterSteps, 150), units: setting.Or(s.FilterHidden, 32), rate: cmp.Or(s.FilterRate, 0.01),
	}
	for _, number := range []struct {
		flag        string
		value, most float64
	}{
		{"keep", float64(s.Keep), math.MaxInt32},
		{"strength", strength, 1e4},
		{"kernel-weight", setting.Or(s.KernelWeight, 1), 1e4},
		{"filter-steps", float64(r.steps), 1e6},
		{"filter-hidden", float64(r.units), mostUnits},
		{"filter-rate", r.rate, 1},
	} {
		if !(number.value >= 0 && number.value <= number.most) {
			return r, fmt.Errorf("--%s is %v: give a number from 0 to %.0f, or leave it out", number.flag, number.value, number.most)
		}
	}
	var err error
	r.refit, err = refitsItems(job)
	return r, err
}

// refitsItems reports whether a method without an adversary refits the item side.
func refitsItems(job Job) (bool, error) {
	m, train := job.Model, job.Settings.Train
	if train != "" && train != "filter" && train != "items" {
		return false, fmt.Errorf("--train is %q: erase, leace and cut take filter or items, and only the adversarial methods take all", train)
	}
	wanted := train == "items" || train == "" && m.Kind != model.Imported
	return wanted && m.Plain != nil && job.Train.Len() > 0, nil
}

// An erasure is erase's problem for one set of labels.
type erasure struct {
	*cohort
	eraseRecipe
	given []disclosure
	// signals is empty where nothing may be inferred.
	signals kernel.Matrix
	// directions and gains are bestDirections's.
	directions kernel.Matrix
	gains      []float32
}

func newErasure(ctx context.Context, job Job) (*erasure, error) {
	recipe, err := newEraseRecipe(job)
	if err != nil {
		return nil, err
	}
	e := &erasure{eraseRecipe: recipe}
	if e.cohort, err = newCohort(ctx, job); err != nil {
		return nil, err
	}
	if e.given, err = e.disclosures(job.Labels); err != nil {
		return nil, err
	}
	gaps, err := e.gaps(ctx, job)
	if err != nil {
		return nil, err
	}
	e.directions, e.gains, err = e.bestDirections(ctx, gaps, e.linear)
	return e, err
}

// gaps returns the gaps between classes in each coordinate, and sets signals.
func (e *erasure) gaps(ctx context.Context, job Job) (kernel.Matrix, error) {
	if job.Settings.NoInfer {
		return e.labelledGaps(ctx, e.given)
	}
	k, err := gatherClues(ctx, job, e.cohort)
	if err != nil {
		return kernel.Matrix{}, err
	}
	if e.signals, err = k.signals(ctx, e.given); err != nil {
		return kernel.Matrix{}, err
	}
	return linalg.CrossCovariance(ctx, e.coords, e.signals, nil, nil, nil)
}

// keep returns how many directions to keep, where asked is 0 for the default.
func (e *erasure) keep(asked int) int {
	return min(cmp.Or(asked, affordable(e.gains, e.given)), len(e.gains))
}

// filter returns the filter that keeps that many directions. One number is
// never bent, since that would put users out of order.
func (e *erasure) filter(ctx context.Context, keep int, seed uint64) (*model.Filter, error) {
	directions := e.directions.Columns(0, keep)
	if e.signals.Cols == 0 || e.units == 0 || keep == 0 || keep > widestBend || e.rank() == 1 {
		return e.linearFilter(ctx, directions)
	}
	rng, inputs := random.New(seed, "erase", 0), e.narrowed(bendInputs)
	penalty := newDependence(e.signals, keep, 64, e.linear, e.curved)
	b, err := newBender(ctx, inputs, directions.Slice(0, inputs.rank()), e.units, penalty, rng)
	if err != nil {
		return nil, err
	}
	if err := b.train(ctx, e.steps, e.rate, rng); err != nil {
		return nil, err
	}
	return b.filter(ctx)
}

// describe says what became of the vectors.
func (e *erasure) describe(keep int) string {
	switch {
	case keep == 0 && e.rank() == 1:
		return "A user is one number here, and it differs between the classes. No map that keeps users in order can hide that, " +
			"so erase gave everyone the same number: predictions no longer depend on the user."
	case keep == 0:
		return "Every direction of the user vectors differs between the classes, so erase gave everyone the same vector: " +
			"predictions no longer depend on the user."
	case e.rank() == 1:
		return "A user is one number here, so erase could only keep it or remove it whole. It differs little between the classes, " +
			"and was kept: the leak is unchanged. A higher --strength removes it."
	case keep > widestBend && e.signals.Cols > 0:
		return fmt.Sprintf("erase kept %d of %d dimensions. With over %d its filter is linear, and evens out only the classes' means.",
			keep, e.rank(), widestBend)
	}
	return fmt.Sprintf("erase kept %d of %d dimensions.", keep, e.rank())
}

// fitErase keeps the few directions that matter most to scores, and makes them
// independent of everyone's estimated attributes.
func fitErase(ctx context.Context, job Job) (Fix, error) {
	e, err := newErasure(ctx, job)
	if err != nil {
		return Fix{}, err
	}
	keep := e.keep(job.Settings.Keep)
	fix := Fix{Inferred: !job.Settings.NoInfer, Notes: append(slices.Clone(e.notes), e.describe(keep))}
	if fix.Filter, err = e.filter(ctx, keep, job.Seed); err != nil {
		return Fix{}, err
	}
	if e.refit {
		fix.Items, err = refitItems(ctx, job, *fix.Filter)
	}
	return fix, err
}
