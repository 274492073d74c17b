package repair

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/metric"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/probe"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

// Curve is what search tried, from the strongest repair to the weakest.
type Curve = []model.Point

// unmetError is the error of a search that found no repair within its limit.
type unmetError struct {
	// Curve is empty if there were too few labels to try anything.
	Curve Curve
	// Message says why, and about how many labels it would take.
	Message string
}

func (u *unmetError) Error() string { return u.Message }

// searchFolds is the number of parts of the labels. More parts would leave each
// probe fewer users, and a probe that is fitted to few reads low.
const searchFolds = 2

// searchedUsers bounds the users whose accuracy a search measures. On lfm2b, 4,096
// tell a loss of F1 only to about ±1.5 points.
const searchedUsers = 1 << 14

// A searcher judges a method's levels. Each is fitted to half of the labels and
// probed on the other half, both ways round.
type searcher struct {
	method     userside.Method
	folds      []searchFold
	validation userside.Validation
	// whole is the path for all the labels.
	whole  userside.Path
	levels []userside.Level
}

// newSearcher returns an *unmetError if the labels are too few to show a leak under limit.
func newSearcher(ctx context.Context, method userside.Method, job userside.Job, limit float64) (s searcher, err error) {
	s = searcher{method: method, validation: userside.NewValidationOf(job, searchedUsers)}
	if s.folds, err = newFolds(job, limit); err != nil {
		return s, err
	}
	if s.whole, err = newPath(ctx, method, job); err != nil {
		return s, err
	}
	s.levels, err = s.whole.Levels(ctx)
	return s, err
}

// fit fits a level to all the labels, and keeps no more than the halves did.
func (s searcher) fit(ctx context.Context, at int, judged model.Point) (userside.Fix, error) {
	level := s.levels[at]
	level.Keep = min(level.Keep, max(1, judged.Keep))
	return s.whole.Fit(ctx, level)
}

// search goes from strong repairs by method to weak ones, and stops before the
// first whose leak may be over limit. Its error is an *unmetError if even the
// strongest fails, or if the one chosen loses more than a budget that is not 0.
func search(ctx context.Context, method userside.Method, job userside.Job, limit, budget float64) (userside.Fix, Curve, error) {
	s, err := newSearcher(ctx, method, job, limit)
	if err != nil {
		return userside.Fix{}, nil, err
	}
	curve, err := s.walk(ctx, func(p model.Point) bool { return p.High > limit })
	if err != nil {
		return userside.Fix{}, nil, err
	}
	chosen := len(curve) - 1
	if curve[chosen].High > limit {
		chosen--
	}
	for ; chosen >= 0; chosen-- {
		fix, err := s.fit(ctx, chosen, curve[chosen])
		if err != nil {
			return userside.Fix{}, nil, err
		}
		// With twice the labels a method may keep a direction that it dropped in
		// both halves, and probes may find a curved leak that they missed. So the
		// final fit is probed too, on all the labels.
		final, err := probeAll(ctx, job, fix)
		if err != nil {
			return userside.Fix{}, nil, err
		} else if final.High > limit {
			continue
		}
		_, loss, err := s.validation.Loss(ctx, fix)
		if err == nil && budget != 0 && loss > budget {
			return userside.Fix{}, nil, &unmetError{curve, fmt.Sprintf("a leak under %g loses %.4f by validation %s, which is over %g: raise {{max-leak}} or {{max-loss}}",
				limit, loss, s.validation.Measure, budget)}
		}
		curve[chosen].Chosen = true
		return fix, curve, err
	}
	return userside.Fix{}, nil, &unmetError{curve, whyUnmet(method, job, curve[0], limit)}
}

// probeAll returns the worst leak of a fix among the users that it was fitted to.
func probeAll(ctx context.Context, job userside.Job, fix userside.Fix) (point model.Point, err error) {
	leaks, err := allLabels(job).leaks(progress.Muted(ctx), fix)
	if err == nil {
		err = setWorst(&point, job.Labels, [][]probe.Result{leaks})
	}
	return point, err
}

// walk judges the levels in turn, up to and with the first that is the last.
func (s searcher) walk(ctx context.Context, isLast func(model.Point) bool) (Curve, error) {
	stage := progress.Begin(ctx, "searching", len(s.levels))
	defer stage.End()
	ctx = progress.Muted(ctx)
	paths := make([]userside.Path, len(s.folds))
	for i, f := range s.folds {
		var err error
		if paths[i], err = newPath(ctx, s.method, f.job); err != nil {
			return nil, err
		}
	}
	var curve Curve
	for _, level := range s.levels {
		keep := 0
		point, err := s.judge(ctx, func(fold int) (userside.Fix, error) {
			fix, err := paths[fold].Fit(ctx, level)
			keep = max(keep, kept(fix, level))
			return fix, err
		})
		if err != nil {
			return nil, err
		}
		point.Keep, point.Strength, point.Transport = keep, level.Strength, level.Transport
		stage.Advance(1)
		if curve = append(curve, point); isLast(point) {
			break
		}
	}
	return curve, nil
}

