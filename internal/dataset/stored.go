package dataset

import (
	"cmp"
	"context"

	"github.com/evenhand-go/evenhand/internal/shard"
)

// Packed is Rows as they are stored.
type Packed struct {
	Start shard.Raw[int]
	Item  shard.Raw[int32]
	Value shard.Raw[float32]
}

// Pack shares r's storage.
func (r Rows) Pack() Packed { return Packed{r.Start, r.Item, r.Value} }

// Rows undoes Pack.
func (p Packed) Rows() Rows { return Rows{p.Start, p.Item, p.Value} }

// A Piece is the training, validation and test rows of a range of users.
type Piece struct {
	Users *IDs
	Parts [3]Packed
}

// Piece returns that of the users from lo up to hi.
func (d *Dataset) Piece(lo, hi int) Piece {
	piece := Piece{Users: d.Users.Slice(lo, hi)}
	for p, part := range d.Parts() {
		piece.Parts[p] = part.Slice(lo, hi).Pack()
	}
	return piece
}

// Dataset returns the piece as data with these items.
func (p Piece) Dataset(items *IDs, feedback Feedback) *Dataset {
	return &Dataset{Users: p.Users, Items: items, Train: p.Parts[0].Rows(), Valid: p.Parts[1].Rows(), Test: p.Parts[2].Rows(), Feedback: feedback}
}

// A StoredPiece is all that a worker needs to read one piece.
type StoredPiece struct {
	Piece    shard.Ref[Piece]
	Items    shard.Ref[*IDs]
	Feedback Feedback
	// Valued says that the data has values. A piece of implicit feedback may lack them, and they are then 1.
	Valued bool
}

func (s StoredPiece) read(items *IDs) (*Dataset, error) {
	piece, err := s.Piece.Get()
	d := piece.Dataset(items, s.Feedback)
	for _, part := range d.Parts() {
		if s.Valued && part.Value == nil {
			part.Value = Ones(part.Len())
		}
	}
	return d, err
}

// Open reads the piece on a worker.
func (s StoredPiece) Open(ctx context.Context) (*Dataset, error) {
	items, err := shard.Shared(ctx, s.Items, shard.AsItIs)
	if err != nil {
		return nil, err
	}
	return s.read(items)
}

// Stored is rows in pieces.
type Stored struct {
	// Firsts has each piece's first user, and then the number of users.
	Firsts []int
	Pieces []StoredPiece
	Sizes  [3]int
}

// Sizes counts the training, validation and test rows, wherever they are.
func (d *Dataset) Sizes() (sizes [3]int) {
	if d.Stored != nil {
		return d.Stored.Sizes
	}
	for p, part := range d.Parts() {
		if sizes[p] = part.Len(); d.narrowed != nil {
			sizes[p] += d.narrowed.Parts()[p].Len()
		}
	}
	return sizes
}

// Store returns d with its rows moved to the files of ctx's job.
func (d *Dataset) Store(ctx context.Context) (*Dataset, error) {
	out := *d
	out.Stored = &Stored{Firsts: shard.Of(ctx).Cut(d.Users.Len()), Sizes: d.Sizes()}
	items, err := shard.Put(ctx, d.Items)
	for i := 1; i < len(out.Stored.Firsts) && err == nil; i++ {
		piece := StoredPiece{Items: items, Feedback: d.Feedback, Valued: d.Train.Value != nil}
		piece.Piece, err = shard.Put(ctx, d.Piece(out.Stored.Firsts[i-1], out.Stored.Firsts[i]))
		out.Stored.Pieces = append(out.Stored.Pieces, piece)
	}
	none := NewRows(d.Users.Len(), 0, d.Train.Value != nil)
	out.Train, out.Valid, out.Test = none, none, none
	return &out, err
}

// Fetch returns d with the rows of at least these users in memory.
func (d *Dataset) Fetch(ctx context.Context, users *IDs) (*Dataset, error) {
	if d.Stored == nil {
		return d, nil
	}
	out := *d
	wanted, _ := d.Users.Match(users)
	for _, part := range out.Parts() {
		*part = NewRows(d.Users.Len(), 0, part.Value != nil)
	}
	for i, stored := range d.Stored.Pieces {
		piece, err := stored.read(d.Items)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for p, part := range out.Parts() {
			from, first := *piece.Parts()[p], d.Stored.Firsts[i]
			for u := range from.Users() {
				if wanted[first+u] >= 0 {
					part.Item, part.Value = append(part.Item, from.Items(u)...), append(part.Value, from.Values(u)...)
				}
				part.Start[first+u+1] = part.Len()
			}
		}
	}
	out.Stored = nil
	return &out, nil
}
