package training

import (
	"math"
	"sort"

	"github.com/evenhand-go/evenhand/internal/dataset"
)

const (
	// blockRows is about how many rows make a block worth handing to a core.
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

// NewGrid sizes a grid for rows, with up to most stripes.
func NewGrid(rows dataset.Rows, items, most int) Grid {
	side := max(1, min(int(math.Sqrt(float64(rows.Len()/blockRows))), items/stripeItems, most))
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
