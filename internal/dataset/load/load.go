// Package load reads data from the layouts that users have. Every guess about a
// file is made here.
package load

import (
	"context"
	"errors"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Dataset reads the data at path: a folder, a zip of one, or a file of
// interactions. A folder with only tables of users or items gives data with
// their ids and no rows. Under a cluster's job, the rows are Stored.
func Dataset(ctx context.Context, path string, o Options) (*dataset.Dataset, error) {
	if path == "" {
		return nil, errors.New("no data was named; give {{data}} a folder, a zip of one, or a file of interactions")
	}
	return read(ctx, path, o)
}

// Tables reads only the tables that the options name, for vectors that come
// with no interactions.
func Tables(ctx context.Context, o Options) (*dataset.Dataset, error) {
	if o.Users == "" && o.Items == "" {
		return nil, errors.New("no table of users was named; give {{users}} a file")
	}
	return read(ctx, "", o)
}

func read(ctx context.Context, path string, o Options) (*dataset.Dataset, error) {
	s, err := o.parse()
	if err != nil {
		return nil, err
	}
	l, err := findLayout(path, o)
	if err != nil {
		return nil, err
	}
	defer l.close()
	if s.once = l.once; o.Key != "" {
		if s.key, err = readKey(ctx, o); err != nil {
			return nil, err
		}
	}
	var notes []string
	reading := ctx
	if !l.spreads(s) {
		reading = shard.With(ctx, nil)
	}
	for timed := s.split.Timed() || l.once || o.KeepTimes; ; {
		d, err := l.read(reading, s, timed, notes)
		if matrix, ok := errors.AsType[zerosAbsent](err); ok {
			s.Feedback, s.zerosAbsent, notes = string(dataset.Implicit), true, []string{matrix.note}
		} else if stray, ok := errors.AsType[strayScore](err); ok && !s.once && s.stray.error == nil {
			s.stray = stray
		} else if errors.Is(err, errNeedTimes) {
			timed = true
		} else if errors.Is(err, errReadHere) {
			reading = shard.With(ctx, nil)
		} else if err == nil && shard.Of(ctx) != nil && d.Train.Len() > 0 {
			return d.Store(ctx)
		} else {
			return d, err
		}
	}
}

// errNeedTimes asks for a second reading. Times take two fifths of the memory
// and are seldom needed, so they are read only once a pair has two values.
var errNeedTimes = errors.New("times are needed")

func (l *layout) read(ctx context.Context, s *settings, timed bool, notes []string) (*dataset.Dataset, error) {
	d := builder{&dataset.Dataset{Origin: dataset.Origin{Layout: l.name, Paths: l.paths}, Notes: slices.Concat(l.notes, notes)}}
	var sources [3]*source
	tables := &sideTables{layout: l, settings: s}
	for _, part := range []string{partInteractions, partTrain, partValid, partTest} {
		file, ok := l.files[part]
		if !ok {
			continue
		}
		how := reading{after: sources[0], tables: tables}
		var source *source
		var err error
		switch {
		case s.Wide:
			source, err = readWide(ctx, file, s, lasts(file))
		case timed:
			source, err = readTimed(ctx, file, s, l.once, how)
		default:
			source, err = readLong(ctx, file, s, how)
		}
		if err != nil {
			return nil, err
		}
		sources[max(0, slices.Index([]string{partTrain, partValid, partTest}, part))] = source
		d.addFile(part, source.file, source.notes)
		d.UserTable = dataset.Joined(d.UserTable, source.attributes)
	}
	if err := d.addTables(ctx, tables, sources[0]); err != nil {
		return nil, err
	}
	return d.assemble(ctx, s, sources, l.has(partTrain))
}

func (d builder) addFile(part string, file dataset.File, notes []string) {
	file.Holds = part
	d.Origin.Files = append(d.Origin.Files, file)
	d.Notes = append(d.Notes, slices.DeleteFunc(notes, func(note string) bool { return note == "" })...)
	if file.Titles > 0 {
		d.Notef("%s: skipped %s above the table.", file.Path, dataset.Count(file.Titles, "title row"))
	}
	if file.Total {
		d.Notef("%s: skipped the last row, which holds totals.", file.Path)
	}
	if len(file.OtherSheets) > 0 {
		d.Notef("%s: read the sheet %s, and not %s.", file.Path, table.Quote(file.Sheet), table.List(file.OtherSheets, 5))
	}
}
