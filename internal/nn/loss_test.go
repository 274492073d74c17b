package nn

import (
	"math"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/nn/gradcheck"
	"github.com/evenhand-go/evenhand/internal/random"
)

func TestLossGradients(t *testing.T) {
	const rows, classes = 300, 3
	rng := random.New(1, "test", 0)
	logits, targets, grad := normal(rng, rows, classes), normal(rng, rows, classes), kernel.NewMatrix(rows, classes)
	Softmax(targets, targets)
	clear(targets.Row(1))
	labels, classWeights := make([]int32, rows), []float32{0.5, 1, 2}
	for i := range labels {
		labels[i] = rng.Int32N(classes+1) - 1
	}
	weights := slices.Repeat(classWeights, rows)
	for name, loss := range map[string]func() float64{
		"CrossEntropy":     func() float64 { return CrossEntropy(grad, logits, labels, classWeights, 0.3) },
		"SoftCrossEntropy": func() float64 { return SoftCrossEntropy(grad, logits, targets, classWeights, 0.3) },
		"Entropy":          func() float64 { return Entropy(grad, logits, -0.3) },
		"Logistic":         func() float64 { return Logistic(grad.Data, logits.Data, targets.Data, weights, 0.3) },
	} {
		loss()
		gradcheck.Check(t, name, logits.Data, grad.Data, loss)
	}
}

func TestLossesWorkedByHand(t *testing.T) {
	ln3 := float32(math.Log(3))
	// The first row's probabilities are ¼ and ¾; the second's would underflow.
	logits := kernel.Matrix{Rows: 2, Cols: 2, Data: []float32{0, ln3, -500, 500}}
	soft := kernel.Matrix{Rows: 2, Cols: 2, Data: []float32{0.5, 0.5, 0, 0}}
	grad := kernel.NewMatrix(2, 2)
	for name, c := range map[string][2]float64{
		"CrossEntropy":     {CrossEntropy(grad, logits, []int32{0, -1}, []float32{3, 1}, 0.5), 1.5 * math.Log(4)},
		"a sure mistake":   {CrossEntropy(grad, logits, []int32{-1, 0}, nil, 1), 1000},
		"SoftCrossEntropy": {SoftCrossEntropy(grad, logits, soft, nil, 1), (math.Log(4) + math.Log(4.0/3)) / 2},
		"Entropy":          {Entropy(grad, logits, 1), math.Log(4)/4 + 0.75*math.Log(4.0/3)},
		"Logistic":         {Logistic(grad.Data, logits.Data, []float32{1, 0, 1, 1}, nil, 1), math.Log(2) + math.Log(4) + 500},
	} {
		if got, want := c[0], c[1]; !(math.Abs(got-want) < 1e-6) {
			t.Errorf("%s: got %g, want %g", name, got, want)
		}
	}
}

func TestBalancedWeights(t *testing.T) {
	got, want := BalancedWeights([]int32{0, 0, 0, 0, 2, -1}, 3), []float32{0.625, 0, 2.5}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
