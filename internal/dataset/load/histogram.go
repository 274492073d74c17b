package load

import (
	"math"

	"github.com/evenhand-go/evenhand/internal/shard"
)

// histogram sums up the values of interactions. Its fields are exported for gob.
type histogram struct {
	Zeros, Ones, Negatives, MinusOnes, All int
	// Positives counts those above 0 by their leading 16 bits, so to within 1%.
	Positives shard.Raw[int]
}

func binOf(value float32) int { return int(math.Float32bits(value) >> 16) }

func (h *histogram) makeBins() {
	if h.Positives == nil {
		h.Positives = make([]int, binOf(float32(math.Inf(1))))
	}
}

func (h *histogram) count(values []float32) {
	if len(values) > 0 {
		h.makeBins()
	}
	// Values come in no order, so branches on them would be mispredicted.
	is := func(yes bool) int {
		if yes {
			return 1
		}
		return 0
	}
	bins, zeros, ones, negatives, minusOnes := h.Positives, 0, 0, 0, 0
	for _, v := range values {
		bits := int32(math.Float32bits(v))
		bins[bits&math.MaxInt32>>16] += is(bits > 0)
		zeros, negatives = zeros+is(bits == 0), negatives+is(bits < 0)
		ones, minusOnes = ones+is(uint32(bits) == math.Float32bits(1)), minusOnes+is(uint32(bits) == math.Float32bits(-1))
	}
	h.add(&histogram{zeros, ones, negatives, minusOnes, len(values), nil})
}

func (h *histogram) add(other *histogram) {
	*h = histogram{h.Zeros + other.Zeros, h.Ones + other.Ones, h.Negatives + other.Negatives, h.MinusOnes + other.MinusOnes, h.All + other.All, h.Positives}
	if other.Positives != nil {
		h.makeBins()
	}
	for bin, n := range other.Positives {
		h.Positives[bin] += n
	}
}

func histogramOf(sources []*source) *histogram {
	h := &histogram{}
	h.makeBins()
	for _, s := range sources {
		h.add(&s.Values)
	}
	return h
}

// isPartialCredit reports whether the values are 0, 1, 2 and perhaps 3, which is
// too few for the usual scales of ratings.
func (h *histogram) isPartialCredit() bool {
	twos, threes := h.Positives[binOf(2)], h.Positives[binOf(3)]
	return min(h.Zeros, h.Ones, twos) > 0 && h.Zeros+h.Ones+twos+threes == h.All
}

// isHeavyTailed reports whether five different values or more are over ten times
// the median. A scale has none such, and its codes for no answer are fewer.
func (h *histogram) isHeavyTailed() bool {
	const times, atLeast = 10, 5
	positives := h.All - h.Zeros - h.Negatives
	median, below := 0, 0
	for ; median < len(h.Positives)-1 && 2*(below+h.Positives[median]) < positives; median++ {
		below += h.Positives[median]
	}
	far := 0
	for _, n := range h.Positives[min(len(h.Positives)-1, binOf(times*math.Float32frombits(uint32(median)<<16)))+1:] {
		far += min(n, 1)
	}
	// A few counts are below 0 where returns are booked.
	return far >= atLeast && 10*h.Negatives < h.All
}
