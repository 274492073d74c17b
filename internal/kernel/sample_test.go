package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// A sampler makes random inputs that each end at a fence. It reuses its memory,
// so only the last 16 are valid.
type sampler struct {
	*rand.Rand
	slots [16][]float32
	next  int
}

func newSampler(t testing.TB) *sampler {
	s := &sampler{Rand: rand.New(rand.NewPCG(1, 2))}
	for i := range s.slots {
		s.slots[i] = fenced(t, 1<<20)
	}
	return s
}

func (s *sampler) take(n int) []float32 {
	s.next++
	slot := s.slots[s.next%len(s.slots)]
	return slot[len(slot)-n:]
}

func (s *sampler) vector(n int) []float32 {
	x := s.take(n)
	for i := range x {
		x[i] = 2*s.Float32() - 1
	}
	return x
}

func (s *sampler) clone(x []float32) []float32 {
	out := s.take(len(x))
	copy(out, x)
	return out
}

func (s *sampler) matrix(rows, cols int) Matrix { return Matrix{rows, cols, s.vector(rows * cols)} }

// rows lists n rows, with repeats, and ends with the one at the fence.
func (s *sampler) rows(n, height int) []int32 {
	rows := make([]int32, n)
	for j := range rows {
		rows[j] = s.Int32N(int32(height))
	}
	if n > 0 {
		rows[n-1] = int32(height - 1)
	}
	return rows
}

// near fails unless got is within tolerance·(1 + |want|) of want. A tolerance
// of 0 asks for the same numbers.
func near(t *testing.T, got, want []float32, tolerance float64, what ...any) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%v: got %d numbers, want %d", what, len(got), len(want))
	}
	for i := range want {
		g, w := float64(got[i]), float64(want[i])
		if g == w || math.IsNaN(g) && math.IsNaN(w) {
			continue
		}
		if math.IsInf(w, 0) || !(math.Abs(g-w) <= tolerance*(1+math.Abs(w))) {
			t.Fatalf("%v: [%d] is %g, want %g", what, i, g, w)
		}
	}
}
