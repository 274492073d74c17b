package kernel

import "math"

// AdamStep holds the numbers of one step of Adam. Rate and Epsilon include
// the correction of the moments' bias.
type AdamStep struct{ Rate, Beta1, Beta2, Epsilon, L2 float32 }

// Adam updates params and the moments m and v, with g = grads + L2·params:
//
//	m = Beta1·m + (1−Beta1)·g
//	v = Beta2·v + (1−Beta2)·g²
//	params −= Rate·m/(√v + Epsilon)
func Adam(params, grads, m, v []float32, step AdamStep) {
	for i, p := range params {
		g := grads[i] + step.L2*p
		m[i] = step.Beta1*m[i] + (1-step.Beta1)*g
		v[i] = step.Beta2*v[i] + (1-step.Beta2)*g*g
		params[i] -= step.Rate * m[i] / (float32(math.Sqrt(float64(v[i]))) + step.Epsilon)
	}
}
