package kernel

import (
	"math"
	"slices"
	"testing"
)

var descentWidths = []int{8, 24, 64, 72}

func (s *sampler) cells(n int, users, items int32) []Cell {
	cells := make([]Cell, n)
	for i := range cells {
		cells[i] = Cell{s.Int32N(users), s.Int32N(items), s.Float32()}
	}
	return cells
}

func (s *sampler) comparisons(n int, users, items int32) []Comparison {
	comparisons := make([]Comparison, n)
	for i := range comparisons {
		c := &comparisons[i]
		*c = Comparison{User: s.Int32N(users), Chosen: 1 + s.Int32N(Lanes-1), Size: Lanes << s.IntN(2), Items: [16]int32(s.rows(16, int(items)))}
		for r := c.Chosen; r < c.Size; r++ {
			c.Counts[r] = float32(min(s.IntN(4), 1))
		}
	}
	return comparisons
}

func TestDescendCellsMatchesPortableGo(t *testing.T) {
	s := newSampler(t)
	for trial, cols := range slices.Repeat(descentWidths, 2) {
		cells := s.cells(40, 5, 9)
		var got, want [2]Side
		for i, rows := range []int{5, 9} {
			got[i] = Side{s.matrix(rows, cols), s.vector(cols), s.vector(rows), Matrix{}}
			if trial >= len(descentWidths) {
				got[i].Pull = s.matrix(rows, cols)
			}
			Scale(0.01, got[i].Rate)
			want[i] = Side{got[i].Table.Clone(), got[i].Rate, got[i].Decay, got[i].Pull}
		}
		DescendCells(&got[0], &got[1], cells)
		descendCellsGo(&want[0], &want[1], cells)
		near(t, got[0].Table.Data, want[0].Table.Data, 1e-5, "users", cols)
		near(t, got[1].Table.Data, want[1].Table.Data, 1e-5, "items", cols)
	}
}

func TestDescendComparisonsMatchesPortableGo(t *testing.T) {
	s := newSampler(t)
	for _, cols := range descentWidths {
		comparisons := s.comparisons(40, 5, 12)
		users, items := s.matrix(5, cols), s.matrix(12, cols)
		wantUsers, wantItems := users.Clone(), items.Clone()
		DescendComparisons(users, items, comparisons, 0.01, 0.1)
		descendComparisonsGo(wantUsers, wantItems, comparisons, 0.01, 0.1)
		near(t, users.Data, wantUsers.Data, 1e-5, "users", cols)
		near(t, items.Data, wantItems.Data, 1e-5, "items", cols)
	}
}

// checkStep fails unless step, at a rate of 1, subtracts from x the gradient
// of loss by central differences.
func checkStep(t *testing.T, x []float32, loss func() float64, step func()) {
	t.Helper()
	const h = 1.0 / 128
	want := slices.Clone(x)
	for i, v := range x {
		x[i] = v + h
		above := loss()
		x[i] = v - h
		want[i] -= float32((above - loss()) / (2 * h))
		x[i] = v
	}
	step()
	near(t, x, want, 1e-3, "after a step")
}

func TestDescentFollowsTheGradient(t *testing.T) {
	const decay = 0.25
	all := newSampler(t).matrix(1+Lanes, Lanes)
	users, items := all.Slice(0, 1), all.Slice(1, all.Rows)
	product := func(a, b int) float64 { return float64(Dot(all.Row(a), all.Row(b))) }

	ones := slices.Repeat([]float32{1}, Lanes)
	decays := slices.Repeat([]float32{decay}, Lanes)
	pull := all.Slice(1, all.Rows).Clone()
	checkStep(t, all.Data, func() float64 {
		pulled := Dot(pull.Row(0), all.Row(0)) + Dot(pull.Row(0), all.Row(1))
		return (math.Pow(0.5-product(0, 1), 2)+decay*(product(0, 0)+product(1, 1)))/2 - float64(pulled)
	}, func() {
		DescendCells(&Side{users, ones, decays, pull}, &Side{items, ones, decays, pull}, []Cell{{0, 0, 0.5}})
	})

	checkStep(t, all.Data, func() (sum float64) {
		for v := 1; v <= 2; v++ {
			for r := 3; r < all.Rows; r++ {
				sum += (float64(min(r-3, 1))*math.Log1p(math.Exp(product(0, r)-product(0, v))) + decay*(product(0, 0)+product(v, v)+product(r, r))/2) / 6
			}
		}
		return sum
	}, func() {
		DescendComparisons(users, items, []Comparison{{0, 2, Lanes, [16]int32{0, 1, 2, 3, 4, 5, 6, 7}, [16]float32{0, 0, 0, 1, 1, 1, 1, 1}}}, 1, decay)
	})
}

func TestDescentRefusesMissingRows(t *testing.T) {
	table, ones := NewMatrix(2, Lanes), make([]float32, Lanes)
	side := &Side{Table: table, Rate: ones, Decay: ones}
	for name, call := range map[string]func(){
		"cell": func() { DescendCells(side, side, []Cell{{Item: 2}}) },
		"comparison": func() {
			DescendComparisons(table, table, []Comparison{{Chosen: 1, Size: 16, Items: [16]int32{15: -1}}}, 1, 1)
		},
		"size": func() { DescendComparisons(table, table, []Comparison{{Chosen: 1, Size: 24}}, 1, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
