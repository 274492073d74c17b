//go:build !amd64 || purego

package kernel

// These have assembly for amd64 alone.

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
