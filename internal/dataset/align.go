package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/random"
)

// Parts returns the training, validation and test rows.
func (d *Dataset) Parts() [3]*Rows { return [3]*Rows{&d.Train, &d.Valid, &d.Test} }

// Align returns the data indexed by a model's ids. Nil keeps the data's own.
// Rows of other users and items are dropped, and counted in Notes.
func (d *Dataset) Align(users, items *IDs) *Dataset {
	users, items = cmp.Or(users, d.Users), cmp.Or(items, d.Items)
	if n := d.narrowed; n != nil && users.Equal(n.Users) && items.Equal(n.Items) {
		return n.Dataset
	} else if n == nil && users.Equal(d.Users) && items.Equal(d.Items) {
		return d
	}
	out, dropped := *d, 0
	out.Users, out.Items, out.Notes, out.narrowed, out.Stored = users, items, slices.Clone(d.Notes), nil, nil
	from, _ := users.Match(d.Users)
	to, _ := d.Items.Match(items)
	var none Rows
	for p, part := range out.Parts() {
		if part.Len() == 0 && part.Value == nil && d.narrowed == nil {
			// Even no rows take 8 bytes a user, so empty parts share them.
			if none.Start == nil {
				none = NewRows(users.Len(), 0, false)
			}
			*part = none
			continue
		}
		dropped += part.Len()
		if *part = part.Reindexed(from, to); d.narrowed != nil {
			dropped += d.narrowed.Parts()[p].Len()
			*part = Merge(*part, d.narrowed.reindexed(p, from, to))
		}
		dropped -= part.Len()
	}
	out.NoteDropped(dropped)
	out.NoteMismatch(Mismatch("user", d.Users, "the data", users, "the model"))
	out.NoteMismatch(Mismatch("item", d.Items, "the data", items, "the model"))
	return &out
}

// NoteDropped adds a note of the rows that a model has no use for, if there are any.
func (d *Dataset) NoteDropped(rows int) {
	if rows > 0 {
		d.Notef("Left out %s whose user or item the model has no training row for.", Count(rows, "row"))
	}
}

// NoteMismatch adds a note of what Mismatch found, if anything.
func (d *Dataset) NoteMismatch(mismatch string) {
	if mismatch != "" {
		d.Notef("Check the ids, since %s.", mismatch)
	}
}

// Reindexed gives user u the rows of user from[u], with item i renamed to[i].
// Either may be -1.
func (r Rows) Reindexed(from, to []int32) Rows {
	size, inOrder := 0, true
	for _, old := range from {
		if old >= 0 {
			size, inOrder = size+len(r.Items(int(old))), inOrder && r.Start[old] == size
		}
	}
	out := NewRows(len(from), size, false)
	items := out.Item
	for u, old := range from {
		if old >= 0 {
			for _, item := range r.Items(int(old)) {
				if to[item] >= 0 {
					items = append(items, to[item])
				}
			}
		}
		out.Start[u+1] = len(items)
	}
	// Where no row is dropped or moved, as is usual in training, the values are shared.
	if out.Item, out.Value = items, r.Value; r.Value != nil && (!inOrder || out.Len() < r.Len()) {
		out.Value = memory.Large[float32](out.Len())[:0]
		for u, old := range from {
			if kept := len(out.Items(u)); kept > 0 && kept == len(r.Items(int(old))) {
				out.Value = append(out.Value, r.Values(int(old))...)
			} else if kept > 0 {
				for j, item := range r.Items(int(old)) {
					if to[item] >= 0 {
						out.Value = append(out.Value, r.Values(int(old))[j])
					}
				}
			}
		}
	}
	if !slices.IsSorted(slices.DeleteFunc(slices.Clone(to), func(item int32) bool { return item < 0 })) {
		// Respelled ids may come in another order.
		return out.Transposed(int(slices.Max(to)) + 1).Transposed(len(from))
	}
	return out
}

// Trained returns the data aligned to the users and items that have a training row.
func (d *Dataset) Trained() *Dataset { return d.alignedTo(d.Train) }

// Liked is Trained for a ranking model, which has nothing to go on where there are only dislikes.
func (d *Dataset) Liked() *Dataset { return d.alignedTo(d.Train.Likes()) }

func (d *Dataset) alignedTo(rows Rows) *Dataset {
	present := make([]bool, d.Items.Len())
	for _, item := range rows.Item {
		present[item] = true
	}
	return d.Align(
		d.Users.where(func(u int) bool { return len(rows.Items(u)) > 0 }),
		d.Items.where(func(i int) bool { return present[i] }))
}

// where returns ids itself if it keeps all.
func (ids *IDs) where(keep func(int) bool) *IDs {
	kept := memory.Large[int32](ids.Len())[:0]
	for i := range ids.Len() {
		if keep(i) {
			kept = append(kept, int32(i))
		}
	}
	if len(kept) == ids.Len() {
		return ids
	}
	return ids.Gather(kept)
}

// All returns the training, validation and test rows together.
func (d *Dataset) All() Rows { return Merge(d.Train, d.Valid, d.Test) }

// Fingerprint identifies the training rows by their ids and values, and
// implicit feedback by the pairs that were liked.
func (d *Dataset) Fingerprint() string {
	if d.narrowed != nil {
		return d.narrowed.fingerprint
	}
	items, implicit := d.Items.hashes(0, "item"), d.Feedback == Implicit
	var sum uint64
	for u, user := range d.Users.hashes(0, "user") {
		values := d.Train.Values(u)
		for j, item := range d.Train.Items(u) {
			switch h := random.Mix(user + items[item]); {
			case values == nil || implicit && values[j] > 0:
				sum += h
			case !implicit:
				sum += random.Mix(h + uint64(math.Float32bits(values[j])))
			}
		}
	}
	return fmt.Sprintf("%016x", sum)
}

// hashes are the same for ids that a spreadsheet has respelled.
func (ids *IDs) hashes(seed uint64, kind string) []uint64 {
	seed = random.Hash(seed, kind)
	hashes := memory.Large[uint64](ids.Len())
	for i, id := range ids.sorted.each() {
		hashes[i] = random.Hash(seed, asNumber(id))
	}
	return hashes
}

// Notef adds a note to data that is being made.
func (d *Dataset) Notef(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}
