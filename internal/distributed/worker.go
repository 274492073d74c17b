package distributed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// The errors that wrap these hold paths and versions, and nothing of the data.
// Each reads on from the name of a worker.
var (
	ErrUnseen   = shard.ErrUnseen
	ErrMismatch = errors.New("cannot run this job")
)

// runner runs one part of an open job, and reports whether that was new work.
type runner func(ctx context.Context, stage, index int) (bool, error)

// Worker runs parts. It keeps the latest sweeps open, as their data is slow to read.
type Worker struct {
	// Shared, if set, is the only folder whose jobs the worker takes.
	Shared  string
	Version string
	// Threads is the most cores that one part uses.
	Threads int

	mu    sync.Mutex
	open  []openJob
	cache shard.Cache
}

type openJob struct {
	folder string
	run    runner
}

// Check fails if the worker cannot see its shared folder.
func (w *Worker) Check() error {
	if w.Shared == "" {
		return nil
	}
	if _, err := os.ReadDir(w.Shared); err != nil {
		return shard.Unseen(err)
	}
	return absolute(&w.Shared)
}

// Run does a part, and reports whether that was new work. To do one twice does no harm.
func (w *Worker) Run(ctx context.Context, p Part) (bool, error) {
	run, err := w.job(ctx, p.Folder)
	if err != nil {
		return false, err
	}
	return run(parallel.WithThreads(ctx, w.Threads), p.Stage, p.Index)
}

func (w *Worker) job(ctx context.Context, folder string) (runner, error) {
	if inside, err := filepath.Rel(w.Shared, folder); w.Shared != "" && (err != nil || !filepath.IsLocal(inside)) {
		return nil, shard.Unseen(fmt.Errorf("%s is outside its --shared %s", folder, w.Shared))
	}
	// The order is read each time, so that a job that was given up is not run.
	o, err := shard.Decode[order](orderPath(folder))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, shard.Unseen(err)
	} else if err != nil {
		return nil, err
	}
	if o.Version != w.Version {
		return nil, fmt.Errorf("%w, which version %s started, with version %s: install one version everywhere", ErrMismatch, o.Version, w.Version)
	} else if o.Sweep == nil {
		return func(ctx context.Context, _, index int) (bool, error) {
			return true, shard.Work(shard.WithCache(ctx, &w.cache), o.Step, folder, index)
		}, nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if at := slices.IndexFunc(w.open, func(j openJob) bool { return j.folder == folder }); at >= 0 {
		return w.open[at].run, nil
	}
	run, err := o.Sweep.open(ctx)
	if err == nil {
		w.open = append([]openJob{{folder, run}}, w.open[:min(len(w.open), 1)]...)
	}
	return run, err
}

// see fails unless all the paths that are set exist.
func see(paths ...*string) error {
	for _, path := range paths {
		if _, err := os.Stat(*path); *path != "" && err != nil {
			return shard.Unseen(err)
		}
	}
	return nil
}

var errChanged = fmt.Errorf("%w, whose inputs have changed since it started, or differ there", ErrMismatch)