// judge returns the leak and the price of the fixes that fit gives for the folds.
func (s searcher) judge(ctx context.Context, fit func(fold int) (userside.Fix, error)) (model.Point, error) {
	point, leaks := model.Point{Measure: s.validation.Measure}, make([][]probe.Result, len(s.folds))
	for i, f := range s.folds {
		fix, err := fit(i)
		if err != nil {
			return point, err
		}
		if leaks[i], err = f.leaks(ctx, fix); err != nil {
			return point, err
		}
		accuracy, loss, err := s.validation.Loss(ctx, fix)
		if err != nil {
			return point, err
		}
		point.Accuracy += accuracy / searchFolds
		point.Loss += loss / searchFolds
	}
	err := setWorst(&point, s.folds[0].job.Labels, leaks)
	return point, err
}

// kept returns the dimensions that a fix for this level kept, which may be fewer
// than the level allows.
func kept(fix userside.Fix, level userside.Level) int {
	switch {
	case fix.Filter == nil:
		return level.Keep
	case model.IsZero(fix.Filter.Back.W.Data):
		return 0
	}
	return fix.Filter.Back.W.Rows
}

// setWorst averages each attribute's leak over the folds, and takes the one with
// the highest upper bound.
func setWorst(p *model.Point, labels []dataset.Attribute, leaks [][]probe.Result) error {
	for a, attribute := range labels {
		var value, below, above float64
		for _, fold := range leaks {
			r := fold[a]
			if r.Reason != "" {
				return &unmetError{Message: fmt.Sprintf("there are too few labels of %s to tell its leak: in half of them, %s", attribute.Name, r.Reason)}
			}
			value, below, above = value+r.Value, math.Hypot(below, r.Value-r.Low), math.Hypot(above, r.High-r.Value)
		}
		n := float64(len(leaks))
		if high := max(0.5, (value+above)/n); high > p.High {
			p.Attribute, p.Leak, p.Low, p.High = attribute.Name, value/n, (value-below)/n, high
		}
	}
	return nil
}

// whyUnmet explains why the strongest repair failed. Both the leak that noisy
// labels leave and its interval shrink with the root of their number.
func whyUnmet(method userside.Method, job userside.Job, strongest model.Point, limit float64) string {
	cause := fmt.Sprintf("there are too few labels of %s to tell that its leak is under %g", strongest.Attribute, limit)
	if strongest.Low > limit {
		cause = fmt.Sprintf("%s cannot bring the leak of %s under %g", method.Name, strongest.Attribute, limit)
	}
	found := fmt.Sprintf("%s: the strongest repair gave %.3f [%.3f, %.3f]", cause, strongest.Leak, strongest.Low, strongest.High)
	if limit <= 0.5 {
		return found + "; no number of labels shows a leak of exactly 0.5, so raise {{max-leak}}"
	}
	attribute := job.Labels[slices.IndexFunc(job.Labels, func(a dataset.Attribute) bool { return a.Name == strongest.Attribute })]
	have := targetOf(attribute).Labelled()
	if have >= searchFolds*probe.MostLabels {
		return fmt.Sprintf("%s; the probes read at most %d labels, so more would not help: raise {{max-leak}}", found, searchFolds*probe.MostLabels)
	}
	return fmt.Sprintf("%s with %d labels; it would take about %d, if more help at all: label more users, or raise {{max-leak}}",
		found, have, metric.SampleFor(have, strongest.High-0.5, limit-0.5))
}

// labelsToShow returns about how many labels it takes to show that a leak is
// under limit, where a repair leaves half of what the limit allows.
func labelsToShow(limit float64) int {
	return max(searchFolds*probe.FewestLabels, probe.Result{}.LabelsFor(max(limit-0.5, 0.01)/2))
}

// newPath returns the method's own path, or else one of ever more
// dimensions, up to Settings.Keep if that is given.
func newPath(ctx context.Context, m userside.Method, job userside.Job) (userside.Path, error) {
	if m.Path != nil {
		return m.Path(ctx, job)
	}
	b, err := userside.NewBasis(ctx, job)
	if err != nil {
		return userside.Path{}, err
	}
	most := b.Rank()
	if job.Settings.Keep != 0 {
		most = min(most, job.Settings.Keep)
	}
	var levels []userside.Level
	for keep := 1; keep < most; keep = (3*keep + 1) / 2 {
		levels = append(levels, userside.Level{Keep: keep})
	}
	levels = append(levels, userside.Level{Keep: most})
	return userside.Path{
		Levels: func(context.Context) ([]userside.Level, error) { return levels, nil },
		Fit: func(ctx context.Context, level userside.Level) (userside.Fix, error) {
			job.Settings.Keep = level.Keep
			return m.Fit(ctx, job)
		},
	}, nil
}
