package kernel

import "slices"

// Softmax sets each row of dst to the probabilities for that row of logits.
// Unless logSums is nil, logSums[i] is set to ln Σ e^logit over row i. dst may
// be logits.
func Softmax(dst, logits Matrix, logSums []float32) {
	mustFit(dst.Rows == logits.Rows && dst.Cols == logits.Cols)
	out, in, cols := dst.numbers(), logits.numbers(), dst.Cols
	var topSpace, sumSpace [128]float32
	for lo := 0; lo < dst.Rows && cols > 0; lo += len(topSpace) {
		n := min(len(topSpace), dst.Rows-lo)
		block, tops, sums := out[lo*cols:][:n*cols], topSpace[:n], sumSpace[:n]
		subtractRowMax(block, in[lo*cols:], tops, cols)
		exp(block, block)
		normalizeRows(block, block, sums, cols)
		if logSums != nil {
			Log(logSums[lo:], sums)
			Axpy(1, tops, logSums[lo:])
		}
	}
}

func subtractRowMaxGo(dst, x, tops []float32, cols int) {
	for i := range tops {
		row := x[i*cols:][:cols]
		tops[i] = slices.Max(row)
		for j, v := range row {
			dst[i*cols+j] = v - tops[i]
		}
	}
}

func normalizeRowsGo(dst, x, sums []float32, cols int) {
	for i := range sums {
		row := x[i*cols:][:cols]
		sums[i] = sumGo(row)
		for j, v := range row {
			dst[i*cols+j] = v / sums[i]
		}
	}
}
