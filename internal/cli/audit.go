package cli

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/overwrite"
	"github.com/evenhand-go/evenhand/internal/table"
)

func bindAudit(cmd *cobra.Command, o *evenhand.AuditOptions) {
	bind(cmd, mainSection, o)
	cmd.Flags().StringArrayVar(&o.Require, "require", nil, "worst values allowed, such as leak=0.6,leak.gender=0.55,rsp=0.1,rmse=0.87; with a sign, as in leak=+0.02, the worst change since --baseline; exit 3 if one is not met (may be repeated)")
	cmd.Flags().StringArrayVar(&o.Baseline, "baseline", nil, "JSON of an earlier audit to compare with (repeat it, oldest first, for a trend)")
}

func (a *app) auditCommand() *cobra.Command {
	var (
		data  dataFlags
		o     evenhand.AuditOptions
		lists []string
		to    auditOutputs
	)
	cmd := &cobra.Command{
		Use:   "audit MODEL [MODEL...] --data D [--protect A,B] [--balance COL]",
		Short: "Measure the leak, the item groups' exposure and the accuracy of models",
		Example: `  evenhand audit base.safetensors fair.safetensors --data ml-1m --html report.html
  evenhand audit fair.safetensors --data ml-1m --require leak=0.6,rmse=0.87
  evenhand audit --lists top15.csv --data ml-1m --balance genres
  evenhand audit --lists top10.csv --data shop --balance seller --k 10 --floor 0.5 --require worst_floor=1
  evenhand audit today.safetensors --data shop --baseline yesterday.json --require leak=+0.05,f1=-0.01`,
		RunE: a.action(func(ctx context.Context, args []string) error {
			o.Seed, o.Command = a.seed, commandLine()
			return a.audit(ctx, args, lists, data, o, to)
		}),
	}
	data.bind(cmd)
	bindAudit(cmd, &o)
	cmd.Flags().StringArrayVar(&lists, "lists", nil, "audit any system's lists in place of a model: a table of user, item, and rank or score (repeat it to compare several)")
	cmd.Flags().StringVar(&to.html, "html", "", "also write the report as a self-contained web page")
	cmd.Flags().StringVar(&to.groups, "group-table", "", "also write every item group's figures: .csv, .tsv, .json, .parquet or .xlsx")
	return cmd
}

// auditOutputs are the files that an audit may write.
type auditOutputs struct{ html, groups string }

func (a *app) audit(ctx context.Context, paths, lists []string, data dataFlags, o evenhand.AuditOptions, to auditOutputs) (err error) {
	if err := o.Check(); err != nil {
		return err
	}
	if (len(lists) == 0) == (len(paths) == 0) {
		return usagef("audit takes either model files or --lists")
	}
	if err := table.CheckWritable(to.groups); err != nil {
		return usagef("--group-table: %v", err)
	}
	data.options.Seed = a.seed
	models := make([]*evenhand.Model, len(paths))
	for i, path := range paths {
		if models[i], err = evenhand.LoadModelContext(ctx, path); err != nil {
			return err
		}
	}
	d, err := evenhand.LoadDataset(ctx, data.path, data.options.As(models...))
	if err != nil {
		return err
	}
	if err := overwrite.Check(slices.Concat(d.Files(), paths, lists, o.Baseline, []string{o.Targets, o.PositionWeights, o.Available}), to.html, to.groups); err != nil {
		return err
	}
	var result *evenhand.Report
	if len(lists) > 0 {
		result, err = evenhand.AuditLists(ctx, d, o, lists...)
	} else {
		err = a.spread(ctx, ".", func(ctx context.Context) (err error) {
			result, err = evenhand.Audit(ctx, d, o, models...)
			return err
		})
	}
	if result == nil {
		return err
	}
	if to.groups != "" && !slices.Contains(result.MainKeys(0), "rsp") {
		return usagef("--group-table has a row for each group of items: name their column with --balance")
	}
	groups := func(w io.Writer) error { return result.Groups().Write(ctx, w, to.groups) }
	files := []table.Output{{Path: to.html, Write: result.WriteHTML}, {Path: to.groups, Write: groups}}
	if err := table.WriteFiles(ctx, files...); err != nil {
		return err
	}
	return errors.Join(err, a.showReport(result, append(table.Paths(files), result.Tables()...)))
}

// showReport prints an audit and the files written.
func (a *app) showReport(result *evenhand.Report, files []string) error {
	if a.json {
		return table.JSON(result)(a.stdout)
	}
	if result.WriteText(a.stdout); len(files) > 0 {
		a.say("")
	}
	return a.show(evenhand.Summary{Files: files}, nil)
}
