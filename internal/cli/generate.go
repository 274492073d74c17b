package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/overwrite"
	"github.com/evenhand-go/evenhand/internal/report"
	"github.com/evenhand-go/evenhand/internal/table"
)

func (a *app) generateCommand() *cobra.Command {
	var (
		o             synthetic.Options
		out, feedback string
		wide          bool
	)
	cmd := &cobra.Command{
		Use:   "generate --out DIR",
		Short: "Write synthetic data with a planted leak and a planted item bias",
		Example: `  evenhand generate --out shop
  evenhand generate --feedback responses --wide --out exam`,
		Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			o.Seed, o.Feedback = a.seed, dataset.Feedback(feedback)
			if err := checkSynthetic(o); err != nil {
				return err
			}
			files, err := synthetic.Files(ctx, o, out, wide)
			if err != nil {
				return err
			}
			return a.fill(ctx, "The data is synthetic.", overwrite.Folder{Path: out, Command: "generate"}, files)
		}),
	}
	required(cmd, &out, "out", "folder to write")
	flags := cmd.Flags()
	flags.StringVar(&feedback, "feedback", string(dataset.Ratings), "ratings, responses or implicit")
	flags.IntVar(&o.Users, "user-count", 0, "number of users (default 3000)")
	flags.IntVar(&o.Items, "item-count", 0, "number of items (default 600, or 60 for responses)")
	flags.IntVar(&o.Rows, "rows", 0, "number of interactions (default 80 a user, or 40 for responses)")
	flags.BoolVar(&wide, "wide", false, "write a row per user and a column per item")
	return cmd
}

func checkSynthetic(o synthetic.Options) error {
	const fewest, most = 10, 20_000_000
	if !slices.Contains([]dataset.Feedback{dataset.Ratings, dataset.Responses, dataset.Implicit}, o.Feedback) {
		return usagef("--feedback is %q; it must be ratings, responses or implicit", o.Feedback)
	}
	for _, count := range []int{o.Users, o.Items} {
		if count != 0 && (count < fewest || count > most) {
			return usagef("--user-count and --item-count must be from %d to %s", fewest, report.Count(most))
		}
	}
	if o.Rows < 0 || o.Rows > table.MaxRows {
		return usagef("--rows must be from 1 to %s", report.Count(table.MaxRows))
	}
	return nil
}
