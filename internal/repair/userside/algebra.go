package userside

import (
	"context"
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
)

// product returns a·b.
func product(a, b kernel.Matrix) kernel.Matrix {
	out := kernel.NewMatrix(a.Rows, b.Cols)
	kernel.MulAdd(out, a, b)
	return out
}

// sandwich returns aᵀ·middle·a.
func sandwich(a, middle kernel.Matrix) kernel.Matrix {
	return product(a.Transposed(), product(middle, a))
}

func identity(n int) kernel.Matrix {
	out := kernel.NewMatrix(n, n)
	for i := range n {
		out.Row(i)[i] = 1
	}
	return out
}

// scaleRows multiplies row i of m by factors[i].
func scaleRows(m kernel.Matrix, factors []float32) {
	for i := range m.Rows {
		kernel.Scale(factors[i], m.Row(i))
	}
}

// scaleColumns multiplies column j of m by factors[j].
func scaleColumns(m kernel.Matrix, factors []float32) {
	for i := range m.Rows {
		kernel.Hadamard(m.Row(i), m.Row(i), factors)
	}
}

// normalise scales x to length 1, unless it is all zero.
func normalise(x []float32) {
	if length := math.Sqrt(float64(kernel.Dot(x, x))); length > 0 {
		kernel.Scale(float32(1/length), x)
	}
}

// centre gives each column of m the mean 0.
func centre(ctx context.Context, m kernel.Matrix) error {
	mean, err := linalg.Means(ctx, m, nil)
	for i := range m.Rows {
		kernel.Axpy(-1, mean, m.Row(i))
	}
	return err
}
