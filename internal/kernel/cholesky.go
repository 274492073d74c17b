package kernel

import "math"

// band rows of a triangle are computed together. Twelve divide into whole
// tiles, and waste little under the diagonal.
const band = 12

// GatherOuter adds Σ weights[j]·q·qᵀ to the square matrix dst, where q is
// table.Row(rows[j])[:dst.Cols]; nil weights are all 1. Only the upper triangle
// of dst, which is what Cholesky reads, is meaningful afterwards.
func GatherOuter(dst Matrix, weights []float32, table Matrix, rows []int32) {
	mustFit(dst.Rows == dst.Cols && dst.Cols <= table.Cols)
	const batch = 64
	c, n := dst.numbers(), dst.Cols
	space := borrow(2*batch, roundUp(n, 8))
	defer spare.Put(space)
	for lo := 0; lo < len(rows); lo += batch {
		part := rows[lo:min(len(rows), lo+batch)]
		plain := space.Slice(0, len(part))
		for j, row := range part {
			mustExist(uint(row) < uint(table.Rows))
			copy(plain.Row(j), table.Row(int(row))[:n])
		}
		weighted := plain
		if weights != nil {
			weighted = space.Slice(batch, batch+len(part))
			copy(weighted.Data, plain.Data)
			for j := range part {
				scale(weights[lo+j], weighted.Row(j)[:n])
			}
		}
		for i := 0; i < n; i += band {
			j := i &^ 7
			addBand(c[i*n+j:], n, weighted.Data[i:], plain.Data[j:], plain.Cols, min(band, n-i), n-j, len(part))
		}
	}
}

// addBand adds aᵀ·b to c, where the rows of a and b are step apart.
func addBand(c []float32, cRow int, a, b []float32, step, rows, cols, depth int) {
	if depth == 0 {
		return
	}
	var p product
	p.c, p.cRow, p.from, p.fromRow = c, cRow, c, cRow
	p.a, p.aRow, p.aStep = a, 1, step
	p.b, p.bStep, p.bPanel = b, step, panel
	p.rows, p.cols, p.depth = rows, cols, depth
	multiply(&p)
}

// Cholesky replaces the upper triangle of the symmetric matrix a by U, where
// a = UᵀU, and reports whether a was positive definite. The lower triangle is
// ignored and overwritten.
func Cholesky(a Matrix) bool {
	mustFit(a.Rows == a.Cols)
	u, n := a.numbers(), a.Cols
	// Rows wait with their sign changed, so that the finished ones are added.
	scale(-1, u)
	for lo := 0; lo < n; lo += band {
		hi := min(n, lo+band)
		addBand(u[lo*n+lo:], n, u[lo:], u[lo:], n, hi-lo, n-lo, lo)
		for i := lo; i < hi; i++ {
			row, above := u[i*n+i:(i+1)*n], u[lo*n+i:]
			addBand(row, n, above, above, n, 1, n-i, i-lo)
			pivot := -row[0]
			if !(pivot > 0 && pivot <= math.MaxFloat32) {
				return false
			}
			scale(-1/float32(math.Sqrt(float64(pivot))), row)
		}
	}
	return true
}

// CholeskySolve replaces b by the x with UᵀU·x = b, for u from Cholesky.
func CholeskySolve(u Matrix, b []float32) {
	for i := range u.Rows {
		row := u.Row(i)
		b[i] /= row[i]
		Axpy(-b[i], row[i+1:], b[i+1:])
	}
	for i := u.Rows - 1; i >= 0; i-- {
		row := u.Row(i)
		b[i] = (b[i] - Dot(row[i+1:], b[i+1:])) / row[i]
	}
}
