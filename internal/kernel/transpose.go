package kernel

// transpose sets dst, which has the right shape, to mᵀ.
func transpose(dst, m Matrix) {
	to, from := dst.numbers(), m.numbers()
	// A band of rows writes whole cache lines.
	for lo := 0; lo < m.Rows && m.Cols > 0; lo += panel {
		transposeBlock(to[lo:], m.Rows, from[lo*m.Cols:], m.Cols, min(panel, m.Rows-lo), m.Cols)
	}
}

// transposeBlockGo sets dst[j·dstRow + i] to x[i·xRow + j].
func transposeBlockGo(dst []float32, dstRow int, x []float32, xRow, rows, cols int) {
	for i := range rows {
		for j, v := range x[i*xRow:][:cols] {
			dst[j*dstRow+i] = v
		}
	}
}
