package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// baselines fits the models that need no personalisation for the first
// subject's task, and popularity if its lists are measured.
func (p *plan) baselines(ctx context.Context) ([]Baseline, error) {
	s := p.subjects[0]
	if p.Skip.Baselines || s.data.Train.Len() == 0 {
		return nil, nil
	}
	var baselines []Baseline
	if s.predicts() {
		stage := progress.IfLong(ctx, "fitting baselines", biasRounds+1)
		defer stage.End()
		b := newBiases(s.data.Train, s.Items.Len())
		b.fitItems(0)
		baselines = append(baselines, Baseline{ItemMeans, b.accuracy(s, p.Seed)})
		if stage.Advance(1); s.Task == scorer.Rating {
			for round := 0; round < biasRounds && ctx.Err() == nil; round++ {
				b.fitUsers()
				b.fitItems(biasPenalty)
				stage.Advance(1)
			}
			baselines = append(baselines, Baseline{BiasesAlone, b.accuracy(s, p.Seed)})
		}
	}
	if s.sampled != nil {
		baselines = append(baselines, popularity(listing{data: s.data, users: s.sampled, available: s.terms.Available, seed: p.Seed}, p.Options))
	}
	return baselines, ctx.Err()
}

const (
	biasRounds = 3
	// biasPenalty shrinks a bias as that many rows at the mean would.
	biasPenalty = 5
)

// biases predicts mean + user + item, by alternating least squares.
type biases struct {
	train        dataset.Rows
	mean         float64
	users, items []float64
}

func newBiases(train dataset.Rows, items int) *biases {
	var sum float64
	for _, v := range train.Value {
		sum += float64(v)
	}
	return &biases{train, sum / float64(train.Len()), make([]float64, train.Users()), make([]float64, items)}
}

func (b *biases) fitItems(penalty float64) {
	clear(b.items)
	counts := make([]int32, len(b.items))
	for u, bias := range b.users {
		values := b.train.Values(u)
		for j, item := range b.train.Items(u) {
			b.items[item] += float64(values[j]) - b.mean - bias
			counts[item]++
		}
	}
	for item, n := range counts {
		b.items[item] /= float64(max(n, 1)) + penalty
	}
}

func (b *biases) fitUsers() {
	for u := range b.users {
		values, sum := b.train.Values(u), 0.0
		for j, item := range b.train.Items(u) {
			sum += float64(values[j]) - b.mean - b.items[item]
		}
		b.users[u] = sum / float64(len(values)+biasPenalty)
	}
}

func (b *biases) accuracy(s *subject, seed uint64) Figures {
	test := s.data.Test
	predictions := memory.Large[float32](test.Len())[:0]
	for u := range test.Users() {
		for _, item := range test.Items(u) {
			guess := float32(b.mean + b.users[u] + b.items[item])
			if s.Task == scorer.Rating {
				guess = s.Prediction(guess)
			}
			predictions = append(predictions, guess)
		}
	}
	return predictionAccuracy(test, predictions, s.Task, seed)
}

// popularity gives each of l's users the items with the most likes among the training rows.
func popularity(l listing, o Options) Baseline {
	counts, order := make([]int, l.data.Items.Len()), make([]int32, l.data.Items.Len())
	for _, item := range l.data.Train.Likes().Item {
		counts[item]++
	}
	for item := range order {
		order[item] = int32(item)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(counts[b], counts[a]) })
	order = slices.DeleteFunc(order, func(item int32) bool { return !l.inStock(item) })
	l.lists = make([][]int32, len(l.users))
	for i, u := range l.users {
		for _, item := range order {
			if len(l.lists[i]) == o.K {
				break
			}
			if o.KeepSeen || !holds(l.data.Train.Items(int(u)), item) {
				l.lists[i] = append(l.lists[i], item)
			}
		}
	}
	return Baseline{Popularity, l.accuracy(o.K)}
}
