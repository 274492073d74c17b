package userside

import (
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/nn"
)

// trainable is a block of weights with its gradient and its optimiser.
type trainable struct {
	values, grads []float32
	adam          *nn.Adam
	// unit multiplies the learning rate, so that one rate suits blocks of any scale.
	unit float64
	// mean is the average of the values at the count calls of remember.
	mean  []float32
	count int
}

// newTrainable trains values in place.
func newTrainable(values []float32, unit float64) *trainable {
	return &trainable{values: values, grads: make([]float32, len(values)), adam: nn.NewAdam(len(values)), unit: unit}
}

// step moves the values against the gradient, which it then clears.
func (t *trainable) step(rate float64) {
	t.adam.Step(t.values, t.grads, rate*t.unit)
	clear(t.grads)
}

// remember adds the current values to the average.
func (t *trainable) remember() {
	if t.count++; t.mean == nil {
		t.mean = make([]float32, len(t.values))
	}
	kernel.Scale(1-1/float32(t.count), t.mean)
	kernel.Axpy(1/float32(t.count), t.values, t.mean)
}

// settle replaces the values by their average, if any were remembered.
func (t *trainable) settle() { copy(t.values, t.mean) }

// rootMeanSquare returns the typical size of the numbers in x.
func rootMeanSquare(x []float32) float64 {
	return math.Sqrt(float64(kernel.Dot(x, x)) / float64(len(x)))
}
