package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// linger is how long a goroutine stays awake for the next loop. Waking a core
// takes longer than many a training step's loop, so neither side sleeps at once.
const linger = 150 * time.Microsecond

// A pool has the helpers that the loops under a context share, also where one
// loop runs inside another. It needs no closing: a helper ends once it has
// lingered in vain.
type pool struct {
	threads int
	linger  time.Duration

	// mu guards open and idle, and changes of wanted and spare.
	mu sync.Mutex
	// open are the loops that could use a helper, oldest first, and wanted is how many in all.
	open   []*loop
	wanted atomic.Int64
	// idle counts the helpers that are in no loop, and spare those that may
	// still be started. Below zero, spare asks for one to end.
	idle  int64
	spare atomic.Int64
}

func newPool(threads int, linger time.Duration) *pool {
	p := &pool{threads: threads, linger: linger}
	p.spare.Store(int64(threads - 1))
	return p
}

// A loop is one call of together.
type loop struct {
	body func(worker int)
	// vacant counts the workers that no helper has become yet.
	vacant int
	// busy and helpers both count those at work: one to spin on, one to sleep on.
	busy    atomic.Int64
	helpers sync.WaitGroup
}

// together runs body as worker 0, and as workers 1 to n−1 on the helpers that
// come free before that returns. So it never waits for a helper that a busy
// machine has not let start.
func (p *pool) together(n int, body func(worker int)) {
	l := &loop{body: body, vacant: n - 1}
	p.offer(l)
	body(0)
	p.withdraw(l)
	p.spin(func() bool { return l.busy.Load() == 0 || p.wanted.Load() > 0 })
	if l.busy.Load() > 0 {
		// A new helper takes this thread's place. To run another loop on this
		// goroutine could deadlock on a lock that its caller holds.
		p.lend(1)
		l.helpers.Wait()
		p.lend(-1)
	}
}

func (p *pool) offer(l *loop) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = append(p.open, l)
	p.wanted.Add(int64(l.vacant))
	p.recruit()
}

func (p *pool) withdraw(l *loop) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = slices.DeleteFunc(p.open, func(other *loop) bool { return other == l })
	p.wanted.Add(-int64(l.vacant))
}

func (p *pool) lend(threads int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spare.Add(threads)
	p.recruit()
}

// recruit starts the helpers that are wanted and allowed. It needs mu.
func (p *pool) recruit() {
	for ; p.spare.Load() > 0 && p.idle < p.wanted.Load(); p.idle++ {
		p.spare.Add(-1)
		go p.help()
	}
}

func (p *pool) help() {
	for {
		called := p.spin(func() bool { return p.wanted.Load() > 0 || p.spare.Load() < 0 })
		l, worker, stays := p.join(called)
		if !stays {
			return
		} else if l == nil {
			continue
		}
		l.body(worker)
		p.mu.Lock()
		p.idle++
		p.mu.Unlock()
		l.helpers.Done()
		l.busy.Add(-1)
	}
}

// join gives an idle helper its next loop, if there is one. A helper that was
// called and came too late stays for the next.
func (p *pool) join(called bool) (l *loop, worker int, stays bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spare.Load() < 0 || len(p.open) == 0 && !called {
		p.idle--
		p.spare.Add(1)
		return nil, 0, false
	} else if len(p.open) == 0 {
		return nil, 0, true
	}
	p.idle--
	l = p.open[0]
	worker = l.vacant
	if l.vacant--; l.vacant == 0 {
		p.open = slices.Delete(p.open, 0, 1)
	}
	p.wanted.Add(-1)
	l.busy.Add(1)
	l.helpers.Add(1)
	return l, worker, true
}

// spin reports whether ready came true while the pool lingered.
func (p *pool) spin(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < p.linger; runtime.Gosched() {
		for range 256 {
			if ready() {
				return true
			}
		}
	}
	return false
}
