package model_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

const driftDim = 16

// Three kinds of user vectors: with a falling spectrum, never negative, and the
// same in every direction.
func spectral(j int, x float32) float32 { return x / float32(j+1) }
func positive(j int, x float32) float32 { return max(0, x) * (1 + float32(j)/20) }
func round(_ int, x float32) float32    { return x }

func drawn(seed uint64, rows int, shape func(int, float32) float32) kernel.Matrix {
	x := normal(seed, rows, driftDim)
	for at, v := range x.Data {
		x.Data[at] = shape(at%driftDim, v)
	}
	return x
}

func rotated(x kernel.Matrix) kernel.Matrix {
	var qr mat.QR
	var q mat.Dense
	random := mat.NewDense(driftDim, driftDim, nil)
	random.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64((i + 1) * (j + 2) * (i + j))) }, random)
	qr.Factorize(random)
	qr.QTo(&q)
	rotation, y := kernel.NewMatrix(driftDim, driftDim), kernel.NewMatrix(x.Rows, driftDim)
	for at := range rotation.Data {
		rotation.Data[at] = float32(q.At(at/driftDim, at%driftDim))
	}
	kernel.Mul(y, x, rotation)
	return y
}

func reordered(x kernel.Matrix) kernel.Matrix {
	return kernel.Join(x.Columns(driftDim/2, driftDim), x.Columns(0, driftDim/2))
}

func nudged(x kernel.Matrix, shape func(int, float32) float32) kernel.Matrix {
	kernel.Axpy(0.3, drawn(9, x.Rows, shape).Data, x.Data)
	return x
}

func TestWatchTellsTrainingsApart(t *testing.T) {
	const accepted, doubted, refused = "accepted", "doubted", "refused"
	for _, c := range []struct {
		name   string
		shape  func(int, float32) float32
		prefix string
		x      kernel.Matrix
		want   string
	}{
		{"the same vectors", spectral, "u", drawn(1, 2000, spectral), accepted},
		{"users who changed a little", spectral, "u", nudged(drawn(1, 2000, spectral), spectral), accepted},
		{"new users", spectral, "new", drawn(2, 500, spectral), accepted},
		{"new users, never negative", positive, "new", drawn(2, 500, positive), accepted},
		{"rotated", spectral, "u", rotated(drawn(1, 2000, spectral)), refused},
		{"one known user, rotated", spectral, "u", rotated(drawn(1, 1, spectral)), refused},
		{"new users, rotated", spectral, "new", rotated(drawn(2, 30, spectral)), refused},
		{"never negative, rotated", positive, "new", rotated(drawn(2, 500, positive)), refused},
		{"round, rotated", round, "u", rotated(drawn(1, 2000, round)), refused},
		{"never negative, reordered", positive, "u", reordered(drawn(1, 2000, positive)), refused},
		{"new users, never negative, reordered", positive, "new", reordered(drawn(2, 500, positive)), doubted},
		{"new users, round, rotated", round, "new", rotated(drawn(2, 500, round)), doubted},
		{"three new users", spectral, "new", drawn(2, 3, spectral), doubted},
	} {
		m := testenv.Must(model.Import(model.Outside{Users: model.Side{IDs: numbered("u", 2000), Vectors: drawn(1, 2000, c.shape)}}))
		m.Signature = testenv.Must(model.NewSignature(m.Vectors))
		ids, all := make([]string, c.x.Rows), numbered(c.prefix, c.x.Rows)
		for i := range ids {
			ids[i] = all.At(i)
		}
		watch := m.NewWatch()
		watch.See(ids, c.x, c.x)
		got := accepted
		if told, err := watch.Verdict(); errors.Is(err, model.ErrOtherTraining) {
			got = refused
		} else if !told {
			got = doubted
		}
		if got != c.want {
			t.Errorf("%s: %s, not %s", c.name, got, c.want)
		}
	}
}
