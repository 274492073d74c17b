package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		data dataFlags
		o    evenhand.ExportOptions
	)
	cmd := &cobra.Command{
		Use:   "export MODEL [--user-vectors F] [--item-vectors F] [--filter F.onnx] [--item-params F]",
		Short: "Write a model's filtered user vectors, its item vectors and its filter",
		Long: `Write an id and numbers for each user or item, as .csv, .tsv, .json, .parquet, .xlsx
or .npy. For pmf, als, bpr, lightgcn and imported models, user · item is the score, with
biases and offsets folded in. Hand on these files, and not the model.`,
		Example: `  evenhand export fair.safetensors --user-vectors users.parquet --item-vectors items.parquet
  evenhand export irt.safetensors --abilities pv.csv --plausible-values 10 --condition gender --data exam`,
		Args: oneModel,
		RunE: a.action(func(ctx context.Context, args []string) error {
			m, err := evenhand.LoadModelContext(ctx, args[0])
			if err != nil {
				return err
			}
			if o.Seed = a.seed; data != (dataFlags{}) {
				if o.Data, err = a.loadData(ctx, data, m.Kind()); err != nil {
					return err
				}
			}
			return a.show(m.Export(ctx, o))
		}),
	}
	bind(cmd, mainSection, &o)
	data.bind(cmd)
	cmd.MarkFlagsOneRequired("user-vectors", "item-vectors", "filter", "item-params", "abilities", "mastery", "serving")
	return cmd
}
