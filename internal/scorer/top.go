package scorer

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/rank"
)

// userBlock users' scores for one block of items stay in the second-level cache.
const userBlock = 48

// An index takes about as long to make as 500 users take to rank, and with few
// items there is little to skip.
const indexedUsers, indexedItems = 1024, 16 * ItemBlock

// Top ranks all items for each of the users, who are rows of vectors and of
// hide (nil means everyone), and returns each one's best k, best first, with
// ties going to the lower item. A user's items in hide are left out, so a list
// may be shorter; the zero Rows hides nothing.
func Top(ctx context.Context, s Scorer, vectors kernel.Matrix, users []int32, hide dataset.Rows, k int) ([][]rank.Entry, error) {
	n := len(users)
	if users == nil {
		n = vectors.Rows
	}
	k = min(k, s.Items().Rows)
	lists, entries := make([][]rank.Entry, n), make([]rank.Entry, n*k)
	if b, ok := s.(*Bilinear); ok && b.table.Rows >= indexedItems && n >= indexedUsers {
		b.indexing.Do(func() { b.index.Store(indexFor(b, vectors, k)) })
	}
	rankers := parallel.NewScratch(ctx, func() *Ranker { return NewRanker(s, userBlock) })
	err := progress.For(ctx, "ranking", n, userBlock, func(worker, lo, hi int) {
		r := rankers.Of(worker)
		for at := lo; at < hi; at++ {
			u := at
			if users != nil {
				u = int(users[at])
			}
			var seen []int32
			if hide.Start != nil {
				seen = hide.Items(u)
			}
			r.load(at-lo, vectors.Row(u), seen, entries[at*k:at*k:(at+1)*k])
		}
		r.run(lists[lo:hi])
	})
	return lists, err
}

// Ranker is one goroutine's scratch space for ranking.
type Ranker struct {
	pass      Pass
	items     int
	users     kernel.Matrix
	scores    []float32
	hide      [][]int32
	selectors []rank.Selector
	// index is nil unless the scorer had one when the ranker was made. reached
	// holds the users who score one of its groups.
	index   *index
	reached kernel.Matrix
}

// NewRanker returns a ranker for up to block users at a time.
func NewRanker(s Scorer, block int) *Ranker {
	r := &Ranker{
		pass:      s.NewPass(),
		items:     s.Items().Rows,
		users:     kernel.NewMatrix(block, s.Dim()),
		scores:    make([]float32, block*ItemBlock),
		hide:      make([][]int32, block),
		selectors: make([]rank.Selector, block),
	}
	if b, ok := s.(*Bilinear); ok && block <= userBlock {
		r.index = b.index.Load()
	}
	return r
}

// Top returns one user's list exactly as the function Top does. hide ascends.
func (r *Ranker) Top(vector []float32, hide []int32, k int) []rank.Entry {
	var list [1][]rank.Entry
	r.load(0, vector, hide, make([]rank.Entry, min(k, r.items)))
	r.run(list[:])
	return list[0]
}

func (r *Ranker) load(slot int, vector []float32, hide []int32, into []rank.Entry) {
	copy(r.users.Row(slot), vector)
	r.hide[slot] = hide
	r.selectors[slot].Reset(into)
}

func (r *Ranker) run(lists [][]rank.Entry) {
	if r.index != nil {
		r.rankByIndex(r.index, len(lists))
	} else {
		r.rankAll(len(lists))
	}
	for slot := range lists {
		lists[slot] = r.selectors[slot].Best()
	}
}

// rankAll offers every item to the first n users' selectors.
func (r *Ranker) rankAll(n int) {
	for first := 0; first < r.items; first += ItemBlock {
		width := min(ItemBlock, r.items-first)
		scores := kernel.Matrix{Rows: n, Cols: width, Data: r.scores[:n*width]}
		r.pass.ScoreRange(r.users.Slice(0, n), first, scores)
		for slot := range n {
			row, hide := scores.Row(slot), r.hide[slot]
			for ; len(hide) > 0 && int(hide[0]) < first+width; hide = hide[1:] {
				row[int(hide[0])-first] = rank.Hidden()
			}
			r.hide[slot] = hide
			r.selectors[slot].Scan(first, row)
		}
	}
}
