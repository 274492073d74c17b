package userside

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/work"
)

// refitRows is about the most rows that the item side is refitted to.
const refitRows = 1 << 23

// A refit fits the item side to filtered users. An item's audience is no random
// sample, so it can make up for much of what was taken from that audience.
type refit struct {
	job   Job
	back  model.Affine
	users []int32
	// code has a row per user, with mean 0 and variance 1.
	code kernel.Matrix
}

// refitItems returns the table for users behind filter, or an empty one where
// the scorer's own should stay.
func refitItems(ctx context.Context, job Job, filter model.Filter) (kernel.Matrix, error) {
	m := job.Model
	limit := int(min(1, refitRows/float64(job.Train.Len())) * float64(m.Vectors.Rows))
	r := refit{job: job, back: filter.Back, users: sampleUsers(m.Vectors, max(limit, 1), job.Seed)}
	filter.Back = model.Affine{W: identity(r.back.W.Rows), B: make([]float32, r.back.W.Rows)}
	r.code = filter.ApplyBlock(m.Vectors.Gather(r.users))
	if m.Task == scorer.Rating {
		return r.byRidge(ctx)
	}
	return kernel.Matrix{}, nil
}

// byRidge adds to each item's scores the linear function of the code that best
// makes up for their errors.
func (r refit) byRidge(ctx context.Context) (kernel.Matrix, error) {
	table := r.job.Model.Plain.Items().Clone()
	errors, err := r.errors(ctx)
	if err != nil {
		return kernel.Matrix{}, err
	}
	byItem := errors.Transposed(table.Rows)
	lift, err := leastChange(r.back.W)
	if err != nil {
		return kernel.Matrix{}, err
	}
	ones := kernel.NewMatrix(r.code.Rows, 1)
	kernel.FillRows(ones, []float32{1})
	design, width := kernel.Join(r.code, ones), r.code.Cols
	return table, work.For(ctx, table.Rows, 64, func(_, lo, hi int) {
		gram, change, lifted := kernel.NewMatrix(width+1, width+1), make([]float32, width+1), kernel.NewMatrix(1, lift.Cols)
		for item := lo; item < hi; item++ {
			clear(gram.Data)
			clear(change)
			kernel.GatherOuter(gram, nil, design, byItem.Items(item))
			kernel.GatherAxpy(change, byItem.Values(item), design, byItem.Items(item))
			for j := range gram.Rows {
				gram.Row(j)[j] += float32(15)
			}
			if !kernel.Cholesky(gram) {
				continue
			}
			kernel.CholeskySolve(gram, change)
			kernel.Mul(lifted, kernel.RowMatrix(change[:width]), lift)
			row := table.Row(item)
			kernel.Axpy(1, lifted.Data, row)
			row[len(row)-1] += change[width] - kernel.Dot(lifted.Data, r.back.B)
		}
	})
}

// errors returns how far the filtered users' scores are under those from
// before the repair. The ratings themselves make a worse target: the model has
// already taken what they hold, and the rest is noise.
func (r refit) errors(ctx context.Context) (dataset.Rows, error) {
	m, train := r.job.Model, r.job.Train
	rows := dataset.Rows{Start: make([]int, len(r.users)+1)}
	for i, u := range r.users {
		rows.Start[i+1] = rows.Start[i] + len(train.Items(int(u)))
	}
	rows.Item, rows.Value = make([]int32, rows.Start[len(r.users)]), make([]float32, rows.Start[len(r.users)])
	passes := work.NewScratch(ctx, m.Plain.NewPass)
	return rows, work.For(ctx, len(r.users), 64, func(worker, lo, hi int) {
		pass, filtered := passes.Of(worker), kernel.NewMatrix(hi-lo, r.back.W.Cols)
		kernel.FillRows(filtered, r.back.B)
		kernel.MulAdd(filtered, r.code.Slice(lo, hi), r.back.W)
		var scores []float32
		for i := lo; i < hi; i++ {
			u, items, errors := int(r.users[i]), rows.Items(i), rows.Values(i)
			if copy(items, train.Items(u)) == 0 {
				continue
			}
			scores = resized(scores, len(items))
			pass.Score(m.Vectors.Row(u), items, errors)
			pass.Score(filtered.Row(i-lo), items, scores)
			kernel.Axpy(-1, scores, errors)
		}
	})
}
