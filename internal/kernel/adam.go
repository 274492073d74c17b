package kernel

import "math"

// Smaller gradients and moments count as 0. Left to decay, they and the weights
// under L2 would become denormal, which many processors handle very slowly.
const (
	leastGrad   = 1e-15
	leastMoment = 1e-30
)

// AdamStep holds the numbers of one step of Adam. Rate and Epsilon include
// the correction of the moments' bias, and Epsilon is positive.
type AdamStep struct{ Rate, Beta1, Beta2, Epsilon, L2 float32 }

// Adam updates params and the moments m and v, with g = grads + L2·params:
//
//	m = Beta1·m + (1−Beta1)·g
//	v = Beta2·v + (1−Beta2)·g²
//	params −= Rate·m/(√v + Epsilon)
func Adam(params, grads, m, v []float32, step AdamStep) {
	n := len(params)
	adam(params, first(grads, n), first(m, n), first(v, n), step)
}

func adamGo(params, grads, m, v []float32, step AdamStep) {
	for i, p := range params {
		g := flush(grads[i]+step.L2*p, leastGrad)
		m[i] = flush(step.Beta1*m[i]+(1-step.Beta1)*g, leastMoment)
		v[i] = flush(step.Beta2*v[i]+(1-step.Beta2)*(g*g), leastMoment)
		params[i] -= step.Rate * (m[i] / (float32(math.Sqrt(float64(v[i]))) + step.Epsilon))
	}
}

func flush(x, least float32) float32 {
	if math.Abs(float64(x)) < float64(least) {
		return 0
	}
	return x
}
