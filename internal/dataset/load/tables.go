package load

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/parallel"
)

var sideParts = []string{partUsers, partItems, partQMatrix}

// sideTables reads a layout's tables of users and items, once.
type sideTables struct {
	*layout
	settings *settings
	// readings has those that were read, up to the one that failed with err.
	readings map[string]sideReadings
	err      error
}

// read takes the columns of the first file of interactions, or nil if there is none.
func (t *sideTables) read(ctx context.Context, columns map[string]string) {
	if t.readings != nil {
		return
	}
	t.readings = map[string]sideReadings{}
	for _, part := range sideParts {
		file, ok := t.files[part]
		if !ok {
			continue
		}
		role := t.settings.itemRole()
		if part == partUsers {
			role = t.settings.userRole()
		}
		// The tables are likely to call their ids as the interactions do.
		role.chosen = cmp.Or(columns[role.name], role.chosen)
		readings, err := sideReader{t.settings, file, role, !isPipe(file.Name), lasts(file)}.read(ctx, columns != nil)
		if t.err = err; err != nil {
			return
		}
		t.readings[part] = readings
	}
}

// beside reads the tables, which take one core each, while scan reads the
// interactions. A pipe waits its turn, as a scan that fails may be tried again.
func (t *sideTables) beside(ctx context.Context, columns map[string]string, scan func() error) error {
	if slices.ContainsFunc(sideParts, func(part string) bool { return isPipe(t.files[part].Name) }) {
		return scan()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return parallel.Do(ctx, func() error {
		err := scan()
		if err != nil {
			cancel()
		}
		return err
	}, func() error {
		t.read(ctx, columns)
		return nil
	})
}

// addTables takes the first source of interactions, which may be nil.
func (d builder) addTables(ctx context.Context, tables *sideTables, first *source) error {
	first = cmp.Or(first, &source{})
	tables.read(ctx, first.file.Columns)
	for _, part := range sideParts {
		file, ok := tables.files[part]
		if !ok {
			continue
		}
		readings, ok := tables.readings[part]
		if !ok {
			return tables.err
		}
		known, into := first.items, &d.ItemTable
		if part == partUsers {
			known, into = first.users, &d.UserTable
		}
		side := readings.choose(known)
		var err error
		switch {
		case part == partQMatrix:
			err = d.foldQMatrix(side.Table)
		case baseName(file.Name) == "u.item":
			err = fold(side.Table, "genres", side.Columns[max(0, len(side.Columns)-len(movieLensGenres)):])
		}
		if err != nil {
			return err
		}
		*into = dataset.Joined(*into, side.Table)
		d.addFile(part, side.file, side.notes)
	}
	return nil
}
