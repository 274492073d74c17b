package kernel

// MulAdd adds a·b to dst. A row of dst gets the same bits whatever other rows
// are computed with it.
func MulAdd(dst, a, b Matrix) {
	for i := range a.Rows {
		for k, v := range a.Row(i) {
			Axpy(v, b.Row(k), dst.Row(i))
		}
	}
}

// Mul sets dst to a·b, with MulAdd's promise.
func Mul(dst, a, b Matrix) {
	clear(dst.Data)
	MulAdd(dst, a, b)
}

// MulAddTN adds aᵀ·b to dst.
func MulAddTN(dst, a, b Matrix) {
	for k := range a.Rows {
		for i, v := range a.Row(k) {
			Axpy(v, b.Row(k), dst.Row(i))
		}
	}
}
