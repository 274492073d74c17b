package dpr

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/nn"
	"github.com/evenhand-go/evenhand/internal/outlier"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/itemside"
	"github.com/evenhand-go/evenhand/internal/setting"
)

const (
	// maxBatches is the number of steps in one pass over the users.
	maxBatches = 10
	maxShards  = 16
	// maxGrowth is the factor by which weights may grow before a fit has diverged.
	maxGrowth = 10
)

// A schedule holds the settings whose defaults depend on the method and goal.
type schedule struct {
	alpha, rate float64
	steps       int
	// constrain, if not nil, corrects the item table after each pass over the users.
	constrain func(table kernel.Matrix) error
}

// A retraining minimises an objective by Adam, from the model's weights. A step
// visits a batch of users, who move at once, and then moves the item table.
type retraining struct {
	objective
	critic         critic
	vectors, table kernel.Matrix
	histogram      kernel.Matrix
	shards         []*shard
	batches        int

	userAdam, itemAdam *nn.Adam
	// userSize and itemSize are the root mean squares of the first weights.
	// Rates and decays are relative to them, so scores may be on any scale.
	userSize, itemSize float64
	// userDecay is per training row, and itemDecay per item and step.
	userDecay float32
	itemDecay []float32
}

func retrain(ctx context.Context, g *itemside.Meter, name string, defaults schedule, c critic, weights []float32) (itemside.Fix, error) {
	// Outlying vectors would swamp every step, so they train as zeros and come
	// back as they were.
	in, plain := *g.Input, g.Model.Plain
	users, items := outlier.Find(ctx, g.Model.Vectors).Rows, outlier.Find(ctx, plain.Items()).Rows
	in.Model = g.Model.Copy()
	in.Model.Vectors = withRows(g.Model.Vectors, users, kernel.Matrix{})
	in.Model.SetItemSide(plain.WithItems(withRows(plain.Items(), items, kernel.Matrix{})), nil)
	r, err := newRetraining(ctx, &in, setting.Or(g.Settings.Alpha, defaults.alpha), c, weights)
	if err != nil {
		return itemside.Fix{}, err
	}
	steps, rate := cmp.Or(g.Settings.Steps, defaults.steps), cmp.Or(g.Settings.Rate, defaults.rate)
	stage := progress.Begin(ctx, "balancing by "+name, steps)
	defer stage.End()
	for epoch := 0; epoch*r.batches < steps; epoch++ {
		if epoch > 0 && epoch%10 == 0 {
			if err := r.realign(ctx, epoch); err != nil {
				return itemside.Fix{}, err
			}
		}
		batches := min(r.batches, steps-epoch*r.batches)
		if err := r.epoch(ctx, epoch, batches, func(batch int) float64 { return rate * (1 - float64(epoch*r.batches+batch)/float64(steps)) }); err != nil {
			return itemside.Fix{}, err
		}
		if r.diverged() {
			return itemside.Fix{}, divergence(name, rate)
		}
		if defaults.constrain != nil {
			if err := defaults.constrain(r.table); err != nil {
				return itemside.Fix{}, err
			}
		}
		stage.Advance(batches)
	}
	fix, vectors := itemside.Fix{Items: withRows(r.table, items, plain.Items())}, withRows(r.vectors, users, g.Model.Vectors)
	if !g.KeepUsers {
		fix.Vectors = vectors
	}
	fix.Reached, err = g.Measure(ctx, plain.WithItems(fix.Items), vectors)
	return fix, err
}

func divergence(name string, rate float64) error {
	return fmt.Errorf("%s diverged at a rate of %g: lower {{balance-rate}}, or {{alpha}} and {{beta}} if they are very large", name, rate)
}

// withRows returns x with these rows taken from another matrix, or cleared if
// that is empty.
func withRows(x kernel.Matrix, rows []int32, from kernel.Matrix) kernel.Matrix {
	if len(rows) > 0 {
		x = x.Clone()
	}
	for _, row := range rows {
		if clear(x.Row(int(row))); from.Rows > 0 {
			copy(x.Row(int(row)), from.Row(int(row)))
		}
	}
	return x
}

