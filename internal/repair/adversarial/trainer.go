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

	// The rest belongs to one step.
	batch              batch
	step               int
	parts              []int
	itemDrift          []float32
	active             []*discriminator
	x, dx, code, dCode kernel.Matrix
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
	for step := -warmUpSteps; step < g.steps; step++ {
		g.draw(step)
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

// turn lets the filter move, once warm-up is over, and then the discriminators.
func (g *trainer) turn(ctx context.Context) error {
	if err := g.forward(ctx); err != nil {
		return err
	}
	if g.step >= 0 {
		if _, err := g.backward(ctx); err != nil {
			return err
		}
		g.update()
	}
	return parallel.For(ctx, len(g.active), 1, func(_, i, _ int) { g.active[i].learn(g.discriminatorSteps, g.discriminatorRate) })
}

// draw chooses the users, noise and discriminators of a step.
func (g *trainer) draw(step int) {
	g.step, g.parts, g.active = step, dataset.UpTo[int](len(g.coder.parts)), g.discriminators
	if g.subsets && step >= 0 {
		g.drawSubset()
	}
	samplers := len(g.pool.samplers)
	if g.estimates {
		samplers = 1
	}
	g.pool.draw(&g.batch, samplers, g.batchSize)
	pickRows(&g.x, g.inputs, g.batch.members)
	for i, member := range g.batch.members {
		row := g.x.Row(i)
		kernel.Axpy(float32(g.noise), g.noiseTable[g.rng.IntN(len(g.noiseTable)-len(row)):][:len(row)], row)
		if g.moves != nil {
			kernel.Axpy(1, g.moves.table.Row(int(member)), row)
		}
	}
}

// drawSubset keeps each attribute on a coin's toss, and at least one.
func (g *trainer) drawSubset() {
	for g.parts, g.active = nil, nil; len(g.parts) == 0; {
		for a, d := range g.discriminators {
			if g.rng.IntN(2) == 0 {
				g.parts, g.active = append(g.parts, a), append(g.active, d)
			}
		}
	}
}

// forward filters the batch and shows it to the discriminators.
func (g *trainer) forward(ctx context.Context) error {
	g.coder.forward(&g.code, g.x, g.parts)
	if err := g.codeView.forward(ctx, g.code); err != nil {
		return err
	}
	if g.neighbours != nil {
		if err := g.neighbours.forward(ctx, g.batch.users, g.step); err != nil {
			return err
		}
	}
	for _, d := range g.active {
		if g.estimates {
			d.read(&g.batch, 0, false)
		} else {
			d.read(&g.batch, g.pool.samplerOf[d.attribute], g.lambda3 > 0 && g.step >= 0)
		}
	}
	return nil
}

// sample names the rows of the task loss. They come from the first sampler alone,
// or labelled users would count for more than others.
func (g *trainer) sample() rowSample {
	return rowSample{users: g.batch.users[:g.batch.start[1]], limit: g.rows, step: g.step}
}

// backward takes the gradient of the filter's whole loss. It returns that loss
// less its task term, whose value would cost more than its gradient.
func (g *trainer) backward(ctx context.Context) (float64, error) {
	zeroLike(&g.dCode, g.code)
	loss, err := g.taskGradient(ctx)
	if err != nil {
		return 0, err
	}
	opposed, err := opposeAll(ctx, g.active, g.lambda2, g.lambda3)
	if err := cmp.Or(err, g.codeView.backward(ctx)); err != nil {
		return 0, err
	}
	kernel.Axpy(1, g.codeView.dView.Data, g.dCode.Data)
	if g.estimates && g.lambda3 > 0 {
		penalty, err := g.covariancePenalty()
		if err != nil {
			return 0, err
		}
		loss += penalty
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
	return loss + opposed, nil
}

// taskGradient takes that of λ1·(task loss + item decay), and returns the decay's part.
func (g *trainer) taskGradient(ctx context.Context) (float64, error) {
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
