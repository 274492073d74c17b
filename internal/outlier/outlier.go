// Package outlier finds the vectors that would swamp any mean or covariance:
// those that diverged in training, and those that hold fill values such as -999.
package outlier

import (
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
)

const (
	// longRow is the most that a row's numbers may lie from their columns'
	// centres, as a root mean square of spreads. The most active users of the
	// models on MovieLens and LFM-2b reach 5.
	longRow = 12
	// fewestAlike is the least number of coordinates that are not all equal by chance.
	fewestAlike = 4
	// The columns are described from about sampledNumbers numbers, in
	// fewestSampled to mostSampled rows.
	sampledNumbers, fewestSampled, mostSampled = 1 << 19, 256, 4096
)

// Set is the outliers of one matrix. Rows of zeros stand for no user, and are none.
type Set struct {
	// Rows ascend.
	Rows    []int32
	x       kernel.Matrix
	columns []column
}

// Find returns the rows of x that repeat one number, that are many times as long
// as the others, or that hold a number far outside the rest of its column.
func Find(ctx context.Context, x kernel.Matrix) Set {
	const grain = 1 << 12
	ctx = context.WithoutCancel(ctx) // One pass need not stop early, and then cannot fail.
	s, found := described(ctx, x), make([][]int32, parallel.Chunks(x.Rows, grain))
	_ = progress.For(ctx, "checking the vectors", x.Rows, grain, func(_, lo, hi int) { found[lo/grain] = s.among(lo, hi) })
	s.Rows = slices.Concat(found...)
	return s
}

// described has no columns if there are too few rows to tell by.
func described(ctx context.Context, x kernel.Matrix) Set {
	s := Set{x: x}
	var sample []int32
	every := max(1, x.Rows/min(max(sampledNumbers/max(1, x.Cols), fewestSampled), mostSampled))
	for i := 0; i < x.Rows; i++ {
		if row := x.Row(i); !isZero(row) && !isFill(row) {
			sample = append(sample, int32(i))
			i += every - 1
		}
	}
	if len(sample) < fewestValues {
		return s
	}
	byColumn := x.Gather(sample).Transposed()
	s.columns = make([]column, x.Cols)
	_ = parallel.For(ctx, x.Cols, 1, func(_, j, _ int) { s.columns[j] = describe(byColumn.Row(j)) })
	return s
}

func (s Set) among(lo, hi int) (rows []int32) {
	for i := lo; i < hi && s.columns != nil; i++ {
		if row := s.x.Row(i); !isZero(row) && (isFill(row) || s.isFar(row)) {
			rows = append(rows, int32(i))
		}
	}
	return rows
}

// Matrix returns the one whose outliers these are.
func (s Set) Matrix() kernel.Matrix { return s.x }

// Within returns the outliers of a matrix of these ascending rows alone.
func (s Set) Within(rows []int32) Set {
	part := Set{x: s.x.Gather(rows), columns: s.columns}
	for _, row := range s.Rows {
		if at, ok := slices.BinarySearch(rows, row); ok {
			part.Rows = append(part.Rows, int32(at))
		}
	}
	return part
}

func isZero(row []float32) bool {
	return !slices.ContainsFunc(row, func(v float32) bool { return v != 0 })
}

func isFill(row []float32) bool {
	return len(row) >= fewestAlike && !slices.ContainsFunc(row, func(v float32) bool { return v != row[0] })
}

func (s Set) isFar(row []float32) bool {
	var squares float32
	for j, v := range row {
		c := &s.columns[j]
		if c.excludes(v) {
			return true
		}
		z := (v - c.centre) * c.perSpread
		squares += z * z
	}
	return squares > longRow*longRow*float32(len(row))
}

// Cleaned returns the matrix with an ordinary row in place of each outlier, or the
// matrix itself if there is none. A row that is too long keeps its direction, a
// lone wild number becomes its column's centre, and a row of fill values the mean.
//
// What that takes out may itself tell users apart, so marks has a column for each
// column that had many numbers replaced: 1 for one too high, and -1 for one too low.
func (s Set) Cleaned() (cleaned, marks kernel.Matrix) {
	if len(s.Rows) == 0 {
		return s.x, kernel.Matrix{Rows: s.x.Rows}
	}
	cleaned = s.x.Clone()
	mean := s.ordinaryMean()
	// The last column is for rows that were changed as a whole.
	changes := kernel.NewMatrix(s.x.Cols+1, len(s.Rows))
	for at, i := range s.Rows {
		row := cleaned.Row(int(i))
		if isFill(row) {
			changes.Row(s.x.Cols)[at] = -1
			copy(row, mean)
			continue
		}
		if s.shorten(row) {
			changes.Row(s.x.Cols)[at] = 1
		}
		for j, v := range row {
			if c := s.columns[j]; c.excludes(v) {
				row[j], changes.Row(j)[at] = c.centre, float32(math.Copysign(1, float64(v-c.centre)))
			}
		}
	}
	var many []int32
	for j := range changes.Rows {
		if kernel.Dot(changes.Row(j), changes.Row(j)) >= fewestInGroup {
			many = append(many, int32(j))
		}
	}
	changes, marks = changes.Gather(many).Transposed(), kernel.NewMatrix(s.x.Rows, len(many))
	for at, i := range s.Rows {
		copy(marks.Row(int(i)), changes.Row(at))
	}
	return cleaned, marks
}

// ordinaryMean lies in any subspace that the ordinary rows do, as the columns'
// centres need not.
func (s Set) ordinaryMean() []float32 {
	mean, n, outliers := make([]float32, s.x.Cols), 0, s.Rows
	for j, c := range s.columns {
		mean[j] = c.centre
	}
	for i := range s.x.Rows {
		if len(outliers) > 0 && int(outliers[0]) == i {
			outliers = outliers[1:]
		} else if row := s.x.Row(i); !isZero(row) {
			n++
			kernel.Scale(1-1/float32(n), mean)
			kernel.Axpy(1/float32(n), row, mean)
		}
	}
	return mean
}

// shorten scales a row to the usual size if most of its numbers are too large.
func (s Set) shorten(row []float32) bool {
	var ratios []float64
	for j, v := range row {
		if c := s.columns[j]; v != 0 && c.size > 0 && !slices.Contains(c.fills, v) {
			ratios = append(ratios, math.Abs(float64(v))/c.size)
		}
	}
	slices.Sort(ratios)
	if len(ratios) < 2 || ratios[(len(ratios)-1)/2] < longRow/2 {
		return false
	}
	kernel.Scale(float32(1/ratios[len(ratios)/2]), row)
	return true
}
