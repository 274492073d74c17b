package erase

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// These were tuned on pmf and ml-1m.
const (
	// With under fewestNew users, their gaps are mostly noise. mostNew bounds the cost.
	fewestNew, mostNew = 1000, 1 << 13
	// mostRepeats bounds how often a validation row stands in a history.
	mostRepeats = 8
	// newWeight is how much the scores of such a user count, and newGapWeight their gaps.
	newWeight, newGapWeight = 0.02, 0.75
)

// addNewUsers sets withNew and newSignals. The items of a rating model were fitted
// to its own users' noise, so their vectors differ from any new user's, and a
// filter for the one kind leaks in the other. A vector from the validation rows is
// of the second kind. Those rows are repeated, to be shrunk as a whole history is.
func (e *problem) addNewUsers(ctx context.Context) error {
	job := e.job
	if job.Model.Task != scorer.Rating || job.Model.CanEncode() != nil || job.Valid.Value == nil {
		return nil
	}
	rows := slices.DeleteFunc(dataset.UpTo[int32](len(e.Users)), func(i int32) bool { return len(job.Valid.Items(int(e.Users[i]))) == 0 })
	if len(rows) < fewestNew {
		return nil
	}
	rows = random.Thin(rows, mostNew, random.NewStream(job.Seed, "new users", 0))
	users := slices.Clone(e.Users)
	for _, i := range rows {
		users = append(users, e.Users[i])
	}
	histories := repeated(job.Valid, users[len(e.Users):], min(max(1, job.Train.Len()/job.Valid.Len()), mostRepeats))
	vectors, err := job.Model.Encode(ctx, histories, nil)
	if err != nil {
		return err
	}
	coords, err := e.Coordinates(ctx, vectors)
	if err != nil {
		return err
	}
	weights := slices.Concat(e.Weights, slices.Repeat([]float32{newWeight}, len(rows)))
	kernel.Scale(float32(len(weights))/kernel.Sum(weights), weights)
	coords = kernel.Matrix{Rows: len(users), Cols: coords.Cols, Data: slices.Concat(e.Coords.Data, coords.Data)}
	e.withNew = &userside.Sample{Basis: e.Basis, Users: users, Coords: coords, Weights: weights}
	own := e.signals.Gather(rows)
	if err := linalg.Centre(ctx, own); err != nil {
		return err
	}
	kernel.Scale(newGapWeight, own.Data)
	e.newSignals = blockDiagonal(e.signals, own)
	return nil
}

// repeated returns the users' rows, each of them this many times.
func repeated(rows dataset.Rows, users []int32, times int) dataset.Rows {
	out := dataset.Rows{Start: []int{0}}
	for _, u := range users {
		for j, item := range rows.Items(int(u)) {
			for range times {
				out.Item, out.Value = append(out.Item, item), append(out.Value, rows.Values(int(u))[j])
			}
		}
		out.Start = append(out.Start, out.Len())
	}
	return out
}

// blockDiagonal gives each kind of user signals of its own, scaled so that a
// covariance over all rows is that among the one kind.
func blockDiagonal(a, b kernel.Matrix) kernel.Matrix {
	out := kernel.NewMatrix(a.Rows+b.Rows, a.Cols+b.Cols)
	for i := range a.Rows {
		kernel.Axpy(float32(out.Rows)/float32(a.Rows), a.Row(i), out.Row(i))
	}
	for i := range b.Rows {
		kernel.Axpy(float32(out.Rows)/float32(b.Rows), b.Row(i), out.Row(a.Rows + i)[a.Cols:])
	}
	return out
}
