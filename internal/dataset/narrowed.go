package dataset

import "slices"

// narrowed is the bulk of some data, under a model's ids.
type narrowed struct {
	*Dataset
	// users holds the index here of each of the data's users, or -1, and items the
	// data's index of each item here.
	users, items []int32
	fingerprint  string
}

// Narrowed returns d for work with one model's ids, with each row held once where
// d and its aligned copy would hold it twice. Its rows are read through Align
// alone, which for those ids costs nothing: its own parts keep only the rows that
// the model has no use for.
func (d *Dataset) Narrowed(users, items *IDs) *Dataset {
	aligned := d.Align(users, items)
	if aligned == d || d.narrowed != nil {
		return d
	}
	out, n := *d, &narrowed{Dataset: aligned, fingerprint: d.Fingerprint()}
	n.users, _ = d.Users.Match(aligned.Users)
	n.items, _ = aligned.Items.Match(d.Items)
	to, _ := d.Items.Match(aligned.Items)
	for p, part := range out.Parts() {
		all := *part
		*part = NewRows(all.Users(), all.Len()-aligned.Parts()[p].Len(), all.Value != nil)
		for u, own := range n.users {
			if own < 0 || len(aligned.Parts()[p].Items(int(own))) < len(all.Items(u)) {
				for at := all.Start[u]; at < all.Start[u+1]; at++ {
					if own < 0 || to[all.Item[at]] < 0 {
						part.add(all.Item[at], all, at)
					}
				}
			}
			part.Start[u+1] = part.Len()
		}
	}
	out.narrowed = n
	return &out
}

// reindexed is that of part p, with from and to in the indexes of the whole data.
func (n *narrowed) reindexed(p int, from, to []int32) Rows {
	through := func(list, index []int32) []int32 {
		list = slices.Clone(list)
		for i, at := range list {
			if at >= 0 {
				list[i] = index[at]
			}
		}
		return list
	}
	return n.Parts()[p].Reindexed(through(from, n.users), through(n.items, to))
}
