package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/setting"
	"github.com/evenhand-go/evenhand/internal/table"
)

func (p *Plan) basePath(c *cell) string {
	return filepath.Join(p.options.Cache, "models", c.key(training)+".safetensors")
}

func (p *Plan) resultPath(c *cell, upTo stage) string {
	if upTo == training {
		return p.basePath(c) + ".json"
	}
	return filepath.Join(p.options.Cache, "cells", c.key(upTo)+".json")
}

func (p *Plan) stored(c *cell, upTo stage) (result, error) {
	var r result
	text, err := os.ReadFile(p.resultPath(c, upTo))
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal(text, &r)
}

func (p *Plan) store(c *cell, upTo stage, r result) error {
	r.Cell = c.describe(upTo)
	return table.WriteFile(p.resultPath(c, upTo), func(w io.Writer) error { return json.NewEncoder(w).Encode(r) })
}

// TrainBase trains the i-th base model, unless the cache has it. A failed fit
// is recorded for its cells, and is no error.
func (p *Plan) TrainBase(ctx context.Context, i int) error {
	c := p.bases[i]
	var warnings []string
	ctx = collect(ctx, &warnings)
	if _, err := evenhand.LoadModel(p.basePath(c)); err == nil {
		return nil
	}
	d, err := p.data(ctx, c)
	if err != nil {
		return err
	}
	m, err := evenhand.Train(ctx, d, c.run.Train)
	if err != nil {
		return cmp.Or(ctx.Err(), p.store(c, training, result{Error: evenhand.Explain(err, setting.Flag)}))
	}
	return cmp.Or(p.store(c, training, result{Warnings: warnings}), m.Save(p.basePath(c)))
}

// RunCell runs the i-th cell, unless the cache has its figures, and reports
// whether it did. A failure of the cell is recorded, and is no error.
func (p *Plan) RunCell(ctx context.Context, i int) (ran bool, err error) {
	c := p.cells[i]
	if done, err := p.stored(c, repairing); err == nil && done.Audit != nil {
		return false, nil
	}
	start := time.Now()
	r, _ := p.stored(c, training) // an imported model has none
	r.Audit, err = p.measure(collect(ctx, &r.Warnings), c)
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if r.Seconds = time.Since(start).Seconds(); err != nil {
		r.Error = cmp.Or(r.Error, evenhand.Explain(err, setting.Flag))
	}
	return true, p.store(c, repairing, r)
}

// collect returns a context whose calls show no progress, and add their warnings to a list.
func collect(ctx context.Context, warnings *[]string) context.Context {
	return evenhand.WithObserver(ctx, evenhand.Observer{Spell: setting.Flag, Warn: func(text string) {
		if !slices.Contains(*warnings, text) {
			*warnings = append(*warnings, text)
		}
	}})
}

func (p *Plan) measure(ctx context.Context, c *cell) (_ *audit, err error) {
	o := c.run
	if o.Base, err = evenhand.LoadModel(cmp.Or(c.imported, p.basePath(c))); err != nil {
		return nil, err
	}
	d, err := p.data(ctx, c)
	if err != nil {
		return nil, err
	}
	outcome, err := evenhand.Run(ctx, d, o)
	if err != nil {
		return nil, err
	}
	return auditOf(outcome.Report)
}

// Run does what the cache lacks, on all cores, and returns how many cells it ran.
func (p *Plan) Run(ctx context.Context) (int, error) {
	if _, err := each(ctx, "base models", p.Bases(), func(ctx context.Context, i int) (bool, error) { return true, p.TrainBase(ctx, i) }); err != nil {
		return 0, err
	}
	return each(ctx, "cells", p.Cells(), p.RunCell)
}

// each shares the cores among n jobs, stops at the first error, and counts the
// jobs that report true.
func each(ctx context.Context, label string, n int, job func(context.Context, int) (bool, error)) (int, error) {
	progress := progress.Begin(ctx, label, n)
	defer progress.End()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	threads := max(1, parallel.Threads(ctx)/max(1, n))
	var count atomic.Int64
	err := parallel.For(ctx, n, 1, func(_, i, _ int) {
		counts, err := job(parallel.WithThreads(ctx, threads), i)
		if err != nil {
			stop(err)
		} else if counts {
			count.Add(1)
		}
		progress.Advance(1)
	})
	return int(count.Load()), cmp.Or(context.Cause(ctx), err)
}
