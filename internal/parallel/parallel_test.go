package parallel

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestRangesDoNotDependOnThreads(t *testing.T) {
	want := [][2]int{{0, 4}, {4, 8}, {8, 10}}
	for _, threads := range []int{1, 2, 7} {
		got := make([][2]int, Chunks(10, 4))
		err := For(WithThreads(t.Context(), threads), 10, 4, func(worker, lo, hi int) {
			if worker >= threads {
				t.Errorf("worker %d of %d", worker, threads)
			}
			got[lo/4] = [2]int{lo, hi}
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%d threads: got %v, %v; want %v", threads, got, err, want)
		}
	}
}

func TestCancellationStopsTheLoop(t *testing.T) {
	ctx, cancel := context.WithCancel(WithThreads(t.Context(), 1))
	calls := 0
	err := For(ctx, 100, 1, func(_, _, _ int) {
		calls++
		cancel()
	})
	if !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %d calls and %v, want 1 and a cancellation", calls, err)
	}
}

func TestThreadsStopAtTheCores(t *testing.T) {
	if got := Threads(WithThreads(t.Context(), math.MaxInt)); got != max(runtime.GOMAXPROCS(0), 3) {
		t.Errorf("%d threads on %d cores", got, runtime.GOMAXPROCS(0))
	}
	// The tests of equal bytes compare 1 with 3, also on a machine of one core.
	if got := Threads(WithThreads(t.Context(), 3)); got != 3 {
		t.Errorf("asking for 3 threads gives %d", got)
	}
}

func TestNoGoroutineOutlivesItsLoops(t *testing.T) {
	ctx, before := WithThreads(t.Context(), 3), runtime.NumGoroutine()
	for range 100 {
		if sum, err := Sum(ctx, 10, 3, func(_, lo, _ int) float64 { return float64(lo) }); sum != 0+3+6+9 || err != nil {
			t.Fatalf("the sum is %g, with the error %v", sum, err)
		}
	}
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left of %d", runtime.NumGoroutine(), before)
		}
	}
}

func TestNestedLoopsShareTheThreads(t *testing.T) {
	ctx := WithThreads(t.Context(), 2)
	var running, calls atomic.Int64
	inner := func() error {
		return For(ctx, 20, 1, func(_, _, _ int) {
			if n := running.Add(1); n > 2 {
				t.Errorf("%d bodies run at once on 2 threads", n)
			}
			time.Sleep(20 * time.Microsecond)
			calls.Add(1)
			running.Add(-1)
		})
	}
	if err := Do(ctx, inner, inner, inner); err != nil || calls.Load() != 60 {
		t.Errorf("got %d calls and %v, want 60", calls.Load(), err)
	}
}

func TestAThreadWithNoTaskJoinsAnInnerLoop(t *testing.T) {
	ctx := WithThreads(t.Context(), 2)
	// meet returns once it has been called twice, which takes both threads.
	meeting := func() (meet func()) {
		var both sync.WaitGroup
		both.Add(2)
		return func() { both.Done(); both.Wait() }
	}
	for long := range 2 {
		outer, inner := meeting(), meeting()
		err := For(ctx, 2, 1, func(worker, _, _ int) {
			if outer(); worker == long {
				time.Sleep(4 * linger) // The other thread has stopped spinning.
				_ = For(ctx, 2, 1, func(_, _, _ int) { inner() })
			}
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestDoReturnsTheFirstErrorInOrder(t *testing.T) {
	first, failed := errors.New("first"), make(chan struct{})
	err := Do(WithThreads(t.Context(), 2),
		func() error { <-failed; return first },
		func() error { defer close(failed); return errors.New("second") },
	)
	if !errors.Is(err, first) {
		t.Errorf("got %v", err)
	}
}
