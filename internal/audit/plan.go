package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/probe"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// A plan says who is measured.
type plan struct {
	Options
	// source is the data before it was aligned with any model.
	source   *dataset.Dataset
	subjects []*subject
	// attributes are those of Protect, indexed as the first subject's users are.
	attributes []dataset.Attribute
	// targets holds each attribute for the probed users.
	targets []probe.Target
	probing probe.Options
	// contrasts has an entry per attribute where an assessment is audited.
	contrasts []contrast
	notes     []string
}

// A subject is a model bound to the data.
type subject struct {
	name string
	*model.Model
	between *model.Model
	data    *dataset.Dataset
	terms   terms
	// probed names the same people in every subject. sampled are the users whose
	// lists are counted, and ranked all who need a list. Each ascends.
	probed, sampled, ranked []int32
	// paired are the users whose lists are compared with the previous subject's,
	// who has them as pairedWith.
	paired, pairedWith []int32
	zeroVectors        int
	Measured
	notes []string
}

func (s *subject) recommends() bool { return s.Scorer != nil && s.Task != scorer.Response }

// stocked returns the model that lists only the available items.
func (s *subject) stocked() *model.Model {
	m := *s.Model
	m.Scorer = scorer.Only(s.Scorer, s.terms.Available)
	return &m
}

func (s *subject) predicts() bool { return s.Scorer != nil && s.Task != scorer.Ranking }

