// Package distributed has other machines run the parts of a sweep, or of the steps that a
// use case hands out through package shard. All that they need is in a shared folder,
// so whatever hands out the parts carries only that folder's path and some counts.
package distributed

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/evenhand-go/evenhand/internal/shard"
)

// Part names one piece of the job in a folder.
type Part struct {
	Folder       string
	Stage, Index int
}

// A Spreader has workers run every part of the job in a folder, a stage at a
// time, where stages holds each one's number of parts. It returns how many
// parts reported that they did new work.
type Spreader func(ctx context.Context, folder string, stages []int) (int, error)

// Client starts jobs.
type Client struct {
	// Shared is a folder that every worker has under the same path.
	Shared string
	// Shards is the number of parts that the users are cut into; zero chooses.
	Shards  int
	Version string
	Spread  Spreader
}

// order is what a job's folder tells a worker. One of its kinds is set.
type order struct {
	Version string
	Sweep   *sweepOrder
	// Step names the work of package shard.
	Step string
}

func orderPath(folder string) string { return filepath.Join(folder, "order") }

// inFolder gives body a new folder for a job, and then removes it.
func (c Client) inFolder(body func(folder string) error) error {
	folder, err := filepath.Abs(filepath.Join(c.Shared, "evenhand-job-"+rand.Text()))
	if err == nil {
		err = os.MkdirAll(folder, 0o777)
	}
	if err != nil {
		return err
	}
	return errors.Join(body(folder), remove(folder))
}

func (c Client) spread(ctx context.Context, folder string, o order, stages ...int) (int, error) {
	o.Version = c.Version
	if err := shard.Store(orderPath(folder), o); err != nil {
		return 0, err
	}
	return c.Spread(ctx, folder, stages)
}

// remove tries again if a part that is just ending has put a file in the folder.
func remove(folder string) error {
	err := os.RemoveAll(folder)
	for tries := 0; err != nil && tries < 10; tries++ {
		time.Sleep(100 * time.Millisecond)
		err = os.RemoveAll(folder)
	}
	return err
}

// absolute makes the paths that are set hold in any working folder.
func absolute(paths ...*string) error {
	for _, path := range paths {
		if *path == "" {
			continue
		}
		var err error
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	return nil
}
