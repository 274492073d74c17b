package dataset

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"
	"sync"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/shard"
)

const (
	// An id that spells a whole number under wholeLimit is its own code, and needs no lookup.
	wholeLimit = 1 << 27
	// Other ids go to one of 1<<interningBits interners, each with a lock.
	interningBits = 5
	// warmedAtOnce ids' slots and texts stay in the first-level cache.
	warmedAtOnce = 128
)

// A Numbering gives codes to the ids of a column that several goroutines read,
// each through its own Coder. Codes depend on timing, and the indexes that Finish
// makes of them do not.
type Numbering struct {
	seed      maphash.Seed
	interners [1 << interningBits]struct {
		sync.Mutex
		*Interner
	}
	coders []*Coder
}

// NewNumbering returns one that has seen no id.
func NewNumbering() *Numbering {
	n := &Numbering{seed: maphash.MakeSeed()}
	for i := range n.interners {
		n.interners[i].Interner = NewInterner()
	}
	return n
}

// A Coder gathers one goroutine's ids. It looks texts up many at a time, which
// costs about the same among ten million ids as among ten thousand.
type Coder struct {
	numbering *Numbering
	codes     []int32
	// wholes has a bit for each whole number seen.
	wholes []uint64
	// waiting are the ids in text that have no code yet, and repeats the places
	// whose id is that of the place before.
	text           []byte
	waiting, dealt []keyed
	repeats        []int32
	lastStart, end int
	warmed         uint64
	_              parallel.Gap
}

// keyed is the id text[start:end], of the place at.
type keyed struct {
	key            uint64
	start, end, at int32
}

// NewCoder must not overlap with other calls of it.
func (n *Numbering) NewCoder() *Coder {
	n.coders = append(n.coders, &Coder{numbering: n})
	return n.coders[len(n.coders)-1]
}

// Len returns the number of ids since the last Take.
func (c *Coder) Len() int { return len(c.codes) }

// AddWhole adds the id that spells a number, unless it returns false.
func (c *Coder) AddWhole(number int64) bool {
	if uint64(number) >= wholeLimit {
		return false
	}
	if word := int(number >> 6); word >= len(c.wholes) {
		c.wholes = append(c.wholes, make([]uint64, word+1-len(c.wholes))...)
	}
	c.wholes[number>>6] |= 1 << (number & 63)
	c.codes = append(c.codes, int32(number))
	return true
}

// plainWhole returns the number that id spells in up to nine digits with no padding, or -1.
func plainWhole(id []byte) (number int64) {
	if len(id) == 0 || len(id) > 9 || len(id) > 1 && id[0] == '0' {
		return -1
	}
	for _, digit := range id {
		if digit -= '0'; digit > 9 {
			return -1
		}
		number = 10*number + int64(digit)
	}
	return number
}

// Add adds any id.
func (c *Coder) Add(id []byte) {
	const mostWaiting, mostText = 1 << 13, 1 << 20
	if c.AddWhole(plainWhole(id)) {
		return
	}
	at := len(c.codes)
	c.codes = append(c.codes, 0)
	if at == c.end && len(c.waiting) > 0 && string(id) == string(c.text[c.lastStart:]) {
		c.repeats, c.end = append(c.repeats, int32(at)), at+1
		return
	}
	if len(c.waiting) == mostWaiting || len(c.text) > mostText {
		c.lookUp()
	}
	c.lastStart, c.end, c.text = len(c.text), at+1, append(c.text, id...)
	c.waiting = append(c.waiting, keyed{keyOf(c.numbering.seed, id), int32(c.lastStart), int32(len(c.text)), int32(at)})
}

// internerOf takes bits that no interner's home does.
func internerOf(key uint64) int { return int(mixed(key) >> 30 & (1<<interningBits - 1)) }

