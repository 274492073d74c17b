package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/overwrite"
	"github.com/evenhand-go/evenhand/internal/table"
)

type rerankFlags struct {
	data                    dataFlags
	read                    evenhand.CandidateOptions
	options                 evenhand.RerankOptions
	candidates, out, prices string
}

func (a *app) rerankCommand() *cobra.Command {
	var f rerankFlags
	cmd := &cobra.Command{
		Use:   "rerank --candidates F | MODEL --data D --out LISTS [--balance COL] [--protect A,B]",
		Short: "Make lists within floors and caps, from any ranker's scores",
		Long: `Choose each user's list from scored candidates, or from a model's scores, so that the
groups of items get the shares asked for and the sum of slot weight × score is as large
as it can be. With --balance and no other limit, each group gets its share of the items.
What cannot be met is named, with exit code 3 and no lists, unless --best-effort is given.`,
		Example: `  evenhand rerank --candidates scored.parquet --data shop --balance seller --floor 0.5 --cap 0.08 --k 10 --out lists.parquet
  evenhand rerank model.safetensors --data ml-1m --protect gender --out lists.csv`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.spread(ctx, filepath.Dir(f.out), func(ctx context.Context) error { return a.rerank(ctx, args, f) })
		}),
	}
	cmd.Flags().StringVar(&f.candidates, "candidates", "", "table of user, item and score, in place of a model")
	f.data.bind(cmd)
	required(cmd, &f.out, "out", "table of user, rank, item and score to write: .csv, .tsv, .json, .parquet or .xlsx, with .gz to compress it")
	cmd.Flags().StringVar(&f.prices, "prices", "", "table of group and price to write, for serve or your own service to add to scores")
	bind(cmd, mainSection, &f.options)
	bind(cmd, mainSection, &f.options.ListLimits)
	bind(cmd, mainSection, &f.options.Labels)
	bind(cmd, dataSection, &f.read)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("method", cobra.FixedCompletions([]string{"prices", "fair"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (f rerankFlags) check(models []string) error {
	switch {
	case (f.candidates == "") == (len(models) == 0):
		return usagef("give either --candidates with a table of user, item and score, or a model file")
	case f.data.path == "" && f.data.options.Items == "" && f.data.options.Users == "":
		return usagef("name the data with --data, or the items' groups alone with --items")
	case f.prices != "" && (f.options.Balance == "" || strings.EqualFold(f.options.Method, "fair")):
		return usagef("there are no --prices without --balance, or with --method fair")
	}
	if err := cmp.Or(table.CheckWritable(f.out), table.CheckWritable(f.prices)); err != nil {
		return usage(err)
	}
	return f.options.Check()
}

func (a *app) rerank(ctx context.Context, models []string, f rerankFlags) error {
	if err := f.check(models); err != nil {
		return err
	}
	f.options.Seed = a.seed
	result, err := a.reranking(ctx, models, f)
	if result == nil {
		return err
	}
	if err == nil {
		if err := result.Save(ctx, f.out, f.prices); err != nil {
			return err
		}
	}
	if a.json {
		return errors.Join(err, table.JSON(result)(a.stdout))
	}
	if result.WriteText(a.stdout); err != nil {
		return err
	}
	return a.show(evenhand.Summary{Files: f.outputs()}, nil)
}

func (f rerankFlags) outputs() []string {
	if f.prices == "" {
		return []string{f.out}
	}
	return []string{f.out, f.prices}
}

func (a *app) reranking(ctx context.Context, models []string, f rerankFlags) (*evenhand.Reranking, error) {
	if err := overwrite.Check(append([]string{f.candidates, f.data.path}, models...), f.outputs()...); err != nil {
		return nil, err
	}
	if len(models) > 0 {
		if f.read.ScoreColumn != "" {
			a.warn("--score-col has no effect without --candidates.")
		}
		m, err := evenhand.LoadModelContext(ctx, models[0])
		if err != nil {
			return nil, err
		}
		d, err := a.loadDataFor(ctx, f.data, m)
		if err != nil {
			return nil, err
		}
		return m.Rerank(ctx, d, f.options)
	}
	d, err := a.loadData(ctx, f.data, "")
	if err != nil {
		return nil, err
	}
	f.read.UserColumn, f.read.ItemColumn, f.read.Encoding = f.data.options.UserColumn, f.data.options.ItemColumn, f.data.options.Encoding
	candidates, err := evenhand.LoadCandidates(ctx, f.candidates, f.read)
	if err != nil {
		return nil, err
	}
	return evenhand.Rerank(ctx, candidates, d, f.options)
}
