package kernel

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// measure reports the speed of call, which does flops operations, and its share
// of the peak. Bursts of call and of the peak loop take turns, and each side's
// median counts, so that a change of clock speed or a busy neighbour hits both
// or neither. Where flops is 0 it reports the time alone.
func measure(b *testing.B, name string, flops int, call func()) {
	b.Run(name, func(b *testing.B) {
		burst := func(calls int) time.Duration {
			start := time.Now()
			for range calls {
				call()
			}
			return time.Since(start)
		}
		calls := 1
		for burst(calls); burst(calls) < 100*time.Microsecond; {
			calls *= 2
		}
		var times, peaks []float64
		for b.Loop() {
			times = append(times, float64(burst(calls))/float64(calls))
			start := time.Now()
			peaks = append(peaks, float64(peak(20_000))/float64(max(1, time.Since(start))))
		}
		b.ReportMetric(median(times), "ns/op")
		if speed, top := float64(flops)/median(times), median(peaks); flops > 0 {
			b.ReportMetric(speed, "GFLOP/s")
			if top > 0 {
				b.ReportMetric(100*speed/top, "%peak")
			}
		}
	})
}

func median(x []float64) float64 {
	slices.Sort(x)
	return x[len(x)/2]
}

// Benchmarks run on the heap's memory, as callers do.
func (s *sampler) heap(rows, cols int) Matrix {
	m := NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = 2*s.Float32() - 1
	}
	return m
}

func (sh shape) String() string { return fmt.Sprintf("%dx%dx%d", sh.rows, sh.depth, sh.cols) }
func (sh shape) flops() int     { return 2 * sh.rows * sh.depth * sh.cols }

func BenchmarkMul(b *testing.B) {
	s := newSampler(b)
	all := []shape{{6040, 64, 128}, {256, 512, 256}, {256, 1, 32}, {256, 8, 32}, {1, 65, 65}, {1, 8, 65}}
	for _, cols := range []int{1, 2, 7, 8, 9, 17, 21, 24, 32, 65, 66} {
		all = append(all, shape{256, 32, cols})
	}
	for _, sh := range all {
		x, w, y := s.heap(sh.rows, sh.depth), s.heap(sh.depth, sh.cols), s.heap(sh.rows, sh.cols)
		measure(b, sh.String(), sh.flops(), func() { Mul(y, x, w) })
	}
}

func BenchmarkMulAddTN(b *testing.B) {
	s := newSampler(b)
	for _, sh := range []shape{{32, 6040, 8}, {32, 6040, 1}, {32, 6040, 2}, {8, 6040, 32}, {32, 6040, 21}, {65, 6040, 65}, {128, 256, 64}, {512, 256, 256}} {
		x, dy, w := s.heap(sh.depth, sh.rows), s.heap(sh.depth, sh.cols), s.heap(sh.rows, sh.cols)
		measure(b, sh.String(), sh.flops(), func() { MulAddTN(w, x, dy) })
	}
}

func BenchmarkMulNT(b *testing.B) {
	s := newSampler(b)
	for _, sh := range []shape{{256, 8, 32}, {256, 64, 128}, {256, 256, 512}, {8, 64, 128}} {
		dy, w, dx := s.heap(sh.rows, sh.depth), s.heap(sh.cols, sh.depth), s.heap(sh.rows, sh.cols)
		measure(b, sh.String(), sh.flops(), func() { MulNT(dx, dy, w) })
	}
}

func BenchmarkMulPacked(b *testing.B) {
	s := newSampler(b)
	for _, sh := range []shape{{48, 65, 3706}, {96, 65, 1024}, {48, 9, 3706}, {1, 65, 3706}, {1, 65, 100_000}} {
		users, items, scores := s.heap(sh.rows, sh.depth), Pack(s.heap(sh.cols, sh.depth)), s.heap(sh.rows, sh.cols)
		measure(b, sh.String(), sh.flops(), func() { MulPacked(scores, users, items) })
	}
}

