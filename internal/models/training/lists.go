package training

import (
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// A ListCheck judges a ranker by the validation rows of a sample of users.
type ListCheck struct {
	problem scorer.Problem
	users   []int32
}

const (
	// checkedUsers is the most users whose lists are made, at checkedLength.
	checkedUsers  = 1000
	checkedLength = 30
)

// NewListCheck draws the sample.
func NewListCheck(p scorer.Problem) ListCheck {
	users := []int32{}
	for u := range p.Valid.Users() {
		if len(p.Valid.Items(u)) > 0 {
			users = append(users, int32(u))
		}
	}
	Shuffle(users, random.NewStream(p.Seed, "validation users", 0))
	return ListCheck{p, users[:min(len(users), checkedUsers)]}
}

// Gain returns the discounted gain of the sample's lists.
func (c ListCheck) Gain(ctx context.Context, s scorer.Scorer, vectors kernel.Matrix) (gain float64, err error) {
	lists, err := scorer.Top(progress.Muted(ctx), s, vectors, c.users, c.problem.Train, checkedLength)
	for j, list := range lists {
		liked := c.problem.Valid.Items(int(c.users[j]))
		for place, entry := range list {
			if _, hit := slices.BinarySearch(liked, entry.Item); hit {
				gain += 1 / math.Log2(float64(place+2))
			}
		}
	}
	return gain, err
}

// PopularGain returns the Gain of ranking by the number of training rows.
func (c ListCheck) PopularGain(ctx context.Context) (float64, error) {
	table := kernel.NewMatrix(c.problem.Items, 2)
	for _, item := range c.problem.Train.Item {
		table.Data[2*int(item)+1]++
	}
	return c.Gain(ctx, scorer.NewBilinear(table), kernel.NewMatrix(c.problem.Train.Users(), 1))
}
