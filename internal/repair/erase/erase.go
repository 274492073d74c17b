// Package erase is the default user repair. It keeps the directions that matter
// most to scores, and makes them independent of everyone's estimated attributes,
// by a small network or by transport.
package erase

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/linear"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/setting"
)

// These bound the cost, and were not tuned for accuracy.
const (
	// widestNonlinear is the most dimensions that a filter with a network keeps.
	// Beyond it, a few random features say little and cost much.
	widestNonlinear = 96
	// networkInputs is the most coordinates that such a filter reads.
	networkInputs = 192
	mostUnits     = 1024
	// waves is the number of random features drawn at each step.
	waves = 64
)

// Method returns erase.
func Method() userside.Method {
	return userside.Method{Name: "erase", Fit: fit, Check: check, Reads: reads, Path: newPath, Samples: true}
}

// config is Settings with erase's defaults, which were tuned on ml-1m, filled in.
type config struct {
	strength, kernelWeight float64
	// keep is 0 where the labels decide.
	keep         int
	steps, units int
	rate         float64
	refit        bool
	// transport is the share of a transport, and 0 for a network.
	transport float64
	// chooses lets erase pick its kind of filter, and try harder where one fails.
	chooses bool
}

func newConfig(job userside.Job) config {
	s := job.Settings
	return config{
		strength: cmp.Or(s.Strength, 1), kernelWeight: setting.Or(s.KernelWeight, 1), keep: s.Keep,
		steps: cmp.Or(s.FilterSteps, 100), units: setting.Or(s.FilterHidden, 32), rate: cmp.Or(s.FilterRate, 0.015),
		refit: job.HasRows() && job.TrainsItems(), transport: s.Transport,
		chooses: s.Transport == 0 && s.Keep == 0 && s.Strength == 0 && s.KernelWeight == nil && s.FilterSteps == 0 && s.FilterHidden == nil,
	}
}

func check(s userside.Settings) error {
	if units := setting.Or(s.FilterHidden, 0); units > mostUnits {
		return fmt.Errorf("{{filter-hidden}} is %d: erase takes up to %d", units, mostUnits)
	}
	if s.FilterRate > 1 {
		return fmt.Errorf("{{filter-rate}} is %g: erase takes up to 1", s.FilterRate)
	}
	return linear.Check(s)
}

func reads(job userside.Job) []string {
	names := append(linear.Reads(job), "strength", "no-infer")
	switch {
	case job.Settings.NoInfer:
		return names
	case job.Settings.Transport > 0:
		return append(names, "transport")
	case setting.Or(job.Settings.FilterHidden, 1) == 0:
		return append(names, "filter-hidden")
	}
	return append(names, "filter-hidden", "kernel-weight", "filter-steps", "filter-rate")
}

// A problem is what erase needs for one set of labels, whatever the settings.
type problem struct {
	*userside.Sample
	job   userside.Job
	given []userside.Labels
	// estimates holds each attribute's class probabilities. It and signals are
	// empty where nothing may be inferred.
	estimates []kernel.Matrix
	signals   kernel.Matrix
	// withNew and newSignals are what directions and networks are fitted to: the
	// sample and its signals, with any stand-ins for new users after them.
	withNew    *userside.Sample
	newSignals kernel.Matrix
}

func newProblem(ctx context.Context, job userside.Job) (*problem, error) {
	e := &problem{job: job}
	var err error
	if e.Sample, err = userside.NewSample(ctx, job); err != nil {
		return nil, err
	}
	if e.given, err = e.Labels(job.Labels); err != nil {
		return nil, err
	}
	if e.withNew = e.Sample; job.Settings.NoInfer {
		return e, nil
	}
	f, err := newFeatures(ctx, job, e.Sample)
	if err != nil {
		return nil, err
	}
	e.estimates = make([]kernel.Matrix, len(e.given))
	for i, d := range e.given {
		if e.estimates[i], err = f.estimate(ctx, d); err != nil {
			return nil, err
		}
	}
	if e.signals, err = signals(ctx, e.given, e.estimates); err != nil {
		return nil, err
	}
	e.newSignals = e.signals
	return e, e.addNewUsers(ctx)
}

// directions returns a column for each direction that the best linear filter keeps.
func (e *problem) directions(ctx context.Context, r config) (kernel.Matrix, error) {
	return linear.Directions(ctx, e.withNew, e.given, e.newSignals, r.strength, r.keep)
}

// filter returns the filter that starts from these directions. One number is
// never put through a network, since that would put users out of order.
func (e *problem) filter(ctx context.Context, r config, directions kernel.Matrix) (*model.Filter, error) {
	keep := directions.Cols
	if e.signals.Cols == 0 || r.units == 0 || keep == 0 || keep > widestNonlinear || e.Rank() == 1 {
		return e.LinearFilter(ctx, directions)
	}
	rng, inputs := random.New(e.job.Seed, "erase", 0), e.withNew.Narrowed(networkInputs)
	// Like that of the gaps, this weight falls as classes are added. Tuned on ml-1m.
	kernelWeight := linear.ScaledStrength(e.given, r.strength) * r.kernelWeight * 2.5 * math.Pow(linear.Contrasts(e.given), -1.1)
	penalty := newDependence(e.newSignals, keep, waves, linear.GapWeight(e.given, r.strength), kernelWeight)
	b, err := newNetwork(ctx, inputs, directions.Slice(0, inputs.Rank()), r.units, penalty, rng)
	if err != nil {
		return nil, err
	}
	if err := b.train(ctx, r.steps, r.rate, rng); err != nil {
		return nil, err
	}
	return b.filter(ctx)
}

func (e *problem) fit(ctx context.Context, r config) (userside.Fix, error) {
	if r.chooses {
		return e.choose(ctx, r)
	}
	if r.transport > 0 {
		// Where there is nothing to move by, the directions alone are the filter.
		if fix, err := e.byTransport(ctx, r); err != nil || fix.Filter != nil {
			return fix, err
		}
		r.units = 0
	}
	directions, err := e.directions(ctx, r)
	if err != nil {
		return userside.Fix{}, err
	}
	filter, err := e.filter(ctx, r, directions)
	if err != nil {
		return userside.Fix{}, err
	}
	return e.fixOf(ctx, filter, r.refit, e.describe(directions.Cols))
}

// describe says what became of the vectors.
func (e *problem) describe(keep int) string {
	switch {
	case keep == 0 && e.Rank() == 1:
		return "A user is one number here, and it differs between the classes. No map that keeps users in order can hide that, " +
			"so erase gave everyone the same number: predictions no longer depend on the user."
	case keep == 0:
		return "Every direction of the user vectors differs between the classes, so erase gave everyone the same vector: " +
			"predictions no longer depend on the user."
	case e.Rank() == 1:
		return "A user is one number here, so erase could only keep it or remove it whole. It differs little between the classes, " +
			"and was kept: the leak is unchanged. A higher {{strength}} removes it."
	case keep > widestNonlinear && e.signals.Cols > 0:
		return fmt.Sprintf("erase kept %d of %d dimensions. With over %d its filter is linear, and evens out only the classes' means.",
			keep, e.Rank(), widestNonlinear)
	}
	return fmt.Sprintf("erase kept %d of %d dimensions.", keep, e.Rank())
}

func fit(ctx context.Context, job userside.Job) (userside.Fix, error) {
	e, err := newProblem(ctx, job)
	if err != nil {
		return userside.Fix{}, err
	}
	return e.fit(ctx, newConfig(job))
}
