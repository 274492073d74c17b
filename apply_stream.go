package evenhand

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/vectors"
)

// filterOutside returns outside vectors, which it may overwrite, as the filters take them and as they leave them.
func filterOutside(ctx context.Context, m *model.Model, x kernel.Matrix) (raw, filtered kernel.Matrix, err error) {
	if raw, err = m.Unfiltered(x); err == nil {
		filtered, err = m.Apply(ctx, raw)
	}
	if err == nil && slices.ContainsFunc(filtered.Data, notFinite) {
		err = errors.New("the vectors hold numbers too large to filter")
	}
	return raw, filtered, err
}

func notFinite(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }

// A vectorBlock is a vectors.Block as a cluster stores it.
type vectorBlock struct {
	IDs        []string
	Rows, Cols int
	Data       shard.Raw[float32]
}

func packBlock(ids []string, x kernel.Matrix) vectorBlock {
	return vectorBlock{ids, x.Rows, x.Cols, x.Data}
}

func (b vectorBlock) matrix() kernel.Matrix {
	return kernel.Matrix{Rows: b.Rows, Cols: b.Cols, Data: b.Data}
}

type filterOrder struct {
	Side   model.ItemSide
	File   string
	Blocks []vectorBlock
}

// filterPart returns each block before and after the filters.
var filterPart = shard.Define("filter", func(ctx context.Context, o filterOrder) (pairs [][2]vectorBlock, _ error) {
	m, err := o.Side.Open(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, b := range o.Blocks {
		raw, filtered, err := filterOutside(ctx, m, b.matrix())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.File, err)
		}
		pairs = append(pairs, [2]vectorBlock{packBlock(b.IDs, raw), packBlock(nil, filtered)})
	}
	return pairs, nil
})

// filterStream hands visit what filterOutside makes of each block of a file, here or on a cluster.
func filterStream(ctx context.Context, m *model.Model, file string, in vectors.Stream, visit func(ids []string, raw, filtered kernel.Matrix) error) error {
	if shard.Of(ctx) == nil {
		return in(func(b vectors.Block) error {
			raw, filtered, err := filterOutside(ctx, m, b.Vectors)
			if err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
			return visit(b.IDs, raw, filtered)
		})
	}
	// A block holds about a million numbers.
	const blocksPerPart = 2
	side, err := m.Share(ctx, nil)
	if err != nil {
		return err
	}
	step, order := filterPart.Begin(ctx), filterOrder{Side: side, File: file}
	err = in(func(b vectors.Block) (err error) {
		if len(order.Blocks) == blocksPerPart {
			err, order.Blocks = step.Add(order), nil
		}
		order.Blocks = append(order.Blocks, packBlock(slices.Clone(b.IDs), b.Vectors.Clone()))
		return err
	})
	if err == nil {
		err = step.Add(order)
	}
	if err != nil {
		return err
	}
	return step.Finish(ctx, func(_ int, pairs [][2]vectorBlock) (err error) {
		for at := 0; at < len(pairs) && err == nil; at++ {
			err = visit(pairs[at][0].IDs, pairs[at][0].matrix(), pairs[at][1].matrix())
		}
		return err
	})
}
