package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/table"
)

// isAdjacency reports whether each line of a table with no header has a user
// and then that user's items, as the LightGCN data sets come.
func isAdjacency(t *table.Table, o Options) bool {
	if t.Recognised || o.UserCol+o.ItemCol+o.ValueCol+o.TimeCol != "" {
		return false
	}
	var users []string
	lengths, longest := map[int]bool{}, 0
	for _, row := range t.Start() {
		for len(row) > 1 && row[len(row)-1] == "" {
			row = row[:len(row)-1]
		}
		isWord := func(cell string) bool {
			return !strings.ContainsAny(cell, "0123456789") || strings.ContainsAny(cell, ".,:")
		}
		// A matrix has the same few values again and again.
		if slices.ContainsFunc(row, isWord) || 10*dataset.NewIDs(row[1:]).Len() < 9*len(row[1:]) {
			return false
		}
		users, lengths[len(row)], longest = append(users, row[0]), true, max(longest, len(row))
	}
	if len(users) < 2 || !isDistinct(users) {
		return false
	} else if len(lengths) > 1 {
		return len(lengths) > 2 || longest > 4
	}
	// Lines of one length could be ratings with further columns, or users with
	// their attributes, some of which would have few values.
	varied := true
	for column := range longest {
		varied = varied && dataset.NewIDs(sampleColumn(t, column)).Len() > fewValues
	}
	return longest > 4 && isCounting(users) && (varied || baseName(t.Name) == "train.txt")
}

func readAdjacency(ctx context.Context, t *table.Table, s *settings) (*source, error) {
	if feedback := s.feedbackOf(""); feedback != "" && feedback != dataset.Implicit {
		return nil, fmt.Errorf("%s lists each user's items, and has no values to take as %s", t.Name, feedback)
	}
	if shard.Of(ctx) != nil {
		return nil, errReadHere
	}
	t.Ragged()
	out := &source{feedback: dataset.Implicit, file: fileOf(t), adjacency: true}
	out.file.Columns["user"], out.file.Columns["item"] = "column 1", "the other columns"
	err := out.scan(ctx, t, func(g *gatherer, rows *table.Rows) error {
		for rows.Next() {
			if len(rows.Cell(0)) == 0 {
				return rows.Errorf("the row has no user id; fill it in or remove the row")
			}
			for column := 1; column < rows.Width(); column++ {
				if item := rows.Cell(column); len(item) > 0 {
					g.users.Add(rows.Cell(0))
					g.items.Add(item)
					g.Outcomes[kept]++
				}
			}
		}
		return nil
	}, out.keeper(t.Name))
	out.file.Rows = out.rowsRead()
	return out, err
}
