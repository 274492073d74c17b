package kernel

// Dot returns Σ x[i]·y[i]. y must be at least as long as x.
func Dot(x, y []float32) float32 {
	var sum float32
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Axpy adds a·x to y.
func Axpy(a float32, x, y []float32) {
	for i, v := range x {
		y[i] += a * v
	}
}

// Scale multiplies x by a.
func Scale(a float32, x []float32) {
	for i := range x {
		x[i] *= a
	}
}

// GatherDot sets out[j] to x · table.Row(rows[j])[:len(x)].
func GatherDot(out, x []float32, table Matrix, rows []int32) {
	for j, row := range rows {
		out[j] = Dot(x, table.Row(int(row)))
	}
}

// GatherAxpy adds Σ weights[j] · table.Row(rows[j])[:len(y)] to y.
func GatherAxpy(y, weights []float32, table Matrix, rows []int32) {
	for j, row := range rows {
		Axpy(weights[j], table.Row(int(row))[:len(y)], y)
	}
}

// ScatterAxpy adds weights[j] · x to table.Row(rows[j])[:len(x)] for each j.
func ScatterAxpy(table Matrix, rows []int32, weights, x []float32) {
	for j, row := range rows {
		Axpy(weights[j], x, table.Row(int(row)))
	}
}

// Sum returns Σ x[i].
func Sum(x []float32) float32 {
	var sum float32
	for _, v := range x {
		sum += v
	}
	return sum
}

// Hadamard sets dst[i] to x[i]·y[i]. dst may be x or y.
func Hadamard(dst, x, y []float32) {
	for i, v := range x {
		dst[i] = v * y[i]
	}
}

// HadamardAdd adds x[i]·y[i] to dst[i].
func HadamardAdd(dst, x, y []float32) {
	for i, v := range x {
		dst[i] += v * y[i]
	}
}

// UpdatePair is one step of SGD on a dot product: p and q[:len(p)] become
// keep·p + g·q and keep·q + g·p, both from their old values.
func UpdatePair(p, q []float32, keep, g float32) {
	for i, v := range p {
		p[i], q[i] = keep*v+g*q[i], keep*q[i]+g*v
	}
}

// NextAbove returns the first index with x[i] > threshold, or len(x).
func NextAbove(x []float32, threshold float32) int {
	for i, v := range x {
		if v > threshold {
			return i
		}
	}
	return len(x)
}
