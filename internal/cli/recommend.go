package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/table"
)

func (a *app) recommendCommand() *cobra.Command {
	var (
		data dataFlags
		o    evenhand.RecommenderOptions
		out  string
	)
	cmd := &cobra.Command{
		Use:   "recommend MODEL --data D [--user ID] [--out F]",
		Short: "List the best items for each user, new users too",
		Long: `Write user, rank, item and score for each user of the data, without the user's own
items there. A user whom the model does not know is fitted from those items, and
filtered. If some new user has no known item, that list is the average user's,
and a further column, personalised, marks it with 0.`,
		Example: "  evenhand recommend fair.safetensors --data ml-1m --k 10 --out lists.csv",
		Args:    oneModel,
		RunE:    a.action(func(ctx context.Context, args []string) error { return a.recommend(ctx, args[0], data, o, out) }),
	}
	data.require(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.User, "user", "", "list only this user's items")
	flags.StringVar(&out, "out", "", tableHelp)
	flags.IntVar(&o.K, "k", evenhand.DefaultK, "length of each list")
	flags.BoolVar(&o.KeepSeen, "keep-seen", false, "allow the user's own items in the list")
	flags.StringVar(&o.Available, "available", "", "file of the items that may be listed (default all)")
	return cmd
}

func (a *app) recommend(ctx context.Context, path string, data dataFlags, o evenhand.RecommenderOptions, out string) error {
	if o.K < 1 {
		return usagef("--k is %d: give a list length of 1 or more", o.K)
	}
	if err := table.CheckWritable(out); err != nil {
		return usage(err)
	}
	m, err := evenhand.LoadModelContext(ctx, path)
	if err != nil {
		return err
	}
	return a.spread(ctx, filepath.Dir(out), func(ctx context.Context) error {
		if o.User != "" {
			ctx = shard.With(ctx, nil) // One list is no work for a cluster.
		}
		d, err := a.loadData(ctx, data, m.Kind())
		if err != nil {
			return err
		}
		lists, err := m.Lists(ctx, d, o)
		if err != nil {
			return err
		}
		return a.writeTable(ctx, lists, out)
	})
}
