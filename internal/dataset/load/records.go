package load

import (
	"context"
	"math/bits"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// records are the interactions of one file, not yet in order.
type records struct {
	batches []batch
	// indexes turn the batches' codes of users and of items into indexes, unless they are so already.
	indexes       [2]dataset.Index
	indexed       bool
	size          int
	valued, timed bool
}

// A slab is a batch in the order of its users' buckets, each of which is a range of users.
type slab struct {
	batch
	// starts has each bucket's first row, and within each row's user, counted from the bucket's first.
	starts []int32
	within []uint16
}

// A grouping moves rows to their users in two hops, each within the processor's
// cache. In one hop, every row of a file that is not sorted by user would miss it.
type grouping struct {
	slabs []slab
	// shift makes a user's bucket.
	shift, buckets int
	start          []int
}

// byUser groups the records by user, a column at a time to keep memory low.
// It uses the batches up.
func (r *records) byUser(ctx context.Context, users int) (rows dataset.Rows, times []float64, err error) {
	const mostBuckets, fewestRows = 1024, 1 << 15
	g := grouping{slabs: make([]slab, len(r.batches)), start: make([]int, users+1)}
	g.shift = min(bits.Len(uint(users/min(mostBuckets, 1+r.size/fewestRows))), 16)
	g.buckets = users>>g.shift + 1
	scratch := parallel.NewScratch(ctx, func() *batch { return new(batch) })
	err = progress.For(ctx, "numbering rows", len(r.batches), 1, func(worker, i, _ int) {
		if b := r.batches[i]; !r.indexed {
			r.indexes[0].Apply(b.User)
			r.indexes[1].Apply(b.Item)
		}
		g.slabs[i], r.batches[i] = g.slabOf(r.batches[i], scratch.Of(worker)), batch{}
	})
	if err != nil {
		return rows, nil, err
	}
	_ = parallel.For(ctx, g.buckets, 1, func(_, bucket, _ int) {
		counts := g.start[bucket<<g.shift+1:]
		for i := range g.slabs {
			s := &g.slabs[i]
			for _, u := range s.within[s.starts[bucket]:s.starts[bucket+1]] {
				counts[u]++
			}
		}
	})
	dataset.Accumulate(g.start)
	rows = dataset.Rows{Start: g.start, Item: scatter(ctx, g, func(s *slab) *shard.Raw[int32] { return &s.Item })}
	if r.valued {
		rows.Value = scatter(ctx, g, func(s *slab) *shard.Raw[float32] { return &s.Value })
	}
	if r.timed {
		times = scatter(ctx, g, func(s *slab) *shard.Raw[float64] { return &s.Time })
	}
	clear(g.slabs)
	memory.Release(ctx, r.size)
	return rows, times, ctx.Err()
}

// slabOf sorts a batch by bucket, in place.
func (g grouping) slabOf(b batch, scratch *batch) slab {
	s := slab{batch{nil, b.Item, b.Value, b.Time}, make([]int32, g.buckets+1), make([]uint16, len(b.User))}
	shift, mask := g.shift&31, int32(1)<<g.shift-1
	for _, u := range b.User {
		s.starts[u>>shift+1]++
	}
	for bucket := range g.buckets {
		s.starts[bucket+1] += s.starts[bucket]
	}
	next, places := slices.Clone(s.starts), b.User
	for i, u := range b.User {
		place := next[u>>shift]
		next[u>>shift], s.within[place], places[i] = place+1, uint16(u&mask), place
	}
	permute(b.Item, places, &scratch.Item)
	permute(b.Value, places, &scratch.Value)
	permute(b.Time, places, &scratch.Time)
	return s
}

func permute[T any](column []T, places []int32, scratch *shard.Raw[T]) {
	*scratch = append((*scratch)[:0], column...)
	for i, value := range *scratch {
		column[places[i]] = value
	}
}

// scatter moves one column to its rows' places. It stops early if ctx ends.
func scatter[T any](ctx context.Context, g grouping, column func(*slab) *shard.Raw[T]) []T {
	size := g.start[len(g.start)-1]
	memory.Release(ctx, size)
	out := memory.Large[T](size)
	cursors := parallel.NewScratch(ctx, func() []int { return make([]int, 1<<g.shift) })
	_ = progress.For(ctx, "grouping rows", g.buckets, 1, func(worker, bucket, _ int) {
		next := cursors.Of(worker)
		copy(next, g.start[bucket<<g.shift:])
		for i := range g.slabs {
			s := &g.slabs[i]
			lo, hi := s.starts[bucket], s.starts[bucket+1]
			from := (*column(s))[lo:hi]
			for j, u := range s.within[lo:hi] {
				out[next[u]] = from[j]
				next[u]++
			}
		}
	})
	for i := range g.slabs {
		*column(&g.slabs[i]) = nil
	}
	return out
}
