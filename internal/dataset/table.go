package dataset

import (
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Table holds what is known of users or of items. An id may have several rows.
type Table struct {
	Name string
	IDs  *IDs
	// ID holds each row's index into IDs.
	ID []int32
	// Lines holds each row's line or row in its file, for messages.
	Lines   []int32
	Columns []*Column
	// Unread are the columns of a large file that no option named.
	Unread []UnreadColumn
}

// UnreadColumn is read from its file when it is first asked for.
type UnreadColumn struct {
	Name string
	// Read returns a table of this column alone.
	Read func() (*Table, error)
}

// Column stores each distinct value once.
type Column struct {
	Name   string
	Values []string
	// Of holds each row's index into Values.
	Of      []int32
	Numbers table.Numbers
	// Missing holds the ValueKey of each code for a missing value.
	Missing []string
	Cuts    []float64
	// Notes tell of values that may not mean what they seem to.
	Notes []string
	// spaced lists have spaces between their members, as RecBole writes them.
	spaced bool
}

// IsMissing reports whether a value stands for none.
func (c *Column) IsMissing(value string) bool {
	return table.IsMissing(value) || len(c.Missing) > 0 && slices.Contains(c.Missing, ValueKey(value, c.Numbers))
}

// Find returns the named column, or nil.
func (s *Table) Find(name string) *Column {
	if s == nil {
		return nil
	}
	i := slices.IndexFunc(s.Columns, func(c *Column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(s.Columns, func(c *Column) bool { return Key(c.Name) == Key(name) })
	}
	if i < 0 {
		return nil
	}
	return s.Columns[i]
}

// ColumnNames returns none for a nil table.
func (s *Table) ColumnNames() []string {
	names := []string{}
	for i := 0; s != nil && i < len(s.Columns); i++ {
		names = append(names, s.Columns[i].Name)
	}
	return names
}

// AllNames adds those of the unread columns.
func (s *Table) AllNames() []string {
	names := s.ColumnNames()
	for i := 0; s != nil && i < len(s.Unread); i++ {
		names = append(names, s.Unread[i].Name)
	}
	return names
}

// owners returns for each row its index in ids, or -1.
func (s *Table) owners(ids *IDs) []int32 {
	index, _ := s.IDs.Match(ids)
	owners := memory.Large[int32](len(s.ID))
	for row, id := range s.ID {
		owners[row] = index[id]
	}
	return owners
}

// TableBuilder gathers a Table row by row.
type TableBuilder struct {
	table  *Table
	ids    IDList
	values []*Interner
}

// NewTableBuilder starts a table with the columns in header.
func NewTableBuilder(name string, header []string, numbers table.Numbers) *TableBuilder {
	b := &TableBuilder{table: &Table{Name: name}}
	for _, name := range header {
		b.table.Columns = append(b.table.Columns, &Column{Name: untyped(name), Numbers: numbers, spaced: strings.HasSuffix(name, ":token_seq")})
		b.values = append(b.values, NewInterner())
	}
	return b
}

// Add appends a row.
func (b *TableBuilder) Add(id string, line int, cell func(column int) []byte) {
	b.ids.Add(id)
	b.table.Lines = append(memory.Grown(b.table.Lines, 1), int32(line))
	for i, c := range b.table.Columns {
		c.Of = append(memory.Grown(c.Of, 1), b.values[i].Add(cell(i)))
	}
}

// Rows returns the number of rows so far.
func (b *TableBuilder) Rows() int { return b.ids.Len() }

// Finish returns the table.
func (b *TableBuilder) Finish() *Table {
	b.table.IDs, b.table.ID = b.ids.Number()
	for i, c := range b.table.Columns {
		c.Values = b.values[i].Strings()
	}
	return b.table
}

// Joined returns a table with the rows of both, either of which may be nil.
// Columns of one name become one.
func Joined(a, b *Table) *Table {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	ids, indexes := Unify([]*IDs{a.IDs, b.IDs}, nil)
	both := &Table{Name: a.Name + " and " + b.Name, IDs: ids, Lines: slices.Concat(a.Lines, b.Lines), Unread: slices.Concat(a.Unread, b.Unread)}
	for i, s := range []*Table{a, b} {
		first := len(both.ID)
		both.ID = append(both.ID, s.ID...)
		Renumber(both.ID[first:], indexes[i])
		for _, from := range s.Columns {
			to := both.Find(from.Name)
			if to == nil {
				to = &Column{Name: from.Name, Values: []string{""}, Of: make([]int32, len(a.ID)+len(b.ID)), Numbers: from.Numbers, spaced: from.spaced}
				both.Columns = append(both.Columns, to)
			}
			for row, value := range from.Of {
				to.Of[first+row] = int32(len(to.Values)) + value
			}
			to.Values, to.Notes = append(to.Values, from.Values...), append(to.Notes, from.Notes...)
		}
	}
	return both
}
