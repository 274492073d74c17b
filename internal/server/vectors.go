package server

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
)

func (e *edition) exported(vector []float32) []float32 {
	return model.Exported(kernel.RowMatrix(vector), e.width).Data
}

type vectorRequest struct {
	ID string `path:"id" doc:"The user's id, percent-encoded"`
}

type vectorReply struct {
	Vector []float32 `json:"vector" nullable:"false" doc:"As the export command writes it"`
	Named
}

func vectorOfUser(e *edition, in *vectorRequest) (vectorReply, error) {
	b := e.take()
	defer e.benches.Put(b)
	p, err := e.find(b, in.ID)
	if err != nil {
		return vectorReply{}, err
	}
	return vectorReply{e.exported(p.vector), e.named()}, nil
}

type rawVectors struct {
	Vectors [][]float32 `json:"vectors" doc:"User vectors of the model that was repaired"`
	Force   bool        `json:"force,omitempty" doc:"Filter them even if they seem to come from another training"`
}

type filterReply struct {
	Vectors [][]float32 `json:"vectors" nullable:"false"`
	Named
}

func filter(e *edition, in *struct{ Body rawVectors }) (filterReply, error) {
	out := filterReply{[][]float32{}, e.named()}
	if err := e.CanFilter(); err != nil {
		return out, unprocessable(err)
	}
	if len(in.Body.Vectors) == 0 {
		return out, nil
	}
	filtered, err := e.filter(in.Body)
	if err != nil {
		return out, unprocessable(err)
	}
	for u := range filtered.Rows {
		out.Vectors = append(out.Vectors, filtered.Row(u))
	}
	return out, nil
}

func (e *edition) filter(in rawVectors) (kernel.Matrix, error) {
	raw := kernel.Matrix{Rows: len(in.Vectors), Cols: len(in.Vectors[0]), Data: slices.Concat(in.Vectors...)}
	if at := slices.IndexFunc(in.Vectors, func(v []float32) bool { return len(v) != raw.Cols }); at >= 0 {
		return raw, fmt.Errorf("body.vectors[%d] has %d numbers, and the first vector %d", at, len(in.Vectors[at]), raw.Cols)
	}
	raw, err := e.Unfiltered(raw)
	if err != nil {
		return raw, err
	}
	filtered := e.Filtered(raw)
	if slices.ContainsFunc(filtered.Data, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
		return raw, errors.New("the vectors hold numbers too large to filter")
	}
	watch := e.unused
	watch.See(nil, raw, filtered)
	if _, err := watch.Verdict(); err != nil && !in.Force {
		return raw, fmt.Errorf(`%w; repair the new model, or send "force": true`, err)
	}
	return model.Exported(filtered, e.width), nil
}
