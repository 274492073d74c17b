package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
)

func (a *app) runCommand() *cobra.Command {
	var (
		data dataFlags
		o    evenhand.RunOptions
		from string
	)
	cmd := &cobra.Command{
		Use:   "run [--data D] [--model M] [--protect A,B] [--balance COL] [--out DIR]",
		Short: "Train, audit, repair and compare, in one step",
		Long: `Train a model, repair it, and show before and after side by side. Both models, the
audit's JSON and a web page go to --out. With no --data, it runs on synthetic data.
An assessment model is only audited, unless --method is given.`,
		Example: `  evenhand run --data ml-1m --protect gender --simulate-known 0.2 --out out/users
  evenhand run --data shop --balance brand --out out/items`,
		Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			o.Train.Seed, o.Repair.Seed, o.Audit.Seed, o.Audit.Command = a.seed, a.seed, a.seed, commandLine()
			outcome, err := a.run(ctx, data, from, o)
			if outcome == nil {
				return err
			}
			return errors.Join(err, a.showReport(outcome.Report, outcome.Files))
		}),
	}
	data.bind(cmd)
	bindTraining(cmd, &o.Train)
	cmd.Flags().StringVar(&o.Out, "out", "evenhand-out", "folder for the models and reports")
	bindRepair(cmd, &o.Repair, &from)
	bindAudit(cmd, &o.Audit)
	return cmd
}

func (a *app) run(ctx context.Context, data dataFlags, from string, o evenhand.RunOptions) (_ *evenhand.Outcome, err error) {
	if o.Repair.From, err = loadEarlier(ctx, from); err != nil {
		return nil, err
	}
	o.Out = cmp.Or(o.Out, ".")
	if data == (dataFlags{}) {
		return evenhand.Demonstrate(ctx, o)
	}
	if data.path == "" {
		return nil, usagef("flags on reading the data, such as --users and --split, need --data to name the interactions")
	}
	if err := o.Check(nil); err != nil {
		return nil, err
	}
	d, err := a.loadData(ctx, data, o.Train.Model)
	if err != nil {
		return nil, err
	}
	return evenhand.Run(ctx, d, o)
}
