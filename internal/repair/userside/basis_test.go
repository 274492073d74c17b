package userside

import (
	"errors"
	"math"
	"testing"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

func gaussianMatrix(seed uint64, rows, cols int) kernel.Matrix {
	rng, m := random.New(seed, "test matrix", 0), kernel.NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(rng.NormFloat64())
	}
	return m
}

func largestGap(a, b kernel.Matrix) float64 {
	gap := 0.0
	for i, v := range a.Data {
		gap = max(gap, math.Abs(float64(v-b.Data[i])))
	}
	return gap
}

func TestBasisSpansVectorsOfLowRank(t *testing.T) {
	// Rank 3 in 8 columns of very different units, one of them constant.
	vectors := product(gaussianMatrix(1, 500, 3), gaussianMatrix(2, 3, 8))
	scaleColumns(vectors, []float32{1, 1e-4, 1, 10, 1, 1, 1, 0})
	for i := range vectors.Rows {
		vectors.Row(i)[7] = 2
	}
	padded := kernel.NewMatrix(600, 8)
	copy(padded.Data, vectors.Data)
	b, err := newBasis(t.Context(), Job{Model: &model.Model{Vectors: padded}})
	if err != nil || b.rank() != 3 {
		t.Fatalf("got %+v, %v; want rank 3", b, err)
	}
	coords, _ := b.coordinates(t.Context(), vectors)
	if moments, _ := linalg.Covariance(t.Context(), coords, nil, nil); largestGap(moments, identity(3)) > 1e-3 {
		t.Errorf("second moments of the coordinates are %v", moments.Data)
	}
	same := model.Affine{W: identity(3)}
	roundTrip := model.Filter{Linear: b.onVectors(same), Back: b.toVectors(same)}
	if gap := largestGap(roundTrip.ApplyBlock(vectors), vectors); gap > 1e-3 {
		t.Errorf("the way there and back moves a number by %g", gap)
	}
}

func TestBasisOrdersByEffectOnScores(t *testing.T) {
	// The second column varies least, but items weigh it by ±100: its effect is
	// (0.1·100)² = 100, against 1 for the first.
	vectors := gaussianMatrix(1, 4000, 2)
	scaleColumns(vectors, []float32{1, 0.1})
	m := &model.Model{Vectors: vectors}
	m.SetItemSide(scorer.NewBilinear(kernel.Matrix{Rows: 2, Cols: 3, Data: []float32{1, 100, 0, 1, -100, 0}}), nil)
	b, err := newBasis(t.Context(), Job{Model: m})
	if err != nil {
		t.Fatal(err)
	}
	if math.Abs(float64(b.effect[0])-100) > 6 || math.Abs(float64(b.effect[1])-1) > 0.06 {
		t.Errorf("effects are %v, want about 100 and 1", b.effect)
	}
	m.Task = scorer.Ranking
	if b, _ = newBasis(t.Context(), Job{Model: m}); b.effect[1] > 1e-3 {
		t.Errorf("a shift of all scores has the effect %v on a ranking", b.effect[1])
	}
}

func TestBasisRefusesConstantVectors(t *testing.T) {
	for _, value := range []float32{0, 3} {
		vectors := kernel.NewMatrix(10, 2)
		kernel.FillRows(vectors, []float32{value, value})
		if _, err := newBasis(t.Context(), Job{Model: &model.Model{Vectors: vectors}}); !errors.Is(err, errConstantVectors) {
			t.Errorf("vectors of %v: got %v", value, err)
		}
	}
}
