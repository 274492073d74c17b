package kernel

import "math"

// Exp sets dst[i] to e^x[i]. Here and below, dst may be x.
func Exp(dst, x []float32) {
	for i, v := range x {
		dst[i] = float32(math.Exp(float64(v)))
	}
}

// Sigmoid sets dst[i] to 1/(1 + e^−x[i]).
func Sigmoid(dst, x []float32) {
	for i, v := range x {
		dst[i] = float32(1 / (1 + math.Exp(float64(-v))))
	}
}

// Log sets dst[i] to ln x[i].
func Log(dst, x []float32) {
	for i, v := range x {
		dst[i] = float32(math.Log(float64(v)))
	}
}

// SinCos sets sin[i] and cos[i] to those of x[i].
func SinCos(sin, cos, x []float32) {
	for i, v := range x {
		s, c := math.Sincos(float64(v))
		sin[i], cos[i] = float32(s), float32(c)
	}
}

// LeakyReLU sets dst[i] to x[i] where that is positive, else to slope·x[i].
func LeakyReLU(dst, x []float32, slope float32) {
	for i, v := range x {
		if v <= 0 {
			v *= slope
		}
		dst[i] = v
	}
}

// LeakyReLUBackward multiplies grad[i] by slope where y[i] is not positive.
// y is LeakyReLU's input or, for a slope of 0 or more, its output.
func LeakyReLUBackward(grad, y []float32, slope float32) {
	for i, v := range y {
		if v <= 0 {
			grad[i] *= slope
		}
	}
}
