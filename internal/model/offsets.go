package model

import (
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/tensor"
)

// Offsets adds Items[i]·(1 + Slope·user) to each score of item i. The size of
// the push may thus differ by user, and still folds into the item vectors.
type Offsets struct {
	Items []float32
	// Slope is as long as a user vector, or nil for the same push for everyone.
	Slope []float32
}

// Fold returns the scorer that gives plain's scores with the offsets added.
func (o *Offsets) Fold(plain scorer.Scorer) scorer.Scorer {
	table := plain.Items().Clone()
	for i, offset := range o.Items {
		row := table.Row(i)
		kernel.Axpy(offset, o.Slope, row[:len(o.Slope)])
		row[len(row)-1] += offset
	}
	return plain.WithItems(table)
}

func (o *Offsets) save(to tensor.Set) {
	to.PutVector("items", o.Items)
	if o.Slope != nil {
		to.PutVector("slope", o.Slope)
	}
}

func loadOffsets(from tensor.Set, dim, items int) *Offsets {
	if !from.Has("items") {
		return nil
	}
	o := &Offsets{Items: from.Vector("items", items)}
	if from.Has("slope") {
		o.Slope = from.Vector("slope", dim)
	}
	return o
}
