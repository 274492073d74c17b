package dataset

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/evenhand-go/evenhand/internal/memory"
)

// Interner numbers distinct strings in the order that they arrive. It is a few
// times faster than a map, because ids of up to seven bytes are their own key.
type Interner struct {
	slots []slot
	shift uint
	seed  maphash.Seed
	// String i is text[ends[i]:ends[i+1]].
	text []byte
	ends []int
}

type slot struct {
	// Key is never zero in a slot that is in use.
	key   uint64
	index int32
}

// NewInterner returns one that holds no string.
func NewInterner() *Interner {
	return &Interner{slots: make([]slot, 16), shift: 64 - 4, seed: maphash.MakeSeed(), ends: []int{0}}
}

// Len returns the number of strings.
func (in *Interner) Len() int { return len(in.ends) - 1 }

// At returns the string with number i.
func (in *Interner) At(i int32) []byte { return in.text[in.ends[i]:in.ends[i+1]] }

func mixed(key uint64) uint64 { return (key ^ key>>29) * 0x9e3779b97f4a7c15 }

func (in *Interner) home(key uint64) int { return int(mixed(key) >> in.shift) }

// hashed marks the key of a string that is too long to be its own.
const hashed = 1 << 63

func keyOf(seed maphash.Seed, s []byte) uint64 {
	n := len(s)
	switch {
	case n > 7:
		return maphash.Bytes(seed, s) | hashed
	case cap(s) >= 8:
		return binary.LittleEndian.Uint64(s[:8])&(1<<(8*n)-1) | uint64(n+1)<<56
	}
	var padded [8]byte
	copy(padded[:], s)
	return binary.LittleEndian.Uint64(padded[:]) | uint64(n+1)<<56
}

// Add returns the number of s.
func (in *Interner) Add(s []byte) int32 { return in.add(keyOf(in.seed, s), s) }

// warm reads what add will for these keys. No load here waits for a branch, so
// their cache misses overlap. The result only keeps the loads from being dropped.
func (in *Interner) warm(ids []keyed) (sum uint64) {
	for _, id := range ids {
		sum |= in.slots[in.home(id.key)].key
	}
	for i := 0; sum&hashed != 0 && i < len(ids); i++ {
		sum |= uint64(in.text[min(in.ends[in.slots[in.home(ids[i].key)].index], len(in.text)-1)])
	}
	return sum
}

func (in *Interner) add(key uint64, s []byte) int32 {
	at := in.home(key)
	for ; in.slots[at].key != 0; at = (at + 1) & (len(in.slots) - 1) {
		if found := in.slots[at]; found.key == key && (len(s) <= 7 || string(in.At(found.index)) == string(s)) {
			return found.index
		}
	}
	index := int32(in.Len())
	in.slots[at] = slot{key, index}
	in.text = append(in.text, s...)
	in.ends = append(in.ends, len(in.text))
	if 2*in.Len() > len(in.slots) {
		in.grow()
	}
	return index
}

func (in *Interner) grow() {
	old := in.slots
	in.slots, in.shift = memory.Large[slot](2*len(old)), in.shift-1
	for _, s := range old {
		if s.key == 0 {
			continue
		}
		at := in.home(s.key)
		for in.slots[at].key != 0 {
			at = (at + 1) & (len(in.slots) - 1)
		}
		in.slots[at] = s
	}
}

// Strings returns the strings by number.
func (in *Interner) Strings() []string {
	text, all := string(in.text), make([]string, in.Len())
	for i := range all {
		all[i] = text[in.ends[i]:in.ends[i+1]]
	}
	return all
}

// UpTo returns 0, 1, …, n−1.
func UpTo[T int | int32](n int) []T {
	all := memory.Large[T](n)
	for i := range all {
		all[i] = T(i)
	}
	return all
}

// Renumber replaces each number in list by its entry in index.
func Renumber(list, index []int32) {
	for i, old := range list {
		list[i] = index[old]
	}
}
