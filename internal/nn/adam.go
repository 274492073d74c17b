package nn

import (
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
)

// Adam is the optimiser of Kingma and Ba for one flat slice of parameters.
// Change its fields before the first step.
type Adam struct {
	Beta1, Beta2, Epsilon float64
	// L2 times the parameters is added to the gradient.
	L2 float64

	m, v  []float32
	steps int
}

// NewAdam returns an optimiser for n parameters, with betas of 0.9 and 0.999,
// an epsilon of 1e-8 and no L2.
func NewAdam(n int) *Adam {
	return &Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, m: make([]float32, n), v: make([]float32, n)}
}

// Step moves params against grads, which it leaves as they are.
func (a *Adam) Step(params, grads []float32, rate float64) {
	a.Update(a.Next(rate), params, grads, 0)
}

// Next begins a step that is applied in parts by Update.
func (a *Adam) Next(rate float64) kernel.AdamStep {
	a.steps++
	first := 1 - math.Pow(a.Beta1, float64(a.steps))
	second := math.Sqrt(1 - math.Pow(a.Beta2, float64(a.steps)))
	return kernel.AdamStep{
		Rate:    float32(rate * second / first),
		Beta1:   float32(a.Beta1),
		Beta2:   float32(a.Beta2),
		Epsilon: float32(a.Epsilon * second),
		L2:      float32(a.L2),
	}
}

// Update applies step to the part of the parameters that begins at offset.
// Goroutines may update separate parts at once, and parts may be left out.
func (a *Adam) Update(step kernel.AdamStep, params, grads []float32, offset int) {
	kernel.Adam(params, grads, a.m[offset:], a.v[offset:], step)
}
