// Package carry brings the filter of an earlier repair over to the vectors of
// a new training. It never looks inside the filter, so it serves every method.
package carry

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/outlier"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

const (
	// mostUsers bounds the users that the two models are compared on.
	mostUsers = 1 << 15
	// usersPerDimension is the fewest that they must share. With fewer, the map
	// between them would follow those users' own changes.
	usersPerDimension = 4
	// rounds of correction suffice: on ml-1m a further one changes the fourth digit.
	rounds = 3
)

// ErrFewUsers says that the two models cannot be compared.
var ErrFewUsers = errors.New("the two models have too few users in common")

// Filter returns the one filter of earlier, between a map from the job's vectors
// to those that it was fitted to, and a map back. The earlier model holds no
// unfiltered vector, so the first map is guessed from the items, and is then
// corrected until the users whom both models know come out as they did before.
// drift is the share of their filtered vectors' variance by which they still differ.
func Filter(ctx context.Context, job userside.Job, earlier *model.Model) (_ *model.Filter, drift float64, err error) {
	users, rows := sharedUsers(ctx, job, earlier)
	if len(users) < usersPerDimension*job.Model.Vectors.Cols {
		return nil, 0, ErrFewUsers
	}
	today := job.Model.Vectors.Gather(users)
	p := problem{earlier.Filters[0], today, earlier.Vectors.Gather(rows)}
	if p.filter.Length > 0 {
		p.x, p.filter.Length = model.AtLength(today, p.filter.Length), 0
	}
	starts, err := startingMaps(ctx, job, earlier)
	if err != nil {
		return nil, 0, err
	}
	var in model.Affine
	for i, start := range starts {
		tried := model.Affine{W: start, B: make([]float32, start.Cols)}
		missed, err := p.correct(ctx, tried)
		if err != nil {
			return nil, 0, err
		}
		if i == 0 || missed < drift {
			in, drift = tried, missed
		}
	}
	// The inverse of in would be wrong in the directions that the filter hardly reads.
	outputs, err := p.filter.Apply(ctx, in.Apply(p.x))
	if err != nil {
		return nil, 0, err
	}
	out, err := regress(ctx, outputs, today)
	if err != nil {
		return nil, 0, err
	}
	return new(earlier.Filters[0].Between(in, out)), drift, nil
}

// sharedUsers returns the rows, in the job's model and in earlier, of users who
// have an ordinary vector in both.
func sharedUsers(ctx context.Context, job userside.Job, earlier *model.Model) (users, rows []int32) {
	rowOf, _ := job.Model.Users.Match(earlier.Users)
	outliers := outlier.Find(ctx, earlier.Vectors).Rows
	users = slices.DeleteFunc(userside.SampleUsers(job.Model.Vectors, len(rowOf), job.Seed), func(u int32) bool {
		_, odd := slices.BinarySearch(outliers, rowOf[u])
		return rowOf[u] < 0 || odd || model.IsZero(earlier.Vectors.Row(int(rowOf[u])))
	})
	users = random.Thin(users, mostUsers, random.NewStream(job.Seed, "carried users", 0))
	return users, pick(rowOf, users)
}

func pick(all, at []int32) []int32 {
	picked := make([]int32, len(at))
	for i, j := range at {
		picked[i] = all[j]
	}
	return picked
}

// A problem is a filter that scales nothing, with what it is wanted to give for
// each row of x, once that is mapped to its input.
type problem struct {
	filter    model.Filter
	x, wanted kernel.Matrix
}

// correct improves that map in place, and returns the share of wanted's variance
// that the filter then misses.
func (p problem) correct(ctx context.Context, in model.Affine) (float64, error) {
	for round := 0; ; round++ {
		inputs := in.Apply(p.x)
		outputs, err := p.filter.Apply(ctx, inputs)
		if round == rounds || err != nil {
			return userside.Reconstruction(p.wanted, outputs), err
		}
		misses := p.wanted.Clone()
		kernel.Axpy(-1, outputs.Data, misses.Data)
		// toInputs leads from a change in the outputs to the likeliest change in the inputs.
		toInputs, inputsErr := regress(ctx, outputs, inputs)
		toMisses, missesErr := regress(ctx, p.x, misses)
		if err := cmp.Or(inputsErr, missesErr); err != nil {
			return 0, err
		}
		kernel.MulAdd(in.W, toMisses.W, toInputs.W)
		kernel.MulAdd(kernel.RowMatrix(in.B), kernel.RowMatrix(toMisses.B), toInputs.W)
	}
}

// regress returns the least-squares map from x to y. A filter's output has low
// rank, and the ridge keeps the rounding in its other directions out.
func regress(ctx context.Context, x, y kernel.Matrix) (model.Affine, error) {
	size := linalg.RootMeanSquare(x.Data)
	w, b, err := linalg.Ridge(ctx, x, y, nil, userside.RoundingShare*size*size)
	return model.Affine{W: w, B: b}, err
}
