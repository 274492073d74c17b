package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/table"
)

// Load reads the data at path: a folder, a zip of one, or a file of
// interactions. A folder with only tables of users or items gives data with
// their ids and no rows.
func Load(ctx context.Context, path string, o Options) (*Dataset, error) {
	if path == "" {
		return nil, errors.New("no data was named; give --data a folder, a zip of one, or a file of interactions")
	}
	return load(ctx, path, o)
}

// LoadUsers reads only the tables that the options name, for vectors that come
// with no interactions.
func LoadUsers(ctx context.Context, o Options) (*Dataset, error) {
	if o.Users == "" && o.Items == "" {
		return nil, errors.New("no table of users was named; give --users a file")
	}
	return load(ctx, "", o)
}

func load(ctx context.Context, path string, o Options) (*Dataset, error) {
	s, err := o.parse()
	if err != nil {
		return nil, err
	}
	l, err := findLayout(path, o)
	if err != nil {
		return nil, err
	}
	defer l.close()
	d, err := l.read(ctx, s, s.split.By == byTime || l.once)
	if errors.Is(err, errNeedTimes) {
		return l.read(ctx, s, true)
	}
	return d, err
}

// errNeedTimes asks for a second reading. Times take two fifths of the memory
// and are seldom needed, so they are read only once a pair has two values.
var errNeedTimes = errors.New("times are needed")

func (l *layout) read(ctx context.Context, s *settings, timed bool) (*Dataset, error) {
	d := &Dataset{origin: origin{layout: l.name, paths: l.paths}}
	var sources [3]*source
	for _, part := range []string{partInteractions, partTrain, partValid, partTest} {
		file, ok := l.files[part]
		if !ok {
			continue
		}
		var source *source
		var err error
		switch {
		case s.Wide:
			source, err = readWide(ctx, file, s)
		case timed:
			source, err = readTimed(ctx, file, s, l.once)
		default:
			source, err = readLong(ctx, file, s, timing{})
		}
		if err != nil {
			return nil, err
		}
		sources[max(0, slices.Index([]string{partTrain, partValid, partTest}, part))] = source
		d.addFile(part, source.file)
		d.userTable = joined(d.userTable, source.attributes)
	}
	if err := d.readTables(ctx, l, s); err != nil {
		return nil, err
	}
	if err := d.assemble(ctx, s, sources, l.has(partTrain)); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Dataset) addFile(part string, file File) {
	file.Holds = part
	d.origin.files = append(d.origin.files, file)
	if file.Titles > 0 {
		d.note("%s: skipped %s above the table.", file.Path, count(file.Titles, "title row"))
	}
	if file.Total {
		d.note("%s: skipped the last row, which holds totals.", file.Path)
	}
	if len(file.OtherSheets) > 0 {
		d.note("%s: read the sheet %s, and not %s.", file.Path, table.Quote(file.Sheet), table.List(file.OtherSheets, 5))
	}
}

func (d *Dataset) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *Dataset) readTables(ctx context.Context, l *layout, s *settings) error {
	for _, part := range []string{partUsers, partItems, partQMatrix} {
		file, ok := l.files[part]
		if !ok {
			continue
		}
		role, into := s.itemRole(), &d.itemTable
		if part == partUsers {
			role, into = s.userRole(), &d.userTable
		}
		if len(d.origin.files) > 0 { // The tables are likely to call their ids as the interactions do.
			role.chosen = cmp.Or(d.origin.files[0].Columns[role.name], role.chosen)
		}
		side, described, err := readSide(ctx, file, s.Options, role)
		switch {
		case err != nil:
		case part == partQMatrix:
			err = d.foldQMatrix(side)
		case baseName(file.Name) == "u.item":
			err = side.fold("genres", side.columns[max(0, len(side.columns)-len(movieLensGenres)):])
		}
		if err != nil {
			return err
		}
		*into = joined(*into, side)
		d.addFile(part, described)
	}
	return nil
}

// foldQMatrix turns a Q-matrix into a skills column, which replaces any other.
func (d *Dataset) foldQMatrix(q *sideTable) error {
	if old := d.groupColumn(skillsColumn); old != nil {
		d.itemTable.columns = slices.DeleteFunc(d.itemTable.columns, func(c *column) bool { return c == old })
	}
	skills := slices.DeleteFunc(slices.Clone(q.columns), (*column).isRemarks)
	if q.ids.Len() < len(q.id) || len(skills) == 0 {
		return fmt.Errorf("%s must have one row for each item: its id, then a 0 or 1 for each skill", q.name)
	}
	for _, c := range q.columns {
		if c.isRemarks() {
			d.note("%s: %s holds no 0 or 1, so it is not a skill.", q.name, table.Quote(c.name))
		}
	}
	q.columns = skills
	return q.fold(skillsColumn, skills)
}
