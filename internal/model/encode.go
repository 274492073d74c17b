package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/setting"
)

// CanFilter reports why outside vectors cannot be brought to the model's own.
func (m *Model) CanFilter() error {
	if m.Retrained != "" {
		return fmt.Errorf("%s retrained the user vectors themselves, so no filter leads to them from new vectors or new users: repair the base model with erase or offset instead", setting.Mentions(m.Retrained))
	}
	return m.Whole()
}

// CanEncode reports why the model cannot fit a vector to a history.
func (m *Model) CanEncode() error {
	if m.Imported() && !m.Serving {
		return errors.New("an imported model cannot make a vector from a history: make it with the model's own code, then filter it with apply {{user-vectors}}")
	}
	return m.CanFilter()
}

// Filtered passes unfiltered vectors through every filter, on the calling goroutine.
func (m *Model) Filtered(x kernel.Matrix) kernel.Matrix {
	for _, filter := range m.Filters {
		x = filter.ApplyBlock(x)
	}
	return x
}

// FoldIn makes the filtered vectors of new users on one goroutine.
type FoldIn struct {
	model   *Model
	fold    scorer.FoldIn
	average func() []float32
}

// NewFoldIn returns a FoldIn, or CanEncode's error.
func (m *Model) NewFoldIn() (*FoldIn, error) {
	if err := m.CanEncode(); err != nil {
		return nil, err
	}
	return &FoldIn{m, m.Encoder.NewFoldIn(), sync.OnceValue(m.Average)}, nil
}

// Vector returns the filtered vector for a history of ascending items. To a
// model that only ranks, the values are counts or dislikes, and may be nil.
func (f *FoldIn) Vector(items []int32, values []float32) []float32 {
	if f.model.Task == scorer.Ranking {
		likes := dataset.Rows{Start: []int{0, len(items)}, Item: items, Value: values}.Likes()
		if likes.Len() == 0 && len(items) > 0 {
			return slices.Clone(f.average())
		}
		items, values = likes.Item, likes.Value
	}
	x := kernel.NewMatrix(1, f.model.Vectors.Cols)
	f.fold(items, values, x.Data)
	return f.model.Filtered(x).Data
}

// Average returns the mean user vector, which ranks without personalisation.
func (m *Model) Average() []float32 {
	if m.average != nil {
		return m.average
	}
	sums := make([]float64, m.Vectors.Cols)
	for u := range m.Vectors.Rows {
		for j, v := range m.Vectors.Row(u) {
			sums[j] += float64(v)
		}
	}
	mean := make([]float32, len(sums))
	for j, sum := range sums {
		mean[j] = float32(sum / float64(m.Vectors.Rows))
	}
	return mean
}

// Encode returns the filtered vectors of the given users (nil means everyone)
// from their histories, whose items are indexed as m's are. A user with no
// history gets Average.
func (m *Model) Encode(ctx context.Context, histories dataset.Rows, users []int32) (kernel.Matrix, error) {
	if err := m.CanEncode(); err != nil {
		return kernel.Matrix{}, err
	}
	if m.Task != scorer.Ranking && histories.Value == nil && histories.Len() > 0 {
		return kernel.Matrix{}, fmt.Errorf("%s needs a value in each row of a history, and this data has none: name the column with {{value-col}}, or add {{feedback}} ratings if every value is 1", m.Kind)
	}
	n := len(users)
	if users == nil {
		n = histories.Users()
	}
	out, average := kernel.NewMatrix(n, m.Vectors.Cols), sync.OnceValue(m.Average)
	foldIns := parallel.NewScratch(ctx, func() *FoldIn { return &FoldIn{m, m.Encoder.NewFoldIn(), average} })
	return out, parallel.For(ctx, n, 64, func(worker, lo, hi int) {
		for at := lo; at < hi; at++ {
			u := at
			if users != nil {
				u = int(users[at])
			}
			if items := histories.Items(u); len(items) > 0 {
				copy(out.Row(at), foldIns.Of(worker).Vector(items, histories.Values(u)))
			} else {
				copy(out.Row(at), average())
			}
		}
	})
}