func BenchmarkGather(b *testing.B) {
	s := newSampler(b)
	const count = 128
	for _, size := range [][2]int{{3706, 9}, {1024, 64}, {3706, 64}, {3706, 65}, {100_000, 65}} {
		height, n := size[0], size[1]
		table, x, weights, out := s.heap(height, n), s.heap(1, n).Data, s.heap(1, count).Data, make([]float32, max(n, count))
		// Each call gets other rows, or they would all be in the nearest cache.
		all, at := s.rows(1024*count, height), 0
		rows := func() []int32 {
			at = (at + count) % len(all)
			return all[at : at+count]
		}
		name := fmt.Sprintf("/%dx%d", height, n)
		measure(b, "Dot"+name, 2*count*n, func() { GatherDot(out, x, table, rows()) })
		measure(b, "Axpy"+name, 2*count*n, func() { GatherAxpy(out[:n], weights, table, rows()) })
		measure(b, "DotAndAxpy"+name, 4*count*n, func() { GatherGradient(out[:n], x, weights, 0, 0, table, rows()) })
		measure(b, "Scatter"+name, 2*count*n, func() { ScatterAxpy(table, rows(), weights, x) })
	}
}

func BenchmarkDescendCells(b *testing.B) {
	s := newSampler(b)
	const height, width, count = 512, 64, 4096
	side := func() *Side {
		return &Side{Table: s.heap(height, width), Rate: slices.Repeat([]float32{1e-6}, width), Decay: make([]float32, height)}
	}
	users, items, cells := side(), side(), s.cells(count, height, height)
	measure(b, "64", 12*width*count, func() { DescendCells(users, items, cells) })
}

func BenchmarkDescendComparisons(b *testing.B) {
	s := newSampler(b)
	const height, width = 1024, 64
	users, items, comparisons := s.heap(height, width), s.heap(height, width), s.comparisons(1024, height, height)
	measure(b, "64", 0, func() { DescendComparisons(users, items, comparisons, 1e-6, 0) })
}

func BenchmarkVector(b *testing.B) {
	s := newSampler(b)
	for _, n := range []int{3, 9, 65, 1024} {
		x, y := s.heap(1, n).Data, s.heap(1, n).Data
		measure(b, fmt.Sprint("Dot/", n), 2*n, func() { Dot(x, y) })
		measure(b, fmt.Sprint("Axpy/", n), 2*n, func() { Axpy(1e-3, x, y) })
	}
}

func BenchmarkOn1024Numbers(b *testing.B) {
	s := newSampler(b)
	x, y, z, v := squares(s.heap(1, 1024).Data), s.heap(1, 1024).Data, s.heap(1, 1024).Data, make([]float32, 1024)
	measure(b, "Exp", 0, func() { Exp(y, x) })
	measure(b, "Sigmoid", 0, func() { Sigmoid(y, x) })
	measure(b, "Log", 0, func() { Log(y, x) })
	measure(b, "SinCos", 0, func() { SinCos(y, z, x) })
	measure(b, "LeakyReLU", 0, func() { LeakyReLU(y, x, 0.1) })
	marks := make([]uint64, 16)
	measure(b, "MarkAbove", 0, func() { MarkAbove(marks, x, 2) })
	measure(b, "Softmax/2", 0, func() { Softmax(Matrix{512, 2, y}, Matrix{512, 2, x}, z) })
	measure(b, "Softmax/8", 0, func() { Softmax(Matrix{128, 8, y}, Matrix{128, 8, x}, z) })
	measure(b, "Adam", 0, func() { Adam(y, x, z, v, testStep) })
}

func BenchmarkRidge(b *testing.B) {
	s := newSampler(b)
	const n, count = 65, 128
	table, rows, weights := s.heap(3706, n), s.rows(count, 3706), squares(s.heap(1, count).Data)
	system, factor, right, x := NewMatrix(n, n), NewMatrix(n, n), s.heap(1, n).Data, make([]float32, n)
	GatherOuter(system, nil, table, rows)
	measure(b, "GatherOuter", count*n*(n+1), func() { GatherOuter(factor, nil, table, rows) })
	measure(b, "GatherOuter/weighted", count*n*(n+1), func() { GatherOuter(factor, weights, table, rows) })
	measure(b, "Cholesky", n*n*n/3, func() {
		copy(factor.Data, system.Data)
		if !Cholesky(factor) {
			b.Fatal("not positive definite")
		}
	})
	measure(b, "CholeskySolve", 2*n*n, func() {
		copy(x, right)
		CholeskySolve(factor, x)
	})
}
