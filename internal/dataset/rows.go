package dataset

// Rows holds interactions by user, each user's items ascending and distinct.
type Rows struct {
	// Start has one entry per user and one more: user u's interactions are at
	// Start[u] to Start[u+1].
	Start []int
	Item  []int32
	// Value is nil where the data has no values.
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

// Transposed returns the same interactions by item, with users in Item.
func (r Rows) Transposed(items int) Rows {
	out := Rows{Start: make([]int, items+1), Item: make([]int32, r.Len())}
	if r.Value != nil {
		out.Value = make([]float32, r.Len())
	}
	for _, item := range r.Item {
		out.Start[item+1]++
	}
	next := make([]int, items)
	for item := range items {
		next[item] = out.Start[item]
		out.Start[item+1] += out.Start[item]
	}
	for u := range r.Users() {
		for at := r.Start[u]; at < r.Start[u+1]; at++ {
			to := next[r.Item[at]]
			next[r.Item[at]]++
			out.Item[to] = int32(u)
			if r.Value != nil {
				out.Value[to] = r.Value[at]
			}
		}
	}
	return out
}
