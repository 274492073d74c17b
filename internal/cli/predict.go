package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/table"
)

func (a *app) predictCommand() *cobra.Command {
	var (
		pairs, out string
		options    evenhand.DataOptions
	)
	cmd := &cobra.Command{
		Use:   "predict MODEL --pairs F [--out F]",
		Short: "Predict ratings, responses or scores for pairs of user and item",
		Long: `Write user, item and prediction for each row of --pairs, in its order. The
prediction is blank where the model has no training row for the user or the item.`,
		Example: "  evenhand predict fair.safetensors --pairs pairs.csv --out predictions.csv",
		Args:    oneModel,
		RunE: a.action(func(ctx context.Context, args []string) error {
			if err := table.CheckWritable(out); err != nil {
				return usage(err)
			}
			m, err := evenhand.LoadModelContext(ctx, args[0])
			if err != nil {
				return err
			}
			t, err := m.Predictions(pairs, options)
			if err != nil {
				return err
			}
			return a.writeTable(ctx, t, out)
		}),
	}
	required(cmd, &pairs, "pairs", "table with a user and an item in each row")
	cmd.Flags().StringVar(&out, "out", "", tableHelp)
	bindSome(cmd, &options, "user-col", "item-col", "encoding")
	return cmd
}
