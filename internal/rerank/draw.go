package rerank

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/shard"
)

const (
	// Up to allUseful candidates a user, every item that could be listed is drawn.
	allUseful = 320
	// Otherwise a group is offered offerMargin times its due, and candidates are
	// drawn again under the prices, draws times in all.
	offerMargin, draws = 3, 4
	drawBlock          = 16
)

// A Source is a model that candidates are drawn from.
type Source struct {
	Scorer  scorer.Scorer
	Vectors kernel.Matrix
	// Hidden holds the items that each user's list leaves out. The zero Rows hides none.
	Hidden dataset.Rows
	// Best is the least number of a user's best items to draw.
	Best int
	// Stored, if set, has its users with a cluster, and stands in for Scorer,
	// Vectors and, unless KeepSeen is set, Hidden.
	Stored   *model.Audience
	KeepSeen bool
}

// NewSource returns the scores of an audience, each of whom has a vector.
func NewSource(ctx context.Context, a *model.Audience, keepSeen bool) (source Source, err error) {
	if a.Firsts() != nil {
		return Source{Stored: a, KeepSeen: keepSeen}, nil
	}
	if source.Scorer = a.Scorer(); !keepSeen {
		source.Hidden = a.History
	}
	source.Vectors, err = a.Vectors(ctx, 0, a.History.Users())
	return source, err
}

// An itemSet is the available items that have one set of groups.
type itemSet struct {
	items []int32
	// useful is the most of them that a list can hold, and offered how many a user gets on average.
	useful  int
	offered float64
}

type drawer struct {
	Source
	constraints *Constraints
	sets        []itemSet
	// prices holds each item's, and earlier the candidates of the last draw, the list first.
	prices  []float32
	earlier [][]rank.Entry
	// first is the first user's place among all.
	first int
}

type drawOrder struct {
	// source is used here, and the rest on a worker.
	source   Source
	Part     model.AudiencePart
	KeepSeen bool
	Best     int
	// Prices are the groups', after the first draw.
	Prices []float64
}

var drawPass = definePass("draw", replaces, func(p *Problem, ctx context.Context, o drawOrder) (_ bool, err error) {
	d := drawer{Source: o.source, constraints: p.constraints, earlier: p.Candidates, first: p.first}
	if d.Scorer == nil {
		audience, err := o.Part.Open(ctx)
		if err == nil {
			d.Source, err = NewSource(ctx, audience, o.KeepSeen)
		}
		if err != nil {
			return false, err
		}
	}
	if d.findSets(); o.Prices != nil {
		d.prices = ItemPrices(p.Groups, nil, o.Prices)
	}
	d.Scorer, d.Best = scorer.Only(d.Scorer, p.constraints.Available), o.Best
	return true, d.draw(ctx)
})

// Draw returns enough candidates for the constraints, whose Items are the source's.
func (source Source) Draw(ctx context.Context, c *Constraints) (lists rank.Lists, err error) {
	rounds := draws
	if (&drawer{constraints: c}).findSets() {
		rounds = 1
	}
	if lists.Held = make([][]rank.Entry, source.Vectors.Rows); source.Stored != nil {
		firsts := source.Stored.Firsts()
		lists = rank.Lists{Firsts: firsts, Parts: make([]shard.Ref[rank.Packed], len(firsts)-1), Sizes: make([]int32, source.Stored.Users.Len())}
	}
	p, err := problemOf(ctx, lists, c)
	var prices []float64
	for round := 1; err == nil; round++ {
		err = drawPass.runEach(ctx, p, func(part int) drawOrder {
			o := drawOrder{source: source, KeepSeen: source.KeepSeen, Best: source.Best, Prices: prices}
			if source.Stored != nil {
				o.Part = source.Stored.Part(part)
			}
			return o
		}, nil)
		if err != nil || round == rounds {
			return p.lists(), err
		}
		p, prices, err = priced(ctx, p.lists(), c)
	}
	return lists, err
}

