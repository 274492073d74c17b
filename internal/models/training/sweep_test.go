package training

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

// met returns the stripes that each stripe of users, and then each of items, met in turn.
func met(ctx context.Context, side int) [][]int {
	partners := make([][]int, 2*side)
	testenv.Must(0, Grid{Side: side}.Sweep(ctx, 7, func(_ int, b Block) {
		partners[b.Users] = append(partners[b.Users], b.Items)
		runtime.Gosched()
		partners[side+b.Items] = append(partners[side+b.Items], b.Users)
	}))
	return partners
}

func TestEachStripeMeetsAllOthersInOneOrderOnAnyThreads(t *testing.T) {
	for _, side := range []int{1, 2, 3, 9, MostStripes} {
		want := met(parallel.WithThreads(t.Context(), 1), side)
		for _, partners := range want {
			if distinct := slices.Compact(slices.Sorted(slices.Values(partners))); len(partners) != side || len(distinct) != side {
				t.Fatalf("among %d stripes, one met %v", side, partners)
			}
		}
		for round := range 20 {
			if got := met(parallel.WithThreads(t.Context(), 2+round%2), side); !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("several threads give %v, and one %v", got, want)
			}
		}
	}
}

func TestASweepEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(parallel.WithThreads(t.Context(), 3))
	defer cancel()
	err := Grid{Side: 9}.Sweep(ctx, 1, func(_ int, b Block) {
		if !b.First {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the sweep returned %v", err)
	}
}
