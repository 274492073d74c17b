package work

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// linger is how long a goroutine stays awake for more work. Waking a core takes
// longer than many a training step's loop, so neither side sleeps at once.
const linger = 150 * time.Microsecond

var (
	// idle counts the lingering helpers that no job is on its way to.
	idle atomic.Int64
	jobs = make(chan func(), 1024)
)

// claim takes one from idle, if there is one.
func claim() bool {
	for n := idle.Load(); n > 0; n = idle.Load() {
		if idle.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

// spin reports whether ready came true within linger.
func spin(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < linger; runtime.Gosched() {
		for range 256 {
			if ready() {
				return true
			}
		}
	}
	return false
}

func help(job func()) {
	for job != nil {
		job()
		job = nil
		idle.Add(1)
		spin(func() bool {
			select {
			case job = <-jobs:
			default:
			}
			return job != nil
		})
		// If this helper cannot strike itself off, a job is on its way.
		if job == nil && !claim() {
			job = <-jobs
		}
	}
}

// together runs body for workers 0 to n−1 at once, the first on this goroutine.
func together(n int, body func(worker int)) {
	var (
		others sync.WaitGroup
		busy   atomic.Int64
	)
	for worker := 1; worker < n; worker++ {
		others.Add(1)
		busy.Add(1)
		job := func() {
			body(worker)
			others.Done()
			busy.Add(-1)
		}
		if claim() {
			jobs <- job
		} else {
			go help(job)
		}
	}
	body(0)
	if busy.Load() > 0 {
		spin(func() bool { return busy.Load() == 0 })
	}
	others.Wait()
}
