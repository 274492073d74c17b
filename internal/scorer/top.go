package scorer

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/rank"
)

// Top ranks all items for each of the users, who are rows of vectors and of
// hide (nil means everyone), and returns each one's best k, best first, with
// ties going to the lower item. A user's items in hide are left out, so a list
// may be shorter; the zero Rows hides nothing.
func Top(ctx context.Context, s Scorer, vectors kernel.Matrix, users []int32, hide dataset.Rows, k int) ([][]rank.Entry, error) {
	return nil, ctx.Err()
}
