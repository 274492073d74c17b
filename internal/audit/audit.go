// Package audit decides what is measured on which rows and users, and gives
// every figure an interval.
package audit

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/progress"
)

// Subject is a model with the name that the report gives it.
type Subject struct {
	Name  string
	Model *model.Model
	// Between, if known, is the model before its last repair.
	Between *model.Model
}

// Run audits the models on d, which need not be aligned with them.
func Run(ctx context.Context, models []Subject, d *dataset.Dataset, o Options) (*Report, error) {
	p, err := newPlan(ctx, models, d, o)
	if err != nil {
		return nil, err
	}
	for _, s := range p.subjects {
		if err := p.measure(ctx, s); err != nil {
			return nil, err
		}
	}
	stage := progress.IfLarge(ctx, "taking the data's fingerprint", p.subjects[0].data.Train.Len())
	report := newReport(p.subjects[0].data, p.Options, p.subjects[0].terms)
	stage.End()
	for i, s := range p.subjects {
		result, err := p.summarise(ctx, s)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			result.Pair = p.overlap(p.subjects[i-1], s)
		}
		report.Models = append(report.Models, result)
	}
	if err := p.addSteps(ctx, report.Models); err != nil {
		return nil, err
	}
	if report.Attributes, err = p.attributeFigures(ctx); err != nil {
		return nil, err
	}
	if err := p.addAssessment(ctx, d, report); err != nil {
		return nil, err
	}
	if report.Baselines, err = p.baselines(ctx); err != nil {
		return nil, err
	}
	report.Notes = p.notes
	hoistCommonNotes(report)
	return report, nil
}

func newReport(d *dataset.Dataset, o Options, t terms) *Report {
	data := Data{
		Fingerprint: d.Fingerprint(), Split: d.Split, Feedback: d.Feedback,
		Users: d.Users.Len(), Train: d.Train.Len(), Valid: d.Valid.Len(), Test: d.Test.Len(),
	}
	if d.Items != nil {
		data.Items = d.Items.Len()
	}
	return &Report{Schema: Schema, Data: data, Seed: o.Seed, K: o.K, Protect: o.Protect, Balance: o.Balance, Settings: o.settings(t)}
}

func (o Options) settings(t terms) *Settings {
	s := &Settings{KeepSeen: o.KeepSeen, Groups: o.Groups, Limited: o.Terms.Limited(), Floor: o.Terms.Floor, Cap: o.Terms.Cap}
	if t.Constraints == nil {
		return s
	}
	if slices.Min(t.Weights) != slices.Max(t.Weights) {
		s.PositionWeights = t.Weights
	}
	s.Available = stock(t.Available, 0)
	return s
}

func (p *plan) summarise(ctx context.Context, s *subject) (Result, error) {
	result := Result{
		Name: s.name, Kind: s.Kind, Task: s.Task, Checksum: s.Checksum, Repairs: s.Repairs,
		Inferred:    slices.ContainsFunc(s.Repairs, func(r model.Repair) bool { return r.Inferred }),
		ZeroVectors: s.zeroVectors, Accuracy: p.accuracy(s), Items: map[string]*ItemSide{},
	}
	var err error
	if p.Balance != "" {
		if result.Items[p.Balance], err = p.itemSide(ctx, s); err != nil {
			return result, err
		}
	}
	if result.Users, err = p.userSides(ctx, s); err == nil && s.sampled != nil {
		err = p.listing(s).addQuality(p.Options, result.Users)
	}
	result.Notes = s.notes
	return result, err
}

// hoistCommonNotes says once what would be said of every model.
func hoistCommonNotes(report *Report) {
	var common []string
	for _, note := range report.Models[0].Notes {
		if !slices.ContainsFunc(report.Models, func(r Result) bool { return !slices.Contains(r.Notes, note) }) {
			common = append(common, note)
		}
	}
	report.Notes = append(common, report.Notes...)
	for i, r := range report.Models {
		report.Models[i].Notes = slices.DeleteFunc(r.Notes, func(note string) bool { return slices.Contains(common, note) })
	}
}
