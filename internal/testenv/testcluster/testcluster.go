// Package testcluster stands in for a cluster, within a test's own process.
package testcluster

import (
	"context"
	"testing"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// Context returns that of a job whose users are cut into shards. Its parts run
// backwards, and one of each step twice, as after the loss of a worker. The test
// fails if no step runs.
func Context(t *testing.T, shards int) context.Context {
	worker, steps := shard.WithCache(parallel.WithThreads(t.Context(), 3), &shard.Cache{}), 0
	t.Cleanup(func() {
		if steps == 0 {
			t.Error("nothing was handed to the cluster")
		}
	})
	return shard.With(t.Context(), &shard.Job{Folder: t.TempDir(), Shards: shards, Run: func(_ context.Context, name, folder string, parts int) (err error) {
		steps++
		for turn := parts; turn >= 0 && err == nil; turn-- {
			err = shard.Work(worker, name, folder, turn%parts)
		}
		return err
	}})
}
