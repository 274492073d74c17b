package dataset

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"unsafe"

	"github.com/evenhand-go/evenhand/internal/memory"
)

// An IDList holds ids in any order, in one buffer. That takes half the memory of
// a string for each, and gives the collector nothing to follow.
type IDList struct {
	// Id i ends at text[ends[i]], and the first starts at text[first]. No byte is written twice.
	text  []byte
	first int64
	ends  []int64
}

func newIDList(count, bytes int) IDList {
	return IDList{text: memory.Large[byte](bytes)[:0], ends: memory.Large[int64](count)[:0]}
}

func listOf(names []string) IDList {
	bytes := 0
	for _, name := range names {
		bytes += len(name)
	}
	l := newIDList(len(names), bytes)
	for _, name := range names {
		l.Add(name)
	}
	return l
}

// Add appends an id.
func (l *IDList) Add(id string) {
	l.text = append(memory.Grown(l.text, len(id)), id...)
	l.ends = append(memory.Grown(l.ends, 1), int64(len(l.text)))
}

// Len returns the number of ids.
func (l *IDList) Len() int { return len(l.ends) }

func (l *IDList) start(i int) int64 {
	if i == 0 {
		return l.first
	}
	return l.ends[i-1]
}

// At returns the id with index i.
func (l *IDList) At(i int) string {
	id := l.text[l.start(i):l.ends[i]]
	return unsafe.String(unsafe.SliceData(id), len(id))
}

func (l *IDList) each() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < l.Len() && yield(i, l.At(i)); i++ { //nolint:revive // yield is the body
		}
	}
}

func (l *IDList) contains(is func(string) bool) bool {
	for _, id := range l.each() {
		if is(id) {
			return true
		}
	}
	return false
}

// disorder returns the first id that does not come after the one before it, or -1.
func (l *IDList) disorder() int {
	for i := 1; i < l.Len(); i++ {
		if CompareIDs(l.At(i-1), l.At(i)) >= 0 {
			return i
		}
	}
	return -1
}

// Number returns the distinct ids, and the index of each in the list, which it may adopt.
func (l *IDList) Number() (*IDs, []int32) {
	if l.disorder() < 0 {
		return &IDs{*l}, UpTo[int32](l.Len())
	}
	// Most comparisons are settled by the length and the first bytes after any
	// that all share, such as "user-", with no look at the text.
	type placed struct {
		high, low uint32
		at        int32
	}
	shared := l.At(0)
	for _, id := range l.each() {
		for len(id) < len(shared) || id[:len(shared)] != shared {
			shared = shared[:len(shared)-1]
		}
	}
	order := memory.Large[placed](l.Len())
	for i, id := range l.each() {
		var start [8]byte
		if start[0] = byte(min(len(id), math.MaxUint8)); start[0] < math.MaxUint8 {
			copy(start[1:], id[len(shared):])
		}
		order[i] = placed{binary.BigEndian.Uint32(start[:]), binary.BigEndian.Uint32(start[4:]), int32(i)}
	}
	compare := func(a, b placed) int {
		if x, y := uint64(a.high)<<32|uint64(a.low), uint64(b.high)<<32|uint64(b.low); x != y {
			return cmp.Compare(x, y)
		}
		return CompareIDs(l.At(int(a.at)), l.At(int(b.at)))
	}
	slices.SortFunc(order, compare)
	sorted, index := newIDList(l.Len(), len(l.text)), memory.Large[int32](l.Len())
	for i, p := range order {
		if i == 0 || compare(order[i-1], p) != 0 {
			sorted.Add(l.At(int(p.at)))
		}
		index[p.at] = int32(sorted.Len() - 1)
	}
	return &IDs{sorted}, index
}

// Number is IDList.Number for names.
func Number(names []string) (*IDs, []int32) { return new(listOf(names)).Number() }
