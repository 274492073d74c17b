// Package bpr is Bayesian personalised ranking (Rendle et al. 2009).
package bpr

import (
	"cmp"
	"context"
	"math"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Kind scores user · item, fitted so that touched items come before the others.
func Kind() scorer.Kind {
	return scorer.Kind{
		Name: "bpr", Task: scorer.Ranking, Stops: true, Pairwise: true, Reads: []string{"dim", "epochs", "rate", "decay"},
		Fit: fit, LoadScorer: scorer.LoadBilinear, LoadEncoder: loadEncoder,
	}
}

func defaults() training.Schedule {
	return training.Schedule{Name: "bpr", Dim: 64, Epochs: 30, Rate: 0.07, Decay: 0.017, CheckEvery: 5, Noise: 0.1}
}

func fit(ctx context.Context, p scorer.Problem) (scorer.Fitted, error) {
	plan := defaults().With(p.Settings)
	if err := training.CheckMemory("dim", (2*p.Train.Users()+4*p.Items)*plan.Dim+2*p.Train.Len()); err != nil {
		return scorer.Fitted{}, err
	}
	// A step on several of a user's items diverges sooner than a step on each.
	chosen := mostChosen
	if plan.Rate > defaults().Rate || plan.Decay < defaults().Decay {
		chosen = 1
	}
	b := newTrainer(ctx, p, plan, chosen)
	stoppedAt, err := plan.Descend(ctx, p, b)
	if err != nil && ctx.Err() == nil && chosen > 1 {
		b = newTrainer(ctx, p, plan, 1)
		stoppedAt, err = plan.Descend(ctx, p, b)
	}
	if err != nil {
		return scorer.Fitted{}, err
	}
	factors := b.items.Columns(0, plan.Dim)
	e := newEncoder(factors, training.PriorOf(40, plan.Decay/2))
	vectors, err := training.EncodeUsers(ctx, e, p.Train, plan.Dim)
	return scorer.Fitted{Vectors: vectors, Scorer: scorer.Unbiased(factors), Encoder: e, StoppedAt: stoppedAt}, err
}

// A training row weighs as much as so many of the pairs that the rate is for.
const pairsPerRow = 7

// A trainer fits Bayesian personalised ranking by stochastic descent. A block's
// negatives must be among its own items, so every epoch sorts the items into
// new stripes.
type trainer struct {
	scorer.Problem
	decay        float32
	users, items kernel.Matrix
	grid         training.Grid
	// order lists the items stripe by stripe, and placeOf is its inverse.
	order, placeOf []int32
	stripeOf       []uint8
	// placed holds the items in that order during an epoch. Were the stripes' rows
	// mixed, one core's prefetching would take those that another is writing.
	placed kernel.Matrix
	// pairs holds the blocks by their Index, and starts where each begins.
	pairs    []pair
	starts   []int
	check    training.ListCheck
	samplers *parallel.Scratch[*sampler]
}

// A pair is a training row, with its item's place.
type pair struct{ user, place int32 }

func newTrainer(ctx context.Context, p scorer.Problem, plan training.Schedule, chosen int) *trainer {
	grid := training.NewGrid(p.Train, p.Items, training.MostStripes)
	return &trainer{
		Problem: p, decay: float32(plan.Decay), grid: grid,
		users:  training.RandomTable(p.Train.Users(), training.Padded(plan.Dim), plan.Dim, 0.03, random.NewStream(p.Seed, "users", 0)),
		items:  training.RandomTable(p.Items, training.Padded(plan.Dim), plan.Dim, 0.03, random.NewStream(p.Seed, "items", 0)),
		placed: kernel.NewMatrix(p.Items, training.Padded(plan.Dim)), placeOf: make([]int32, p.Items),
		order: dataset.UpTo[int32](p.Items), stripeOf: make([]uint8, p.Items), check: training.NewListCheck(p),
		pairs: memory.Large[pair](p.Train.Len()), starts: make([]int, grid.Side*grid.Side+1),
		samplers: parallel.NewScratch(ctx, func() *sampler { return newSampler(p.Items, chosen) }),
	}
}

// places returns the range of a stripe of items.
func (b *trainer) places(stripe int) (lo, hi int) {
	return stripe * b.Items / b.grid.Side, (stripe + 1) * b.Items / b.grid.Side
}

// assign sorts the rows into blocks. Within a block a user's rows are together,
// and the users come in an order drawn from seed.
func (b *trainer) assign(ctx context.Context, seed uint64) error {
	return parallel.For(ctx, b.grid.Side, 1, func(_, stripe, _ int) {
		lo, hi, stripeOf, placeOf, pairs := b.grid.FirstUser[stripe], b.grid.FirstUser[stripe+1], b.stripeOf, b.placeOf, b.pairs
		var next [math.MaxUint8 + 1]int
		for _, item := range b.Train.Item[b.Train.Start[lo]:b.Train.Start[hi]] {
			next[stripeOf[item]]++
		}
		at := b.Train.Start[lo]
		for block, n := range next[:b.grid.Side] {
			next[block], at = at, at+n
		}
		users := dataset.UpTo[int32](hi - lo)
		training.Shuffle(users, random.NewStream(seed, "user order", stripe))
		for _, offset := range users {
			user := int32(lo) + offset
			for _, item := range b.Train.Items(int(user)) {
				block := stripeOf[item]
				pairs[next[block]] = pair{user, placeOf[item]}
				next[block]++
			}
		}
		copy(b.starts[stripe*b.grid.Side+1:], next[:b.grid.Side])
	})
}

func (b *trainer) Epoch(ctx context.Context, seed uint64, rate float32) error {
	training.Shuffle(b.order, random.NewStream(seed, "item stripes", 0))
	for stripe := range b.grid.Side {
		for place, end := b.places(stripe); place < end; place++ {
			b.stripeOf[b.order[place]], b.placeOf[b.order[place]] = uint8(stripe), int32(place)
		}
	}
	if err := cmp.Or(gatherRows(ctx, b.placed, b.items, b.order), b.assign(ctx, seed)); err != nil {
		return err
	}
	err := b.grid.Sweep(ctx, seed, func(worker int, block training.Block) {
		draw, stream := b.samplers.Of(worker), random.NewStream(seed, "rivals", block.Index)
		draw.setPool(b.places(block.Items))
		for pairs := b.pairs[b.starts[block.Index]:b.starts[block.Index+1]]; len(pairs) > 0; {
			pairs = draw.next(pairs, &stream)
			kernel.DescendComparisons(b.users, b.placed, draw.comparisons, pairsPerRow*rate, b.decay)
		}
	})
	return cmp.Or(err, gatherRows(ctx, b.items, b.placed, b.placeOf))
}

func gatherRows(ctx context.Context, to, from kernel.Matrix, rows []int32) error {
	return parallel.For(ctx, to.Rows, 512, func(_, lo, hi int) { from.GatherInto(to.Slice(lo, hi), rows[lo:hi]) })
}

// Validate returns minus the discounted gain of a sample of users' lists.
func (b *trainer) Validate(ctx context.Context) (float64, error) {
	gain, err := b.check.Gain(ctx, scorer.Unbiased(b.items), b.users)
	return -gain, err
}

func (b *trainer) Shared() [][]float32 { return [][]float32{b.items.Data} }
