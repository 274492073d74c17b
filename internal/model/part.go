package model

import (
	"bytes"
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// ItemSide is a model without its users, in the files of a cluster's job.
type ItemSide struct{ Ref shard.Ref[itemSide] }

type itemSide struct {
	// File is a model whose one user is the average.
	File      []byte
	Available []bool
}

// Share stores m's item side, which will list only the available items; nil means all.
func (m *Model) Share(ctx context.Context, available []bool) (side ItemSide, err error) {
	one := m.Copy()
	one.Users, one.Vectors = dataset.NewIDs([]string{"average"}), kernel.Matrix{Rows: 1, Cols: m.Vectors.Cols, Data: m.Average()}
	one.UsedLabels, one.StandardErrors, one.calibration = nil, nil, nil
	var file bytes.Buffer
	if err = one.Write(&file); err == nil {
		side.Ref, err = shard.Put(ctx, itemSide{file.Bytes(), available})
	}
	return side, err
}

// Open returns, on a worker, the model with these user vectors and no ids for them.
func (s ItemSide) Open(ctx context.Context, vectors []float32) (*Model, error) {
	one, err := shard.Shared(ctx, s.Ref, func(side itemSide) (*Model, error) {
		m, err := Read(bytes.NewReader(side.File), int64(len(side.File)))
		if err == nil {
			m.Scorer = scorer.Only(m.Scorer, side.Available)
		}
		return m, err
	})
	if err != nil {
		return nil, err
	}
	m := *one
	m.Users, m.average = nil, one.Vectors.Data
	m.Vectors.Rows, m.Vectors.Data = len(vectors)/m.Vectors.Cols, vectors
	return &m, nil
}
