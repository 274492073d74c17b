package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/table"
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
			description, err := a.describe(ctx, args, data)
			if err != nil {
				return err
			}
			if a.json {
				return table.JSON(description)(a.stdout)
			}
			return description.WriteText(a.stdout)
		}),
	}
	data.bind(cmd)
	return cmd
}

func (a *app) describe(ctx context.Context, models []string, data dataFlags) (none evenhand.Description, _ error) {
	if len(models) == 1 {
		m, err := evenhand.LoadModelContext(ctx, models[0])
		if err != nil {
			return none, err
		}
		return m.Describe(), nil
	}
	a.quiet = true // The notes are part of the result here.
	d, err := a.loadData(ctx, data, "")
	if err != nil {
		return none, err
	}
	return d.Describe(), nil
}
