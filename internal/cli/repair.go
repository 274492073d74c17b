package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/overwrite"
)

func bindRepair(cmd *cobra.Command, o *evenhand.RepairOptions, from *string) {
	bind(cmd, mainSection, o)
	cmd.Flags().StringVar(from, "from", "", "an earlier repaired model, of an earlier training, to start from; without --protect and --balance, repair as it was repaired")
	bind(cmd, mainSection, &o.Labels)
	bind(cmd, userSection, &o.Users)
	bind(cmd, itemSection, &o.Items)
	users, items := evenhand.Methods()
	cmd.Flag("method").Usage += fmt.Sprintf("; for users %s; for items %s", strings.Join(users, ", "), strings.Join(items, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("method", cobra.FixedCompletions(append(users, items...), cobra.ShellCompDirectiveNoFileComp)))
}

// loadEarlier loads the model of --from, if one is named.
func loadEarlier(ctx context.Context, path string) (*evenhand.Model, error) {
	if path == "" {
		return nil, nil
	}
	return evenhand.LoadModelContext(ctx, path)
}

func (a *app) repairCommand() *cobra.Command {
	var (
		data      dataFlags
		options   evenhand.RepairOptions
		from, out string
	)
	cmd := &cobra.Command{
		Use:   "repair MODEL --data D --out MODEL2 [--protect A,B] [--balance COL]",
		Short: "Hide attributes in user vectors, even out item groups, or both",
		Example: `  evenhand repair base.safetensors --data ml-1m --protect gender --balance genres --out fair.safetensors
  evenhand repair base.safetensors --data ml-1m --protect gender --max-leak 0.58 --out fair.safetensors
  evenhand repair today.safetensors --data ml-1m --from fair.safetensors --out fair-today.safetensors`,
		Args: oneModel,
		RunE: a.action(func(ctx context.Context, args []string) error {
			options.Seed = a.seed
			return a.repair(ctx, args[0], from, data, options, out)
		}),
	}
	data.bind(cmd)
	required(cmd, &out, "out", "model file to write (.safetensors)")
	bindRepair(cmd, &options, &from)
	return cmd
}

func (a *app) repair(ctx context.Context, path, from string, data dataFlags, options evenhand.RepairOptions, out string) (err error) {
	if options.From, err = loadEarlier(ctx, from); err != nil {
		return err
	}
	if err := options.Check(); err != nil {
		return err
	}
	m, err := evenhand.LoadModelContext(ctx, path)
	if err != nil {
		return err
	}
	d, err := a.loadDataFor(ctx, data, m)
	if err != nil {
		return err
	}
	if err := overwrite.Check(append(d.Files(), path, from, options.Available), out); err != nil {
		return err
	}
	repaired, err := evenhand.Repair(memory.WithSpentInput(ctx), m, d, options)
	if failure, ok := errors.AsType[*evenhand.Error](err); ok && errors.Is(err, evenhand.ErrUnmet) {
		return errors.Join(err, a.show(failure.Summary, nil))
	}
	if err == nil {
		err = a.saveModel(ctx, repaired, out)
	}
	if err == nil {
		a.say("To see the effect and its price: evenhand audit %s %s %s", path, out, data.hint())
	}
	return err
}

// hint is how to name the same data in another call.
func (f dataFlags) hint() string {
	var words []string
	if f.path != "" {
		words = append(words, "--data", f.path)
	}
	if f.options.Users != "" {
		words = append(words, "--users", f.options.Users)
	}
	return strings.Join(words, " ")
}
