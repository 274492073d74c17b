//go:build !amd64 || purego

package kernel

// These have assembly for amd64 alone.

func gatherGradient(y, x, weights []float32, shift, target float32, table Matrix, rows []int32) {
	gatherGradientInParts(y, x, weights, shift, target, table, rows)
}

func sum(x []float32) float32 { return sumGo(x) }

func hadamard(dst, x, y []float32) { hadamardGo(dst, x, y) }

func hadamardAdd(dst, x, y []float32) { hadamardAddGo(dst, x, y) }

func log(dst, x []float32) { logGo(dst, x) }

func sinCos(sin, cos, x []float32) { sinCosGo(sin, cos, x) }

func subtractRowMax(dst, x, tops []float32, cols int) { subtractRowMaxGo(dst, x, tops, cols) }

func normalizeRows(dst, x, sums []float32, cols int) { normalizeRowsGo(dst, x, sums, cols) }

func adam(params, grads, m, v []float32, step AdamStep) { adamGo(params, grads, m, v, step) }

func transposeBlock(dst []float32, dstRow int, x []float32, xRow, rows, cols int) {
	transposeBlockGo(dst, dstRow, x, xRow, rows, cols)
}
