package table

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The limits on a folder of part files.
const (
	MaxParts     = 100_000
	MaxPartDepth = 8
)

// A partFile is one file of a folder, with the values of the Hive partitions that it lies in.
type partFile struct {
	File
	keys, values []string
	bytes        int64
}

// parts reads a folder of files as one table. Their columns are matched by name,
// and the partitions' keys are further columns.
type parts struct {
	options Options
	// current is open, and left are the files after it.
	current   *Table
	order     []int
	partition [][]byte
	left      []partFile
	// bytes is the size of all files, and passed that of those opened so far.
	bytes, passed int64
	// skipsCurrent and endsEarly say that a share begins after the current file, and ends before the last.
	skipsCurrent, endsEarly bool
	// The first part gives the names of the columns, and of the keys that are not among them.
	firstName   string
	names, keys []string
	// changes are what was said of the table, which holds for each part.
	changes []func(*Table)
}

// IsHidden reports whether a name is one of the markers and checksums that writers leave among parts.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// IsPart reports whether a name is one that Spark, Hive, Dask or pyarrow gives to
// a part of a table or to a partition.
func IsPart(name string, isFolder bool) bool {
	if isFolder {
		return strings.Index(name, "=") > 0
	}
	return name == "_SUCCESS" || partName.MatchString(name)
}

var partName = regexp.MustCompile(`^(part[-._]\d+|data_\d+\.|\d{6}_\d|[0-9a-f]{32}(-\d+)?\.)`)

// listParts returns the files under a folder in the order of their paths.
func listParts(folder File) (files []partFile, err error) {
	root, err := folder.Folder()
	if err != nil {
		return nil, err
	}
	entries := 0
	err = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		steps := strings.Split(name, "/")
		switch entries++; {
		case err != nil || name == ".":
			return err
		case len(files) == MaxParts || entries > 4*MaxParts:
			return fmt.Errorf("it has more than the limit of %d part files", MaxParts)
		case entry.Name() == "_delta_log" || entry.Name() == ".hoodie" || entry.Name() == "_temporary":
			return fmt.Errorf("it has a %s folder, so its files need not be the table as it stands; write the table out as plain Parquet", entry.Name())
		case IsHidden(entry.Name()) && entry.IsDir() && !IsPart(entry.Name(), true):
			return fs.SkipDir
		case entry.IsDir() && !IsPart(entry.Name(), true):
			return fmt.Errorf("the folder %s is no partition, such as day=1; name a file, or a folder that holds the parts of one table", Quote(name))
		case entry.IsDir() && len(steps) > MaxPartDepth:
			return fmt.Errorf("its partitions are more than the limit of %d deep", MaxPartDepth)
		case entry.IsDir() || IsHidden(entry.Name()) || strings.HasPrefix(strings.ToLower(entry.Name()), "readme"):
			return nil
		}
		part := partFile{File: In(root, name, filepath.Join(folder.Name, name))}
		if info, err := fs.Stat(root, name); err == nil { // Open reports a fault.
			part.bytes = info.Size()
		}
		for _, step := range steps[:len(steps)-1] {
			key, value, _ := strings.Cut(step, "=")
			if value == "__HIVE_DEFAULT_PARTITION__" {
				value = ""
			}
			part.keys, part.values = append(part.keys, unescaped(key)), append(part.values, unescaped(value))
		}
		files = append(files, part)
		return nil
	})
	return files, err
}

// Paths returns the name of a file, or those of a folder's parts.
func (f File) Paths() (names []string) {
	files, _ := listParts(f) // Open reports a fault.
	for _, file := range files {
		names = append(names, file.Name)
	}
	if names == nil {
		return []string{f.Name}
	}
	return names
}

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func openParts(folder File, o Options) (*Table, error) {
	files, err := listParts(folder)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder.Name, err)
	}
	for _, file := range files {
		if path.Ext(baseWithoutGz(file.Name)) != path.Ext(baseWithoutGz(files[0].Name)) || !slices.Equal(file.keys, files[0].keys) {
			return nil, fmt.Errorf("%s is a folder, and %s and %s are not parts of one table; name a file in it", folder.Name, files[0].Name, file.Name)
		}
	}
	p := &parts{options: o, left: files}
	for _, file := range files {
		p.bytes += file.bytes
	}
	p.options.Indexed = false // Each part counts its own rows.
	if len(files) > 0 && o.IsHeader != nil {
		p.options.IsHeader = func(cells []string) bool {
			// The header may lack a column that is a key, but a row of data must not pass for it.
			return o.IsHeader(cells) || !o.IsHeader(files[0].keys) && o.IsHeader(slices.Concat(cells, files[0].keys))
		}
	}
	if err := p.openNext(); err != nil {
		return nil, err
	}
	if p.current == nil {
		return nil, fmt.Errorf("%s is a folder with no rows in any part file", folder.Name)
	}
	p.firstName = p.current.Name
	if separator := p.current.start.separator; separator != "" {
		p.options.Separators = []string{separator}
	}
	t := &Table{}
	*t = *p.current
	t.Name, t.parts, t.closer, t.Notes, t.Rows = folder.Name, p, p, nil, t.Rows*len(files)
	p.describe(t)
	t.Recognised = t.Recognised || t.Named && o.IsHeader != nil && o.IsHeader(t.Header)
	return t, nil
}

