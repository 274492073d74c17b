package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/table"
)

// A cluster reads a table in three steps. Each share of the table is parsed once,
// into batches on disk. When the ids of all are known, each share's batches are
// dealt to the ranges of users. Then each range's rows are put in order.

// errReadHere asks for a second reading, by this machine alone.
var errReadHere = errors.New("a cluster does not read this data")

// spreads reports whether workers can read the interactions. Answers to a test
// are few, and are checked as a whole.
func (l *layout) spreads(s *settings) bool {
	return s.feedbackOf("") != dataset.Responses && !s.Wide && !s.KeepTimes && !slices.ContainsFunc([]string{partInteractions, partTrain, partValid, partTest}, func(part string) bool {
		return l.has(part) && !lasts(l.files[part])
	})
}

// A shareOrder says how to read a share of a table.
type shareOrder struct {
	// Name is what messages call the file at Path, and Bytes its size where the job was started.
	Name, Path string
	Bytes      int64
	Share      table.Share

	Options                 Options
	How                     reading
	ZerosAbsent, Candidates bool
}

// A shareRead has its own numbering of the ids.
type shareRead struct {
	Findings findings
	IDs      [2]*dataset.IDs
	Indexes  [2]dataset.Index
	Batches  []shard.Ref[batch]
	Total    bool
	Notes    []string
}

type sharesStep = shard.Step[shareOrder, shareRead]

var readShare = shard.Define("read", func(ctx context.Context, o shareOrder) (read shareRead, err error) {
	if _, err := os.Stat(o.Path); err != nil {
		return read, shard.Unseen(err)
	}
	file := table.Path(o.Path)
	file.Name = o.Name
	t, s, gather, err := o.open(file)
	if err != nil {
		return read, err
	}
	defer t.Close()
	if t.Bytes() != o.Bytes {
		return read, fmt.Errorf("%s has changed since the job started, or differs on a worker", o.Name)
	}
	spill, err := shard.NewSpill[batch](ctx)
	if err != nil {
		return read, err
	}
	t.Keep(o.Share)
	err = s.scan(ctx, t.Table, gather, func(b batch, _ float64) error {
		ref, err := spill.Put(b)
		read.Batches = append(read.Batches, ref)
		return err
	})
	return shareRead{s.findings, [2]*dataset.IDs{s.users, s.items}, s.indexes, read.Batches, t.Total, t.Notes}, errors.Join(err, spill.Close())
})

