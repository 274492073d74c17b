package progress

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/evenhand-go/evenhand/internal/parallel"
)

type tally struct{ begun, steps, ended atomic.Int64 }

func (c *tally) Advance(steps int) { c.steps.Add(int64(steps)) }
func (c *tally) End()              { c.ended.Add(1) }

func (c *tally) listening(ctx context.Context) context.Context {
	return WithListener(ctx, func(string, int) Stage {
		c.begun.Add(1)
		return c
	})
}

func (c *tally) counts() [3]int64 { return [3]int64{c.begun.Load(), c.steps.Load(), c.ended.Load()} }

func TestOnlyALongStageIsReportedAndThenWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for pause, want := range map[time.Duration][3]int64{0: {}, 2 * patience: {1, 5, 1}} {
			var c tally
			stage := IfLong(c.listening(t.Context()), "work", 5)
			stage.Advance(2)
			time.Sleep(pause)
			stage.Advance(3)
			if stage.End(); c.counts() != want {
				t.Errorf("after %v, the stages, steps and ends are %v", pause, c.counts())
			}
		}
	})
}

func TestForCountsEachElementOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n = 10_007
		var c tally
		visited := 0
		err := For(c.listening(parallel.WithThreads(t.Context(), 1)), "work", n, 7, func(_, lo, hi int) {
			time.Sleep(time.Millisecond)
			visited += hi - lo
		})
		if err != nil || visited != n || c.counts() != [3]int64{1, n, 1} {
			t.Errorf("%d were visited, and the stages, steps and ends are %v: %v", visited, c.counts(), err)
		}
	})
}
