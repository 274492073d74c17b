package bpr

import (
	"testing"

	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/nn/gradcheck"
	"github.com/evenhand-go/evenhand/internal/random"
)

func TestEncoderGradient(t *testing.T) {
	const dim = 5
	table := training.RandomTable(40, dim, dim, 1, random.NewStream(1, "table", 0))
	items, u, gradient := []int32{2, 7, 30}, table.Row(3), make([]float32, dim)
	f := &userLoss{encoder: newEncoder(table, training.PriorOf(40, 0.01)), spread: make([]float32, dim)}
	f.setItems(items)
	loss := func() float64 { return f.loss(u, gradient) }
	loss()
	gradcheck.Check(t, "user", u, gradient, loss)
}
