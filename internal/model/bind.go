package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/models/irt"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Bind returns d indexed as m is, with notes on what was dropped and on signs
// that m was trained on other rows. An imported model comes back with the task
// that its scores fit. Partial credit comes back as shares of the items' points,
// which is what the model predicts.
func (m *Model) Bind(d *dataset.Dataset) (*Model, *dataset.Dataset, []string) {
	aligned := d.Align(m.Users, m.Items)
	notes := slices.Clone(aligned.Notes[len(d.Notes):])
	switch {
	case m.Fingerprint == "" || d.Sizes()[0] == 0 || m.Fingerprint == d.Fingerprint():
	case m.Split != d.Split:
		notes = append(notes, fmt.Sprintf("The model was trained on another split (%s) than this one (%s), so it may have seen some of these test rows.",
			m.Split, d.Split))
	default:
		notes = append(notes, "These training rows are not the ones that the model was trained on, so it may have seen some of these test rows.")
	}
	if m.Spec().PartialCredit && checkScores(d, m.Spec()) == nil {
		aligned = aligned.Shares(irt.ItemsOf(m.Plain).Tops())
	}
	if !m.Imported() || m.Scorer == nil {
		return m, aligned, notes
	}
	settled := *m
	if m.Task == "" {
		settled.Task = scorer.Ranking
		if m.predictsRatings(aligned) {
			settled.Task = scorer.Rating
			notes = append(notes, "The imported scores are close to the ratings, so they are read as predicted ratings; import {{task}} ranking overrides that.")
		}
	}
	if m.Scale == [2]float32{} {
		settled.Scale = scaleOf(settled.Task, aligned.Train)
	}
	return &settled, aligned, notes
}

// Narrow returns d for Bind and Align alone, as dataset.Narrowed does. An
// assessment is reviewed on all its answers, so its data stays as it is.
func (m *Model) Narrow(d *dataset.Dataset) *dataset.Dataset {
	if m.Task == scorer.Response {
		return d
	}
	return d.Narrowed(m.Users, m.Items)
}

// CheckData reports why an aligned data set cannot serve to measure or repair m.
func (m *Model) CheckData(d *dataset.Dataset) error {
	if m.Scorer == nil || m.Task == scorer.Ranking || d.Train.Len() == 0 {
		return nil
	}
	shares := m.Spec().PartialCredit && !slices.ContainsFunc(d.All().Value, func(v float32) bool { return v < 0 || v > 1 })
	if err := checkValues(d, m.Kind); err != nil || m.Task != scorer.Response || shares {
		return err
	}
	return checkScores(d, scorer.Kind{Name: m.Kind, PartialCredit: m.Spec().PartialCredit})
}

// predictsRatings reports whether, on a sample of training rows, the scores are
// nearer to the ratings than their mean is.
func (m *Model) predictsRatings(d *dataset.Dataset) bool {
	const sampled = 2000
	if d.Feedback != dataset.Ratings || d.Train.Value == nil {
		return false
	}
	var n, wild, sum, squares, errors float64
	pass := m.Scorer.NewPass()
	for u := 0; u < d.Train.Users(); u += 1 + d.Train.Users()/sampled {
		scores := make([]float32, len(d.Train.Items(u)))
		pass.Score(m.Vectors.Row(u), d.Train.Items(u), scores)
		for j, rating := range d.Train.Values(u) {
			r, miss := float64(rating), float64(rating-scores[j])
			if math.Abs(miss) > 2*(1+math.Abs(r)) { // From a diverged vector, or fill values.
				wild++
				continue
			}
			n, sum, squares, errors = n+1, sum+r, squares+r*r, errors+miss*miss
		}
	}
	return n > wild && errors < squares-sum*sum/n
}
