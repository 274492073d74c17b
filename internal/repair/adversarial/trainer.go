package adversarial

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/nn"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

// warmUpSteps is how many batches the discriminators get before the filter moves.
const warmUpSteps = 40

var errLossGrew = errors.New("the task loss grew")

// trainer trains a filter and its discriminators in turns.
type trainer struct {
	config
	job   userside.Job
	rng   *rand.Rand
	notes []string

	pool *pool
	// basis leads to inputs, which has a row for each member of the pool.
	basis      *userside.Basis
	inputs     kernel.Matrix
	noiseTable []float32
	// moves is nil unless the users' own vectors are trained.
	moves *userMoves

	coder     *coder
	decoder   decoder
	itemStart []float32
	// neighbours is nil unless the items are filtered.
	neighbours     *itemFilter
	codeView       view
	discriminators []*discriminator

	// next is drawn while the step before it is taken.
	next stepInput

	// The rest belongs to one step.
	stepInput
	itemDrift       []float32
	dx, code, dCode kernel.Matrix
}

// stepInput is what is drawn at random for a step. None of it depends on the weights.
type stepInput struct {
	step   int
	batch  batch
	parts  []int
	active []*discriminator
	// x holds the batch's inputs, each with the noise that starts at its noiseAt.
	x       kernel.Matrix
	noiseAt []int
}

// train trains at a rate that falls to 0, and keeps the mean weights of the
// second half: the networks circle their equilibrium and do not reach it.
func (g *trainer) train(ctx context.Context) error {
	stage := progress.Begin(ctx, g.name, g.steps)
	defer stage.End()
	before, err := g.taskValue(ctx)
	if err != nil {
		return err
	}
	if err := cmp.Or(g.draw(ctx, -warmUpSteps), g.advance(ctx)); err != nil {
		return err
	}
	for step := -warmUpSteps; step < g.steps; step++ {
		if err := g.turn(ctx); err != nil {
			return err
		}
		if step >= 0 {
			stage.Advance(1)
		}
	}
	for _, w := range g.weights(dataset.UpTo[int](len(g.coder.parts))) {
		w.Settle()
	}
	after, err := g.taskValue(ctx)
	// Every loss is scaled so that a constant model has at most about 1.
	if err == nil && !(g.lambda1*after <= g.lambda1*(before+1)) {
		return errLossGrew
	}
	return err
}

// turn lets the filter, once warm-up is over, and the discriminators move, and
// goes on to the next step. Its loops are too short to be worth dividing one by
// one, so those that do not depend on each other run side by side.
func (g *trainer) turn(ctx context.Context) error {
	step, active := g.step, g.active
	err := parallel.Do(ctx,
		func() error { _, err := g.taskGradient(ctx); return err },
		func() error { _, err := g.adversaryGradient(ctx); return err },
		func() error { return g.draw(ctx, step+1) },
	)
	if err != nil {
		return err
	}
	return parallel.Do(ctx, func() error {
		if step >= 0 {
			if _, err := g.backward(ctx); err != nil {
				return err
			}
			g.update()
		}
		return g.advance(ctx)
	}, func() error {
		return parallel.For(ctx, len(active), 1, func(_, i, _ int) { active[i].learn(g.discriminatorSteps, g.discriminatorRate) })
	})
}

// draw chooses the users, noise and discriminators of the next step.
func (g *trainer) draw(ctx context.Context, step int) error {
	in := &g.next
	in.step, in.parts, in.active = step, dataset.UpTo[int](len(g.coder.parts)), g.discriminators
	if g.subsets && step >= 0 {
		in.parts, in.active = g.drawSubset()
	}
	samplers := len(g.pool.samplers)
	if g.estimates {
		samplers = 1
	}
	g.pool.draw(&in.batch, samplers, g.batchSize)
	in.x.Resize(len(in.batch.members), g.inputs.Cols)
	in.noiseAt = in.noiseAt[:0]
	for range in.x.Rows {
		in.noiseAt = append(in.noiseAt, g.rng.IntN(len(g.noiseTable)-in.x.Cols))
	}
	return parallel.For(ctx, in.x.Rows, 128, func(_, lo, hi int) {
		rows := in.x.Slice(lo, hi)
		pickRows(&rows, g.inputs, in.batch.members[lo:hi])
		for i, at := range in.noiseAt[lo:hi] {
			kernel.Axpy(float32(g.noise), g.noiseTable[at:at+rows.Cols], rows.Row(i))
		}
	})
}

// drawSubset keeps each attribute on a coin's toss, and at least one.
func (g *trainer) drawSubset() (parts []int, active []*discriminator) {
	for len(parts) == 0 {
		for a, d := range g.discriminators {
			if g.rng.IntN(2) == 0 {
				parts, active = append(parts, a), append(active, d)
			}
		}
	}
	return parts, active
}

// advance begins the step that was last drawn.
func (g *trainer) advance(ctx context.Context) error {
	g.stepInput, g.next = g.next, g.stepInput
	if g.moves != nil {
		for i, member := range g.batch.members {
			kernel.Axpy(1, g.moves.table.Row(int(member)), g.x.Row(i))
		}
	}
	return g.forward(ctx)
}