func (o shareOrder) open(file table.File) (t *pairTable, out *source, gather func(*gatherer, *table.Rows) error, err error) {
	if o.Candidates {
		t, gather, err = openScored(file, o.Options)
		return t, &source{}, gather, err
	}
	s, err := o.Options.parse()
	if err == nil {
		t, err = openPairs(file, o.Options, true)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	s.zerosAbsent = o.ZerosAbsent
	if out, gather, err = planLong(t, s, o.How); err != nil {
		t.Close()
	}
	return t, out, gather, err
}

// scanShares is scan on a cluster. s gets the ids and the findings, and no rows.
func (s *source) scanShares(ctx context.Context, t *table.Table, o shareOrder) (err error) {
	const shareBytes = 128 << 20
	if o.Path, err = filepath.Abs(t.Name); err != nil {
		return err
	}
	o.Name, o.Bytes = t.Name, t.Bytes()
	o.Share.Count = min(t.Shares(), shard.Of(ctx).Parts(int(o.Bytes), shareBytes))
	s.shares, err = readShare.Start(ctx, o.Share.Count, func(share int) (shareOrder, error) {
		o.Share.Index = share
		return o, nil
	})
	s.findings, s.users, s.items = newFindings(s.Clock), dataset.NewIDs(nil), dataset.NewIDs(nil)
	for share := 0; share < o.Share.Count && err == nil; share++ {
		var read shareRead
		if read, err = s.shares.Result(share); err == nil {
			s.add(&read.Findings)
			s.users, s.items, s.file.Total = s.users.Union(read.IDs[0]), s.items.Union(read.IDs[1]), s.file.Total || read.Total
			if len(t.Notes) == 0 {
				t.Notes = read.Notes
			}
		}
	}
	s.size = s.Outcomes[kept] + s.Outcomes[omitted]
	return err
}

type dealOrder struct {
	Batches []shard.Ref[batch]
	Indexes [2]dataset.Index
	Firsts  []int
}

// dealShare returns the batches of each range of users, in which a user counts from the range's first.
var dealShare = shard.Define("deal", func(ctx context.Context, o dealOrder) ([][]shard.Ref[batch], error) {
	const heldRows, fewestRows = 1 << 19, 1 << 10
	ranges := len(o.Firsts) - 1
	dealt, open := make([][]shard.Ref[batch], ranges), make([]batch, ranges)
	spill, err := shard.NewSpill[batch](ctx)
	if err != nil {
		return nil, err
	}
	flush := func(least int) {
		for i, b := range open {
			if len(b.User) >= least && err == nil {
				var ref shard.Ref[batch]
				ref, err = spill.Put(b)
				dealt[i], open[i] = append(dealt[i], ref), batch{}
			}
		}
	}
	for i := 0; i < len(o.Batches) && err == nil; i++ {
		var b batch
		b, err = o.Batches[i].Get()
		o.Indexes[0].Apply(b.User)
		o.Indexes[1].Apply(b.Item)
		for row, user := range b.User {
			// The ranges are equal, but for rounding.
			at := int(user) * ranges / o.Firsts[ranges]
			for o.Firsts[at+1] <= int(user) {
				at++
			}
			open[at].add(user-int32(o.Firsts[at]), b, row)
		}
		flush(max(heldRows/ranges, fewestRows))
		err = cmp.Or(err, ctx.Err())
	}
	flush(1)
	return dealt, errors.Join(err, spill.Close())
})

func (b *batch) add(user int32, from batch, row int) {
	if b.User, b.Item = append(b.User, user), append(b.Item, from.Item[row]); len(from.Value) > 0 {
		b.Value = append(b.Value, from.Value[row])
	}
	if len(from.Time) > 0 {
		b.Time = append(b.Time, from.Time[row])
	}
}

// dealtRecords are those of one range of users, on disk.
type dealtRecords struct {
	Batches                []shard.Ref[batch]
	Present, Valued, Timed bool
}

func (d dealtRecords) read() (*records, error) {
	if !d.Present {
		return nil, nil
	}
	r := &records{indexed: true, valued: d.Valued, timed: d.Timed}
	for _, ref := range d.Batches {
		b, err := ref.Get()
		if err != nil {
			return nil, err
		}
		r.batches, r.size = append(r.batches, b), r.size+len(b.User)
	}
	return r, nil
}

func removeAll(batches []shard.Ref[batch]) {
	for _, ref := range slices.CompactFunc(slices.Clone(batches), func(a, b shard.Ref[batch]) bool { return a.Path == b.Path }) {
		ref.Remove()
	}
}

// deal returns s's records by the ranges of users that begin at firsts.
func (s *source) deal(ctx context.Context, firsts []int) ([]dealtRecords, error) {
	var spent []shard.Ref[batch]
	step, err := dealShare.Start(ctx, s.shares.Parts, func(share int) (dealOrder, error) {
		read, err := s.shares.Result(share)
		for side, all := range []*dataset.IDs{s.users, s.items} {
			if err == nil {
				index, _ := read.IDs[side].Match(all)
				read.Indexes[side].Then(index)
				read.Indexes[side].Then(s.indexes[side].Of)
			}
		}
		spent = append(spent, read.Batches...)
		return dealOrder{read.Batches, read.Indexes, firsts}, err
	})
	ranges := slices.Repeat([]dealtRecords{{Present: true, Valued: s.valued, Timed: s.timed}}, len(firsts)-1)
	for share := 0; share < s.shares.Parts && err == nil; share++ {
		var dealt [][]shard.Ref[batch]
		dealt, err = step.Result(share)
		for i, batches := range dealt {
			ranges[i].Batches = append(ranges[i].Batches, batches...)
		}
	}
	removeAll(spent)
	return ranges, err
}

type arrangeOrder struct {
	Arrangement arrangement
	Users       *dataset.IDs
	Items       shard.Ref[*dataset.IDs]
	Sources     [3]dealtRecords
}

type arrangedPiece struct {
	Piece shard.Ref[dataset.Piece]
	Found arranged
}

var arrangePiece = shard.Define("arrange", func(ctx context.Context, o arrangeOrder) (out arrangedPiece, err error) {
	d := &dataset.Dataset{Users: o.Users}
	var sources [3]*records
	d.Items, err = shard.Shared(ctx, o.Items, shard.AsItIs)
	for p := 0; p < len(sources) && err == nil; p++ {
		sources[p], err = o.Sources[p].read()
	}
	if err == nil {
		out.Found, err = o.Arrangement.run(ctx, d, sources)
	}
	if err == nil {
		out.Piece, err = shard.Put(ctx, d.Piece(0, d.Users.Len()))
	}
	return out, err
})

// arrangeShares is arrange on a cluster.
func (d builder) arrangeShares(ctx context.Context, a arrangement, sources [3]*source) (found arranged, err error) {
	d.Stored = &dataset.Stored{Firsts: shard.Of(ctx).Cut(d.Users.Len())}
	firsts := d.Stored.Firsts
	var dealt [3][]dealtRecords
	for p, s := range sources {
		if dealt[p] = make([]dealtRecords, len(firsts)-1); s != nil && err == nil {
			dealt[p], err = s.deal(ctx, firsts)
		}
	}
	items, putErr := shard.Put(ctx, d.Items)
	if err := cmp.Or(err, putErr); err != nil {
		return found, err
	}
	err = arrangePiece.Map(ctx, len(firsts)-1, func(i int) arrangeOrder {
		return arrangeOrder{a, d.Users.Slice(firsts[i], firsts[i+1]), items, [3]dealtRecords{dealt[0][i], dealt[1][i], dealt[2][i]}}
	}, func(i int, piece arrangedPiece) error {
		found.add(piece.Found)
		d.Stored.Pieces = append(d.Stored.Pieces, dataset.StoredPiece{Piece: piece.Piece, Items: items, Feedback: d.Feedback})
		removeAll(slices.Concat(dealt[0][i].Batches, dealt[1][i].Batches, dealt[2][i].Batches))
		return nil
	})
	for i := range d.Stored.Pieces {
		d.Stored.Pieces[i].Valued = found.Valued
	}
	none := dataset.NewRows(d.Users.Len(), 0, found.Valued)
	d.Train, d.Valid, d.Test, d.Stored.Sizes = none, none, none, found.Sizes
	return found, err
}
