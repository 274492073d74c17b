// Package training holds what the models share while they are fitted.
package training

import (
	"context"
	"fmt"
	"math"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Slice sets about share of the rows aside, by a hash of salt, user and item.
func Slice(rows dataset.Rows, share float64, salt uint64) (rest, slice dataset.Rows) {
	return rows.Partition(func(user int, item int32) bool {
		return random.Unit(random.Mix(salt+uint64(user)<<32+uint64(item))) >= share
	})
}

// UserGrain is the number of users that a core takes at a time.
const UserGrain = 64

// Padded rounds a width up to whole vector registers.
func Padded(width int) int { return parallel.Chunks(width, kernel.Lanes) * kernel.Lanes }

// RandomTable returns a table whose first dim columns are uniform with this
// standard deviation, and whose others are zero.
func RandomTable(rows, cols, dim int, deviation float64, stream random.Stream) kernel.Matrix {
	table := kernel.NewMatrix(rows, cols)
	width := deviation * math.Sqrt(12)
	for i := range rows {
		row := table.Row(i)[:dim]
		for c := range row {
			row[c] = float32((random.Unit(stream.Uint64()) - 0.5) * width)
		}
	}
	return table
}

// EncodeUsers passes every user's rows through the encoder.
func EncodeUsers(ctx context.Context, e scorer.Encoder, rows dataset.Rows, dim int) (kernel.Matrix, error) {
	vectors := kernel.NewMatrix(rows.Users(), dim)
	foldIns := parallel.NewScratch(ctx, e.NewFoldIn)
	return vectors, progress.For(ctx, "fitting users", rows.Users(), UserGrain, func(worker, lo, hi int) {
		for u := lo; u < hi; u++ {
			foldIns.Of(worker)(rows.Items(u), rows.Values(u), vectors.Row(u))
		}
	})
}

// CheckMemory refuses a setting that asks for more float32 numbers than there is room for.
func CheckMemory(setting string, numbers int) error {
	return memory.Check(4*float64(numbers), "training", fmt.Sprintf("lower {{%s}}, train on a sample of the users", setting))
}

// Shuffle puts values in an order drawn from stream.
func Shuffle[T any](values []T, stream random.Stream) {
	for i := len(values) - 1; i > 0; i-- {
		j := stream.Below(i + 1)
		values[i], values[j] = values[j], values[i]
	}
}
