package training

import (
	"context"
	"math"
	"sort"
	"sync"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
)

const (
	// blockRows is about how many ratings make a block worth handing to a core.
	blockRows = 8192
	// stripeItems is the fewest items of a stripe, which keeps the negatives
	// that are drawn from one varied.
	stripeItems = 32
	// MostStripes is also the most cores that descend at once. With more, a user
	// would be fetched from memory for nearly every row.
	MostStripes = 32
)

// A Grid cuts users and items into equally many stripes, and so the training
// rows into blocks. Blocks that share no stripe can be descended at once. The
// data alone sets the cut, so the thread count cannot change a result.
type Grid struct {
	// Side is the number of stripes each way.
	Side int
	// FirstUser has each stripe's first user, and then the number of users.
	FirstUser []int
}

// NewGrid sizes a grid for rows that each cost as much as cost ratings, with up to most stripes.
func NewGrid(rows dataset.Rows, items, cost, most int) Grid {
	side := max(1, min(int(math.Sqrt(float64(rows.Len()*cost/blockRows))), items/stripeItems, most))
	return Grid{side, EvenCuts(rows.Start, side)}
}

// EvenCuts divides the rows with these starts into ranges of like weight.
func EvenCuts(start []int, parts int) []int {
	rows := len(start) - 1
	cuts := make([]int, parts+1)
	for part := range parts {
		cuts[part] = sort.SearchInts(start, start[rows]*part/parts)
	}
	cuts[parts] = rows
	return cuts
}

// A Block is a stripe of users and one of items.
type Block struct {
	Users, Items int
	// Index tells the blocks apart, and First marks a stripe of users' first in a sweep.
	Index int
	First bool
}

// Sweep visits every block, diagonal by diagonal from one drawn from seed, so
// each stripe of users meets those of items in turn. A block waits only for the two before it in its stripes, so no core idles at
// the end of a diagonal.
func (g Grid) Sweep(ctx context.Context, seed uint64, visit func(worker int, block Block)) error {
	first := random.New(seed, "first diagonal", 0).IntN(g.Side)
	done := make([]sync.WaitGroup, g.Side*g.Side)
	for turn := range done {
		done[turn].Add(1)
	}
	// For hands turns out in order, so those waited for are already under way.
	return parallel.For(ctx, len(done), 1, func(worker, turn, _ int) {
		round, stripe := turn/g.Side, turn%g.Side
		if round > 0 {
			done[turn-g.Side].Wait()
			done[(round-1)*g.Side+(stripe+1)%g.Side].Wait()
		}
		items := (stripe + round + first) % g.Side
		visit(worker, Block{stripe, items, stripe*g.Side + items, round == 0})
		done[turn].Done()
	})
}
