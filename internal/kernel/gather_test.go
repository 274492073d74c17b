package kernel

import (
	"slices"
	"strconv"
	"testing"
)

func TestGatherKernelsMatchPortableGo(t *testing.T) {
	s := newSampler(t)
	for n := range 2*held + 10 {
		for _, count := range []int{0, 1, 3, 4, 7, 21, 22} {
			table := s.matrix(9, n+count%3)
			rows, weights, x := s.rows(count, 9), s.vector(count), s.vector(n)

			got, want := s.vector(count), make([]float32, count)
			GatherDot(got, x, table, rows)
			gatherDotGo(want, x, table.Data, 9, table.Cols, rows)
			near(t, got, want, 5e-6, "GatherDot", n, count)
			for j := range rows {
				GatherDot(want[j:], x, table, rows[j:j+1])
			}
			near(t, got, want, 0, "GatherDot one at a time", n, count)

			got, want = s.clone(x), slices.Clone(x)
			GatherAxpy(got, weights, table, rows)
			gatherAxpyGo(weights, want, table.Data, 9, table.Cols, rows)
			near(t, got, want, 2e-6, "GatherAxpy", n, count)

			got, want = s.clone(x), slices.Clone(x)
			GatherGradient(got, x, weights, 0.5, -0.25, table, rows)
			for j, row := range rows {
				axpyGo(0.5+weights[j]*(dotGo(x, table.Row(int(row)))+0.25), table.Row(int(row))[:n], want)
			}
			near(t, got, want, 2e-5, "GatherGradient", n, count)

			want = slices.Clone(table.Data)
			ScatterAxpy(table, rows, weights, x)
			scatterAxpyGo(weights, x, want, 9, table.Cols, rows)
			near(t, table.Data, want, 2e-6, "ScatterAxpy", n, count)
		}
	}
}

func TestOffsetsPastTwoToThe32(t *testing.T) {
	if strconv.IntSize < 64 {
		t.Skip("needs 64-bit addresses")
	}
	height, width := 1<<26, 65
	table := Matrix{height, width, fenced(t, height*width)}
	rows, ones := []int32{int32(height - 1)}, slices.Repeat([]float32{1}, width)
	ScatterAxpy(table, rows, []float32{2}, ones)
	near(t, table.Row(height-1), slices.Repeat([]float32{2}, width), 0, "ScatterAxpy")
	out := make([]float32, 1)
	GatherDot(out, ones, table, rows)
	near(t, out, []float32{130}, 0, "GatherDot")
	GatherAxpy(ones, []float32{3}, table, rows)
	near(t, ones, slices.Repeat([]float32{7}, width), 0, "GatherAxpy")
}
