package kernel

import (
	"math/bits"
	"slices"

	"github.com/evenhand-go/evenhand/internal/memory"
)

// Matrix is a dense row-major matrix. Copies share Data.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{rows, cols, memory.Large[float32](rows * cols)}
}

// RowMatrix views v as a matrix of one row.
func RowMatrix(v []float32) Matrix { return Matrix{1, len(v), v} }

// Row returns row i, sharing its storage.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Cols : (i+1)*m.Cols : (i+1)*m.Cols] }

// Slice returns rows lo to hi, sharing their storage.
func (m Matrix) Slice(lo, hi int) Matrix {
	return Matrix{hi - lo, m.Cols, m.Data[lo*m.Cols : hi*m.Cols]}
}

// Clone returns a copy with storage of its own.
func (m Matrix) Clone() Matrix { return Matrix{m.Rows, m.Cols, memory.Clone(m.Data)} }

// Gather returns a copy of the given rows.
func (m Matrix) Gather(rows []int32) Matrix {
	out := NewMatrix(len(rows), m.Cols)
	m.GatherInto(out, rows)
	return out
}

// GatherInto is Gather into a matrix that exists.
func (m Matrix) GatherInto(out Matrix, rows []int32) {
	for i, row := range rows {
		copy(out.Row(i), m.Row(int(row)))
	}
}

// Columns returns a copy of columns lo to hi.
func (m Matrix) Columns(lo, hi int) Matrix {
	out := NewMatrix(m.Rows, hi-lo)
	for i := range m.Rows {
		copy(out.Row(i), m.Row(i)[lo:hi])
	}
	return out
}

// Transposed returns a copy with rows and columns exchanged.
func (m Matrix) Transposed() Matrix {
	out := NewMatrix(m.Cols, m.Rows)
	transpose(out, m)
	return out
}

// Join returns the matrices side by side. They must have equally many rows.
func Join(parts ...Matrix) Matrix {
	out := Matrix{Rows: parts[0].Rows}
	for _, p := range parts {
		out.Cols += p.Cols
	}
	out.Data = memory.Large[float32](out.Rows * out.Cols)[:0]
	for i := range out.Rows {
		for _, p := range parts {
			out.Data = append(out.Data, p.Row(i)...)
		}
	}
	return out
}

// Resize gives m a new shape, keeping its storage where that is large enough.
// The contents are then arbitrary.
func (m *Matrix) Resize(rows, cols int) {
	*m = Matrix{rows, cols, slices.Grow(m.Data[:0], rows*cols)[:rows*cols]}
}

// numbers returns the Rows·Cols numbers of m. Assembly trusts shapes, so every
// matrix passes through here first.
func (m Matrix) numbers() []float32 {
	high, n := bits.Mul(uint(m.Rows), uint(m.Cols))
	if m.Rows|m.Cols < 0 || high != 0 || n > uint(len(m.Data)) {
		panic("kernel: a matrix is larger than its data")
	}
	return m.Data[:n]
}

// first is x[:n], but checked against x's length and not its capacity.
func first(x []float32, n int) []float32 { return x[:n:len(x)] }

func mustFit(fits bool) {
	if !fits {
		panic("kernel: shapes do not fit")
	}
}
