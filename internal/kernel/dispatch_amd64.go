//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var (
	hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	// The AVX-512 kernels give the bits of the AVX2 ones.
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512DQ
)

func dot(x, y []float32) float32 {
	if hasAVX2 {
		return dotAVX2(x, y)
	}
	return dotGo(x, y)
}

func axpy(a float32, x, y []float32) {
	if hasAVX2 {
		axpyAVX2(a, x, y)
	} else {
		axpyGo(a, x, y)
	}
}

func scale(a float32, x []float32) {
	if hasAVX2 {
		scaleAVX2(a, x)
	} else {
		scaleGo(a, x)
	}
}

func gatherDot(perRow, x, table []float32, height, stride int, rows []int32) bool {
	if hasAVX2 {
		return gatherDotAVX2(perRow, x, table, height, stride, rows)
	}
	return gatherDotGo(perRow, x, table, height, stride, rows)
}

// gathersWide reports whether AVX-512 is the faster for the first n numbers of a table's
// rows. On Zen 4 it is not where they straddle cache lines, or come from memory.
func gathersWide(n, height, stride int) bool {
	const line, cached = 2 * lanes, 1 << 20
	return hasAVX512 && n > 0 && n <= 4*line && (n|stride)%line == 0 && height*stride <= cached
}

func gatherAxpy(perRow, x, table []float32, height, stride int, rows []int32) bool {
	if gathersWide(len(x), height, stride) {
		return gatherAxpyAVX512(perRow, x, table, height, stride, rows)
	}
	if hasAVX2 {
		return gatherAxpyAVX2(perRow, x, table, height, stride, rows)
	}
	return gatherAxpyGo(perRow, x, table, height, stride, rows)
}

func scatterAxpy(perRow, x, table []float32, height, stride int, rows []int32) bool {
	if hasAVX2 {
		return scatterAxpyAVX2(perRow, x, table, height, stride, rows)
	}
	return scatterAxpyGo(perRow, x, table, height, stride, rows)
}

func gatherGradient(y, x, weights []float32, shift, target float32, table Matrix, rows []int32) {
	if gathersWide(len(y), table.Rows, table.Cols) {
		mustExist(gatherGradientAVX512(weights, x, y, table.numbers(), table.Rows, table.Cols, rows, shift, target))
	} else if hasAVX2 && len(y)%lanes == 0 && len(y) > 0 && len(y) <= 8*lanes {
		mustExist(gatherGradientAVX2(weights, x, y, table.numbers(), table.Rows, table.Cols, rows, shift, target))
	} else {
		gatherGradientInParts(y, x, weights, shift, target, table, rows)
	}
}

func sum(x []float32) float32 {
	if hasAVX2 {
		return sumAVX2(x)
	}
	return sumGo(x)
}

func hadamard(dst, x, y []float32) {
	if hasAVX2 {
		hadamardAVX2(dst, x, y)
	} else {
		hadamardGo(dst, x, y)
	}
}

func hadamardAdd(dst, x, y []float32) {
	if hasAVX2 {
		hadamardAddAVX2(dst, x, y)
	} else {
		hadamardAddGo(dst, x, y)
	}
}

func markAbove(marks []uint64, x []float32, threshold float32) {
	if hasAVX2 {
		markAboveAVX2(marks, x, threshold)
		marks, x = marks[len(x)/64:], x[len(x)&^63:]
	}
	markAboveGo(marks, x, threshold)
}

func exp(dst, x []float32) {
	if hasAVX2 {
		expAVX2(dst, x)
	} else {
		expGo(dst, x)
	}
}

func sigmoid(dst, x []float32) {
	if hasAVX2 {
		sigmoidAVX2(dst, x)
	} else {
		sigmoidGo(dst, x)
	}
}

func log(dst, x []float32) {
	if hasAVX2 {
		logAVX2(dst, x)
	} else {
		logGo(dst, x)
	}
}

func sinCos(sin, cos, x []float32) {
	if hasAVX2 {
		sinCosAVX2(sin, cos, x)
	} else {
		sinCosGo(sin, cos, x)
	}
}

func leakyReLU(dst, x []float32, slope float32) {
	if hasAVX2 {
		leakyReLUAVX2(dst, x, slope)
	} else {
		leakyReLUGo(dst, x, slope)
	}
}

func leakyReLUBackward(grad, y []float32, slope float32) {
	if hasAVX2 {
		leakyReLUBackwardAVX2(grad, y, slope)
	} else {
		leakyReLUBackwardGo(grad, y, slope)
	}
}

func subtractRowMax(dst, x, tops []float32, cols int) {
	if hasAVX2 {
		subtractRowMaxAVX2(dst, x, tops, cols)
	} else {
		subtractRowMaxGo(dst, x, tops, cols)
	}
}

func normalizeRows(dst, x, sums []float32, cols int) {
	if hasAVX2 {
		normalizeRowsAVX2(dst, x, sums, cols)
	} else {
		normalizeRowsGo(dst, x, sums, cols)
	}
}

func adam(params, grads, m, v []float32, step AdamStep) {
	if hasAVX2 {
		adamAVX2(params, grads, m, v, step.Rate, step.Beta1, step.Beta2, step.Epsilon, step.L2, leastGrad, leastMoment)
	} else {
		adamGo(params, grads, m, v, step)
	}
}
