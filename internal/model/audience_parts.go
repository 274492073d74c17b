package model

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// storedHistories are an audience's histories in the files of a cluster's job.
type storedHistories struct {
	side ItemSide
	// firsts has each part's first user, and then the number of users.
	firsts []int
	parts  []shard.Ref[dataset.Packed]
}

type historyOrder struct {
	Piece dataset.StoredPiece
	// Users are those of the piece that are wanted, and To has each item's index in the model.
	Users  *dataset.IDs
	To     shard.Ref[shard.Raw[int32]]
	Valued bool
}

type historyPart struct {
	History shard.Ref[dataset.Packed]
	Start   shard.Raw[int]
}

var mergeHistories = shard.Define("histories", func(ctx context.Context, o historyOrder) (out historyPart, err error) {
	d, err := o.Piece.Open(ctx)
	if err != nil {
		return out, err
	}
	to, err := shard.Shared(ctx, o.To, shard.AsItIs)
	if err != nil {
		return out, err
	}
	from, _ := o.Users.Match(d.Users)
	history := d.All().Reindexed(from, to)
	if !o.Valued {
		history.Value = nil
	}
	out.Start = history.Start
	out.History, err = shard.Put(ctx, history.Pack())
	return out, err
})

// AudienceOf is NewAudience for some of d's users, whose rows may be with a
// cluster. Their lists hold only the available items; nil means all.
func (m *Model) AudienceOf(ctx context.Context, d *dataset.Dataset, users *dataset.IDs, available []bool) (*Audience, error) {
	if m.Scorer == nil {
		return nil, ErrNoItems
	}
	listing := *m
	listing.Scorer = scorer.Only(m.Scorer, available)
	a := listing.audienceOf(d, users)
	if d.Stored == nil {
		return a, nil
	}
	side, err := m.Share(ctx, available)
	if err != nil {
		return nil, err
	}
	index, _ := d.Items.Match(m.Items)
	to, err := shard.Put(ctx, shard.Raw[int32](index))
	if err != nil {
		return nil, err
	}
	firsts := make([]int, len(d.Stored.Firsts))
	wanted, _ := d.Users.Match(users)
	for i := range d.Stored.Pieces {
		firsts[i+1] = firsts[i]
		for _, u := range wanted[d.Stored.Firsts[i]:d.Stored.Firsts[i+1]] {
			if u >= 0 {
				firsts[i+1]++
			}
		}
	}
	a.kept, a.History = &storedHistories{side: side, firsts: firsts}, dataset.Rows{Start: make([]int, users.Len()+1)}
	err = mergeHistories.Map(ctx, len(firsts)-1, func(i int) historyOrder {
		return historyOrder{d.Stored.Pieces[i], users.Slice(firsts[i], firsts[i+1]), to, m.readsValues(d)}
	}, func(i int, part historyPart) error {
		a.kept.parts = append(a.kept.parts, part.History)
		before := a.History.Start[firsts[i]]
		for u, start := range part.Start {
			a.History.Start[firsts[i]+u] = before + start
		}
		return nil
	})
	dropped, sizes := &dataset.Dataset{}, d.Sizes()
	dropped.NoteDropped(sizes[0] + sizes[1] + sizes[2] - a.History.Start[users.Len()])
	a.Notes = append(dropped.Notes, a.Notes...)
	return a, err
}

// Firsts returns the first user of each part on the cluster, and then the
// number of users, or nil if the audience is all here.
func (a *Audience) Firsts() []int {
	if a.kept == nil {
		return nil
	}
	return a.kept.firsts
}

// An AudiencePart is all that a worker needs of a range of users.
type AudiencePart struct {
	Side    ItemSide
	History shard.Ref[dataset.Packed]
	// Stored has each user's row of Vectors, or -1.
	Stored  shard.Raw[int32]
	Vectors shard.Raw[float32]
}

// Part returns one of those that Firsts counts.
func (a *Audience) Part(i int) AudiencePart {
	part, rows := AudiencePart{Side: a.kept.side, History: a.kept.parts[i]}, int32(0)
	for _, own := range a.stored[a.kept.firsts[i]:a.kept.firsts[i+1]] {
		if own >= 0 {
			part.Vectors = append(part.Vectors, a.model.Vectors.Row(int(own))...)
			own, rows = rows, rows+1
		}
		part.Stored = append(part.Stored, own)
	}
	return part
}

// Open returns the part's audience, which has no ids.
func (p AudiencePart) Open(ctx context.Context) (*Audience, error) {
	m, err := p.Side.Open(ctx, p.Vectors)
	if err != nil {
		return nil, err
	}
	history, err := p.History.Get()
	return &Audience{History: history.Rows(), model: m, stored: p.Stored}, err
}

// Scorer returns that of the audience's lists.
func (a *Audience) Scorer() scorer.Scorer { return a.model.Scorer }

type listsOrder struct {
	Part     AudiencePart
	K        int
	KeepSeen bool
}

var listPart = shard.Define("lists", func(ctx context.Context, o listsOrder) (rank.Packed, error) {
	a, err := o.Part.Open(ctx)
	if err != nil {
		return rank.Packed{}, err
	}
	lists, err := a.Lists(ctx, 0, len(a.stored), o.K, o.KeepSeen)
	return rank.Pack(lists), err
})

// EachLists hands everyone's Lists to visit, in order and a block at a time.
func (a *Audience) EachLists(ctx context.Context, k int, keepSeen bool, visit func(first int, lists [][]rank.Entry) error) error {
	if a.kept != nil {
		return listPart.Map(ctx, len(a.kept.parts), func(i int) listsOrder { return listsOrder{a.Part(i), k, keepSeen} },
			func(i int, lists rank.Packed) error { return visit(a.kept.firsts[i], lists.Lists()) })
	}
	// A block of lists holds about a million items.
	return a.inBlocks(min(max(1<<20/min(k, a.model.Items.Len()), 256), 1<<14), func(lo, hi int) error {
		lists, err := a.Lists(ctx, lo, hi, k, keepSeen)
		if err != nil {
			return err
		}
		return visit(lo, lists)
	})
}

var fitPart = shard.Define("vectors", func(ctx context.Context, part AudiencePart) (shard.Raw[float32], error) {
	a, err := part.Open(ctx)
	if err != nil {
		return nil, err
	}
	vectors, err := a.Vectors(ctx, 0, len(a.stored))
	return vectors.Data, err
})

// EachVectors hands everyone's Vectors to visit, in order and a block at a time.
func (a *Audience) EachVectors(ctx context.Context, visit func(first int, vectors kernel.Matrix) error) error {
	dim := a.model.Vectors.Cols
	if a.kept != nil {
		return fitPart.Map(ctx, len(a.kept.parts), a.Part, func(i int, data shard.Raw[float32]) error {
			return visit(a.kept.firsts[i], kernel.Matrix{Rows: len(data) / dim, Cols: dim, Data: data})
		})
	}
	return a.inBlocks(max(1, 1<<20/dim), func(lo, hi int) error {
		vectors, err := a.Vectors(ctx, lo, hi)
		if err != nil {
			return err
		}
		return visit(lo, vectors)
	})
}

func (a *Audience) inBlocks(size int, visit func(lo, hi int) error) (err error) {
	for i := 0; i < parallel.Chunks(len(a.stored), size) && err == nil; i++ {
		err = visit(i*size, min((i+1)*size, len(a.stored)))
	}
	return err
}
