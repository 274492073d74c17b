package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/table"
)

// sideTable holds what is known of users or of items. An id may have several rows.
type sideTable struct {
	name string
	ids  *IDs
	// id holds each row's index into ids.
	id      []int32
	columns []*column
}

// column stores each distinct value once.
type column struct {
	name   string
	values []string
	// of holds each row's index into values.
	of      []int32
	numbers table.Numbers
	// missing holds the valueKey of each code for a missing value.
	missing []string
	cuts    []float64
	// spaced lists have spaces between their members, as RecBole writes them.
	spaced bool
}

func (c *column) isMissing(value string) bool {
	return table.IsMissing(value) || len(c.missing) > 0 && slices.Contains(c.missing, valueKey(value, c.numbers))
}

// find returns the named column, or nil.
func (s *sideTable) find(name string) *column {
	if s == nil {
		return nil
	}
	i := slices.IndexFunc(s.columns, func(c *column) bool { return c.name == name })
	if i < 0 {
		i = slices.IndexFunc(s.columns, func(c *column) bool { return key(c.name) == key(name) })
	}
	if i < 0 {
		return nil
	}
	return s.columns[i]
}

func (s *sideTable) columnNames() []string {
	names := []string{}
	for i := 0; s != nil && i < len(s.columns); i++ {
		names = append(names, s.columns[i].name)
	}
	return names
}

// owners returns for each row its index in ids, or -1.
func (s *sideTable) owners(ids *IDs) []int32 {
	index, _ := s.ids.Match(ids)
	owners := slices.Clone(s.id)
	renumber(owners, index)
	return owners
}

// sideBuilder gathers a sideTable row by row.
type sideBuilder struct {
	table  *sideTable
	ids    []string
	values []*interner
}

func newSideBuilder(name string, header []string, numbers table.Numbers) *sideBuilder {
	b := &sideBuilder{table: &sideTable{name: name}}
	for _, name := range header {
		b.table.columns = append(b.table.columns, &column{name: untyped(name), numbers: numbers, spaced: strings.HasSuffix(name, ":token_seq")})
		b.values = append(b.values, newInterner())
	}
	return b
}

func (b *sideBuilder) add(id string, cell func(column int) []byte) {
	b.ids = append(b.ids, id)
	for i, c := range b.table.columns {
		c.of = append(c.of, b.values[i].add(cell(i)))
	}
}

func (b *sideBuilder) finish() *sideTable {
	b.table.ids, b.table.id = Number(b.ids)
	for i, c := range b.table.columns {
		c.values = b.values[i].strings()
	}
	return b.table
}

// joined returns a table with the rows of both, either of which may be nil.
// Columns of one name become one.
func joined(a, b *sideTable) *sideTable {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	ids, indexes := unify([]*IDs{a.ids, b.ids}, nil)
	both := &sideTable{name: a.name + " and " + b.name, ids: ids}
	for i, s := range []*sideTable{a, b} {
		first := len(both.id)
		both.id = append(both.id, s.id...)
		renumber(both.id[first:], indexes[i])
		for _, from := range s.columns {
			to := both.find(from.name)
			if to == nil {
				to = &column{name: from.name, values: []string{""}, of: make([]int32, len(a.id)+len(b.id)), numbers: from.numbers, spaced: from.spaced}
				both.columns = append(both.columns, to)
			}
			for row, value := range from.of {
				to.of[first+row] = int32(len(to.values)) + value
			}
			to.values = append(to.values, from.values...)
		}
	}
	return both
}

// readSide reads a table with a row per user or per item.
func readSide(ctx context.Context, file table.File, o Options, r role) (*sideTable, File, error) {
	r = r.orPlainID()
	t, err := openTable(file, table.Options{Encoding: o.Encoding, IsHeader: r.in, SkipTotal: true})
	if err != nil {
		return nil, File{}, err
	}
	defer t.Close()
	id, err := idColumn(t, r)
	if err != nil {
		return nil, File{}, err
	}
	if table.IsNumber(t.Header[id]) {
		return nil, File{}, fmt.Errorf("%s has no header row; add one that names the columns, the first of them %q", t.Name, r.name)
	}
	kept, err := columnsBeside(t, id)
	if err != nil {
		return nil, File{}, err
	}
	b := newSideBuilder(t.Name, namesOf(t, kept), t.Numbers)
	err = t.Each(ctx, func(row *table.Rows) error {
		if len(row.Cell(id)) == 0 {
			return row.Errorf("the row has no %s id; fill it in or remove the row", r.name)
		}
		b.add(string(row.Cell(id)), func(column int) []byte { return row.Cell(kept[column]) })
		return nil
	})
	described := fileOf(t)
	described.Rows, described.Columns[r.name] = len(b.ids), t.Header[id]
	return b.finish(), described, err
}

// isFlag reads a cell of a 0/1 column.
func (c *column) isFlag(text string) (set, ok bool) {
	k := valueKey(text, c.numbers)
	set = k == "1" || k == "true" || k == "x"
	return set, set || k == "0" || k == "false" || k == ""
}

// isRemarks reports whether the column has text, and no 0 or 1.
func (c *column) isRemarks() bool {
	texts := slices.DeleteFunc(slices.Clone(c.values), table.IsMissing)
	return len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool {
		_, ok := c.isFlag(text)
		return ok
	})
}

// fold replaces some columns of 0 and 1 by one that lists the names of those
// that are 1.
func (s *sideTable) fold(name string, flags []*column) error {
	lists := make([][]string, len(s.id))
	for _, c := range flags {
		for row, value := range c.of {
			text := c.values[value]
			if set, ok := c.isFlag(text); set {
				lists[row] = append(lists[row], c.name)
			} else if !ok {
				return fmt.Errorf("%s: item %s has %s under %s; each cell must be 0 or 1",
					s.name, table.Quote(s.ids.At(int(s.id[row]))), table.Quote(text), table.Quote(c.name))
			}
		}
	}
	folded := &column{name: name}
	for row, list := range lists {
		folded.values, folded.of = append(folded.values, strings.Join(list, "|")), append(folded.of, int32(row))
	}
	s.columns = append(slices.DeleteFunc(slices.Clone(s.columns), func(c *column) bool { return slices.Contains(flags, c) }), folded)
	return nil
}