func baseWithoutGz(name string) string { return strings.TrimSuffix(filepath.Base(name), ".gz") }

// openNext opens the next file that has rows, or leaves current nil.
func (p *parts) openNext() error {
	for p.current = nil; len(p.left) > 0; {
		file := p.left[0]
		p.left, p.passed = p.left[1:], p.passed+file.bytes
		part, err := Open(file.File, p.options)
		switch {
		case errors.Is(err, errEmpty):
			continue
		case err != nil:
			return err
		case len(part.Sample) == 0 && part.start.err == nil && (part.Named || part.Recognised):
			part.Close()
			continue
		}
		p.current, p.order, p.partition = part, nil, nil
		for i, key := range file.keys {
			if p.firstName == "" && !slices.Contains(part.Header, key) {
				p.keys = append(p.keys, key)
			}
			if slices.Contains(p.keys, key) {
				p.partition = append(p.partition, []byte(file.values[i]))
			}
		}
		return nil
	}
	return nil
}

// describe gives the folder's table the header and sample of its first part.
func (p *parts) describe(t *Table) {
	first := p.current
	p.names, t.Header = first.Header, slices.Concat(first.Header, p.keys)
	t.Recognised, t.Titles, t.Sample = first.Recognised, first.Titles, nil
	for _, row := range first.Sample {
		if len(p.keys) > 0 {
			row = append(slices.Clone(row), make([]string, max(0, len(p.names)-len(row)))...)[:len(p.names)]
		}
		for _, value := range p.partition {
			row = append(row, string(value))
		}
		t.Sample = append(t.Sample, row)
	}
}

func (p *parts) change(t *Table, change func(*Table)) {
	p.changes = append(p.changes, change)
	change(p.current)
	p.describe(t)
}

// match finds the folder's columns in the current part.
func (p *parts) match(t *Table) error {
	part := p.current
	if part.ragged {
		return nil
	}
	same := slices.Equal(part.Header, p.names)
	for column, name := range p.names {
		if !same {
			column = slices.Index(part.Header, name)
		}
		if column < 0 || len(part.Header) != len(p.names) || !same && slices.Contains(p.order, column) {
			return fmt.Errorf("%s has the columns %s, and %s has %s; the parts of a table must have the same",
				part.Name, List(part.Header, 10), p.firstName, List(p.names, 10))
		}
		p.order = append(p.order, column)
	}
	for i := range p.keys {
		p.order = append(p.order, ^i)
	}
	if t.used != nil {
		used := []int{}
		for _, column := range t.used {
			used = append(used, p.order[column])
		}
		part.Use(used...)
	}
	// A last row "Total" is a total only in the last part.
	part.skipTotal = part.skipTotal && len(p.left) == 0 && !p.endsEarly
	return nil
}

func (p *parts) units() int { return 1 + len(p.left) }

func (p *parts) keep(_ *Table, share Share) {
	lo, hi := share.of(int64(p.units()))
	p.left, p.skipsCurrent, p.endsEarly = p.left[max(lo, 1)-1:hi-1], lo > 0, share.Index < share.Count-1
}

// advance is openNext for a table that is being read.
func (p *parts) advance() error {
	err := p.openNext()
	for i := 0; p.current != nil && i < len(p.changes); i++ {
		p.changes[i](p.current)
	}
	return err
}

func (p *parts) next(t *Table, r *Rows) (last bool, err error) {
	if p.skipsCurrent {
		p.current.Close()
		if p.skipsCurrent, err = false, p.advance(); p.current == nil {
			return true, err
		}
	}
	if p.order == nil {
		if err := p.match(t); err != nil {
			return true, err
		}
	}
	ended, err := p.current.nextBlock(r)
	r.order, r.partition = p.order, p.partition
	if !ended || err != nil {
		return false, err
	}
	// The block is yet to be decoded, so a fault in the next part follows it.
	r.failure = p.advance()
	return p.current == nil, nil
}

// finish closes a part whose last block has been collected.
func (p *parts) finish(t, part *Table) {
	part.Close()
	if t.Total = t.Total || part.Total; len(t.Notes) == 0 {
		t.Notes = part.Notes
	}
}

func (p *parts) Close() error {
	if p.current != nil {
		p.current.Close()
	}
	return nil
}
