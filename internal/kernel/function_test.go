package kernel

import (
	"math"
	"testing"
)

// Expected values here come from package math, in float64.

func spread(lo, hi float64) []float32 {
	x := make([]float32, 20001)
	for i := range x {
		x[i] = float32(lo + (hi-lo)*float64(i)/float64(len(x)-1))
	}
	return x
}

func TestFunctionsAreAccurate(t *testing.T) {
	everySize := make([]float32, 20000)
	for i := range everySize {
		everySize[i] = math.Float32frombits(1 + uint32(i)*(0x7f800000/20000))
	}
	sin := func(dst, x []float32) { SinCos(dst, make([]float32, len(x)), x) }
	cos := func(dst, x []float32) { SinCos(make([]float32, len(x)), dst, x) }
	for _, c := range []struct {
		name  string
		f     func(dst, x []float32)
		exact func(float64) float64
		x     []float32
		// The error is measured against floor where the result is smaller.
		floor float64
	}{
		{"Exp", Exp, math.Exp, spread(-86.9, 88.7), 0},
		{"Sigmoid", Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, spread(-80, 80), 0},
		{"Log", Log, math.Log, everySize, 0},
		{"Log near 1", Log, math.Log, spread(0.5, 2), 0},
		{"sin", sin, math.Sin, spread(-10, 10), 0},
		{"cos", cos, math.Cos, spread(-10, 10), 0},
		{"far sin", sin, math.Sin, spread(-1e6, 1e6), 1},
		{"far cos", cos, math.Cos, spread(-1e6, 1e6), 1},
	} {
		got := make([]float32, len(c.x))
		c.f(got, c.x)
		for i, x := range c.x {
			want := c.exact(float64(x))
			if !(math.Abs(float64(got[i])-want) <= 3e-7*max(c.floor, math.Abs(want))) {
				t.Errorf("%s(%g) = %g, want %g", c.name, x, got[i], want)
				break
			}
		}
	}
}

func TestFunctionsAtTheirEnds(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	x, got := []float32{-inf, -1e30, -200, 0, 200, inf, nan}, make([]float32, 7)
	Exp(got, x)
	near(t, got, []float32{0, 0, 0, 1, inf, inf, nan}, 0, "Exp")
	Exp(got[:1], []float32{-87.1})
	near(t, got[:1], []float32{0}, 0, "Exp just under its range")
	Sigmoid(got, x)
	near(t, got, []float32{0, 0, 0, 0.5, 1, 1, nan}, 0, "Sigmoid")
	Log(got, []float32{-inf, -1, float32(math.Copysign(0, -1)), 0, 1, inf, nan})
	near(t, got, []float32{nan, nan, -inf, -inf, 0, inf, nan}, 0, "Log")
}

func TestSoftmax(t *testing.T) {
	s := newSampler(t)
	for cols := 1; cols < 36; cols++ {
		logits := s.matrix(130, cols)
		for i := range logits.Data {
			// Far under zero, an empty lane would be taken for the maximum.
			logits.Data[i] = 5*logits.Data[i] - 200*float32(i/cols%2)
		}
		want, wantSums := NewMatrix(130, cols), make([]float32, 130)
		for i := range logits.Rows {
			var total float64
			for _, z := range logits.Row(i) {
				total += math.Exp(float64(z))
			}
			for j, z := range logits.Row(i) {
				want.Row(i)[j] = float32(math.Exp(float64(z)) / total)
			}
			wantSums[i] = float32(math.Log(total))
		}
		sums := s.vector(130)
		Softmax(logits, logits, sums)
		near(t, logits.Data, want.Data, 5e-7, cols)
		near(t, sums, wantSums, 5e-7, cols, "sums")
	}
}
