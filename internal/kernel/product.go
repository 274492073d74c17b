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

// MulNT sets dst to a·bᵀ, with MulAdd's promise. Where b is used many times,
// Pack it once.
func MulNT(dst, a, b Matrix) { MulPacked(dst, a, Pack(b)) }

// Packed is a table laid out for products with its transpose. It is a copy,
// and safe for concurrent use.
type Packed struct{ b Matrix }

// Pack lays out the rows of table for MulPacked.
func Pack(table Matrix) *Packed { return PackColumns(table, table.Cols) }

// PackColumns is Pack for the first n columns of table.
func PackColumns(table Matrix, n int) *Packed { return &Packed{table.Columns(0, n).Transposed()} }

// MulPacked sets dst to a·tableᵀ, with MulAdd's promise.
func MulPacked(dst, a Matrix, table *Packed) { MulPackedRange(dst, a, table, 0) }

// MulPackedRange is MulPacked for the dst.Cols rows of table from first on.
// It is fastest where first is a multiple of 16.
func MulPackedRange(dst, a Matrix, table *Packed, first int) {
	clear(dst.Data)
	for i := range a.Rows {
		for k, v := range a.Row(i) {
			Axpy(v, table.b.Row(k)[first:first+dst.Cols], dst.Row(i))
		}
	}
}

// FillRows sets every row of dst to v.
func FillRows(dst Matrix, v []float32) {
	for i := range dst.Rows {
		copy(dst.Row(i), v)
	}
}

// AddColumnSums adds the sum of m's rows to dst.
func AddColumnSums(dst []float32, m Matrix) {
	for i := range m.Rows {
		Axpy(1, m.Row(i), dst)
	}
}
