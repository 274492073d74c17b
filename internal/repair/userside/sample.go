package userside

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// A Sample holds at most this many labelled users, and this many drawn from everyone.
const (
	mostLabelled = 1 << 15
	mostOthers   = 1 << 14
)

// A Sample is the users that a filter is fitted to, in the coordinates of a basis.
type Sample struct {
	*Basis
	Users  []int32
	Coords kernel.Matrix
	// Weights say how much each user's scores count, and have the mean 1.
	Weights []float32
	Notes   []string
}

// NewSample draws the users of a job, and fits their basis.
func NewSample(ctx context.Context, job Job) (*Sample, error) {
	b, err := NewBasis(ctx, job)
	if err != nil {
		return nil, err
	}
	c := &Sample{Basis: b}
	c.draw(job)
	if c.Coords, err = b.Coordinates(ctx, job.Model.Vectors.Gather(c.Users)); err != nil {
		return nil, err
	}
	c.weigh(job)
	return c, nil
}

func (c *Sample) draw(job Job) {
	vectors := job.Model.Vectors
	everyone := SampleUsers(vectors, vectors.Rows, job.Seed)
	c.Users = slices.Clone(random.Thin(everyone, mostOthers, random.NewStream(job.Seed, "cohort", 0)))
	for _, attribute := range job.Labels {
		// The same stream picks the same users for attributes disclosed together.
		c.Users = append(c.Users, random.Thin(job.Labelled(attribute), mostLabelled/min(len(job.Labels), 2), random.NewStream(job.Seed, "cohort", 1))...)
	}
	slices.Sort(c.Users)
	if c.Users = slices.Compact(c.Users); len(c.Users) < len(everyone) {
		c.Notes = append(c.Notes, fmt.Sprintf("The filter was fitted to a sample of %d of the %d users, and applied to all.", len(c.Users), max(len(everyone), job.DrawnFrom)))
	}
}

// weigh counts a user once per row, as errors of prediction do. Lists are
// judged per user, so there activity counts for less.
func (c *Sample) weigh(job Job) {
	power := 1.0
	if job.Model.Task == scorer.Ranking {
		power = 0.5
	}
	c.Weights = make([]float32, len(c.Users))
	for i, u := range c.Users {
		c.Weights[i] = 1
		if job.Train.Len() > 0 {
			c.Weights[i] = float32(math.Pow(float64(max(1, len(job.Train.Items(int(u))))), power))
		}
	}
	kernel.Scale(float32(len(c.Weights))/kernel.Sum(c.Weights), c.Weights)
}

// Narrowed returns the same users in the first k coordinates, or in all if fewer.
func (c *Sample) Narrowed(k int) *Sample {
	if k >= c.Rank() {
		return c
	}
	return &Sample{c.Leading(k), c.Users, c.Coords.Columns(0, k), c.Weights, c.Notes}
}

// Shares returns each coordinate's effect as a share of all.
func (c *Sample) Shares() []float32 {
	shares := slices.Clone(c.Effect)
	kernel.Scale(1/kernel.Sum(shares), shares)
	return shares
}

// Decode returns the least-squares map from the users' codes to their coordinates.
func (c *Sample) Decode(ctx context.Context, code kernel.Matrix) (model.Affine, error) {
	w, b, err := linalg.Ridge(ctx, code, c.Coords, c.Weights, 0)
	return model.Affine{W: w, B: b}, err
}

// LinearFilter returns the filter whose code is coordinates·directions. With no
// direction, it gives everyone one vector.
func (c *Sample) LinearFilter(ctx context.Context, directions kernel.Matrix) (*model.Filter, error) {
	if directions.Cols == 0 {
		directions = kernel.NewMatrix(c.Rank(), 1)
	}
	back, err := c.Decode(ctx, linalg.Product(c.Coords, directions))
	return &model.Filter{Linear: c.OnVectors(model.Affine{W: directions}), Back: c.ToVectors(back)}, err
}