func (c *Coder) lookUp() {
	var next [1<<interningBits + 1]int
	for _, id := range c.waiting {
		next[internerOf(id.key)+1]++
	}
	Accumulate(next[:])
	starts := next
	c.dealt = memory.Resized(c.dealt, len(c.waiting))
	for _, id := range c.waiting {
		c.dealt[next[internerOf(id.key)]] = id
		next[internerOf(id.key)]++
	}
	for i := range c.numbering.interners {
		c.intern(i, c.dealt[starts[i]:starts[i+1]])
	}
	for _, at := range c.repeats {
		c.codes[at] = c.codes[at-1]
	}
	c.text, c.waiting, c.repeats, c.lastStart = c.text[:0], c.waiting[:0], c.repeats[:0], 0
}

// intern gives text ids their codes, which are negative.
func (c *Coder) intern(interner int, ids []keyed) {
	in := &c.numbering.interners[interner]
	in.Lock()
	defer in.Unlock()
	for some := range slices.Chunk(ids, warmedAtOnce) {
		c.warmed |= in.warm(some)
		for _, id := range some {
			c.codes[id.at] = ^(in.add(id.key, c.text[id.start:id.end])<<interningBits | int32(interner))
		}
	}
}

// Take returns the codes of the ids since its last call, in no more memory than they need.
func (c *Coder) Take() []int32 {
	c.lookUp()
	codes := slices.Clone(c.codes)
	c.codes = c.codes[:0]
	return codes
}

// An Index turns a Numbering's codes into indexes. Its fields are exported for gob.
type Index struct {
	// An id's position is its rank among Wholes, where Before counts the bits of
	// the earlier words, or else its number plus the First of its interner.
	Wholes shard.Raw[uint64]
	Before shard.Raw[int32]
	First  [1 << interningBits]int32
	// Of holds the index of each position, and is nil where they are the same.
	Of shard.Raw[int32]
}

// Finish returns the ids that were taken from the coders.
func (n *Numbering) Finish() (*IDs, Index) {
	var x Index
	for _, c := range n.coders {
		x.Wholes = append(x.Wholes, make([]uint64, max(0, len(c.wholes)-len(x.Wholes)))...)
		for i, word := range c.wholes {
			x.Wholes[i] |= word
		}
	}
	wholes := 0
	x.Before = make([]int32, len(x.Wholes))
	for i, word := range x.Wholes {
		x.Before[i], wholes = int32(wholes), wholes+bits.OnesCount64(word)
	}
	all := wholes
	for i := range n.interners {
		x.First[i], all = int32(all), all+n.interners[i].Len()
	}
	bytes := wholes * len(strconv.Itoa(64*len(x.Wholes)))
	for i := range n.interners {
		bytes += len(n.interners[i].text)
	}
	names := newIDList(all, bytes)
	spell(&names, x.Wholes)
	for i := range n.interners {
		for j := range n.interners[i].Len() {
			names.Add(string(n.interners[i].At(int32(j))))
		}
	}
	if all == wholes {
		return &IDs{names}, x
	}
	ids, index := names.Number()
	x.Of = index
	return ids, x
}

// spell adds the numbers that have a bit.
func spell(names *IDList, set []uint64) {
	var digits [20]byte
	for i, word := range set {
		for ; word != 0; word &= word - 1 {
			names.Add(string(strconv.AppendInt(digits[:0], int64(i<<6+bits.TrailingZeros64(word)), 10)))
		}
	}
}

// Then makes x give index[i] where it gave i. Nil changes nothing.
func (x *Index) Then(index []int32) {
	if x.Of == nil {
		x.Of = slices.Clone(index)
	} else if index != nil {
		Renumber(x.Of, index)
	}
}

// Apply replaces each code by its index.
func (x *Index) Apply(codes []int32) {
	wholes, before := x.Wholes, x.Before
	for i, code := range codes {
		if code >= 0 {
			codes[i] = before[code>>6] + int32(bits.OnesCount64(wholes[code>>6]&(1<<(code&63)-1)))
		} else {
			codes[i] = x.First[^code&(1<<interningBits-1)] + ^code>>interningBits
		}
	}
	if x.Of != nil {
		Renumber(codes, x.Of)
	}
}
