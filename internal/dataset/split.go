package dataset

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
)

// The values of Split.By.
const (
	ByHash  = "hash"
	ByTime  = "time"
	ByDate  = "date"
	ByGiven = "given"
)

func (s Split) String() string {
	switch s.By {
	case ByGiven:
		return "as given"
	case ByDate:
		return fmt.Sprintf("test rows after %s, and the earlier ones %.4g,%.4g by hash, seed %d", s.TestAfter, s.Shares[0], s.Shares[1], s.Seed)
	}
	return fmt.Sprintf("%g,%g,%g by %s, seed %d", s.Shares[0], s.Shares[1], s.Shares[2], s.By, s.Seed)
}

// UserGrain is how many users a core takes at a time.
const UserGrain = 256

// Divide splits all into the three parts, as d.Split says. Only a split by
// time needs the time of each row.
func (d *Dataset) Divide(ctx context.Context, all Rows, times []float64) error {
	return d.DivideAt(ctx, all, times, 0)
}

// DivideAt is Divide for any split. One by date tests on the times after moment.
func (d *Dataset) DivideAt(ctx context.Context, all Rows, times []float64, moment float64) error {
	partOf, err := d.assign(ctx, all, times, moment)
	if err != nil {
		return err
	}
	// A column at a time, so that the first can be freed before the second is copied.
	start, values := all.Start, all.Value
	items := deal(ctx, d, start, partOf, all.Item)
	d.Train.Item, d.Valid.Item, d.Test.Item = items[0], items[1], items[2]
	if values != nil {
		memory.Release(ctx, len(partOf))
		dealt := deal(ctx, d, start, partOf, values)
		d.Train.Value, d.Valid.Value, d.Test.Value = dealt[0], dealt[1], dealt[2]
	}
	return ctx.Err()
}

// assign returns the part of each row, and gives the parts their Start.
func (d *Dataset) assign(ctx context.Context, all Rows, times []float64, moment float64) ([]uint8, error) {
	users, items := d.Users.hashes(d.Split.Seed, "user"), d.Items.hashes(d.Split.Seed, "item")
	draw := func(u, at int) float64 { return random.Unit(random.Mix(users[u] + items[all.Item[at]])) }
	parts, partOf := d.Parts(), memory.Large[uint8](all.Len())
	for _, part := range parts {
		*part = Rows{Start: make([]int, all.Users()+1)}
	}
	valid, test := d.Split.Shares[1]/100, d.Split.Shares[2]/100
	err := progress.For(ctx, "splitting", all.Users(), UserGrain, func(_, lo, hi int) {
		var order []int
		for u := lo; u < hi; u++ {
			first, end := all.Start[u], all.Start[u+1]
			if d.Split.By == ByTime {
				order = order[:0]
				for at := first; at < end; at++ {
					order = append(order, at)
				}
				slices.SortFunc(order, func(a, b int) int {
					return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(draw(u, a), draw(u, b)), a-b)
				})
				// The earliest row always trains, so that the user is known.
				for rank, at := range order[:max(0, len(order)-1)] {
					partOf[at] = partAt((float64(rank)+0.5)/float64(len(order)), valid, test)
				}
			} else {
				for at := first; at < end; at++ {
					if partOf[at] = partAt(draw(u, at), valid, test); d.Split.By == ByDate && times[at] > moment {
						partOf[at] = 2
					}
				}
			}
			var sizes [3]int
			for _, p := range partOf[first:end] {
				sizes[p]++
			}
			for p, part := range parts {
				part.Start[u+1] = sizes[p]
			}
		}
	})
	for _, part := range parts {
		Accumulate(part.Start)
	}
	return partOf, err
}

// deal divides one column of the rows that begin at start. It stops early if ctx ends.
func deal[T any](ctx context.Context, d *Dataset, start []int, partOf []uint8, column []T) (dealt [3][]T) {
	users := len(start) - 1
	for p, part := range d.Parts() {
		dealt[p] = memory.Large[T](part.Start[users])
	}
	_ = progress.For(ctx, "moving rows", users, UserGrain, func(_, lo, hi int) {
		next := [3]int{d.Train.Start[lo], d.Valid.Start[lo], d.Test.Start[lo]}
		for at := start[lo]; at < start[hi]; at++ {
			p := partOf[at]
			dealt[p][next[p]] = column[at]
			next[p]++
		}
	})
	return dealt
}

// partAt returns the part at x in [0, 1). Test rows come first, so they stay
// the same when only the validation share changes.
func partAt(x, valid, test float64) uint8 {
	// Sign bits, because the branch could not be predicted.
	return uint8(math.Float64bits(x-test)>>63 + math.Float64bits(x-(test+valid))>>63)
}

// Accumulate turns counts into running totals, and returns the last.
func Accumulate(counts []int) int {
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
	return counts[len(counts)-1]
}

// Drawn reports whether the rows were divided here, and can be divided so again.
func (s Split) Drawn() bool { return s.By == ByHash || s.Timed() }

// Precedes reports whether, as data grows, no training row under s is held out under later.
func (s Split) Precedes(later Split) bool {
	// Dates and whole numbers, as TestAfter spells them, are in the order of ids.
	inOrder := CompareIDs(s.TestAfter, later.TestAfter) <= 0
	s.TestAfter = later.TestAfter
	return s.Drawn() && s == later && inOrder
}

// Timed reports whether the split needs the rows' times.
func (s Split) Timed() bool { return s.By == ByTime || s.By == ByDate }

// Resplit returns the same rows under a split by hash.
func (d *Dataset) Resplit(ctx context.Context, split Split) (*Dataset, error) {
	out := *d
	out.Split = split
	return &out, out.Divide(ctx, Merge(d.Train, d.Valid, d.Test), nil)
}
