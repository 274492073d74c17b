package outlier

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/random"
)

type change func(rng *rand.Rand, i int, row []float32)

// vectors changes rows of standard normal noise.
func vectors(change change) kernel.Matrix {
	rng, x := random.New(1, "test", 0), kernel.NewMatrix(600, 8)
	for i := range x.Data {
		x.Data[i] = float32(rng.NormFloat64())
	}
	for i := range x.Rows {
		change(rng, i, x.Row(i))
	}
	return x
}

func fill(row []float32, v float32) { copy(row, slices.Repeat([]float32{v}, len(row))) }

func TestFindsAndCleansOutliers(t *testing.T) {
	for name, c := range map[string]struct {
		every, marks int
		spoil        func(i int, row []float32)
	}{
		"one diverged row":    {600, 0, func(_ int, row []float32) { kernel.Scale(1e14, row) }},
		"many diverged rows":  {4, 1, func(i int, row []float32) { kernel.Scale(float32(math.Pow10(3+i%9)), row) }},
		"rows of fill values": {2, 1, func(_ int, row []float32) { fill(row, -1) }},
		"one wild number":     {600, 0, func(_ int, row []float32) { row[3] = 1e9 }},
		"a near fill value":   {10, 1, func(_ int, row []float32) { row[3] = -9 }},
		"two fill values":     {5, 1, func(i int, row []float32) { row[3] = []float32{-999, -9999}[i%2] }},
		"scattered fills":     {1, 8, func(i int, row []float32) { row[i%8] = 9999 }},
	} {
		var want []int32
		x := vectors(func(_ *rand.Rand, i int, row []float32) {
			if i%c.every == 0 {
				c.spoil(i, row)
				want = append(want, int32(i))
			}
		})
		found := Find(t.Context(), x)
		cleaned, marks := found.Cleaned()
		if !slices.Equal(found.Rows, want) || marks.Cols != c.marks {
			t.Errorf("%s: %d rows and %d marks, want %d and %d", name, len(found.Rows), marks.Cols, len(want), c.marks)
		}
		if square := kernel.Dot(cleaned.Data, cleaned.Data) / float32(len(x.Data)); square > 1.2 {
			t.Errorf("%s: the mean square is %v after cleaning", name, square)
		}
	}
}

func TestADivergedRowKeepsItsDirection(t *testing.T) {
	x := vectors(func(*rand.Rand, int, []float32) {})
	was := slices.Clone(x.Row(7))
	kernel.Scale(1e8, x.Row(7))
	cleaned, _ := Find(t.Context(), x).Cleaned()
	for j, v := range cleaned.Row(7) {
		if ratio := v / was[j] * was[0] / cleaned.Row(7)[0]; math.Abs(float64(ratio)-1) > 1e-5 {
			t.Errorf("%v became %v", was, cleaned.Row(7))
		}
	}
}

func TestOddButSoundVectorsHaveNoOutliers(t *testing.T) {
	for name, change := range map[string]change{
		"lengths that vary": func(rng *rand.Rand, _ int, row []float32) {
			kernel.Scale(float32(math.Exp(0.7*rng.NormFloat64())), row)
		},
		"sparse": func(_ *rand.Rand, _ int, row []float32) {
			for j := range row {
				row[j] = max(0, row[j]-1)
			}
		},
		"a flag and a constant": func(_ *rand.Rand, i int, row []float32) { row[0], row[1] = float32(1000*min(1, i%50)), 1 },
		"a distant minority":    func(_ *rand.Rand, i int, row []float32) { row[0] += float32(1000 * min(1, i%20)) },
		"columns of all scales": func(_ *rand.Rand, _ int, row []float32) { row[0], row[1] = row[0]*1e9, row[1]*1e-9+1e-6 },
		"zeros":                 func(_ *rand.Rand, i int, row []float32) { row[0] += 500; kernel.Scale(float32(i%2), row) },
	} {
		if rows := Find(t.Context(), vectors(change)).Rows; len(rows) > 0 {
			t.Errorf("%s: rows %v", name, rows)
		}
	}
}
