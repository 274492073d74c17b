package table

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
)

// nextBlock moves the following rows into r, and reports whether they are the last.
func (t *Table) nextBlock(r *Rows) (last bool, err error) {
	*r = Rows{table: t, buffer: r.buffer, cells: r.cells[:0], columns: r.columns, scratch: r.scratch[:0]}
	if t.parts != nil {
		return t.parts.next(t, r)
	}
	err = t.guarded(func() (err error) {
		r.final, err = t.source.next(r)
		return err
	})
	return r.final, err
}

// Scan calls parse on the table's blocks of rows, several at once, and collect
// on each result in the order of the file. It returns the first error in that
// order. worker is as in parallel.For. A result must not point into its block
// or its worker's scratch space: the next block may be parsed before it is collected.
func Scan[T any](ctx context.Context, t *Table, parse func(worker int, rows *Rows) (T, error), collect func(T) error) error {
	var (
		reading sync.Mutex
		stopped bool
		failure error
		order   queue
		shown   int
	)
	const steps = 1000
	stage := progress.IfLong(ctx, "reading "+filepath.Base(t.Name), steps)
	defer stage.End()
	err := parallel.For(ctx, parallel.Threads(ctx), 1, func(worker, _, _ int) {
		rows := &Rows{}
		// held is a block that was parsed before its turn. Waiting for that at once
		// would hold every core to the pace of the slowest block.
		var held func()
		for ctx.Err() == nil {
			reading.Lock()
			if stopped {
				reading.Unlock()
				break
			}
			last, err := t.nextBlock(rows)
			stopped = last || err != nil
			rows.Done = t.done()
			if now := int(rows.Done * steps); now > shown {
				stage.Advance(now - shown)
				shown = now
			}
			turn := order.join()
			reading.Unlock()

			var result T
			if err == nil {
				result, err = parseBlock(worker, rows, parse)
			}
			if held != nil {
				held()
			}
			err = cmp.Or(err, rows.err, rows.failure)
			final, part := rows.final, rows.table
			held = func() {
				turn.wait()
				if failure = cmp.Or(failure, err); failure == nil {
					failure = collectBlock(result, collect)
				}
				if final && t.parts != nil {
					t.parts.finish(t, part)
				}
				if failure != nil {
					reading.Lock()
					stopped = true
					reading.Unlock()
				}
				turn.end()
			}
			if err != nil || turn.hasCome() {
				held()
				held = nil
			}
		}
		if held != nil {
			held()
		}
	})
	return cmp.Or(failure, err)
}

// parseBlock returns a shortage as an error, since later blocks wait for this one.
func parseBlock[T any](worker int, rows *Rows, parse func(worker int, rows *Rows) (T, error)) (result T, err error) {
	defer memory.Recover(&err)
	if err := rows.table.source.decode(rows); err != nil {
		return result, err
	}
	return parse(worker, rows)
}

// collectBlock does so too.
func collectBlock[T any](result T, collect func(T) error) (err error) {
	defer memory.Recover(&err)
	return collect(result)
}

// Each calls visit on every row in order.
func (t *Table) Each(ctx context.Context, visit func(row *Rows) error) error {
	parse := func(_ int, rows *Rows) (none struct{}, err error) {
		for err == nil && rows.Next() {
			err = visit(rows)
		}
		return none, err
	}
	return Scan(parallel.WithThreads(ctx, 1), t, parse, func(struct{}) error { return nil })
}

// A queue lets goroutines take turns in the order that they joined it. Calls of
// join must not overlap.
type queue struct{ last chan struct{} }

type turn struct{ before, own chan struct{} }

func (q *queue) join() turn {
	t := turn{q.last, make(chan struct{})}
	q.last = t.own
	return t
}

func (t turn) wait() {
	if t.before != nil {
		<-t.before
	}
}

func (t turn) hasCome() bool {
	select {
	case <-t.before:
		return true
	default:
		return t.before == nil
	}
}

func (t turn) end() { close(t.own) }
