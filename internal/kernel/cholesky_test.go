package kernel

import (
	"math"
	"slices"
	"testing"
)

func upper(m Matrix) (triangle []float32) {
	for i := range m.Rows {
		triangle = append(triangle, m.Row(i)[i:]...)
	}
	return triangle
}

func TestRidgeSystemsAreBuiltAndSolved(t *testing.T) {
	s := newSampler(t)
	for n := range 70 {
		count := []int{0, 5, 64, 150}[n%4]
		table, rows := s.matrix(200, n+n%2), s.rows(count, 200)
		q := table.Gather(rows).Columns(0, n)
		weighted := q.Clone()
		var weights []float32
		if n%3 > 0 {
			weights = squares(s.vector(count))
			for j, w := range weights {
				scaleGo(w, weighted.Row(j))
			}
		}
		system := s.matrix(n, n)
		clear(system.Data)
		for i := range n {
			system.Row(i)[i] = 2
		}
		full := Matrix{n, n, exactProduct(system, weighted.Transposed(), q)}
		GatherOuter(system, weights, table, rows)
		near(t, upper(system), upper(full), 1e-5, "GatherOuter", n)

		for i := range n {
			for j := range i {
				system.Row(i)[j] = float32(math.NaN())
			}
		}
		want := s.matrix(1, n)
		x := s.clone(exactProduct(NewMatrix(1, n), want, full))
		if !Cholesky(system) {
			t.Fatalf("a positive definite matrix of size %d was refused", n)
		}
		CholeskySolve(system, x)
		near(t, x, want.Data, 2e-5, "solution", n)
	}
}

func TestCholeskyWorkedByHand(t *testing.T) {
	a := Matrix{2, 2, []float32{4, 2, 2, 10}}
	if !Cholesky(a) || !slices.Equal(upper(a), []float32{2, 1, 3}) {
		t.Errorf("got %v, want the triangle 2, 1, 3", a.Data)
	}
	for _, bad := range [][]float32{{1, 2, 2, 1}, {0, 0, 0, 0}, {1, float32(math.NaN()), 0, 1}} {
		if Cholesky(Matrix{2, 2, slices.Clone(bad)}) {
			t.Errorf("%v was accepted", bad)
		}
	}
}
