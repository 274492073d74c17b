package gradcheck

import (
	"math"
	"slices"
	"testing"
)

type recorder struct {
	testing.TB
	failed bool
}

func (r *recorder) Errorf(string, ...any) { r.failed = true }

func TestOnlyTheRightGradientPasses(t *testing.T) {
	for _, c := range []struct {
		name string
		grad []float32
		pass bool
	}{
		{"right", []float32{2, 3, 1}, true},
		{"3% off", []float32{2, 3.09, 1}, false},
		{"wrong side of a kink", []float32{2, 3, -1}, false},
		{"zero", []float32{0, 0, 0}, false},
		{"NaN", []float32{2, float32(math.NaN()), 1}, false},
		{"short", []float32{2, 3}, false},
	} {
		start := []float32{1, -1, 0.002}
		x, r := slices.Clone(start), &recorder{TB: t}
		Check(r, "x", x, c.grad, func() float64 {
			return math.Pow(float64(x[0]), 2) + math.Pow(float64(x[1]), 3) + math.Abs(float64(x[2]))
		})
		if r.failed == c.pass || !slices.Equal(x, start) {
			t.Errorf("%s: failed is %v, and x is left at %v", c.name, r.failed, x)
		}
	}
}
