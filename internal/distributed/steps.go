package distributed

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/shard"
)

// Run gives body a context under which the use cases hand their steps to the workers.
func (c Client) Run(ctx context.Context, body func(context.Context) error) error {
	return c.inFolder(func(folder string) error {
		return body(shard.With(ctx, &shard.Job{Folder: folder, Shards: c.Shards, Run: c.step}))
	})
}

func (c Client) step(ctx context.Context, name, folder string, parts int) error {
	_, err := c.spread(ctx, folder, order{Step: name}, parts)
	return err
}
