package kernel

import "math"

// GatherOuter adds Σ weights[j]·q·qᵀ to the square matrix dst, where q is
// table.Row(rows[j])[:dst.Cols]; nil weights are all 1. Only the upper triangle
// of dst, which is what Cholesky reads, is meaningful afterwards.
func GatherOuter(dst Matrix, weights []float32, table Matrix, rows []int32) {
	for j, row := range rows {
		q := table.Row(int(row))[:dst.Cols]
		for i, v := range q {
			if weights != nil {
				v *= weights[j]
			}
			Axpy(v, q[i:], dst.Row(i)[i:])
		}
	}
}

// Cholesky replaces the upper triangle of the symmetric matrix a by U, where
// a = UᵀU, and reports whether a was positive definite. The lower triangle is
// ignored and overwritten.
func Cholesky(a Matrix) bool {
	for i := range a.Rows {
		row := a.Row(i)[i:]
		for k := range i {
			above := a.Row(k)[i:]
			Axpy(-above[0], above, row)
		}
		if !(row[0] > 0) {
			return false
		}
		Scale(float32(1/math.Sqrt(float64(row[0]))), row)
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
