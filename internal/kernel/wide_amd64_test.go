//go:build !purego

package kernel

import (
	"slices"
	"testing"
)

// Workers with and without AVX-512 must give the same bytes.
func TestWideKernelsGiveTheBitsOfAVX2(t *testing.T) {
	if !hasAVX512 {
		t.Log("this processor has no AVX-512, so AVX2 is compared with itself")
	}
	defer func(has bool) { hasAVX512 = has }(hasAVX512)
	s, has := newSampler(t), hasAVX512
	same := func(name string, start []float32, call func(out []float32)) {
		t.Helper()
		wide, narrow := s.clone(start), slices.Clone(start)
		hasAVX512 = has
		call(wide)
		hasAVX512 = false
		call(narrow)
		near(t, wide, narrow, 0, name, len(start))
	}
	for n := 16; n <= 80; n += 16 {
		for count := range 23 {
			table, rows, weights, x := s.matrix(9, n+count%2*16), s.rows(count, 9), s.vector(count), s.vector(n)
			same("GatherAxpy", x, func(y []float32) { GatherAxpy(y, weights, table, rows) })
			same("GatherGradient", s.vector(n), func(y []float32) { GatherGradient(y, x, weights, 0.5, -0.25, table, rows) })
		}
	}
	comparisons := s.comparisons(40, 5, 12)
	for _, cols := range descentWidths {
		same("DescendComparisons", s.vector(17*cols), func(data []float32) {
			all := Matrix{17, cols, data}
			DescendComparisons(all.Slice(0, 5), all.Slice(5, 17), comparisons, 0.01, 0.1)
		})
	}
	for rows := 1; rows <= 14; rows++ {
		for _, cols := range []int{64, 65, 128, 200} {
			a, b, start := s.matrix(rows, 11), s.matrix(11, cols), s.vector(rows*cols)
			same("MulAdd", start, func(c []float32) { MulAdd(Matrix{rows, cols, c}, a, b) })
			same("MulAddTN", start, func(c []float32) { MulAddTN(Matrix{rows, cols, c}, a.Transposed(), b) })
			same("MulNT", start, func(c []float32) { MulNT(Matrix{rows, cols, c}, a, b.Transposed()) })
		}
	}
}
