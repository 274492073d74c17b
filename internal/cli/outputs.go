package cli

import (
	"context"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/overwrite"
	"github.com/evenhand-go/evenhand/internal/table"
)

const tableHelp = "file to write: .csv, .tsv, .json, .parquet or .xlsx, with .gz to compress it (default: CSV on standard output)"

// show prints what a call did, unless it failed.
func (a *app) show(s evenhand.Summary, err error) error {
	if err != nil {
		return err
	}
	if a.json {
		s.Files, s.Notes = append([]string{}, s.Files...), a.told
		return table.JSON(s)(a.stdout)
	}
	for _, line := range s.Lines {
		a.say("%s", line)
	}
	for _, path := range s.Files {
		a.say("Wrote %s", path)
	}
	return nil
}

func (a *app) saveModel(ctx context.Context, m *evenhand.Model, path string) error {
	s := m.Summary()
	s.Files = []string{path}
	return a.show(s, m.SaveContext(ctx, path))
}

// writeTable writes to a file, or with no path to standard output.
func (a *app) writeTable(ctx context.Context, t *evenhand.Table, path string) error {
	if path != "" {
		return a.show(evenhand.Summary{Files: []string{path}}, t.Save(ctx, path))
	}
	// A bar would come between the rows.
	ctx = evenhand.WithObserver(ctx, a.observer(nil))
	if a.json {
		return t.Write(ctx, a.stdout, ".json")
	}
	return t.Write(ctx, a.stdout, ".csv")
}

func (a *app) fill(ctx context.Context, done string, folder overwrite.Folder, files []table.Output) error {
	return a.show(evenhand.Summary{Lines: []string{done}, Files: table.Paths(files)}, folder.Write(ctx, nil, files, a.warn))
}