func newRetraining(ctx context.Context, in *itemside.Input, alpha float64, c critic, weights []float32) (*retraining, error) {
	m, columns := in.Model, len(in.Groups.Names)+1
	r := &retraining{
		objective: objective{
			Input: in, alpha: float32(alpha), beta: float32(setting.Or(in.Settings.Beta, 1)),
			penalty:     penalty{in.Groups.Of, weights, kernel.NewMatrix(nodes, columns)},
			rowsPerUser: float32(in.Train.Len()) / float32(in.Train.Users()),
		},
		critic: c, vectors: m.Vectors, table: m.Plain.Items().Clone(),
		histogram: kernel.NewMatrix(nodes, columns), batches: min(maxBatches, m.Vectors.Rows),
	}
	if err := r.standardise(ctx); err != nil {
		return nil, err
	}
	r.userSize, r.itemSize = size(m.Vectors), size(r.table.Columns(0, r.table.Cols-1))
	r.itemAdam = nn.NewAdam(len(r.table.Data))
	r.itemAdam.Epsilon /= r.itemSize
	r.itemAdam.Beta1 = 0.7
	if !in.KeepUsers {
		r.vectors, r.userAdam = m.Vectors.Clone(), nn.NewAdam(len(m.Vectors.Data))
		r.userAdam.Epsilon /= r.userSize
		r.userAdam.Beta1 = 0.5
	}
	r.setDecays()
	// Each shard costs a pass over the item table, so it should have several
	// pairs for every item.
	s := m.Plain.WithItems(r.table)
	for range min(max(1<<bits.Len(uint(in.Train.Len()/r.batches/r.Items())), 2), maxShards) {
		r.shards = append(r.shards, r.newShard(s))
	}
	return r, nil
}

// size returns the root mean square of the weights, or 1 if all are 0.
func size(weights kernel.Matrix) float64 {
	return cmp.Or(math.Sqrt(float64(itemside.MeanSquare(weights.Data))), 1)
}

// setDecays spreads an L2 penalty on the vectors of each training row, and of
// the random item that it is compared with.
func (r *retraining) setDecays() {
	user := setting.Or(r.Model.Settings.Decay, 0.02)
	item := user
	if r.anchored {
		perWeight := 0.1 / float64(r.vectors.Cols)
		user, item = perWeight/(r.userSize*r.userSize), perWeight/(r.itemSize*r.itemSize)
	}
	r.userDecay, r.itemDecay = float32(user), make([]float32, r.Items())
	for i, rows := range r.Popularity(r.Train) {
		r.itemDecay[i] = float32(item * (float64(rows) + float64(r.Train.Len())/float64(r.Items())) / float64(r.batches))
	}
}

// addDecay pulls weights toward 0, or toward their start if anchored.
func (r *retraining) addDecay(grad, weights, start []float32, decay float32) {
	kernel.Axpy(decay, weights, grad)
	if r.anchored {
		kernel.Axpy(-decay, start, grad)
	}
}

func (r *retraining) diverged() bool {
	grown := size(r.vectors) / r.userSize * size(r.table.Columns(0, r.table.Cols-1)) / r.itemSize
	return !(grown < maxGrowth)
}

// epoch takes the first steps of one pass over the users, in a new order.
func (r *retraining) epoch(ctx context.Context, epoch, steps int, rate func(batch int) float64) error {
	order := random.New(r.Seed, "balance order", epoch).Perm(r.vectors.Rows)
	var userStep kernel.AdamStep
	if !r.KeepUsers {
		userStep = r.userAdam.Next(rate(steps/2) * r.userSize * 1.5)
	}
	for batch := range steps {
		users := part(order, batch, r.batches)
		err := parallel.For(ctx, len(r.shards), 1, func(_, at, _ int) {
			for _, user := range part(users, at, len(r.shards)) {
				r.shards[at].visit(user, epoch, userStep)
			}
		})
		if err != nil {
			return err
		}
		if err := r.moveItems(ctx, rate(batch)); err != nil {
			return err
		}
		kernel.Scale(0.5, r.histogram.Data)
		for _, s := range r.shards {
			kernel.Axpy(1, s.histogram.Data, r.histogram.Data)
			clear(s.histogram.Data)
		}
		r.critic.update(r.histogram, r.penalty.losses)
	}
	return nil
}

func part(all []int, at, parts int) []int { return all[at*len(all)/parts : (at+1)*len(all)/parts] }

// moveItems adds up the shards' gradients, applies them and clears them.
func (r *retraining) moveItems(ctx context.Context, rate float64) error {
	step, start, last := r.itemAdam.Next(rate*r.itemSize), r.Model.Plain.Items(), r.table.Cols-1
	// An item's bias is on the scale of the scores, and is not decayed.
	biasStep := step
	biasStep.Rate *= r.unit / float32(r.itemSize)
	return parallel.For(ctx, r.table.Rows, 128, func(_, lo, hi int) {
		sum := r.shards[0].dItems
		for _, s := range r.shards[1:] {
			kernel.Axpy(1, s.dItems.Slice(lo, hi).Data, sum.Slice(lo, hi).Data)
			clear(s.dItems.Slice(lo, hi).Data)
		}
		for i := lo; i < hi; i++ {
			row, grad := r.table.Row(i), sum.Row(i)
			r.addDecay(grad[:last], row[:last], start.Row(i)[:last], r.itemDecay[i])
			r.itemAdam.Update(step, row[:last], grad[:last], i*len(row))
			r.itemAdam.Update(biasStep, row[last:], grad[last:], i*len(row)+last)
		}
		clear(sum.Slice(lo, hi).Data)
	})
}