func (s *subject) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (p *plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

func newPlan(ctx context.Context, models []Subject, d *dataset.Dataset, o Options) (*plan, error) {
	if len(models) == 0 {
		return nil, errors.New("there is no model to audit")
	}
	o, err := o.resolved(models)
	if err != nil {
		return nil, err
	}
	if err := checkMemory(models, o); err != nil {
		return nil, err
	}
	p := &plan{Options: o, source: d}
	if !slices.ContainsFunc(models, func(m Subject) bool { return m.Model.Task == scorer.Response }) {
		// Models with the same ids then share one copy.
		progress.Matching(ctx, d.Train.Len(), func() { d = models[0].Model.Narrow(d) })
	}
	for _, m := range models {
		s, err := p.bind(ctx, m, d)
		if err != nil {
			return nil, err
		}
		p.subjects = append(p.subjects, s)
	}
	for _, name := range o.Protect {
		attribute, err := p.subjects[0].data.Attribute(name)
		if err != nil {
			return nil, err
		}
		p.attributes = append(p.attributes, attribute)
	}
	p.chooseProbed()
	for _, s := range p.subjects {
		p.chooseRanked(s)
	}
	p.choosePairs()
	return p, p.chooseContrasts(p.source)
}

// checkMemory refuses an audit whose labels and probes will not fit.
func checkMemory(models []Subject, o Options) error {
	if len(o.Protect) == 0 {
		return nil
	}
	// The probes hold about probeCopies of the vectors that they read.
	const labelBytes, probeCopies = 16, 8
	x := models[0].Model.Vectors
	need := labelBytes*float64(x.Rows) + 4*probeCopies*float64(min(x.Rows, len(o.Protect)*probe.MostLabels))*float64(x.Cols)
	return memory.Check(need, "beside the models and the data, auditing "+dataset.Count(x.Rows, "user"), "audit one model at a time, or one of a sample of the users")
}

func (p *plan) bind(ctx context.Context, m Subject, d *dataset.Dataset) (*subject, error) {
	s := &subject{name: m.Name, between: m.Between}
	progress.Matching(ctx, d.Train.Len(), func() { s.Model, s.data, s.notes = m.Model.Bind(d) })
	if err := s.CheckData(s.data); err != nil {
		return nil, err
	}
	if len(p.subjects) > 0 {
		if first := p.subjects[0]; sameIDs(first.Users, s.Users) && sameIDs(first.Items, s.Items) {
			s.data = first.data
		} else {
			s.note("It has other users or items than %s, so their accuracy is measured on different rows.", first.name)
		}
	}
	for u := range s.Vectors.Rows {
		if model.IsZero(s.Vectors.Row(u)) {
			s.zeroVectors++
		}
	}
	if s.zeroVectors > 0 {
		s.note("%d user vectors are all zeros, and are kept out of the leak.", s.zeroVectors)
	}
	if s.Imported() && s.Scorer != nil && s.data.Test.Len() > 0 && (s.Source == nil || !s.Source.FairSplit) {
		s.note("An imported model may have been trained on these test rows, which flatters its accuracy. " +
			"For a fair figure, train it on the output of split and import it with {{used-labels}}.")
	}
	var err error
	if s.recommends() {
		s.terms, err = p.terms(ctx, s.data)
		s.notes = append(s.notes, s.terms.notes...)
	}
	return s, err
}

func sameIDs(a, b *dataset.IDs) bool {
	return a == b || a != nil && b != nil && a.Equal(b)
}

// indexOf returns s's index for user u of the first subject.
func (p *plan) indexOf(s *subject, u int) (int, bool) {
	if first := p.subjects[0]; s.data != first.data {
		return s.Users.Index(first.Users.At(u))
	}
	return u, true
}

// fresh reports whether user u of the first subject has a vector in every
// model, and gave no label to the repair of any.
func (p *plan) fresh(u int) bool {
	for _, s := range p.subjects {
		at, known := p.indexOf(s, u)
		if !known || s.UsedLabels != nil && s.UsedLabels[at] || s.zeroVectors > 0 && model.IsZero(s.Vectors.Row(at)) {
			return false
		}
	}
	return true
}

func (p *plan) chooseProbed() {
	if len(p.attributes) == 0 {
		return
	}
	var fresh []int32
	for u := range p.subjects[0].Users.Len() {
		if slices.ContainsFunc(p.attributes, func(a dataset.Attribute) bool { return a.Of[u] >= 0 }) && p.fresh(u) {
			fresh = append(memory.Grown(fresh, 1), int32(u))
		}
	}
	for _, a := range p.attributes {
		p.targets = append(p.targets, targetOf(a).Gather(fresh))
	}
	rows := probe.Sample(p.targets, p.Seed)
	if len(rows) < len(fresh) {
		p.note("The probes read a random %d of the %d labelled users that they could; the intervals allow for that.", len(rows), len(fresh))
	}
	for t := range p.targets {
		p.targets[t] = p.targets[t].Gather(rows)
	}
	for _, s := range p.subjects {
		s.probed = make([]int32, len(rows))
		for i, row := range rows {
			at, _ := p.indexOf(s, int(fresh[row]))
			s.probed[i] = int32(at)
		}
	}
	p.probing = probe.Options{Seed: p.Seed, Design: p.subjects[0].data.Design().Gather(p.subjects[0].probed)}
}

func targetOf(a dataset.Attribute) probe.Target {
	return probe.Target{Labels: a.Of, Classes: len(a.Classes)}
}

func (p *plan) probesLists() bool { return !p.Skip.Ranking && !p.Skip.ListProbes }

func (p *plan) chooseRanked(s *subject) {
	if !s.recommends() || p.Skip.Ranking {
		return
	}
	// A rating model that is dear to rank is ranked only for what needs lists.
	if _, cheap := s.Scorer.(*scorer.Bilinear); cheap || s.Task == scorer.Ranking || p.Balance != "" {
		s.sampled = sample(s.Users.Len(), p.Ranked, p.Seed, "ranked users")
		if len(s.sampled) < s.Users.Len() {
			s.note("Lists are measured on a random %d of the %d users, and the intervals allow for that; {{ranked-users}} raises the number.",
				len(s.sampled), s.Users.Len())
		}
	}
	s.ranked = s.sampled
	if p.probesLists() {
		s.ranked = union(s.sampled, s.probed)
	}
}

// sample returns, ascending, a random choice of the numbers below n: all of
// them, or the given number.
func sample(n, most int, seed uint64, purpose string) []int32 {
	chosen := make([]int32, 0, min(n, most))
	draws := random.NewStream(seed, purpose, 0)
	for i := range n {
		if draws.Below(n-i) < most-len(chosen) {
			chosen = append(chosen, int32(i))
		}
	}
	return chosen
}
