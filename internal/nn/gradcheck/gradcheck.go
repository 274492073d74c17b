// Package gradcheck compares hand-written gradients with finite differences,
// for tests.
package gradcheck

import (
	"math"
	"slices"
	"testing"
)

const (
	// tolerance is a share of the entry plus a tenth of the largest entry.
	tolerance = 0.01
	// maxChecked bounds the cost on long slices.
	maxChecked = 200
	// shortStep is the longest over which curvature leaves a one-sided difference exact enough.
	shortStep = 1e-3
)

// steps are tried in turn: a long one drowns float32 rounding, and a short one
// stays on one side of a kink, such as ReLU's.
var steps = []float32{1e-2, 3e-3, 1e-3, 3e-2, 3e-4, 1e-4}

// Check fails the test unless grad is the gradient of loss in x. It changes x
// in place, calls loss, and restores x; loss may overwrite grad. A gradient of
// all zeros fails, since it shows nothing. Of a long x, about 200 evenly spread
// entries are checked. Keep x near 1 in size, and sum the loss in float64.
func Check(t testing.TB, name string, x, grad []float32, loss func() float64) {
	t.Helper()
	if len(grad) != len(x) {
		t.Errorf("%s: the gradient has %d entries for %d parameters", name, len(grad), len(x))
		return
	}
	grad = slices.Clone(grad)
	var largest float64
	for _, g := range grad {
		largest = max(largest, math.Abs(float64(g)))
	}
	if !(largest > 0) || math.IsInf(largest, 0) {
		t.Errorf("%s: the gradient's largest entry is %g", name, largest)
		return
	}
	// An odd stride does not keep to the same columns of a table of even width.
	for i := 0; i < len(x); i += len(x)/maxChecked | 1 {
		want := float64(grad[i])
		if got, ok := agrees(&x[i], want, tolerance*(math.Abs(want)+largest/10), loss); !ok {
			t.Errorf("%s[%d]: the gradient is %g, finite differences give %g", name, i, want, got)
			return
		}
	}
}

// agrees returns the finite difference nearest to want, and whether it is
// within allowed. Beside a kink, only the difference on the other side is right.
func agrees(x *float32, want, allowed float64, loss func() float64) (float64, bool) {
	centre := *x
	defer func() { *x = centre }()
	nearest, here := math.Inf(1), loss()
	for _, step := range steps {
		high, low := centre+step, centre-step
		*x = high
		above := loss()
		*x = low
		below := loss()
		slopes := []float64{(above - below) / float64(high-low)}
		if step <= shortStep {
			slopes = append(slopes, (above-here)/float64(high-centre), (here-below)/float64(centre-low))
		}
		for _, slope := range slopes {
			if math.Abs(slope-want) < math.Abs(nearest-want) {
				nearest = slope
			}
		}
		if math.Abs(nearest-want) <= allowed {
			return nearest, true
		}
	}
	return nearest, false
}
