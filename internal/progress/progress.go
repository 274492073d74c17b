// Package progress carries a listener for long computations in a context.
package progress

import (
	"context"
	"sync"
	"time"

	"github.com/evenhand-go/evenhand/internal/parallel"
)

// A Listener is told when a stage of total steps begins.
type Listener func(label string, total int) Stage

// A Stage reports the progress of one long computation. Its methods may be
// called from several goroutines.
type Stage interface {
	Advance(steps int)
	// End closes the stage, also when it stopped early.
	End()
}

type listenerKey struct{}

// WithListener sends the progress of all under ctx to listen; nil mutes it.
func WithListener(ctx context.Context, listen Listener) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// Muted hides the stages under ctx, for work that is one step of a stage of its own.
func Muted(ctx context.Context) context.Context { return WithListener(ctx, nil) }

// Begin starts a stage.
func Begin(ctx context.Context, label string, total int) Stage {
	if listen, _ := ctx.Value(listenerKey{}).(Listener); listen != nil {
		return listen(label, total)
	}
	return silent{}
}

type silent struct{}

func (silent) Advance(int) {}
func (silent) End()        {}

// IfLarge is Begin for a stage over n things that may not advance for long, such as a
// sort. It is reported only if they are many.
func IfLarge(ctx context.Context, label string, n int) Stage {
	if n < 1<<20 {
		return silent{}
	}
	return Begin(ctx, label, n)
}

// Matching is IfLarge for work that fits so many rows to a model's ids.
func Matching(ctx context.Context, rows int, work func()) {
	defer IfLarge(ctx, "matching rows to the model", rows).End()
	work()
}

// patience is how long a stage that is usually short goes unreported.
const patience = 300 * time.Millisecond

// IfLong is Begin for a stage that is reported only once it has taken a while.
func IfLong(ctx context.Context, label string, total int) Stage {
	return &pending{begin: func() Stage { return Begin(ctx, label, total) }, due: time.Now().Add(patience)}
}

type pending struct {
	mu    sync.Mutex
	begin func() Stage
	due   time.Time
	// owed counts the steps from before stage began.
	owed  int
	stage Stage
}

func (p *pending) Advance(steps int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.owed += steps; p.stage == nil && time.Now().After(p.due) {
		p.stage = p.begin()
	}
	if p.stage != nil {
		p.stage.Advance(p.owed)
		p.owed = 0
	}
}

func (p *pending) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stage != nil {
		p.stage.End()
	}
}

// For is parallel.For as a stage of IfLong.
func For(ctx context.Context, label string, n, grain int, body func(worker, lo, hi int)) error {
	// Reporting every range would have the cores queue for the stage.
	const reports = 200
	stage, stride := IfLong(ctx, label, n), max(1, n/grain/reports)*grain
	defer stage.End()
	return parallel.For(ctx, n, grain, func(worker, lo, hi int) {
		if body(worker, lo, hi); lo%stride == 0 {
			stage.Advance(min(stride, n-lo))
		}
	})
}
