package kernel

import "math"

// Below leastExponent, Exp gives 0 and so makes no denormal numbers.
const leastExponent = -125.5 * math.Ln2

// Exp sets dst[i] to e^x[i], or to 0 where x[i] is under about −87.
func Exp(dst, x []float32) { exp(first(dst, len(x)), x) }

func expGo(dst, x []float32) {
	for i, v := range x {
		if v < leastExponent {
			dst[i] = 0
		} else {
			dst[i] = float32(math.Exp(float64(v)))
		}
	}
}

// Sigmoid sets dst[i] to 1/(1 + e^−x[i]).
func Sigmoid(dst, x []float32) { sigmoid(first(dst, len(x)), x) }

func sigmoidGo(dst, x []float32) {
	for i, v := range x {
		dst[i] = 1 / (1 + float32(math.Exp(float64(-v))))
	}
}

// Log sets dst[i] to ln x[i].
func Log(dst, x []float32) { log(first(dst, len(x)), x) }

func logGo(dst, x []float32) {
	for i, v := range x {
		dst[i] = float32(math.Log(float64(v)))
	}
}

// SinCos sets sin[i] and cos[i] to those of x[i], for |x[i]| up to a million.
func SinCos(sin, cos, x []float32) { sinCos(first(sin, len(x)), first(cos, len(x)), x) }

func sinCosGo(sin, cos, x []float32) {
	for i, v := range x {
		s, c := math.Sincos(float64(v))
		sin[i], cos[i] = float32(s), float32(c)
	}
}

// LeakyReLU sets dst[i] to x[i] where that is positive, else to slope·x[i].
func LeakyReLU(dst, x []float32, slope float32) { leakyReLU(first(dst, len(x)), x, slope) }

func leakyReLUGo(dst, x []float32, slope float32) {
	factors := [2]float32{slope, 1}
	for i, v := range x {
		dst[i] = v * factors[positive(v)]
	}
}

// LeakyReLUBackward multiplies grad[i] by slope where y[i] is not positive.
// y is LeakyReLU's input or, for a slope of 0 or more, its output.
func LeakyReLUBackward(grad, y []float32, slope float32) {
	leakyReLUBackward(first(grad, len(y)), y, slope)
}

func leakyReLUBackwardGo(grad, y []float32, slope float32) {
	factors := [2]float32{slope, 1}
	for i, v := range y {
		grad[i] *= factors[positive(v)]
	}
}

// positive compiles without a branch, which would be mispredicted.
func positive(v float32) int {
	if v > 0 {
		return 1
	}
	return 0
}