// priced returns the problem of some candidates, ranked by the prices that it finds.
func priced(ctx context.Context, candidates rank.Lists, c *Constraints) (*Problem, []float64, error) {
	p, err := newProblem(ctx, candidates, c)
	if err != nil {
		return nil, nil, err
	}
	s, err := newSolver(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	prices, err := s.widestPrices(ctx)
	return p, prices, err
}

// findSets reports whether one draw can hold every item that could be listed.
func (d *drawer) findSets() (whole bool) {
	c, k := d.constraints, len(d.constraints.Weights)
	count, of := groupSets(c.Groups.Of)
	d.sets = make([]itemSet, count)
	sizes, available, useful := make([]float64, len(c.Min)), 0.0, 0
	for item, set := range of {
		if c.Available == nil || c.Available[item] {
			d.sets[set].items, available = append(d.sets[set].items, int32(item)), available+1
			for _, group := range c.Groups.Of[item] {
				sizes[group]++
			}
		}
	}
	d.sets = slices.DeleteFunc(d.sets, func(s itemSet) bool { return s.items == nil })
	for at := range d.sets {
		set := &d.sets[at]
		// Even a group with no floor is offered, since a cap elsewhere may need it.
		perItem := 1 / available
		set.useful = len(set.items)
		for _, group := range c.Groups.Of[set.items[0]] {
			perItem, set.useful = max(perItem, c.Min[group]/sizes[group]), min(set.useful, cmp.Or(c.MaxPerGroup, set.useful))
		}
		set.offered = min(offerMargin*float64(k*len(set.items))*perItem, float64(min(set.useful, k)))
		useful += min(set.useful, k)
	}
	for at := 0; useful <= allUseful && at < len(d.sets); at++ {
		d.sets[at].offered = float64(min(d.sets[at].useful, k))
	}
	return useful <= allUseful
}

// draw replaces the earlier candidates.
func (d *drawer) draw(ctx context.Context) error {
	candidates, items := d.earlier, len(d.constraints.Groups.Of)
	pickers := parallel.NewScratch(ctx, func() *picker {
		return &picker{drawer: d, pass: d.Scorer.NewPass(), scores: kernel.NewMatrix(drawBlock, items), block: make([]float32, drawBlock*scorer.ItemBlock), taken: make([]bool, items)}
	})
	return progress.For(ctx, "drawing candidates", len(candidates), drawBlock, func(worker, lo, hi int) {
		p := pickers.Of(worker)
		for first := 0; first < items; first += scorer.ItemBlock {
			width := min(scorer.ItemBlock, items-first)
			block := kernel.Matrix{Rows: hi - lo, Cols: width, Data: p.block[:(hi-lo)*width]}
			p.pass.ScoreRange(d.Vectors.Slice(lo, hi), first, block)
			for row := range block.Rows {
				copy(p.scores.Row(row)[first:], block.Row(row))
			}
		}
		for user := lo; user < hi; user++ {
			candidates[user] = p.pick(user, p.scores.Row(user-lo))
		}
	})
}

// A picker is one goroutine's scratch space for a draw.
type picker struct {
	*drawer
	pass        scorer.Pass
	scores      kernel.Matrix
	block, keys []float32
	taken       []bool
	selector    rank.Selector
	found, top  []rank.Entry
}

// best returns the n highest of keys, by their places. It is valid until the next call.
func (p *picker) best(keys []float32, n int) []rank.Entry {
	p.top = slices.Grow(p.top[:0], n)
	p.selector.Reset(p.top[:0:n])
	p.selector.Scan(0, keys)
	return p.selector.Best()
}

// pick returns a user's candidates: the best by score and by score plus price,
// the last list, and a turn at each set of items.
func (p *picker) pick(user int, scores []float32) []rank.Entry {
	k := len(p.constraints.Weights)
	if p.Hidden.Start != nil {
		for _, item := range p.Hidden.Items(user) {
			scores[item] = rank.Hidden()
		}
	}
	p.found = p.found[:0]
	take := func(item int32) {
		if score := scores[item]; !p.taken[item] && score-score == 0 { // finite
			p.taken[item], p.found = true, append(p.found, rank.Entry{Item: item, Score: score})
		}
	}
	for _, c := range p.earlier[user][:min(2*k, len(p.earlier[user]))] {
		take(c.Item)
	}
	for at, set := range p.sets {
		// The golden ratio spreads a set's turns evenly over the users.
		_, turn := math.Modf(float64(p.first+user)*(math.Phi-1) + random.Unit(random.Mix(uint64(at))))
		offered, limited := int(set.offered+turn), set.useful < len(set.items)
		if offered == 0 && !limited {
			continue
		}
		p.keys = p.keys[:0]
		for _, item := range set.items {
			p.keys = append(p.keys, scores[item])
		}
		n := offered
		for j := 0; limited && j < len(set.items); j++ {
			scores[set.items[j]], n = rank.Hidden(), set.useful
		}
		for place, c := range p.best(p.keys, n) {
			if scores[set.items[c.Item]] = c.Score; place < offered {
				take(set.items[c.Item])
			}
		}
	}
	for _, c := range p.best(scores, min(max(p.Best, 2*k), len(scores))) {
		take(c.Item)
	}
	if p.prices != nil {
		p.keys = append(p.keys[:0], scores...)
		kernel.Axpy(1, p.prices, p.keys)
		for _, c := range p.best(p.keys, min(2*k+32, len(scores))) {
			take(c.Item)
		}
	}
	for _, c := range p.found {
		p.taken[c.Item] = false
	}
	return slices.Clone(p.found)
}
