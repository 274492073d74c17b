package cli

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/distributed"
	"github.com/evenhand-go/evenhand/internal/parallel"
)

// Cluster hands the parts of jobs to workers. It is implemented in another
// module, which keeps its libraries out of the evenhand binary.
type Cluster interface {
	// Bind adds the flags that say how to reach it.
	Bind(*pflag.FlagSet)
	// Spread is a distributed.Spreader with a log.
	Spread(ctx context.Context, folder string, stages []int, log *slog.Logger) (int, error)
	// Work runs up to atOnce parts at a time until ctx ends.
	Work(ctx context.Context, w *distributed.Worker, atOnce int, log *slog.Logger) error
}

// cluster is what makes the commands of evenhand those of evenhand-cluster.
type cluster struct {
	Cluster
	shared string
	shards int
}

// ClusterMain runs evenhand-cluster with the process's arguments, and returns its exit code.
func ClusterMain(c Cluster) int {
	a := newApp()
	a.cluster = &cluster{Cluster: c}
	root := a.root("evenhand-cluster", "Spread evenhand's big jobs over machines")
	root.Long = `Each command takes the flags of evenhand's own, and gives the same result. The workers
need the inputs, and the --shared folder, at the same paths as the command has them.`
	root.Example = `  evenhand-cluster worker --shared /mnt/shared &
  evenhand-cluster sweep /mnt/shared/grid.yaml --out /mnt/shared/grid`
	c.Bind(root.PersistentFlags())
	root.PersistentFlags().StringVar(&a.cluster.shared, "shared", "", "folder that all machines share (default: that of the output, or the working folder; a worker takes jobs in any)")
	byUser := []*cobra.Command{a.recommendCommand(), a.rerankCommand(), a.applyCommand(), a.auditCommand()}
	for _, cmd := range byUser {
		cmd.Flags().IntVar(&a.cluster.shards, "shards", 0, "number of parts to cut the users into (default: one per 20,000 users, and 16 at least)")
	}
	root.AddCommand(append([]*cobra.Command{a.workerCommand(), a.sweepCommand()}, byUser...)...)
	return a.execute(root)
}

// client starts jobs in the shared folder, which is near by default.
func (a *app) client(near string) distributed.Client {
	return distributed.Client{
		Shared: cmp.Or(a.cluster.shared, near), Shards: a.cluster.shards, Version: evenhand.Version(),
		Spread: func(ctx context.Context, folder string, stages []int) (int, error) {
			a.drains.Store(true)
			return a.cluster.Spread(ctx, folder, stages, a.logger())
		},
	}
}

// spread runs body, which makes the call, on the cluster if there is one.
func (a *app) spread(ctx context.Context, near string, body func(context.Context) error) error {
	if a.cluster == nil {
		return body(ctx)
	}
	return a.client(near).Run(ctx, body)
}

func (a *app) workerCommand() *cobra.Command {
	var atOnce int
	cmd := &cobra.Command{
		Use:     "worker [--shared DIR]",
		Short:   "Run the parts of jobs until stopped",
		Example: "  evenhand-cluster worker --temporal temporal.internal:7233 --shared /mnt/shared",
		Args:    cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if atOnce < 0 {
				return usagef("--parts is %d: give 1 or more", atOnce)
			}
			atOnce = cmp.Or(atOnce, parallel.Threads(ctx))
			w := &distributed.Worker{Shared: a.cluster.shared, Version: evenhand.Version(), Threads: max(1, parallel.Threads(ctx)/atOnce)}
			if err := w.Check(); err != nil {
				return err
			}
			a.drains.Store(true)
			return a.cluster.Work(ctx, w, atOnce, a.logger())
		}),
	}
	cmd.Flags().IntVar(&atOnce, "parts", 0, "most parts to run at once, sharing the cores (default: one per core)")
	return cmd
}
