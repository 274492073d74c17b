package audit

import (
	"math"

	"github.com/evenhand-go/evenhand/internal/metric"
)

// attainment is one class's share of right answers on the test rows.
type attainment struct {
	name                            string
	users                           int
	observed, predicted, difference metric.Estimate
}

func (p *plan) gaps(s *subject, c contrast) *Gaps {
	reference := p.attainment(s, c.reference)
	gaps := &Gaps{Reference: reference.name, Weighting: Unweighted}
	for _, focal := range c.focal {
		gaps.Classes = append(gaps.Classes, p.attainment(s, focal).less(reference))
	}
	return gaps
}

// attainment resamples each class by itself, so that a small one gets the wide
// interval that is its due.
func (p *plan) attainment(s *subject, c cohort) attainment {
	const rows, right, expected, columns = 0, 1, 2, 3
	tally, test := metric.NewTally(columns, p.Seed), s.data.Test
	for _, member := range c.users {
		if !p.fresh(int(member)) {
			continue
		}
		u, _ := p.indexOf(s, int(member))
		if len(test.Items(u)) == 0 {
			continue
		}
		sums := tally.User()
		for row := test.Start[u]; row < test.Start[u+1]; row++ {
			sums[rows]++
			sums[right] += float64(test.Value[row])
			sums[expected] += float64(s.Predictions[row])
		}
	}
	b := tally.Resample()
	return attainment{
		name: c.name, users: b.Users, observed: b.Ratio(right, rows), predicted: b.Ratio(expected, rows),
		difference: b.Estimate(func(sums []float64) float64 { return (sums[expected] - sums[right]) / sums[rows] }),
	}
}

func (a attainment) less(reference attainment) Gap {
	if min(a.users, reference.users) < SmallestShown {
		none := notEstimable("a gap takes test rows from %d users of each class, not counting those whose labels a repair saw", SmallestShown)
		if a.users+reference.users == 0 {
			none = notEstimable("there are no test rows from users whose labels no repair saw")
		}
		return Gap{Class: a.name, Observed: none, Predicted: none, Difference: none}
	}
	// The classes are independent, so their variances add.
	gap := func(own, other metric.Estimate) Figure {
		return measured(metric.Around(own.Value-other.Value, math.Hypot(own.High-own.Value, other.High-other.Value)), a.users+reference.users)
	}
	return Gap{
		Class: a.name, Users: a.users, Observed: gap(a.observed, reference.observed),
		Predicted: gap(a.predicted, reference.predicted), Difference: gap(a.difference, reference.difference),
	}
}