// forward filters the batch into the views.
func (g *trainer) forward(ctx context.Context) error {
	g.coder.forward(&g.code, g.x, g.parts)
	if err := g.codeView.forward(ctx, g.code); err != nil || g.neighbours == nil {
		return err
	}
	return g.neighbours.forward(ctx, g.batch.users, g.step)
}

// sample names the rows of the task loss. They come from the first sampler alone,
// or labelled users would count for more than others.
func (g *trainer) sample() rowSample {
	return rowSample{users: g.batch.users[:g.batch.start[1]], limit: g.rows, step: g.step}
}

// adversaryGradient shows the views to the discriminators. After warm-up, it
// takes the gradient of their terms of the filter's loss, and returns those terms.
func (g *trainer) adversaryGradient(ctx context.Context) (float64, error) {
	err := parallel.For(ctx, len(g.active), 1, func(_, i, _ int) {
		if d := g.active[i]; g.estimates {
			d.read(&g.batch, 0, false)
		} else {
			d.read(&g.batch, g.pool.samplerOf[d.attribute], g.lambda3 > 0 && g.step >= 0)
		}
	})
	if err != nil || g.step < 0 {
		return 0, err
	}
	loss, err := opposeAll(ctx, g.active, g.lambda2, g.lambda3)
	return loss, cmp.Or(err, g.codeView.backward(ctx))
}

// backward adds fairgnn's penalty, which it returns, to the gradients of the
// task and the adversaries, and passes them all back through the filter.
func (g *trainer) backward(ctx context.Context) (penalty float64, err error) {
	kernel.Axpy(1, g.codeView.dView.Data, g.dCode.Data)
	if g.estimates && g.lambda3 > 0 {
		if penalty, err = g.covariancePenalty(); err != nil {
			return 0, err
		}
	}
	if g.neighbours != nil {
		if err := g.neighbours.backward(ctx); err != nil {
			return 0, err
		}
	}
	if g.moves != nil {
		zeroLike(&g.dx, g.x)
	}
	g.coder.backward(g.dx, g.dCode)
	return penalty, nil
}

// taskGradient takes that of λ1·(task loss + item decay), after warm-up, and
// returns the decay's part: the task loss's value would cost more than its gradient.
func (g *trainer) taskGradient(ctx context.Context) (float64, error) {
	if g.step < 0 {
		return 0, nil
	}
	zeroLike(&g.dCode, g.code)
	sample := g.sample()
	n := len(sample.users)
	if err := g.decoder.gradient(ctx, sample, g.code.Slice(0, n), g.dCode.Slice(0, n)); err != nil {
		return 0, err
	}
	kernel.Scale(float32(g.lambda1), g.dCode.Data)
	back, items := g.decoder.weights()
	if back != nil {
		kernel.Scale(float32(g.lambda1), back.Grads)
	}
	if items == nil {
		return 0, nil
	}
	decay := g.itemDecay / (items.Unit * items.Unit * float64(g.job.Train.Len()))
	g.itemDrift = append(g.itemDrift[:0], items.Values...)
	kernel.Axpy(-1, g.itemStart, g.itemDrift)
	kernel.Axpy(float32(2*decay), g.itemDrift, items.Grads)
	kernel.Scale(float32(g.lambda1), items.Grads)
	return g.lambda1 * decay * float64(kernel.Dot(g.itemDrift, g.itemDrift)), nil
}

// weights returns what the filter's side trains, with the given parts of the coder.
func (g *trainer) weights(parts []int) []*nn.Trainable {
	back, items := g.decoder.weights()
	all := g.coder.weights(parts)
	if g.neighbours != nil {
		all, items = append(all, g.neighbours.coder.weights([]int{0})...), nil
	}
	return slices.DeleteFunc(append(all, back, items), func(w *nn.Trainable) bool { return w == nil })
}

func (g *trainer) update() {
	rate := g.rate * (1 - float64(g.step)/float64(g.steps))
	for _, w := range g.weights(g.parts) {
		w.Step(rate)
	}
	if g.moves != nil {
		g.moves.step(g.batch.members, g.judgedByLabel(), g.dx, rate)
	}
	if 2*g.step >= g.steps {
		for _, w := range g.weights(dataset.UpTo[int](len(g.coder.parts))) {
			w.Remember()
		}
	}
}

// judgedByLabel marks the rows of the batch whose gradient depends on the user's
// own label.
func (g *trainer) judgedByLabel() []bool {
	judged := make([]bool, len(g.batch.members))
	for i, member := range g.batch.members {
		judged[i] = i >= g.batch.start[1] || g.estimates &&
			slices.ContainsFunc(g.pool.labels, func(labels []int32) bool { return labels[member] >= 0 })
	}
	return judged
}

// taskValue returns the task loss of a fixed set of users, without noise.
func (g *trainer) taskValue(ctx context.Context) (float64, error) {
	members := dataset.UpTo[int32](min(g.batchSize, len(g.pool.users)))
	if g.neighbours != nil {
		g.neighbours.filterItems()
	}
	g.coder.forward(&g.code, g.inputs.Gather(members), dataset.UpTo[int](len(g.coder.parts)))
	return g.decoder.value(ctx, rowSample{users: g.pool.users[:len(members)], limit: g.rows}, g.code)
}
