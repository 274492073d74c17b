package synthetic

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/bits"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/table"
)

// WriteParts writes a folder of the plain layout whose ratings, whatever
// o.Feedback says, are Parquet parts of a million rows. The users and items are
// those of Files, and the rows are another draw by the same law, made in a way
// that is quick enough for a billion.
func WriteParts(ctx context.Context, o Options, folder string) error {
	o.Feedback = dataset.Ratings
	g := newGenerator(o.withDefaults(), batchRows)
	offers := g.newOffers()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := progress.For(ctx, "generating", len(g.batches), 1, func(_, n, _ int) {
		if err := table.WriteFiles(ctx, table.Output{
			Path:  filepath.Join(folder, "ratings.parquet", fmt.Sprintf("part-%05d.parquet", n)),
			Write: func(w io.Writer) error { return offers.write(w, g.newDrawer(), g.batches[n]) },
		}); err != nil {
			stop(err)
		}
	})
	if err != nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return table.WriteFiles(ctx, file(folder, "items.csv", g.itemSheet(countingIDs("", 0, g.Items))), file(folder, "users.csv", g.userSheet()))
}

// offers hold what drawer.choose works out, in half a cache line an item.
type offers struct {
	items []smallItem
	// needed is the affinity at which an item of a group is taken, at each quantile of chance.
	needed [len(groups)][quantiles]float32
}

const quantiles = 1 << 10

type smallItem struct {
	factors [factors]float32
	quality float32
	id      int32
}

func (i *smallItem) affinity(user *[factors]float32) float32 {
	v := &i.factors
	return (v[0]*user[0] + v[1]*user[1]) + (v[2]*user[2] + v[3]*user[3]) + (v[4]*user[4] + v[5]*user[5])
}

func narrow(wide [factors]float64) (v [factors]float32) {
	for t, x := range wide {
		v[t] = float32(x)
	}
	return v
}

func (g *generator) newOffers() *offers {
	o := &offers{items: make([]smallItem, g.Items)}
	for rank, item := range g.items {
		o.items[rank] = smallItem{narrow(item.factors), float32(g.quality[rank]), item.id}
	}
	for n, group := range groups {
		for q := range quantiles {
			chance := min(1, (float64(q)+0.5)/quantiles/group.seen)
			o.needed[n][q] = float32(1 + math.Log(chance/(1-chance)))
		}
	}
	return o
}

// accepted fills ranks with offers and returns a bit for each that the user would
// take. No branch or address waits for an item, so the processor fetches many at once.
func (o *offers) accepted(stream *random.Stream, user *[factors]float32, ranks *[64]uint32) (taken uint64) {
	var needed [len(ranks)]float32
	for n := range ranks {
		draw := stream.Uint64()
		x := draw >> 32
		ranks[n] = uint32(x * x >> 32 * uint64(len(o.items)) >> 32)
		needed[n] = o.needed[ranks[n]%uint32(len(groups))][draw%quantiles]
	}
	for n, rank := range ranks {
		taken |= uint64(math.Float32bits(needed[n]-o.items[rank].affinity(user))>>31) << n
	}
	return taken
}

// choose puts the ranks of a user's items in d.ranks.
func (o *offers) choose(d *drawer, user *userParams, count int) {
	var round [64]uint32
	taste := narrow(user.factors)
	d.ranks = d.ranks[:0]
	take := func(rank int) {
		if !d.taken[rank] && len(d.ranks) < count {
			d.taken[rank], d.ranks = true, append(d.ranks, rank)
		}
	}
	for offered := 0; len(d.ranks) < count && offered < patience*count; offered += len(round) {
		for left := o.accepted(&d.stream, &taste, &round); left != 0; left &= left - 1 {
			take(int(round[bits.TrailingZeros64(left)]))
		}
	}
	for len(d.ranks) < count {
		take(d.choose(user))
	}
	for _, rank := range d.ranks {
		d.taken[rank] = false
	}
}

func (o *offers) write(w io.Writer, d *drawer, b batch) error {
	type row struct {
		User   int32   `parquet:"user,plain"`
		Item   int32   `parquet:"item,plain"`
		Rating float32 `parquet:"rating,dict"`
	}
	var rows []row
	writer := parquet.NewGenericWriter[row](w, parquet.Compression(&parquet.Snappy))
	for n, user := range b.users() {
		u, taste := b.lo+n, narrow(user.factors)
		d.stream, d.drawn, rows = random.NewStream(d.Seed, "synthetic rows", u), d.drawn[:0], rows[:0]
		o.choose(d, &user, d.start[u+1]-d.start[u])
		for _, rank := range d.ranks {
			item := &o.items[rank]
			d.drawn = append(d.drawn, int(item.id)<<8|d.rating(&user, float64(item.quality), rank%len(groups), float64(item.affinity(&taste))))
		}
		slices.Sort(d.drawn)
		for _, drawn := range d.drawn {
			rows = append(rows, row{int32(u + 1), int32(drawn>>8 + 1), float32(drawn & 0xff)})
		}
		if _, err := writer.Write(rows); err != nil {
			return err
		}
	}
	return writer.Close()
}
