package dataset

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/parallel"
)

// Rows holds interactions by user, each user's items ascending and distinct.
type Rows struct {
	// Start has one entry per user and one more: user u's interactions are at
	// Start[u] to Start[u+1].
	Start []int
	Item  []int32
	// Value is nil where the data has no values. Those of implicit feedback are
	// counts, or 0 or less for a dislike.
	Value []float32
}

// Len returns the number of interactions.
func (r Rows) Len() int { return len(r.Item) }

// Users returns the number of users, with or without interactions.
func (r Rows) Users() int { return len(r.Start) - 1 }

// Items returns user u's items.
func (r Rows) Items(u int) []int32 { return r.Item[r.Start[u]:r.Start[u+1]] }

// Values returns user u's values, or nil where the data has none.
func (r Rows) Values(u int) []float32 {
	if r.Value == nil {
		return nil
	}
	return r.Value[r.Start[u]:r.Start[u+1]]
}

// Slice returns the rows of the users from lo up to hi, sharing their storage.
// The zero Rows stays so.
func (r Rows) Slice(lo, hi int) Rows {
	if r.Start == nil {
		return r
	}
	first, end := r.Start[lo], r.Start[hi]
	out := Rows{Start: make([]int, hi-lo+1), Item: r.Item[first:end]}
	for u := range out.Start {
		out.Start[u] = r.Start[lo+u] - first
	}
	if r.Value != nil {
		out.Value = r.Value[first:end]
	}
	return out
}

// Transposed returns the same interactions by item, with users in Item.
func (r Rows) Transposed(items int) Rows { return r.TransposedOn(1, items) }

// TransposedOn is Transposed on that many threads, which do not change it.
func (r Rows) TransposedOn(threads, items int) Rows {
	out := Rows{Start: make([]int, items+1), Item: memory.Large[int32](r.Len())}
	if r.Value != nil {
		out.Value = memory.Large[float32](r.Len())
	}
	// Each part of the users counts its rows of an item, and then has a place for them.
	next := make([][]int, max(1, min(threads, r.Len()/(8*items+1))))
	eachPart := func(visit func(part, first, end int)) {
		_ = parallel.For(parallel.WithThreads(context.Background(), threads), len(next), 1, func(_, part, _ int) { // never cancelled
			visit(part, part*r.Users()/len(next), (part+1)*r.Users()/len(next))
		})
	}
	eachPart(func(part, first, end int) {
		next[part] = make([]int, items)
		for u := first; u < end; u++ {
			for _, item := range r.Items(u) {
				next[part][item]++
			}
		}
	})
	for item := range items {
		at := out.Start[item]
		for _, places := range next {
			places[item], at = at, at+places[item]
		}
		out.Start[item+1] = at
	}
	eachPart(func(part, first, end int) {
		places := next[part]
		for u := first; u < end; u++ {
			for at := r.Start[u]; at < r.Start[u+1]; at++ {
				to := places[r.Item[at]]
				places[r.Item[at]]++
				out.Item[to] = int32(u)
				if r.Value != nil {
					out.Value[to] = r.Value[at]
				}
			}
		}
	})
	return out
}

// NewRows returns empty rows with room for size interactions.
func NewRows(users, size int, valued bool) Rows {
	r := Rows{Start: memory.Large[int](users + 1), Item: memory.Large[int32](size)[:0]}
	if valued {
		r.Value = memory.Large[float32](size)[:0]
	}
	return r
}

// add appends item with the value at position at of from.
func (r *Rows) add(item int32, from Rows, at int) {
	r.Item = append(r.Item, item)
	if r.Value != nil {
		r.Value = append(r.Value, from.Value[at])
	}
}

// Partition divides the rows by keep, which is called once for each, in order.
func (r Rows) Partition(keep func(user int, item int32) bool) (kept, rest Rows) {
	marks, n := make([]bool, r.Len()), 0
	for u := range r.Users() {
		for at := r.Start[u]; at < r.Start[u+1]; at++ {
			if marks[at] = keep(u, r.Item[at]); marks[at] {
				n++
			}
		}
	}
	kept, rest = NewRows(r.Users(), n, r.Value != nil), NewRows(r.Users(), r.Len()-n, r.Value != nil)
	for u := range r.Users() {
		for at := r.Start[u]; at < r.Start[u+1]; at++ {
			if marks[at] {
				kept.add(r.Item[at], r, at)
			} else {
				rest.add(r.Item[at], r, at)
			}
		}
		kept.Start[u+1], rest.Start[u+1] = kept.Len(), rest.Len()
	}
	return kept, rest
}

// Merge returns the union of parts, which have the same users and must not be
// changed afterwards. A pair that is in several takes its value from the last.
func Merge(parts ...Rows) Rows {
	var all Rows
	for i, part := range parts {
		switch {
		case i == 0 || all.Len() == 0 && part.Len() > 0:
			all = part
		case part.Len() > 0:
			all = mergeTwo(all, part)
		}
	}
	return all
}

func mergeTwo(a, b Rows) Rows {
	out := NewRows(a.Users(), a.Len()+b.Len(), a.Value != nil && b.Value != nil)
	for u := range a.Users() {
		i, end := a.Start[u], a.Start[u+1]
		for j := b.Start[u]; j < b.Start[u+1]; j++ {
			for ; i < end && a.Item[i] <= b.Item[j]; i++ {
				if a.Item[i] < b.Item[j] {
					out.add(a.Item[i], a, i)
				}
			}
			out.add(b.Item[j], b, j)
		}
		for ; i < end; i++ {
			out.add(a.Item[i], a, i)
		}
		out.Start[u+1] = out.Len()
	}
	return out
}

// Ones returns the counts of n rows that came with none.
func Ones(n int) []float32 {
	ones := memory.Large[float32](n)
	for i := range ones {
		ones[i] = 1
	}
	return ones
}
