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
