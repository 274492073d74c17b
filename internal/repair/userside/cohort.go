package userside

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// A cohort holds at most this many labelled users, and this many drawn from everyone.
const (
	cohortLabelled = 1 << 15
	cohortOthers   = 1 << 14
)

// A cohort is the users that a filter is fitted to, in the coordinates of a basis.
type cohort struct {
	*basis
	users  []int32
	coords kernel.Matrix
	// weights say how much each user's scores count, and have the mean 1.
	weights []float32
	notes   []string
}

func newCohort(ctx context.Context, job Job) (*cohort, error) {
	b, err := newBasis(ctx, job)
	if err != nil {
		return nil, err
	}
	c := &cohort{basis: b}
	c.draw(job)
	if c.coords, err = b.coordinates(ctx, job.Model.Vectors.Gather(c.users)); err != nil {
		return nil, err
	}
	c.weigh(job)
	return c, nil
}

func (c *cohort) draw(job Job) {
	vectors := job.Model.Vectors
	everyone := sampleUsers(vectors, vectors.Rows, job.Seed)
	c.users = slices.Clone(thin(everyone, cohortOthers, random.NewStream(job.Seed, "cohort", 0)))
	for _, attribute := range job.Labels {
		var known []int32
		for _, u := range everyone {
			if attribute.Of[u] != dataset.Unknown {
				known = append(known, u)
			}
		}
		// The same stream picks the same users for attributes disclosed together.
		c.users = append(c.users, thin(known, cohortLabelled/min(len(job.Labels), 2), random.NewStream(job.Seed, "cohort", 1))...)
	}
	slices.Sort(c.users)
	if c.users = slices.Compact(c.users); len(c.users) < len(everyone) {
		c.notes = append(c.notes, fmt.Sprintf("The filter was fitted to a sample of %d of the %d users, and applied to all.", len(c.users), len(everyone)))
	}
}

// weigh counts a user once per row, as errors of prediction do. Lists are
// judged per user, so there activity counts for less.
func (c *cohort) weigh(job Job) {
	power := 1.0
	if job.Model.Task == scorer.Ranking {
		power = 0.5
	}
	c.weights = make([]float32, len(c.users))
	for i, u := range c.users {
		c.weights[i] = 1
		if job.Train.Len() > 0 {
			c.weights[i] = float32(math.Pow(float64(max(1, len(job.Train.Items(int(u))))), power))
		}
	}
	kernel.Scale(float32(len(c.weights))/kernel.Sum(c.weights), c.weights)
}

// narrowed returns the same users in the first k coordinates, or in all if fewer.
func (c *cohort) narrowed(k int) *cohort {
	if k >= c.rank() {
		return c
	}
	return &cohort{c.leading(k), c.users, c.coords.Columns(0, k), c.weights, c.notes}
}

// shares returns each coordinate's effect as a share of all.
func (c *cohort) shares() []float32 {
	shares := slices.Clone(c.effect)
	kernel.Scale(1/kernel.Sum(shares), shares)
	return shares
}

// decode returns the least-squares map from the users' codes to their coordinates.
func (c *cohort) decode(ctx context.Context, code kernel.Matrix) (model.Affine, error) {
	w, b, err := linalg.Ridge(ctx, code, c.coords, c.weights, 0)
	return model.Affine{W: w, B: b}, err
}

// linearFilter returns the filter whose code is coordinates·directions. With no
// direction, it gives everyone one vector.
func (c *cohort) linearFilter(ctx context.Context, directions kernel.Matrix) (*model.Filter, error) {
	if directions.Cols == 0 {
		directions = kernel.NewMatrix(c.rank(), 1)
	}
	back, err := c.decode(ctx, product(c.coords, directions))
	return &model.Filter{Linear: c.onVectors(model.Affine{W: directions}), Back: c.toVectors(back)}, err
}

// A disclosure is what a cohort's users gave of one attribute.
type disclosure struct {
	// of holds each user's class, or dataset.Unknown. Classes that nobody in the
	// cohort gave are left out.
	of []int16
	// known lists the rows that have a class, and shares each class's share of them.
	known  []int32
	shares []float64
}

// disclosures returns one for each attribute of which the cohort has two classes or more.
func (c *cohort) disclosures(labels []dataset.Attribute) ([]disclosure, error) {
	var all []disclosure
	for _, attribute := range labels {
		d, index := disclosure{of: make([]int16, len(c.users))}, map[int16]int16{}
		for i, u := range c.users {
			class := attribute.Of[u]
			if d.of[i] = class; class == dataset.Unknown {
				continue
			}
			if _, seen := index[class]; !seen {
				index[class], d.shares = int16(len(d.shares)), append(d.shares, 0)
			}
			d.of[i], d.known = index[class], append(d.known, int32(i))
			d.shares[d.of[i]]++
		}
		if len(d.shares) < 2 {
			return nil, fmt.Errorf("the users whose vectors are not all zero show fewer than two classes of %s; label more users", attribute.Name)
		}
		for class := range d.shares {
			d.shares[class] /= float64(len(d.known))
		}
		all = append(all, d)
	}
	return all, nil
}

// centred returns a row for each known user: the class as 0s and a 1, less the shares.
func (d disclosure) centred() kernel.Matrix {
	z := kernel.NewMatrix(len(d.known), len(d.shares))
	for i, row := range d.known {
		for class, share := range d.shares {
			z.Row(i)[class] = -float32(share)
		}
		z.Row(i)[d.of[row]]++
	}
	return z
}

// spread returns p(1−p) for a class of share p. A rare class counts as one of
// half the even share, so that a few users can't steer a repair.
func (d disclosure) spread(class int) float64 {
	p, least := d.shares[class], 0.5/float64(len(d.shares))
	return max(p*(1-p), least*(1-least))
}

// scales returns the factors that turn the covariances of a standardised
// feature with the classes into numbers whose squares add up to the mean squared
// gap between a class and the rest. That gap is what sets a macro AUC.
func (d disclosure) scales() []float32 {
	scales := make([]float32, len(d.shares))
	for class := range scales {
		scales[class] = float32(1 / (d.spread(class) * math.Sqrt(float64(len(scales)))))
	}
	return scales
}

// precision returns 1 over the variance with which the labels give such a gap.
func (d disclosure) precision() float64 {
	var variance float64
	for class := range d.shares {
		variance += 1 / (d.spread(class) * float64(len(d.known)*len(d.shares)))
	}
	return 1 / variance
}
