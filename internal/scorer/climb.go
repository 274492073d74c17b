package scorer

import (
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
)

// climber finds the top of a log posterior from Newton's steps alone.
type climber struct{ last []float32 }

// climb adds the steps that next proposes to x until they are negligible. Far
// from the top a logistic curve is flat and a step overshoots, so their length
// is limited, and the limit falls whenever one undoes most of the last.
func (c *climber) climb(x []float32, next func() []float32) {
	const (
		mostSteps = 50
		tolerance = 3e-3
	)
	c.last = append(c.last[:0], x...)
	clear(c.last)
	limit := float32(2)
	for range mostSteps {
		move := next()
		if before := kernel.Dot(c.last, c.last); kernel.Dot(move, c.last) < -before/2 {
			limit = min(limit, float32(math.Sqrt(float64(before)))/2)
		}
		length := shorten(move, limit)
		kernel.Axpy(1, move, x)
		if length < tolerance {
			return
		}
		copy(c.last, move)
	}
}

// shorten scales move down to the length limit, and returns its length.
func shorten(move []float32, limit float32) float32 {
	length := float32(math.Sqrt(float64(kernel.Dot(move, move))))
	if length > limit {
		kernel.Scale(limit/length, move)
	}
	return min(length, limit)
}
