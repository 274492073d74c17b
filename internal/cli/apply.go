package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/setting"
)

func (a *app) applyCommand() *cobra.Command {
	var (
		data dataFlags
		o    evenhand.ApplyOptions
		out  string
	)
	cmd := &cobra.Command{
		Use:   "apply MODEL --user-vectors F | --item-vectors F | --data D --out F",
		Short: "Filter new user vectors, price new item vectors, or fit and filter new users",
		Long: `Write vectors as export does, with no need of attributes.

--user-vectors takes unfiltered vectors of the model that was repaired, and keeps their
order. Retraining rotates vectors and voids a filter, so those of another training are refused.

--item-vectors takes that model's item vectors, new or trained further, and adds the prices
that even out their groups. New items need their groups, from --items or --data.

--data alone fits a vector to the rows of each user whom the model does not know, and filters
it. The others keep their vectors, unless --refit is given.`,
		Example: `  evenhand apply fair.safetensors --user-vectors today.parquet --out filtered.parquet
  evenhand apply fair.safetensors --item-vectors items.parquet --items items.csv --out priced.parquet
  evenhand apply fair.safetensors --data new-users.csv --out vectors.csv`,
		Args: oneModel,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.spread(ctx, filepath.Dir(out), func(ctx context.Context) error { return a.apply(ctx, args[0], data, o, out) })
		}),
	}
	bind(cmd, mainSection, &o.UserFiles)
	bind(cmd, mainSection, &o.ItemFiles)
	data.bind(cmd)
	required(cmd, &out, "out", "file to write: .csv, .tsv, .json, .parquet, .xlsx, or x.npy with its ids in x.ids.txt")
	bind(cmd, mainSection, &o)
	cmd.MarkFlagsOneRequired("user-vectors", "item-vectors", "data")
	for _, name := range []string{"user-vectors", "user-ids", "user-biases"} {
		cmd.MarkFlagsMutuallyExclusive("data", name)
	}
	cmd.MarkFlagsMutuallyExclusive("user-vectors", "refit")
	return cmd
}

func (a *app) apply(ctx context.Context, path string, data dataFlags, o evenhand.ApplyOptions, out string) error {
	m, err := evenhand.LoadModelContext(ctx, path)
	if err == nil && (data.path != "" || o.ItemVectors != "" && data.options.Items != "") {
		o.Data, err = a.loadData(ctx, data, m.Kind())
	}
	if err != nil {
		return err
	}
	for _, name := range setting.Given(data.options) {
		if o.Data == nil && name != "encoding" {
			a.warn(fmt.Sprintf("--%s has no effect without --data.", name))
		}
	}
	o.Encoding = data.options.Encoding
	return a.show(m.Apply(ctx, out, o))
}
