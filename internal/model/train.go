package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/models"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/setting"
)

// stoppingShare of the training rows stand in where there are no validation rows.
const stoppingShare = 0.1

// Train fits the named kind of model, or the default one for d, to d's training
// rows, and returns it with notes for the user.
func Train(ctx context.Context, d *dataset.Dataset, name string, seed uint64, settings scorer.Settings) (*Model, []string, error) {
	ctx = parallel.WithThreads(ctx, 0)
	if name == "" {
		name = models.Default(d).Name
	}
	kind, err := models.Find(name)
	if err != nil {
		return nil, nil, err
	}
	align := d.Trained
	if kind.Task == scorer.Ranking {
		align = d.Liked
	}
	var trained *dataset.Dataset
	var wrongScores error
	if err := parallel.Do(ctx,
		func() error { progress.Matching(ctx, d.Train.Len(), func() { trained = align() }); return nil },
		func() error { wrongScores = checkScores(d, kind); return nil },
	); err != nil {
		return nil, nil, err
	}
	if trained.Train.Len() == 0 && d.Train.Len() > 0 {
		return nil, nil, fmt.Errorf("%s learns from likes, and no training row has a value above 0: change the values with {{recode}}, or predict them with {{model}} pmf", kind.Name)
	}
	notes := slices.Clone(trained.Notes[len(d.Notes):])
	for _, name := range setting.Given(settings) {
		if !slices.Contains(kind.Reads, name) {
			notes = append(notes, fmt.Sprintf("{{%s}} has no effect on %s.", name, kind.Name))
		}
	}
	if d.Sampling.Weight != "" && !kind.OneAbility {
		notes = append(notes, fmt.Sprintf("{{weight}} has no effect on the fit of %s.", kind.Name))
	}
	problem, err := problemOf(trained, kind)
	if err := cmp.Or(err, wrongScores); err != nil {
		return nil, nil, err
	}
	problem.Seed, problem.Settings = seed, settings
	if kind.Stops && problem.Valid.Len() == 0 {
		if problem.StopAt, err = stoppingPoint(ctx, kind, problem); err != nil {
			return nil, nil, err
		}
		notes = append(notes, "There are no validation rows, so the stopping point was found on a tenth of the training rows before all were fitted.")
	}
	m := &Model{
		Info:  Info{Kind: kind.Name, Task: kind.Task, Settings: settings, Seed: seed, Split: d.Split, Skills: problem.Skills.Names},
		Users: trained.Users, Items: trained.Items,
	}
	more, err := m.fit(ctx, d, kind, problem)
	if err != nil {
		return nil, nil, err
	}
	return m, append(notes, more...), nil
}

// fewAnswers can be fitted twice at once, which leaves no core idle in their short steps and doubles little memory.
const fewAnswers = 4 << 20

