// Package parallel spreads loops over cores without changing their result.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"github.com/evenhand-go/evenhand/internal/memory"
)

type poolKey struct{}

// alwaysAllowed threads cost next to nothing on fewer cores, and let a small
// machine check that their number changes no result.
const alwaysAllowed = 3

// WithThreads limits the loops run under ctx to n goroutines, or to the cores
// if those are fewer. Zero leaves the limit as it was. The loops share their
// goroutines, so a call that runs many short ones should begin with this.
func WithThreads(ctx context.Context, n int) context.Context {
	if n <= 0 {
		n = Threads(ctx)
	}
	n = min(n, max(runtime.GOMAXPROCS(0), alwaysAllowed))
	return context.WithValue(ctx, poolKey{}, newPool(n, linger))
}

// Threads returns the most goroutines that a loop under ctx uses.
func Threads(ctx context.Context) int {
	if p := poolOf(ctx); p != nil {
		return p.threads
	}
	return runtime.GOMAXPROCS(0)
}

// poolOf returns nil outside WithThreads.
func poolOf(ctx context.Context) *pool {
	p, _ := ctx.Value(poolKey{}).(*pool)
	return p
}

// Chunks returns how many calls For makes for n elements.
func Chunks(n, grain int) int { return (n + grain - 1) / grain }

// For calls body on each range [lo, hi) of grain elements of [0, n), and
// returns ctx's error if it was cancelled.
//
// The ranges depend on n and grain alone, so a result is the same at any
// thread count provided that sums are kept per range (lo/grain) and added in
// order afterwards. worker is below Threads(ctx) and is for scratch space only.
func For(ctx context.Context, n, grain int, body func(worker, lo, hi int)) error {
	chunks := Chunks(n, grain)
	done := ctx.Done()
	var next atomic.Int64
	var shortage atomic.Pointer[error]
	drain := func(worker int) {
		defer func() {
			var err error
			if memory.Handle(recover(), &err); err != nil {
				shortage.Store(new(err))
				next.Store(int64(chunks))
			}
		}()
		for {
			select {
			case <-done:
				return
			default:
			}
			chunk := int(next.Add(1)) - 1
			if chunk >= chunks {
				return
			}
			body(worker, chunk*grain, min(n, (chunk+1)*grain))
		}
	}
	switch p, workers := poolOf(ctx), min(Threads(ctx), chunks); {
	case workers <= 1:
		drain(0)
	case p == nil:
		newPool(workers, 0).together(workers, drain)
	default:
		p.together(workers, drain)
	}
	if err := shortage.Load(); err != nil {
		panic(*err) // Only this goroutine has a caller who recovers it.
	}
	return ctx.Err()
}

// Do runs tasks that do not depend on each other, and returns the first error in
// their order. They start in that order, so the longest should come first. A
// thread that finds none left joins the loops inside the others.
func Do(ctx context.Context, tasks ...func() error) error {
	errs := make([]error, len(tasks))
	cancelled := For(ctx, len(tasks), 1, func(_, i, _ int) { errs[i] = tasks[i]() })
	return cmp.Or(cmp.Or(errs...), cancelled)
}

// Sum is For with a body that returns its range's part of a sum.
func Sum(ctx context.Context, n, grain int, body func(worker, lo, hi int) float64) (total float64, err error) {
	parts := make([]float64, Chunks(n, grain))
	err = For(ctx, n, grain, func(worker, lo, hi int) { parts[lo/grain] = body(worker, lo, hi) })
	for _, part := range parts {
		total += part
	}
	return total, err
}

// Scratch holds one lazily made value for each worker of For.
type Scratch[T any] struct {
	values []T
	made   []bool
	build  func() T
}

// NewScratch returns scratch space for loops run under ctx.
func NewScratch[T any](ctx context.Context, build func() T) *Scratch[T] {
	n := Threads(ctx)
	return &Scratch[T]{values: make([]T, n), made: make([]bool, n), build: build}
}

// Of returns the worker's value.
func (s *Scratch[T]) Of(worker int) T {
	if !s.made[worker] {
		s.values[worker], s.made[worker] = s.build(), true
	}
	return s.values[worker]
}

// Gap is for the end of a struct that one worker writes often. It keeps the next
// worker's off its cache lines, which processors fetch in pairs.
type Gap [128]byte
