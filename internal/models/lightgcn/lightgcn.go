// Package lightgcn fits vectors that are propagated over the graph of ratings.
package lightgcn

import (
	"context"
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/matrices"
	"github.com/evenhand-go/evenhand/internal/models/mf"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// The weights of lightgcn's propagated layers, beside 1 for a node's own
// vector. Propagation shrinks all but the first direction of a rating graph
// several times over, and these make up for that.
const (
	firstLayerWeight  = 4
	secondLayerWeight = 40
)

// Kind is light graph convolution (He et al. 2020), fitted to ratings.
func Kind() scorer.Kind {
	return scorer.Kind{
		Name: "lightgcn", Task: scorer.Rating, Stops: true, Reads: []string{"dim", "epochs", "rate", "decay"},
		Fit: fit, LoadScorer: scorer.LoadBilinear, LoadEncoder: loadGraphEncoder,
	}
}

func defaults() training.Schedule {
	return training.Schedule{Name: "lightgcn", Dim: 62, Epochs: 40, Rate: 0.04, Decay: 0.04, CheckEvery: 4, Noise: 0.02}
}

func fit(ctx context.Context, p scorer.Problem) (scorer.Fitted, error) {
	plan := defaults().With(p.Settings)
	if err := training.CheckMemory("dim", 7*(p.Train.Users()+p.Items)*plan.Dim+3*p.Train.Len()); err != nil {
		return scorer.Fitted{}, err
	}
	c, err := newConvolution(ctx, p, plan)
	if err != nil {
		return scorer.Fitted{}, err
	}
	stoppedAt, err := plan.Descend(ctx, p, c)
	if err != nil {
		return scorer.Fitted{}, err
	}
	encoder := c.encoder()
	vectors, err := training.EncodeUsers(ctx, encoder, p.Train, plan.Dim+1)
	return scorer.Fitted{Vectors: vectors, Scorer: scorer.NewBilinear(encoder.Table), Encoder: encoder, StoppedAt: stoppedAt}, err
}

// A convolution fits the propagated vectors F = E + w₁·AE + w₂·A²E, where E
// holds the nodes' own vectors and A is the graph. It descends on F, a rating at
// a time, under a penalty on the distance from what the neighbours give, F − E.
// Between epochs E follows F, so an epoch propagates once and not once a batch.
type convolution struct {
	*mf.Factoriser
	graph graph
	// own is E and velocity its last step. messages is w₁·E + w₂·AE, and
	// received is A·messages.
	own, velocity, messages, received nodeVectors
}

func newConvolution(ctx context.Context, p scorer.Problem, plan training.Schedule) (_ *convolution, err error) {
	c := &convolution{Factoriser: mf.NewFactoriser(p, plan.Dim, training.PriorOf(200, plan.Decay), training.PriorOf(200, plan.Decay))}
	for side, s := range c.sides() {
		for _, m := range []*kernel.Matrix{&c.own[side], &c.velocity[side], &c.messages[side], &c.received[side], &s.Pull} {
			*m = kernel.NewMatrix(s.Table.Rows, s.Table.Cols)
		}
	}
	c.graph, err = newGraph(ctx, p.Train, p.Items)
	return c, err
}

func (c *convolution) sides() [2]*kernel.Side { return [2]*kernel.Side{&c.UserSide, &c.ItemSide} }

func (c *convolution) Shared() [][]float32 {
	return [][]float32{c.ItemSide.Table.Data, c.messages[itemSide].Data}
}

func (c *convolution) Epoch(ctx context.Context, seed uint64, rate float32) error {
	if err := c.Factoriser.Epoch(ctx, seed, rate); err != nil {
		return err
	}
	return c.propagate(ctx)
}

// propagate moves E a step towards the solution of F = E + received, and
// passes it twice through the graph.
func (c *convolution) propagate(ctx context.Context) error {
	// Polyak's step and momentum, for eigenvalues from about 1 to the weights' sum.
	root := float32(math.Sqrt(1 + firstLayerWeight + secondLayerWeight))
	step, momentum := 3.6/((root+1)*(root+1)), (root-1)*(root-1)/((root+1)*(root+1))
	sides := c.sides()
	for _, visit := range []func(side, node int){
		func(side, node int) {
			own, velocity := c.own[side].Row(node), c.velocity[side].Row(node)
			kernel.Scale(momentum, velocity)
			kernel.Axpy(step, sides[side].Table.Row(node), velocity)
			kernel.Axpy(-step, own, velocity)
			kernel.Axpy(-step, c.received[side].Row(node), velocity)
			velocity[c.Dim+1-side] = 0 // the constant 1 is no part of the vector
			kernel.Axpy(1, velocity, own)
		},
		func(side, node int) {
			message := c.messages[side].Row(node)
			c.graph.gather(message, side, node, c.own)
			kernel.Scale(secondLayerWeight, message)
			kernel.Axpy(firstLayerWeight, c.own[side].Row(node), message)
		},
		func(side, node int) {
			received, pull := c.received[side].Row(node), sides[side].Pull.Row(node)
			c.graph.gather(received, side, node, c.messages)
			clear(pull)
			kernel.Axpy(sides[side].Decay[node], received, pull)
		},
	} {
		if err := c.graph.eachNode(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

func (c *convolution) encoder() *graphEncoder {
	e := &graphEncoder{c.RidgeEncoder(), c.messages[itemSide].Columns(0, c.Dim+1)}
	for item := range e.messages.Rows {
		kernel.Scale(c.Scale.Deviation*inverseRoot(c.graph.degree(itemSide, item)), e.messages.Row(item))
	}
	return e
}

// graphEncoder is lightgcn's encoder: a ridge regression centred on what the
// user receives from their items.
type graphEncoder struct {
	*mf.RidgeEncoder
	// messages is already divided by the root of each item's degree.
	messages kernel.Matrix
}

func loadGraphEncoder(from matrices.Set, dim, items int) scorer.Encoder {
	return &graphEncoder{mf.LoadRidgeEncoder(from, dim, items).(*mf.RidgeEncoder), from.Get("messages", items, dim)}
}

func (e *graphEncoder) Save(to matrices.Set) {
	e.RidgeEncoder.Save(to)
	to.Put("messages", e.messages)
}

func (e *graphEncoder) NewFoldIn() scorer.FoldIn {
	var ones []float32
	return e.NewCentredFoldIn(func(items []int32, vector []float32) {
		for len(ones) < len(items) {
			ones = append(ones, 1)
		}
		kernel.GatherAxpy(vector, ones[:len(items)], e.messages, items)
		kernel.Scale(inverseRoot(len(items)), vector)
	})
}
