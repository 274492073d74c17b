package userside

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/nn"
	"github.com/evenhand-go/evenhand/internal/random"
)

const (
	// coderInputs is how many coordinates a filter reads, if it keeps fewer.
	coderInputs = 64
	// rebuildWeight is the loss of reconstructing nothing. It is about what
	// personalisation takes off a task loss, so that the same lambdas serve.
	rebuildWeight = 0.25
)

func newGame(ctx context.Context, job Job, r rules) (*game, error) {
	full, err := newBasis(ctx, job)
	if err != nil {
		return nil, err
	}
	g := &game{rules: r, job: job, crowd: newCrowd(job, min(r.steps*r.batch, 1<<19)), rng: random.New(job.Seed, "game", 0)}
	if g.crowd.sampled {
		g.notes = append(g.notes, fmt.Sprintf("%s was trained on a sample of %d of the %d users, and applied to all.",
			r.name, len(g.crowd.users), job.Model.Vectors.Rows))
	}
	width := min(cmp.Or(job.Settings.Keep, codeWidth(job, full.rank())), full.rank())
	if err := g.setUpFilter(ctx, full.leading(max(width, coderInputs)), width); err != nil {
		return nil, err
	}
	if err := g.setUpItems(ctx, full, width); err != nil {
		return nil, err
	}
	g.setUpDiscriminators(width)
	if r.estimates {
		err = g.estimateLabels(ctx)
	}
	return g, err
}

// setUpFilter starts the filter as the map to the first width coordinates. Its
// inputs are scaled by their effect on scores, so that the training noise drowns
// those that matter little, with which it could only memorise the labelled users.
func (g *game) setUpFilter(ctx context.Context, b *basis, width int) (err error) {
	g.basis = &basis{mean: b.mean, to: b.to.Clone(), from: b.from.Clone(), effect: b.effect}
	spread, inverse := make([]float32, b.rank()), make([]float32, b.rank())
	last := max(b.effect[width-1], 1e-6*b.effect[0])
	for i, effect := range b.effect {
		spread[i] = float32(min(max(math.Sqrt(float64(effect/last)), 0.01), 2))
		if i < width {
			spread[i] = max(spread[i], 1)
		}
		inverse[i] = 1 / spread[i]
	}
	scaleColumns(g.basis.to, spread)
	scaleRows(g.basis.from, inverse)
	start := identity(b.rank()).Columns(0, width)
	scaleRows(start, inverse)
	parts := 1
	if g.composed {
		parts = len(g.job.Labels)
	}
	g.coder = newCoder(g.rng, start, parts, g.hidden)
	g.noiseTable = make([]float32, 1<<15+b.rank())
	for i := range g.noiseTable {
		g.noiseTable[i] = float32(g.rng.NormFloat64())
	}
	if g.inputs, err = g.basis.coordinates(ctx, g.job.Model.Vectors.Gather(g.crowd.users)); err == nil && g.trainUsers {
		g.moves = newUserMoves(g.inputs)
	}
	return err
}

// setUpItems makes the decoder and, for a method on the graph, the item filter.
func (g *game) setUpItems(ctx context.Context, b *basis, width int) error {
	read, total := b.leading(g.basis.rank()), kernel.Sum(b.effect)
	metric, sizes := read.to.Clone(), make([]float32, read.rank())
	for i, effect := range read.effect {
		sizes[i] = float32(math.Sqrt(rebuildWeight * float64(effect/total)))
	}
	scaleColumns(metric, sizes)
	decoder, notes, err := newDecoder(ctx, g.job, model.Affine{W: b.from.Slice(0, width), B: b.mean}, metric, g.trainItems)
	if err != nil {
		return err
	}
	g.decoder, g.notes = decoder, append(g.notes, notes...)
	_, items := decoder.weights()
	if items != nil {
		g.itemStart = slices.Clone(items.values)
	}
	if g.graph && items != nil {
		g.neighbours, err = newItemFilter(ctx, g, items, width)
	}
	if g.graph && g.neighbours == nil {
		g.notes = append(g.notes, g.name+" left the item side as it was, so it filtered and judged the users alone, without their neighbourhoods.")
	}
	return err
}

func (g *game) setUpDiscriminators(width int) {
	add := func(v *view, inputs int, weight float64) {
		v.whiten = g.whitenCode
		for a, attribute := range g.job.Labels {
			classes := len(attribute.Classes)
			d := &discriminator{
				network: newNetwork(g.rng, inputs, g.criticHidden, g.criticHidden, classes),
				view:    v, attribute: a, weight: weight,
				labels: g.crowd.labels[a], classWeights: nn.BalancedWeights(g.crowd.labels[a], classes),
			}
			d.adam.L2 = 0.0005
			if !g.equalAttributes {
				// More classes give a discriminator more to memorise.
				d.weight *= 2 / float64(max(classesPresent(d.classWeights), 2))
			}
			g.discriminators = append(g.discriminators, d)
		}
	}
	add(&g.codeView, width, 1)
	if g.neighbours != nil && g.neighbourWeight > 0 {
		add(&g.neighbours.view, g.neighbours.start.Cols, g.neighbourWeight)
	}
}

func classesPresent(classWeights []float32) int {
	present := 0
	for _, weight := range classWeights {
		if weight > 0 {
			present++
		}
	}
	return present
}

// fix returns what the game has trained.
func (g *game) fix(ctx context.Context) (Fix, error) {
	filter, fix := g.coder.filter(g.basis.onVectors), Fix{Inferred: g.estimates, Notes: g.notes}
	var err error
	if filter.Back, fix.Items, err = g.decoder.result(); err != nil {
		return Fix{}, err
	}
	if _, rebuilt := g.decoder.(*rebuilder); !rebuilt {
		if err := temper(ctx, g.job, &filter, fix.Items); err != nil {
			return Fix{}, err
		}
	}
	if g.moves == nil {
		fix.Filter = &filter
		return fix, nil
	}
	vectors := g.job.Model.Vectors.Clone()
	for member, u := range g.crowd.users {
		kernel.MulAdd(vectors.Slice(int(u), int(u)+1), g.moves.table.Slice(member, member+1), g.basis.from)
	}
	fix.Vectors, err = filter.Apply(ctx, vectors)
	return fix, err
}
