package mf

import (
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
)

// These were tuned for speed on ml-1m, and on 10 and 100 million generated rows.
const (
	// A block's users come in runs of neighbours, whose rows lie together in memory.
	runUsers = 32
	// A window of cells is shuffled, and descended while its users are in the cache.
	windowCells = 2048
	// Each block fetches its users from memory, so past fewStripes a user should have userCells in each.
	fewStripes, userCells = 8, 12
)

func newGrid(rows dataset.Rows, items int) training.Grid {
	return training.NewGrid(rows, items, min(max(rows.Len()/max(rows.Users(), 1)/userCells, fewStripes), training.MostStripes))
}

// Epoch implements training.Descent. A stripe of items is a range, and a user's
// items ascend, so a block's cells are read off the rows and need no copy of them.
func (f *Factoriser) Epoch(ctx context.Context, seed uint64, rate float32) error {
	f.setRate(rate)
	windows := parallel.NewScratch(ctx, func() *[]kernel.Cell { return new([]kernel.Cell) })
	return f.grid.Sweep(ctx, seed, func(worker int, block training.Block) {
		lo, hi := f.grid.FirstUser[block.Users], f.grid.FirstUser[block.Users+1]
		stream, cells := random.NewStream(seed, "cells", block.Index), (*windows.Of(worker))[:0]
		runs := dataset.UpTo[int32](parallel.Chunks(hi-lo, runUsers))
		training.Shuffle(runs, random.Stream(stream.Uint64()))
		for at, run := range runs {
			first := lo + int(run)*runUsers
			if cells = f.appendCells(cells, first, min(first+runUsers, hi), block); len(cells) >= windowCells || at == len(runs)-1 {
				training.Shuffle(cells, random.Stream(stream.Uint64()))
				kernel.DescendCells(&f.UserSide, &f.ItemSide, cells)
				cells = cells[:0]
			}
		}
		*windows.Of(worker) = cells
	})
}

// appendCells adds the block's cells of the users from lo up to hi.
func (f *Factoriser) appendCells(cells []kernel.Cell, lo, hi int, block training.Block) []kernel.Cell {
	start, items, values, taken := f.Train.Start, f.Train.Item, f.Train.Value, f.taken
	end, mean, perDeviation := int32(f.cuts[block.Items+1]), f.Scale.mean, 1/f.Scale.Deviation
	for u := lo; u < hi && block.First; u++ {
		before, _ := slices.BinarySearch(f.Train.Items(u), int32(f.cuts[block.Items]))
		taken[u] = int32(before)
	}
	if block.Items == 0 {
		clear(taken[lo:hi])
	}
	// These loads wait for no branch, so their cache misses overlap. Cells mostly span two lines.
	const line = 16
	var warmed uint32
	for u := lo; u < hi; u++ {
		at := min(start[u]+int(taken[u]), len(items)-1)
		next := min(at+line-1, len(items)-1)
		warmed += uint32(items[at]+items[next]) + math.Float32bits(values[at]) + math.Float32bits(values[next])
	}
	runtime.KeepAlive(warmed)
	for u := lo; u < hi; u++ {
		rest, n := items[start[u]+int(taken[u]):start[u+1]], 0
		cells = slices.Grow(cells, len(rest))
		ratings, added := values[start[u]+int(taken[u]):][:len(rest)], cells[len(cells):][:len(rest)]
		for ; n < len(rest) && rest[n] < end; n++ {
			added[n] = kernel.Cell{User: int32(u), Item: rest[n], Value: (ratings[n] - mean) * perDeviation}
		}
		cells, taken[u] = cells[:len(cells)+n], taken[u]+int32(n)
	}
	return cells
}
