package probe

import (
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/outlier"
)

const (
	// itemFactors is the length of the vectors that ItemVectors gives.
	itemFactors = 48
	// mostFactorised bounds the items that get such a vector: the commonest do.
	mostFactorised = 1 << 16
)

// ListLeaks attacks each row's list of items, which are numbered below items. Beside
// the probe of SetLeaks, the panel reads the mean of the listed items' vectors from
// each table: with few labels, most items are too rare to be learnt one by one.
func ListLeaks(ctx context.Context, lists [][]int32, items int, tables []kernel.Matrix, targets []Target, o Options) ([]Result, error) {
	t := newTask(targets, o)
	if len(t.heads) == 0 {
		return t.results, ctx.Err()
	}
	attackers := []attacker{setAttacker(newSparse(lists, items, mostItems))}
	for _, table := range tables {
		if table.Cols == 0 {
			continue
		}
		table, _ = outlier.Find(ctx, table).Cleaned()
		v, err := newViews(ctx, meanVectors(lists, table))
		if err != nil {
			return nil, err
		}
		attackers = append(attackers, panel(v)...)
	}
	return t.validate(ctx, attackers, t.folds(listFolds(len(lists))))
}

// listFolds spends on more folds what few labels save: a probe that is fitted to two
// thirds of 250 labels reads 0.02 lower than one fitted to nine tenths.
func listFolds(rows int) int { return min(max(3, 5000/rows), 10) }

func meanVectors(lists [][]int32, table kernel.Matrix) kernel.Matrix {
	means := kernel.NewMatrix(len(lists), table.Cols)
	for i, list := range lists {
		kernel.GatherAxpy(means.Row(i), slices.Repeat([]float32{1 / float32(len(list))}, len(list)), table, list)
	}
	return means
}

// ItemVectors returns a row of length 1 for each item, such that items which share sets
// are alike. It is a truncated singular value decomposition, and reads no labels.
func ItemVectors(ctx context.Context, sets [][]int32, items int) (kernel.Matrix, error) {
	x := newSparse(sets, items, mostFactorised)
	if x.cols == 0 {
		return kernel.Matrix{Rows: items}, nil
	}
	sums, _ := x.moments()
	for j, sum := range sums {
		// Else the leading axes would each be one popular item. On ml-1m and lfm2b a
		// power of −0.5 reads the same.
		sums[j] = float32(math.Pow(float64(sum), -0.25))
	}
	spreads, axes, err := leadingAxes(ctx, weighted{x, sums}, itemFactors)
	if err != nil {
		return kernel.Matrix{}, err
	}
	linalg.ScaleColumns(axes, spreads)
	vectors := kernel.NewMatrix(items, axes.Cols)
	for j, item := range x.items {
		linalg.Normalise(axes.Row(j))
		copy(vectors.Row(int(item)), axes.Row(j))
	}
	return vectors, nil
}

// weighted is a design with each column multiplied by a weight.
type weighted struct {
	sparse
	weights []float32
}

func (w weighted) mulAdd(dst, b kernel.Matrix) {
	b = b.Clone()
	linalg.ScaleRows(b, w.weights)
	w.sparse.mulAdd(dst, b)
}

// mulAddT needs dst to be zero.
func (w weighted) mulAddT(dst, y kernel.Matrix) {
	w.sparse.mulAddT(dst, y)
	linalg.ScaleRows(dst, w.weights)
}
