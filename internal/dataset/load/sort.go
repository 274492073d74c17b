package load

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
)

// repeats counts the rows that repeat a pair, and the pairs whose values disagree.
type repeats struct{ Rows, Differing int }

// sorter orders one user's rows at a time.
type sorter struct {
	rows     dataset.Rows
	times    []float64
	feedback dataset.Feedback
	// counts makes room for the counts of implicit rows that came with no values.
	counts func() []float32

	itemBits int

	// A key is an item, and then the row that it was in.
	keys, spare []uint64
	value       []float32
	time        []float64
	entries     []entry
}

type entry struct {
	item  int32
	value float32
	time  float64
}

// sortRows sorts each user's items and makes one row of each repeated pair, in place.
func sortRows(ctx context.Context, rows dataset.Rows, times []float64, items int, feedback dataset.Feedback) (dataset.Rows, []float64, repeats, error) {
	counts := sync.OnceValue(func() []float32 { return dataset.Ones(len(rows.Item)) })
	sorters := parallel.NewScratch(ctx, func() *sorter {
		return &sorter{rows: rows, times: times, feedback: feedback, counts: counts, itemBits: bits.Len(uint(items))}
	})
	start := make([]int, len(rows.Start))
	var differing atomic.Int64
	err := progress.For(ctx, "sorting rows", rows.Users(), dataset.UserGrain, func(worker, lo, hi int) {
		s := sorters.Of(worker)
		for u := lo; u < hi; u++ {
			first, end := rows.Start[u], rows.Start[u+1]
			if start[u+1] = end - first; !s.sortDistinct(first, end) {
				kept, differ := s.sortRepeated(first, end)
				start[u+1] = kept
				differing.Add(int64(differ))
			}
		}
	})
	found := repeats{rows.Len() - dataset.Accumulate(start), int(differing.Load())}
	if found.Rows > 0 && err == nil {
		if rows.Value == nil {
			rows.Value = counts()
		}
		times = closeGaps(times, rows.Start, start)
		rows = dataset.Rows{Start: start, Item: closeGaps(rows.Item, rows.Start, start), Value: closeGaps(rows.Value, rows.Start, start)}
	}
	return rows, times, found, err
}

func closeGaps[T any](column []T, from, to []int) []T {
	if column == nil {
		return nil
	}
	for u := range len(to) - 1 {
		copy(column[to[u]:to[u+1]], column[from[u]:])
	}
	return column[:to[len(to)-1]]
}

// sortDistinct sorts the rows from first to end, unless an item repeats.
func (s *sorter) sortDistinct(first, end int) bool {
	items, ascends := s.rows.Item[first:end], 1
	for ascends < len(items) && items[ascends-1] < items[ascends] {
		ascends++
	}
	if ascends >= len(items) {
		return true
	}
	s.keys = memory.Resized(s.keys, len(items))
	for at, item := range items {
		s.keys[at] = uint64(item)<<32 | uint64(at)
	}
	s.sortKeys()
	for at := 1; at < len(items); at++ {
		if s.keys[at]>>32 == s.keys[at-1]>>32 {
			return false
		}
	}
	for at, key := range s.keys {
		items[at] = int32(key >> 32)
	}
	reorder(s.rows.Value, first, s.keys, &s.value)
	reorder(s.times, first, s.keys, &s.time)
	return true
}

// sortKeys is a radix sort, whose time for a row hardly grows with the number of items.
func (s *sorter) sortKeys() {
	const fewest, widest = 24, 8
	if len(s.keys) < fewest {
		slices.Sort(s.keys)
		return
	}
	width := parallel.Chunks(s.itemBits, parallel.Chunks(s.itemBits, widest))
	s.spare = memory.Resized(s.spare, len(s.keys))
	for shift := 32; shift < 32+s.itemBits; shift += width {
		var next [1 << widest]int32
		keys, sorted, mask := s.keys, s.spare, uint8(1<<width-1)
		for _, key := range keys {
			next[uint8(key>>(shift&63))&mask]++
		}
		sum := int32(0)
		for digit, n := range next[:int(mask)+1] {
			next[digit], sum = sum, sum+n
		}
		for _, key := range keys {
			digit := uint8(key>>(shift&63)) & mask
			sorted[next[digit]] = key
			next[digit]++
		}
		s.keys, s.spare = sorted, keys
	}
}

// reorder puts the rows of a column from first on, unless it is nil, in the order of the keys.
func reorder[T any](column []T, first int, keys []uint64, scratch *[]T) {
	if column == nil {
		return
	}
	*scratch = append((*scratch)[:0], column[first:first+len(keys)]...)
	for at, key := range keys {
		column[first+at] = (*scratch)[uint32(key)]
	}
}

// sortRepeated makes one row of each pair. Values are added in sorted order, not the file's.
func (s *sorter) sortRepeated(first, end int) (kept, differing int) {
	s.entries = s.entries[:0]
	for at := first; at < end; at++ {
		e := entry{item: s.rows.Item[at], value: 1}
		if s.rows.Value != nil {
			e.value = s.rows.Value[at]
		}
		if s.times != nil {
			e.time = s.times[at]
		}
		s.entries = append(s.entries, e)
	}
	slices.SortFunc(s.entries, func(a, b entry) int {
		if a.item != b.item {
			return int(a.item - b.item)
		}
		return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(a.value, b.value))
	})
	values := s.rows.Value
	if values == nil {
		values = s.counts()
	}
	for rest := s.entries; len(rest) > 0; kept++ {
		n := 1
		for n < len(rest) && rest[n].item == rest[0].item {
			n++
		}
		merge := latestMean
		if s.feedback == dataset.Implicit {
			merge = summedCount
		}
		value, differs := merge(rest[:n])
		if s.feedback == dataset.Responses {
			value = math.Round(value)
		}
		if s.rows.Item[first+kept], values[first+kept] = rest[0].item, float32(value); s.times != nil {
			s.times[first+kept] = rest[0].time
		}
		if rest = rest[n:]; differs {
			differing++
		}
	}
	return kept, differing
}

// latestMean returns the mean of a pair's latest values, which without times are all of them.
func latestMean(entries []entry) (mean float64, differs bool) {
	sum, n := 0.0, 0.0
	for _, e := range entries {
		if e.time == entries[0].time {
			sum, n = sum+float64(e.value), n+1
		}
		differs = differs || e.value != entries[0].value
	}
	return sum / n, differs
}

// summedCount adds up a pair's likes, unless its latest word is a dislike. A 0,
// such as a showing with no click, undoes no like.
func summedCount(entries []entry) (count float64, differs bool) {
	var likes, latest float64
	var disliked bool
	word := max(0, slices.IndexFunc(entries, func(e entry) bool { return e.value != 0 }))
	for _, e := range entries {
		if likes, disliked = likes+float64(max(0, e.value)), disliked || e.value < 0; e.time == entries[word].time {
			latest += float64(e.value)
		}
	}
	if latest <= 0 {
		return max(latest, -math.MaxFloat32), disliked && likes > 0
	}
	return min(likes, math.MaxFloat32), disliked
}
