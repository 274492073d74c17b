package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand/internal/report"
)

func (a *app) inspectCommand() *cobra.Command {
	var data dataFlags
	cmd := &cobra.Command{
		Use:   "inspect MODEL | --data D",
		Short: "Say what a model holds, or what was understood of some data",
		Example: `  evenhand inspect fair.safetensors
  evenhand inspect --data exam.xlsx --wide --item-cols 'Q*'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if hasData := data.path != "" || data.options.Users != ""; len(args) > 1 || hasData == (len(args) == 1) {
				return fmt.Errorf("inspect takes either one model file or --data: %s", cmd.UseLine())
			}
			return nil
		},
		RunE: a.action(func(ctx context.Context, args []string) error {
			if len(args) == 1 {
				return a.inspectModel(args[0])
			}
			a.quiet = true // The notes are part of the result here.
			d, err := a.loadData(ctx, data, "")
			if err != nil {
				return err
			}
			if a.json {
				return writeJSON(a.stdout, d.Describe())
			}
			report.WriteData(a.stdout, d.Describe())
			return nil
		}),
	}
	data.bind(cmd)
	return cmd
}

func (a *app) inspectModel(path string) error {
	m, err := a.loadModel(path)
	if err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, m.Describe())
	}
	return report.WriteModel(a.stdout, m.Describe())
}
