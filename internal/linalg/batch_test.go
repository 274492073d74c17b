package linalg

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/nn/gradcheck"
)

func TestBatchComesOutWhite(t *testing.T) {
	x := correlated(1500, 9, 6, 2)
	if err := new(BatchWhitener).Forward(t.Context(), x, x); err != nil {
		t.Fatal(err)
	}
	wantWhite(t, x, 1e-4)
}

func TestBatchWhitenerGradient(t *testing.T) {
	for _, epsilon := range []float64{0, 0.5} {
		x, y, dy := correlated(12, 6, 4, 1), kernel.NewMatrix(12, 4), normal(3, 12, 4)
		b := BatchWhitener{Epsilon: epsilon}
		loss := func() (sum float64) {
			if err := b.Forward(t.Context(), y, x); err != nil {
				t.Fatal(err)
			}
			for i, v := range y.Data {
				sum += float64(v) * float64(dy.Data[i])
			}
			return sum
		}
		loss()
		dx := dy.Clone()
		if err := b.Backward(t.Context(), dx, dx); err != nil {
			t.Fatal(err)
		}
		gradcheck.Check(t, "x", x.Data, dx.Data, loss)
	}
}

func TestACollapsedBatchStaysBounded(t *testing.T) {
	for _, rank := range []int{0, 2} {
		x := correlated(100, rank, 8, 1)
		if err := new(BatchWhitener).Forward(t.Context(), x, x); err != nil {
			t.Fatal(err)
		}
		if top := slices.Max(x.Data); !(math.Abs(float64(top)) < 10) {
			t.Errorf("rank %d gave %g", rank, top)
		}
	}
}

func BenchmarkBatchWhitener(b *testing.B) {
	x, y, dy, dx := normal(1, 6040, 8), normal(2, 6040, 8), normal(3, 6040, 8), normal(4, 6040, 8)
	var w BatchWhitener
	for b.Loop() {
		if err := errors.Join(w.Forward(b.Context(), y, x), w.Backward(b.Context(), dx, dy)); err != nil {
			b.Fatal(err)
		}
	}
}
