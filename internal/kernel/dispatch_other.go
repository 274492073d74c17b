//go:build !amd64 || purego

package kernel

func dot(x, y []float32) float32 { return dotGo(x, y) }

func axpy(a float32, x, y []float32) { axpyGo(a, x, y) }

func scale(a float32, x []float32) { scaleGo(a, x) }

func updatePair(p, q []float32, keep, g float32) { updatePairGo(p, q, keep, g) }

func gatherDot(perRow, x, table []float32, height, stride int, rows []int32) bool {
	return gatherDotGo(perRow, x, table, height, stride, rows)
}

func gatherAxpy(perRow, x, table []float32, height, stride int, rows []int32) bool {
	return gatherAxpyGo(perRow, x, table, height, stride, rows)
}

func scatterAxpy(perRow, x, table []float32, height, stride int, rows []int32) bool {
	return scatterAxpyGo(perRow, x, table, height, stride, rows)
}

func sum(x []float32) float32 { return sumGo(x) }

func hadamard(dst, x, y []float32) { hadamardGo(dst, x, y) }

func hadamardAdd(dst, x, y []float32) { hadamardAddGo(dst, x, y) }

func nextAbove(x []float32, threshold float32) int { return nextAboveGo(x, threshold) }

func exp(dst, x []float32) { expGo(dst, x) }

func sigmoid(dst, x []float32) { sigmoidGo(dst, x) }

func log(dst, x []float32) { logGo(dst, x) }

func sinCos(sin, cos, x []float32) { sinCosGo(sin, cos, x) }

func leakyReLU(dst, x []float32, slope float32) { leakyReLUGo(dst, x, slope) }

func leakyReLUBackward(grad, y []float32, slope float32) { leakyReLUBackwardGo(grad, y, slope) }

func subtractRowMax(dst, x, tops []float32, cols int) { subtractRowMaxGo(dst, x, tops, cols) }

func normalizeRows(dst, x, sums []float32, cols int) { normalizeRowsGo(dst, x, sums, cols) }

func adam(params, grads, m, v []float32, step AdamStep) { adamGo(params, grads, m, v, step) }

func transposeBlock(dst []float32, dstRow int, x []float32, xRow, rows, cols int) {
	transposeBlockGo(dst, dstRow, x, xRow, rows, cols)
}

func multiply(p *product) { multiplyGo(p) }
