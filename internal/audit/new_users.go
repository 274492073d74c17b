package audit

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/probe"
	"github.com/evenhand-go/evenhand/internal/survey"
)

// newUserLeaks attacks vectors that the model's encoder and filters make from
// rows that it was not trained on, as they do for a user who joins later. It
// reads the data's users whom the model lacks, if enough of them are labelled.
// Otherwise the probed users of a filtered model stand in, with their test rows.
func (p *plan) newUserLeaks(ctx context.Context, s *subject) ([]probe.Result, error) {
	if p.Skip.NewUsers || s.CanEncode() != nil {
		return nil, nil
	}
	histories, users, targets, design, err := p.newcomers(s)
	if err != nil {
		return nil, err
	}
	standIns := !slices.ContainsFunc(targets, func(t probe.Target) bool { return t.Labelled() >= probe.FewestLabels })
	if standIns {
		if len(s.Filters) == 0 || s.data.Test.Len() == 0 {
			return nil, nil
		}
		histories, users, targets, design = s.data.Test, s.probed, p.targets, p.probing.Design
	}
	rows := slices.DeleteFunc(probe.Sample(targets, p.Seed), func(row int32) bool { return len(histories.Items(int(users[row]))) == 0 })
	chosen, targets := make([]int32, len(rows)), slices.Clone(targets)
	for i, row := range rows {
		chosen[i] = users[row]
	}
	for t := range targets {
		targets[t] = targets[t].Gather(rows)
	}
	vectors, err := s.Encode(ctx, histories, chosen)
	if err != nil {
		return nil, err
	}
	if !standIns {
		s.note("The leak of new users is that of %d labelled users whom the model was not trained on.", len(chosen))
	}
	return probe.Leaks(ctx, vectors, targets, probe.Options{Seed: p.Seed, Design: design.Gather(rows)})
}

// newcomers returns the users of the data whom no audited model knows, as rows
// of their histories on s's items, with their attributes and design.
func (p *plan) newcomers(s *subject) (histories dataset.Rows, users []int32, targets []probe.Target, design survey.Design, err error) {
	known := make([]bool, p.source.Users.Len())
	for _, s := range p.subjects {
		index, _ := p.source.Users.Match(s.Users)
		for u, own := range index {
			known[u] = known[u] || own >= 0
		}
	}
	var ids []string
	for u := range known {
		if !known[u] {
			users, ids = append(users, int32(u)), append(ids, p.source.Users.At(u))
		}
	}
	if len(users) < probe.FewestLabels {
		return histories, nil, nil, design, nil
	}
	for _, name := range p.Protect {
		attribute, err := p.source.Attribute(name)
		if err != nil {
			return histories, nil, nil, design, err
		}
		targets = append(targets, targetOf(attribute).Gather(users))
	}
	return p.source.Align(dataset.NewIDs(ids), s.Items).All(), dataset.UpTo[int32](len(users)), targets, p.source.Design().Gather(users), nil
}
