package cli

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
)

func vectorsCSV(kind string, ids *dataset.IDs, vectors kernel.Matrix) func(io.Writer) error {
	return func(w io.Writer) error {
		rows := [][]string{{kind}}
		for j := range vectors.Cols {
			rows[0] = append(rows[0], fmt.Sprint("v", j))
		}
		for i := range vectors.Rows {
			row := []string{ids.At(i)}
			for _, v := range vectors.Row(i) {
				row = append(row, fmt.Sprint(v))
			}
			rows = append(rows, row)
		}
		return csv.NewWriter(w).WriteAll(rows)
	}
}

func (a *app) exportCommand() *cobra.Command {
	var users, items string
	cmd := &cobra.Command{
		Use: "export MODEL", Short: "Write a model's vectors", Args: oneModel,
		RunE: a.action(func(ctx context.Context, args []string) error {
			m, err := a.loadModel(args[0])
			if err != nil {
				return err
			}
			table, err := m.ExportedItems()
			if err != nil {
				return err
			}
			return a.write(ctx, output{users, vectorsCSV("user", m.Users, model.Exported(m.Vectors, m.ExportedDim()))}, output{items, vectorsCSV("item", m.Items, table)})
		}),
	}
	cmd.Flags().StringVar(&users, "user-vectors", "", "file for the user vectors")
	cmd.Flags().StringVar(&items, "item-vectors", "", "file for the item vectors")
	return cmd
}

func (a *app) predictCommand() *cobra.Command {
	var pairs, out string
	cmd := &cobra.Command{
		Use: "predict MODEL", Short: "Predict pairs", Args: oneModel,
		RunE: a.action(func(ctx context.Context, args []string) error {
			m, err := a.loadModel(args[0])
			if err != nil {
				return err
			}
			p, err := m.NewPredictor()
			if err != nil {
				return err
			}
			in, err := os.Open(pairs)
			if err != nil {
				return err
			}
			defer in.Close()
			rows, err := csv.NewReader(in).ReadAll()
			if err != nil {
				return err
			}
			rows[0] = []string{"user", "item", "prediction"}
			for i, row := range rows[1:] {
				rows[i+1] = []string{row[0], row[1], ""}
				if v, ok := p.Predict(row[0], row[1]); ok {
					rows[i+1][2] = fmt.Sprint(v)
				}
			}
			return a.write(ctx, output{out, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) }})
		}),
	}
	required(cmd, &pairs, "pairs", "file of users and items")
	required(cmd, &out, "out", "file to write")
	return cmd
}
