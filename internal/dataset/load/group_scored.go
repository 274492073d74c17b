package load

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// A scoredBatch is a batch of candidates, in less memory where each user's lie together.
type scoredBatch struct {
	entries []rank.Entry
	// users has an entry for each run of one user's rows, and lengths their number,
	// unless it is nil and each row is a run.
	users, lengths []int32
}

func scoredOf(b batch) scoredBatch {
	s, runs := scoredBatch{entries: make([]rank.Entry, len(b.User)), users: b.User}, 0
	for row, item := range b.Item {
		if s.entries[row] = (rank.Entry{Item: item, Score: b.Value[row]}); row == 0 || b.User[row] != b.User[row-1] {
			runs++
		}
	}
	if 2*runs > len(b.User) {
		return s
	}
	s.users, s.lengths = make([]int32, 0, runs), make([]int32, runs)
	for row, user := range b.User {
		if row == 0 || user != b.User[row-1] {
			s.users = append(s.users, user)
		}
		s.lengths[len(s.users)-1]++
	}
	return s
}

// runs visits each stretch of rows of one user.
func (b *scoredBatch) runs(visit func(user int32, entries []rank.Entry)) {
	rest := b.entries
	for at, user := range b.users {
		n := int32(1)
		if b.lengths != nil {
			n = b.lengths[at]
		}
		visit(user, rest[:n:n])
		rest = rest[n:]
	}
}

func applyIndexes(ctx context.Context, batches []scoredBatch, indexes [2]dataset.Index) error {
	scratch := parallel.NewScratch(ctx, func() *[]int32 { return new([]int32) })
	return parallel.For(ctx, len(batches), 1, func(worker, at, _ int) {
		b, items := batches[at], scratch.Of(worker)
		*items = memory.Resized(*items, len(b.entries))
		for row, entry := range b.entries {
			(*items)[row] = entry.Item
		}
		indexes[0].Apply(b.users)
		indexes[1].Apply(*items)
		for row, item := range *items {
			b.entries[row].Item = item
		}
	})
}

// groupScored uses the batches up. A user whose rows lie together keeps them
// where they are, so a file in the usual order is held only once.
func groupScored(ctx context.Context, batches []scoredBatch, users, items int) ([][]rank.Entry, repeatedCandidates, error) {
	lists, sizes, scattered := make([][]rank.Entry, users), make([]int, users), 0
	for _, b := range batches {
		b.runs(func(u int32, entries []rank.Entry) { lists[u], sizes[u] = entries, sizes[u]+len(entries) })
	}
	for u, size := range sizes {
		if size > len(lists[u]) {
			lists[u], scattered = nil, scattered+size
		}
	}
	room := memory.Large[rank.Entry](scattered)
	for at := 0; at < len(batches) && ctx.Err() == nil; at++ {
		batches[at].runs(func(u int32, entries []rank.Entry) {
			if lists[u] == nil {
				lists[u], room = room[:0:sizes[u]], room[sizes[u]:]
			}
			if len(entries) < sizes[u] {
				lists[u] = append(lists[u], entries...)
			}
		})
		batches[at] = scoredBatch{}
	}
	memory.Release(ctx, scattered)
	repeated, err := dropRepeats(ctx, lists, items)
	return lists, repeated, err
}

// repeatedCandidates counts them, and names the first.
type repeatedCandidates struct {
	Rows, User int
	Item       int32
}

func (r *repeatedCandidates) add(later repeatedCandidates) {
	if r.Rows == 0 {
		r.User, r.Item = later.User, later.Item
	}
	r.Rows += later.Rows
}

// dropRepeats keeps the best score of an item that repeats.
func dropRepeats(ctx context.Context, lists [][]rank.Entry, items int) (all repeatedCandidates, err error) {
	const grain = 256
	found := make([]repeatedCandidates, parallel.Chunks(len(lists), grain))
	// places holds where each item was last kept, which may be in another user's list.
	places := parallel.NewScratch(ctx, func() []int32 { return make([]int32, items) })
	err = parallel.For(ctx, len(lists), grain, func(worker, lo, hi int) {
		place, first := places.Of(worker), &found[lo/grain]
		for u := lo; u < hi; u++ {
			kept := lists[u][:0]
			for _, entry := range lists[u] {
				at := place[entry.Item]
				if int(at) >= len(kept) || kept[at].Item != entry.Item {
					place[entry.Item], kept = int32(len(kept)), append(kept, entry)
					continue
				}
				kept[at].Score = max(kept[at].Score, entry.Score)
				if first.Rows++; first.Rows == 1 || first.User == u && entry.Item < first.Item {
					first.User, first.Item = u, entry.Item
				}
			}
			lists[u] = kept
		}
	})
	for _, part := range found {
		all.add(part)
	}
	return all, err
}

type groupOrder struct {
	Records      dealtRecords
	Users, Items int
}

type groupedPart struct {
	Lists    shard.Ref[rank.Packed]
	Sizes    shard.Raw[int32]
	Repeated repeatedCandidates
}

var groupPart = shard.Define("group", func(ctx context.Context, o groupOrder) (out groupedPart, err error) {
	var batches []scoredBatch
	for _, ref := range o.Records.Batches {
		b, err := ref.Get()
		if err != nil {
			return out, err
		}
		batches = append(batches, scoredOf(b))
	}
	var lists [][]rank.Entry
	if lists, out.Repeated, err = groupScored(ctx, batches, o.Users, o.Items); err == nil {
		packed := rank.Pack(lists)
		out.Sizes = packed.Lengths
		out.Lists, err = shard.Put(ctx, packed)
	}
	return out, err
})

// groupShares is groupScored on a cluster.
func (s *source) groupShares(ctx context.Context) (lists rank.Lists, repeated repeatedCandidates, err error) {
	lists.Firsts = shard.Of(ctx).Cut(s.users.Len())
	dealt, err := s.deal(ctx, lists.Firsts)
	if err != nil {
		return lists, repeated, err
	}
	err = groupPart.Map(ctx, len(dealt), func(i int) groupOrder {
		return groupOrder{dealt[i], lists.Firsts[i+1] - lists.Firsts[i], s.items.Len()}
	}, func(i int, part groupedPart) error {
		part.Repeated.User += lists.Firsts[i]
		repeated.add(part.Repeated)
		lists.Parts, lists.Sizes = append(lists.Parts, part.Lists), append(lists.Sizes, part.Sizes...)
		removeAll(dealt[i].Batches)
		return nil
	})
	return lists, repeated, err
}
