package load

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
)

// An arrangement says how records become the rows of some data. It holds all
// that takes a look at the whole, so any range of users can be arranged apart.
type arrangement struct {
	Feedback dataset.Feedback
	Split    dataset.Split
	// Moment is that of a split by date, in the units of the times.
	Moment float64
	// Divides is not set where the data came split, or cannot be split.
	Divides, KeepsTimes bool
}

// arranged is what an arrangement found. That of several ranges of users adds up.
type arranged struct {
	Repeated [3]repeats
	Sizes    [3]int
	// Later counts the rows after the moment that repeat an earlier pair, and
	// Overlap the pairs of validation and test rows that are training rows too.
	Later, Overlap int
	Valued         bool
}

func (a *arranged) add(other arranged) {
	for p, repeated := range other.Repeated {
		a.Repeated[p] = repeats{a.Repeated[p].Rows + repeated.Rows, a.Repeated[p].Differing + repeated.Differing}
		a.Sizes[p] += other.Sizes[p]
	}
	a.Later, a.Overlap, a.Valued = a.Later+other.Later, a.Overlap+other.Overlap, a.Valued || other.Valued
}

// run gives d, which has its ids, the rows of its training, validation and test
// records, of which the last two may be nil.
func (a arrangement) run(ctx context.Context, d *dataset.Dataset, sources [3]*records) (found arranged, err error) {
	var times [3][]float64
	for p, part := range d.Parts() {
		if sources[p] == nil {
			*part = dataset.NewRows(d.Users.Len(), 0, sources[0].valued)
			continue
		}
		if *part, times[p], err = sources[p].byUser(ctx, d.Users.Len()); err != nil {
			return found, err
		}
		if a.Divides && a.Split.By == dataset.ByDate {
			*part, times[p] = dropLaterRepeats(*part, times[p], d.Items.Len(), a.Moment)
			found.Later = sources[p].size - part.Len()
		}
		if *part, times[p], found.Repeated[p], err = sortRows(ctx, *part, times[p], d.Items.Len(), a.Feedback); err != nil {
			return found, err
		}
	}
	if a.Feedback == dataset.Implicit {
		settleCounts(d.Parts())
	}
	// Unless the times are kept, the split frees the rows as it deals them.
	var all dataset.Rows
	if a.KeepsTimes {
		all, d.Times = d.Train, &dataset.Times{Of: times}
	}
	if d.Split = a.Split; a.Divides {
		defer memory.Release(ctx, sources[0].size)
		if err = d.DivideAt(ctx, d.Train, times[0], a.Moment); err == nil && a.KeepsTimes {
			d.Times.Of = d.TimesByPart(all, times[0])
		}
	} else {
		found.Overlap = overlap(d.Valid, d.Train) + overlap(d.Test, d.Train)
	}
	found.Sizes, found.Valued = d.Sizes(), d.Train.Value != nil
	return found, err
}

// settleCounts gives implicit feedback a count for every row, or none if all are 1.
func settleCounts(parts [3]*dataset.Rows) {
	counted := slices.ContainsFunc(parts[:], func(part *dataset.Rows) bool {
		return slices.ContainsFunc(part.Value, func(v float32) bool { return v != 1 })
	})
	for _, part := range parts {
		if !counted {
			part.Value = nil
		} else if part.Value == nil {
			part.Value = dataset.Ones(part.Len())
		}
	}
}

// overlap counts the pairs of r that are also in train.
func overlap(r, train dataset.Rows) (n int) {
	for u := range r.Users() {
		seen := train.Items(u)
		for _, item := range r.Items(u) {
			for len(seen) > 0 && seen[0] < item {
				seen = seen[1:]
			}
			if len(seen) > 0 && seen[0] == item {
				n++
			}
		}
	}
	return n
}
