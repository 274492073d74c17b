package scorer

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/nn"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/work"
)

const (
	towerHidden = 32
	towerRate   = 0.003
	// towerPrecision is that of the prior on the MLP's weights.
	towerPrecision = 300
	// towerGain brings the MLP's inputs nearer to unit size.
	towerGain = 3
	// A step is towerShards batches of towerBatch ratings, drawn at random.
	towerShards, towerBatch = 8, 256
	// Each rating is drawn towerDraws times on average, within bounds on the steps.
	towerDraws, fewestTowerSteps, mostTowerSteps = 6, 150, 3000
)

// A towerFit teaches an MLP what the product part misses of standardised
// ratings. Its input is the user vector, the item's row and their product.
type towerFit struct {
	ratings      dataset.Rows
	scale        ratingScale
	users, items kernel.Matrix
}

// A towerShard holds the gradient over one batch.
type towerShard struct {
	layers         *nn.Workspace
	input          kernel.Matrix
	left, gradient []float32
}

// fitTower returns the MLP for p's training rows, given the factoriser that made
// these user vectors. It puts the vectors on the standard scale.
func fitTower(ctx context.Context, p Problem, users kernel.Matrix, from *factoriser) (*nn.MLP, error) {
	kernel.Scale(1/from.scale.deviation, users.Data)
	f := towerFit{p.Train, from.scale, users, from.itemTable()}
	wide := cmp.Or(p.Settings.Hidden, towerHidden)
	net := nn.NewMLP(random.New(p.Seed, "ncf weights", 0), 0, f.users.Cols+f.items.Cols+1, wide, (wide+1)/2, 1)
	kernel.Scale(0.1, net.Layers[2].W.Data) // start near the product part alone
	adam := nn.NewAdam(len(net.Params))
	adam.L2 = towerPrecision * towerShards * towerBatch / float64(p.Train.Len())
	var shards [towerShards]*towerShard
	for i := range shards {
		shards[i] = &towerShard{net.NewWorkspace(), kernel.NewMatrix(towerBatch, net.In()), make([]float32, towerBatch), make([]float32, len(net.Params))}
	}
	steps := min(max(towerDraws*p.Train.Len()/(towerShards*towerBatch), fewestTowerSteps), mostTowerSteps)
	stage := work.Begin(ctx, "training ncf's MLP", steps)
	defer stage.End()
	for step := range steps {
		if err := work.For(ctx, towerShards, 1, func(_, shard, _ int) {
			f.learn(shards[shard], random.NewStream(p.Seed, "ncf ratings", step*towerShards+shard))
		}); err != nil {
			return nil, err
		}
		for _, s := range shards[1:] {
			kernel.Axpy(1, s.gradient, shards[0].gradient)
		}
		adam.Step(net.Params, shards[0].gradient, towerRate*(1-float64(step)/float64(steps)))
		stage.Advance(1)
	}
	kernel.Scale(towerGain, net.Layers[0].W.Data)
	return net, nil
}

// learn sets the shard's gradient to that of the squared error on a new batch.
func (f *towerFit) learn(s *towerShard, stream random.Stream) {
	for j := range s.left {
		at := stream.Below(f.ratings.Len())
		after, _ := slices.BinarySearch(f.ratings.Start, at+1)
		user, item, input := f.users.Row(after-1), f.items.Row(int(f.ratings.Item[at])), s.input.Row(j)
		product := kernel.Dot(user, item)
		copy(input[copy(input, user):], item)
		input[len(input)-1] = product
		s.left[j] = f.scale.standard(f.ratings.Value[at]) - product - item[len(user)]
	}
	kernel.Scale(towerGain, s.input.Data)
	miss := s.layers.Forward(s.input)
	kernel.Axpy(-1, s.left, miss.Data)
	clear(s.gradient)
	s.layers.BackwardParams(miss, s.gradient)
}

// newTower takes fitTower's MLP apart, and puts it on the scale of the ratings.
// items is on the standard scale.
func newTower(net *nn.MLP, items kernel.Matrix, scale ratingScale) *tower {
	dim, w, last := items.Cols-1, net.Layers[0].W, net.Layers[len(net.Layers)-1]
	parts := kernel.NewMatrix(items.Rows, w.Cols)
	kernel.Mul(parts, items, w.Slice(dim, w.Rows-1))
	table := kernel.Join(items.Columns(0, dim), parts, items.Columns(dim, dim+1))
	scale.restore(table)
	kernel.Scale(1/scale.deviation, w.Data)
	kernel.Scale(scale.deviation, last.W.Data)
	kernel.Scale(scale.deviation, last.B)
	return &tower{
		table: table, first: nn.Dense{W: w.Slice(0, dim), B: net.Layers[0].B}, byProduct: w.Row(w.Rows - 1),
		rest: &nn.MLP{Params: net.Params[nn.DenseSize(w.Rows, w.Cols):], Layers: net.Layers[1:]},
	}
}