// fit gives m all that follows from d's rows, and returns notes.
func (m *Model) fit(ctx context.Context, d *dataset.Dataset, kind scorer.Kind, problem scorer.Problem) ([]string, error) {
	var fitted scorer.Fitted
	var warnings []string
	rest := d.Valid.Len() + d.Test.Len()
	twice := kind.OneAbility && (rest > 0 || !m.Users.Equal(d.Users) || !m.Items.Equal(d.Items))
	atOnce := twice && d.Train.Len()+rest <= fewAnswers
	fitAll := func(ctx context.Context) (err error) {
		m.calibration, warnings, err = calibrate(ctx, d, kind, problem.Settings)
		return err
	}
	tasks := []func() error{func() (err error) {
		fitted, err = kind.Fit(ctx, problem)
		return err
	}, func() error {
		// These passes over the rows run while a fit sets up on one core.
		m.Fingerprint, m.Scale = d.Fingerprint(), scaleOf(kind.Task, problem.Train)
		return nil
	}}
	if atOnce {
		tasks = slices.Insert(tasks, 1, func() error { return fitAll(progress.Muted(ctx)) })
	}
	err := parallel.Do(ctx, tasks...)
	if err == nil && twice && !atOnce {
		err = fitAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	m.Settings, m.Vectors, m.Encoder, m.StandardErrors = *cmp.Or(fitted.Settings, &m.Settings), fitted.Vectors, fitted.Encoder, fitted.StandardErrors
	if m.SetItemSide(fitted.Scorer, nil); kind.OneAbility {
		if m.Weight = d.Sampling.Weight; !twice {
			m.calibration = m.ownCalibration()
			warnings = m.calibration.warnings(d, d.Train)
		}
	}
	return append(fitted.Notes, slices.DeleteFunc(warnings, func(w string) bool { return slices.Contains(fitted.Notes, w) })...), nil
}

// problemOf checks that d suits the kind of model.
func problemOf(d *dataset.Dataset, kind scorer.Kind) (scorer.Problem, error) {
	p := scorer.Problem{Train: d.Train, Valid: d.Valid, Items: d.Items.Len()}
	if d.Train.Len() == 0 {
		return p, errors.New("there are no training rows: give more data, or a larger first share in {{split}}")
	}
	if kind.Task == scorer.Ranking {
		p.Train, p.Valid = p.Train.Likes(), p.Valid.Likes()
		if d.Feedback != dataset.Implicit { // A rating is no count.
			p.Train.Value, p.Valid.Value = nil, nil
		}
	} else if err := checkValues(d, kind.Name); err != nil {
		return p, err
	}
	if kind.NeedsSkills {
		p.Skills, _ = d.Skills()
	}
	if kind.OneAbility {
		p.Weights = d.Design().Weights
	}
	return p, nil
}

// checkValues checks that d has the values that a task other than Ranking reads.
func checkValues(d *dataset.Dataset, name string) error {
	if d.Train.Value != nil && d.Feedback == dataset.Implicit {
		return fmt.Errorf("%s predicts values, and these were taken as counts or likes: add {{feedback}} ratings or responses, or use {{model}} als", name)
	} else if d.Train.Value == nil && d.Train.Len() > 0 || d.Feedback == dataset.Implicit {
		return fmt.Errorf("%s needs a value in each row, and this data has none: name the column with {{value-col}}, or use {{model}} als", name)
	}
	return nil
}

// checkScores checks that a model of responses can take d's values.
func checkScores(d *dataset.Dataset, kind scorer.Kind) error {
	has := func(wrong func(v float32) bool) bool {
		return slices.ContainsFunc([]dataset.Rows{d.Train, d.Valid, d.Test}, func(r dataset.Rows) bool { return slices.ContainsFunc(r.Value, wrong) })
	}
	switch {
	case kind.Task != scorer.Response:
	case !kind.PartialCredit && has(func(v float32) bool { return v != 0 && v != 1 }):
		return fmt.Errorf("%s needs responses of 0 or 1: for partial credit use {{model}} gpcm, or map the others with {{recode}}, as in {{recode}} 2=1,1=0,9=", kind.Name)
	case kind.PartialCredit && has(func(v float32) bool { return v < 0 || v > dataset.TopScore || v != float32(int(v)) }):
		return fmt.Errorf("%s needs whole scores from 0 to %d: map the others with {{recode}}, as in {{recode}} 0.5=1,1=2,99=", kind.Name, dataset.TopScore)
	}
	return nil
}

func stoppingPoint(ctx context.Context, kind scorer.Kind, p scorer.Problem) (int, error) {
	p.Train, p.Valid = training.Slice(p.Train, stoppingShare, random.Hash(p.Seed, "stopping slice"))
	if p.Train.Len() == 0 || p.Valid.Len() == 0 {
		return 1, nil
	}
	fitted, err := kind.Fit(ctx, p)
	return max(1, fitted.StoppedAt), err
}

func scaleOf(task scorer.Task, train dataset.Rows) [2]float32 {
	if task != scorer.Rating || len(train.Value) == 0 {
		return [2]float32{}
	}
	low, high := train.Value[0], train.Value[0]
	for _, v := range train.Value {
		if v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	return [2]float32{low, high}
}
