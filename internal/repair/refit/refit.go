// Package refit fits the item side to filtered users. An item's audience is no
// random sample, so the item can make up for some of what was taken from it.
package refit

import (
	"cmp"
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

const (
	// MostRows is about the most rows that the item side is refitted to.
	MostRows = 1 << 23
	// ridge holds an item's change near 0, as that many rows would. Tuned on ml-1m.
	ridge = 30
)

// A problem is the filtered users that the items are fitted to.
type problem struct {
	job   userside.Job
	back  model.Affine
	users []int32
	// design has a row per user: the code, of mean 0 and variance 1, and then a 1.
	design kernel.Matrix
}

// Items returns the table for users behind filter, or an empty one where
// the scorer's own should stay: in an assessment, whose item parameters are
// results themselves, and where the validation rows speak against the new one.
func Items(ctx context.Context, job userside.Job, filter *model.Filter) (kernel.Matrix, error) {
	if job.Model.Task == scorer.Response {
		return kernel.Matrix{}, nil
	}
	r := newProblem(job, *filter)
	findChange := r.byRidge
	if job.Model.Task == scorer.Ranking {
		findChange = r.bySoftmax
	}
	change, err := findChange(ctx)
	if err != nil {
		return kernel.Matrix{}, err
	}
	table, err := r.changed(change)
	if err != nil || job.Valid.Len() == 0 {
		return table, err
	}
	validation := userside.NewValidation(job)
	before, beforeErr := validation.Accuracy(ctx, userside.Fix{Filter: filter})
	after, afterErr := validation.Accuracy(ctx, userside.Fix{Filter: filter, Items: table})
	if err := cmp.Or(beforeErr, afterErr); err != nil || !validation.Better(after, before) {
		return kernel.Matrix{}, err
	}
	return table, nil
}

func newProblem(job userside.Job, filter model.Filter) problem {
	vectors, width := job.Model.Vectors, filter.Back.W.Rows
	limit := int(min(1, MostRows/float64(job.Train.Len())) * float64(vectors.Rows))
	r := problem{job: job, back: filter.Back, users: userside.SampleUsers(vectors, max(limit, 1), job.Seed)}
	filter.Back = model.Affine{W: linalg.Identity(width+1).Slice(0, width), B: linalg.Identity(width + 1).Row(width)}
	r.design = filter.ApplyBlock(vectors.Gather(r.users))
	return r
}

// decoding returns the map from a row of design to the filtered vector.
func (r problem) decoding() kernel.Matrix {
	return kernel.Join(r.back.W.Transposed(), kernel.RowMatrix(r.back.B).Transposed()).Transposed()
}

// changed returns the nearest table to the scorer's own in which each item's
// score has risen by design·change.Row(item).
func (r problem) changed(change kernel.Matrix) (kernel.Matrix, error) {
	lift, err := linalg.LeastChange(r.back.W)
	if err != nil {
		return kernel.Matrix{}, err
	}
	table, width := r.job.Model.Plain.Items().Clone(), r.back.W.Rows
	lifted := linalg.Product(change.Columns(0, width), lift)
	for item := range table.Rows {
		row := table.Row(item)
		kernel.Axpy(1, lifted.Row(item), row)
		row[len(row)-1] += change.Row(item)[width] - kernel.Dot(lifted.Row(item), r.back.B)
	}
	return table, nil
}

// byRidge returns, for each item, the linear function of design that best makes
// up for the errors of its scores.
func (r problem) byRidge(ctx context.Context) (kernel.Matrix, error) {
	change := kernel.NewMatrix(r.job.Model.Plain.Items().Rows, r.design.Cols)
	misses, err := r.misses(ctx)
	if err != nil {
		return kernel.Matrix{}, err
	}
	byItem := misses.TransposedOn(parallel.Threads(ctx), change.Rows)
	return change, parallel.For(ctx, change.Rows, 64, func(_, lo, hi int) {
		gram := kernel.NewMatrix(change.Cols, change.Cols)
		for item := lo; item < hi; item++ {
			clear(gram.Data)
			kernel.GatherOuter(gram, nil, r.design, byItem.Items(item))
			for j := range gram.Rows {
				gram.Row(j)[j] += ridge
			}
			if kernel.Cholesky(gram) {
				kernel.GatherAxpy(change.Row(item), byItem.Values(item), r.design, byItem.Items(item))
				kernel.CholeskySolve(gram, change.Row(item))
			}
		}
	})
}

// misses returns how far the filtered users' scores are under those from
// before the repair. The ratings themselves make a worse target: the model has
// already taken what they hold, and the rest is noise.
func (r problem) misses(ctx context.Context) (dataset.Rows, error) {
	m, train, decoding := r.job.Model, r.job.Train, r.decoding()
	rows := dataset.Rows{Start: make([]int, len(r.users)+1)}
	for i, u := range r.users {
		rows.Start[i+1] = rows.Start[i] + len(train.Items(int(u)))
	}
	rows.Item, rows.Value = make([]int32, rows.Start[len(r.users)]), make([]float32, rows.Start[len(r.users)])
	passes := parallel.NewScratch(ctx, m.Plain.NewPass)
	return rows, parallel.For(ctx, len(r.users), 64, func(worker, lo, hi int) {
		pass, filtered := passes.Of(worker), linalg.Product(r.design.Slice(lo, hi), decoding)
		var scores []float32
		for i := lo; i < hi; i++ {
			u, items, misses := int(r.users[i]), rows.Items(i), rows.Values(i)
			if copy(items, train.Items(u)) == 0 {
				continue
			}
			scores = memory.Resized(scores, len(items))
			pass.Score(m.Vectors.Row(u), items, misses)
			pass.Score(filtered.Row(i-lo), items, scores)
			kernel.Axpy(-1, scores, misses)
		}
	})
}
