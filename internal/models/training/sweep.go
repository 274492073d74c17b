package training

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
)

// A Block is a stripe of users and one of items.
type Block struct {
	Users, Items int
	// Index tells the blocks apart, and First marks a stripe of users' first in a sweep.
	Index int
	First bool
}

// Sweep visits every block. Each stripe of users meets those of items in turn, from
// a diagonal drawn from seed, and a block waits only for the two before it in its
// stripes. So the order of all else, and the thread count, cannot change a result.
func (g Grid) Sweep(ctx context.Context, seed uint64, visit func(worker int, block Block)) error {
	first := random.New(seed, "first diagonal", 0).IntN(g.Side)
	threads := min(parallel.Threads(ctx), g.Side)
	s := &sweep{taken: make([]atomic.Int32, g.Side), done: make([]atomic.Int32, g.Side)}
	return parallel.For(ctx, threads, 1, func(worker, thread, _ int) {
		// A thread ends when no block is left to take, or else on a failure that ends all.
		defer s.over.Store(true)
		lo, hi := thread*g.Side/threads, (thread+1)*g.Side/threads
		for last := hi - 1; ctx.Err() == nil; {
			stripe, round, ok := s.next(last, lo, hi)
			if !ok {
				return
			}
			items := (stripe + round + first) % g.Side
			visit(worker, Block{stripe, items, stripe*g.Side + items, round == 0})
			if s.done[stripe].Add(1); lo <= stripe && stripe < hi {
				last = stripe
			}
		}
	})
}

// A sweep counts the blocks that are taken, and done, in each stripe of users.
type sweep struct {
	taken, done []atomic.Int32
	over        atomic.Bool
}

// next waits for a block that is ready. A thread prefers the stripe that it had last,
// and then its own, from lo to hi, so that their rows stay in its core's cache. It
// looks downwards, which is how a stripe of items is handed on.
func (s *sweep) next(last, lo, hi int) (stripe, round int, ok bool) {
	side, own := len(s.done), hi-lo
	for left := true; left && !s.over.Load(); runtime.Gosched() {
		left = false
		for n := range side {
			if stripe = (hi - 1 - n + side) % side; n < own {
				stripe = lo + (last-lo-n+own)%own
			}
			if int(s.taken[stripe].Load()) == side {
				continue
			}
			left = true
			round := s.done[stripe].Load()
			if int(round) < side && s.done[(stripe+1)%side].Load() >= round && s.taken[stripe].CompareAndSwap(round, round+1) {
				return stripe, int(round), true
			}
		}
	}
	return 0, 0, false
}
