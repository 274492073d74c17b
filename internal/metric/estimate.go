// Package metric holds the formulas of accuracy and fairness, and of their
// intervals. It knows nothing of models or files.
package metric

import "math"

// Z95 is the half-width of a 95% interval in standard errors.
const Z95 = 1.959964

// Estimate is a value with its 95% interval.
type Estimate struct{ Value, Low, High float64 }

// Around returns value ± halfWidth.
func Around(value, halfWidth float64) Estimate {
	return Estimate{value, value - halfWidth, value + halfWidth}
}

// Within cuts the interval to the values that the figure can take.
func (e Estimate) Within(least, most float64) Estimate {
	return Estimate{e.Value, max(e.Low, least), min(e.High, most)}
}

// SampleFor returns about how large a sample would narrow to want the
// half-width that a sample of n has, rounded up to two digits.
func SampleFor(n int, have, want float64) int {
	size := min(max(float64(n)*(have/want)*(have/want), 10), 1e9)
	step := math.Pow(10, math.Floor(math.Log10(size))-1)
	return int(math.Ceil(size/step-1e-9) * step)
}
