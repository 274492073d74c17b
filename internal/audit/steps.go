package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/metric"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/repair/offset"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Step is the price of a repair, or of several whose models in between are gone.
type Step struct {
	Repairs []model.Repair `json:"repairs"`
	// Key names the figure of accuracy.
	Key    string `json:"key"`
	Before Figure `json:"before"`
	After  Figure `json:"after"`
	// Change is After less Before, as a share of Before.
	Change Figure `json:"change"`
}

// HeadlineKey names the figure of accuracy that matters most for a task.
func HeadlineKey(task scorer.Task) string {
	return map[scorer.Task]string{scorer.Rating: "rmse", scorer.Ranking: "f1", "": "f1", scorer.Response: "auc"}[task]
}

// Repaired returns the audited model that the last one's repairs started from,
// or nil if there is none: two days' models are not before and after.
func (r *Report) Repaired() (first *Result) {
	for m := &r.Models[len(r.Models)-1]; m.RepairOf != nil; m = first {
		first = &r.Models[*m.RepairOf]
	}
	return first
}

// repairOf reports whether more repairs of the earlier model gave s.
func (s *subject) repairOf(earlier *subject) bool {
	n := len(earlier.Repairs)
	if len(s.Repairs) <= n || s.Kind != earlier.Kind || s.Seed != earlier.Seed || !sameJSON(s.Settings, earlier.Settings) ||
		n > 0 && !sameJSON(s.Repairs[:n], earlier.Repairs) || !sameIDs(s.Users, earlier.Users) || !sameIDs(s.Items, earlier.Items) ||
		earlier.Fingerprint != "" && s.Fingerprint != earlier.Fingerprint {
		return false
	}
	if s.Retrained != "" {
		return true
	}
	// Imported models have no record of their training, so the vectors must tell.
	if len(s.Filters) < len(earlier.Filters) || s.Vectors.Cols != earlier.Vectors.Cols {
		return false
	}
	users := sample(s.Users.Len(), 32, 0, "compared vectors")
	vectors := earlier.Vectors.Gather(users)
	for _, filter := range s.Filters[len(earlier.Filters):] {
		vectors = filter.ApplyBlock(vectors)
	}
	for i, u := range users {
		// Another machine's kernels round differently.
		want := s.Vectors.Row(int(u))
		if kernel.Axpy(-1, want, vectors.Row(i)); kernel.Dot(vectors.Row(i), vectors.Row(i)) > 1e-4*kernel.Dot(want, want) {
			return false
		}
	}
	return true
}

func sameJSON[T any](a, b T) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// addSteps sets which model each is a repair of, and what that cost.
func (p *plan) addSteps(ctx context.Context, results []Result) error {
	for i, s := range p.subjects {
		for j, earlier := range slices.Backward(p.subjects[:i]) {
			if !s.repairOf(earlier) {
				continue
			}
			results[i].RepairOf = &j
			if key := HeadlineKey(s.Task); !results[i].Accuracy[key].Known() || !results[j].Accuracy[key].Known() {
				break
			}
			steps, err := p.steps(ctx, earlier, s)
			if err != nil {
				return err
			}
			results[i].Steps = append(slices.Clone(results[j].Steps), steps...)
			break
		}
	}
	return nil
}

func (p *plan) steps(ctx context.Context, from, to *subject) ([]Step, error) {
	between, n := to.between, len(to.Repairs)
	// Offsets can be taken off again, which leaves the model that they were fitted to.
	if between == nil && n > len(from.Repairs)+1 && to.Repairs[n-1].Method == offset.Method().Name && from.Offsets == nil {
		between = to.Copy()
		between.SetItemSide(to.Plain, nil)
		between.Repairs = slices.Concat(from.Repairs, slices.DeleteFunc(slices.Clone(to.Repairs[len(from.Repairs):]), func(r model.Repair) bool {
			return r.Method == offset.Method().Name
		}))
	}
	if between == nil || len(between.Repairs) == len(from.Repairs) {
		return []Step{p.step(from, to, to.Repairs[len(from.Repairs):])}, nil
	}
	s := &subject{Model: between, data: to.data, terms: to.terms}
	var err error
	if s.Task == scorer.Ranking {
		s.sampled, s.ranked = to.sampled, to.sampled
		plain := plan{Options: p.Options}
		plain.Skip.Served, plain.MoreK = true, nil
		err = plain.ranking(s).rank(ctx, s, &s.Measured)
	} else {
		s.Predictions, err = s.predict(ctx)
	}
	if err != nil {
		return nil, err
	}
	return []Step{p.step(from, s, s.Repairs[len(from.Repairs):]), p.step(s, to, to.Repairs[n-1:])}, nil
}

// step resamples the same users for both models, which tells a small price
// where each model's own interval could not.
func (p *plan) step(from, to *subject, repairs []model.Repair) Step {
	key := HeadlineKey(to.Task)
	step := Step{Repairs: repairs, Key: key, Before: p.accuracy(from)[key], After: p.accuracy(to)[key]}
	if to.Task == scorer.Response {
		// An AUC is no sum over users, so the models are taken as independent.
		e := metric.Difference(step.After.estimate(), step.Before.estimate())
		step.Change = measured(e.Times(1/step.Before.Value), step.After.N)
		return step
	}
	users, figure := to.sampled, metric.F1
	if to.Task == scorer.Rating {
		users, figure = sample(to.Users.Len(), to.Users.Len(), 0, ""), func(rows, squares float64) float64 { return math.Sqrt(squares / rows) }
	}
	tally, liked := metric.NewTally(4, p.Seed), to.data.Test.Likes()
	for _, u := range users {
		if len(liked.Items(int(u))) > 0 || to.Task == scorer.Rating && len(to.data.Test.Items(int(u))) > 0 {
			sums := tally.User()
			from.addTerms(sums[:2], u, liked.Items(int(u)), p.K)
			to.addTerms(sums[2:], u, liked.Items(int(u)), p.K)
		}
	}
	b := tally.Resample()
	step.Change = measured(b.Estimate(func(sums []float64) float64 { return figure(sums[2], sums[3])/figure(sums[0], sums[1]) - 1 }), b.Users)
	return step
}

// addTerms adds a user's precision and recall, or their rows and squared errors.
func (s *subject) addTerms(sums []float64, u int32, liked []int32, k int) {
	if s.Task == scorer.Ranking {
		list := s.pick(s.Lists, []int32{u})[0]
		precision, recall, _ := metric.ListAccuracy(list[:min(k, len(list))], liked, k)
		sums[0], sums[1] = sums[0]+precision, sums[1]+recall
		return
	}
	for row := s.data.Test.Start[u]; row < s.data.Test.Start[u+1]; row++ {
		miss := float64(s.Predictions[row]) - float64(s.data.Test.Value[row])
		sums[0], sums[1] = sums[0]+1, sums[1]+miss*miss
	}
}
