package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/table"
)

// side is a table of users or items, as read.
type side struct {
	*dataset.Table
	file  dataset.File
	notes []string
}

// sideReader reads a table with a row per user or per item.
type sideReader struct {
	*settings
	file table.File
	role role
	// again says that the file can be read a second time, and later that it still can be once the data is made.
	again, later bool
}

// sideReadings are a table as first read and, if row numbers or the column
// after them may be the ids, with the other of the two.
type sideReadings struct {
	first, other side
	// id is the column of first's ids.
	id int
}

// read tries both columns only if there will be known ids to choose by.
func (r sideReader) read(ctx context.Context, both bool) (out sideReadings, err error) {
	var numbered bool
	out.first, err = r.readBy(ctx, func(t *table.Table) int {
		numbered, out.id = hasRowNumbers(t), likelyIDs(t)
		return out.id
	})
	if err != nil || !numbered || !both || !r.again {
		return out, err
	}
	if other, err := r.readBy(ctx, func(*table.Table) int { return 1 - out.id }); err == nil {
		out.other = other
	}
	return out, ctx.Err()
}

// choose takes the reading that has more of the known ids.
func (r sideReadings) choose(known *dataset.IDs) side {
	// On a tie, a column with a name is the likelier.
	if r.other.Table != nil && known.CountIn(r.other.IDs)+1-r.id > known.CountIn(r.first.IDs) && known.CountIn(r.other.IDs) > 0 {
		return r.other
	}
	return r.first
}

// likelyIDs returns the first column, or the second if it differs from row to row after row numbers.
func likelyIDs(t *table.Table) int {
	if second := sampleColumn(t, 1); hasRowNumbers(t) && isDistinct(second) && !slices.Contains(second, "") {
		return 1
	}
	return 0
}

// readBy has guess choose the column of ids if no name does.
func (r sideReader) readBy(ctx context.Context, guess func(*table.Table) int) (side, error) {
	open := func() (*idTable, error) { return r.open(guess) }
	t, err := open()
	if err != nil {
		return side{}, err
	}
	defer t.Close()
	if !r.later || r.role.name != "user" {
		open = nil
	}
	var out side
	if out.Table, err = t.read(ctx, r.settings, nil, open, nil); err == nil {
		out.file, out.notes = t.describe(out.Table)
	}
	return out, err
}

func (r sideReader) open(guess func(*table.Table) int) (_ *idTable, err error) {
	ids := r.role.orPlainID()
	t, err := openTable(r.file, table.Options{Encoding: r.Encoding, IsHeader: ids.in, SkipTotal: true, Indexed: true})
	if err != nil {
		return nil, err
	}
	out := &idTable{Table: t, kind: ids.name}
	id, err := ids.find(t)
	if id < 0 {
		// Names of rows need no remark.
		if id = guess(t); !IsIndex(t.Header[0]) || hasRowNumbers(t) {
			out.guess = fmt.Sprintf("%s has no usual name for its %s ids, so %s was taken for them. To change that, call their column %q, or what %s names.",
				t.Name, ids.name, nameOf(t, id), ids.name, ids.flag)
		}
	}
	if out.idColumns = []int{id}; err == nil && table.IsNumber(t.Header[id]) {
		err = fmt.Errorf("%s has no header row; add one that names the columns, the first of them %q", t.Name, ids.name)
	}
	if err == nil {
		out.attributes, err = columnsBeside(t, id)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return out, nil
}

// isFlag reads a cell of a 0/1 column.
func isFlag(c *dataset.Column, text string) (set, ok bool) {
	k := dataset.ValueKey(text, c.Numbers)
	set = k == "1" || k == "true" || k == "x"
	return set, set || k == "0" || k == "false" || k == ""
}

// isRemarks reports whether the column has text, and no 0 or 1.
func isRemarks(c *dataset.Column) bool {
	texts := slices.DeleteFunc(slices.Clone(c.Values), table.IsMissing)
	return len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool {
		_, ok := isFlag(c, text)
		return ok
	})
}

// fold replaces some columns of 0 and 1 by one that lists the names of those
// that are 1.
func fold(s *dataset.Table, name string, flags []*dataset.Column) error {
	lists := make([][]string, len(s.ID))
	for _, c := range flags {
		for row, value := range c.Of {
			text := c.Values[value]
			if set, ok := isFlag(c, text); set {
				lists[row] = append(lists[row], c.Name)
			} else if !ok {
				return fmt.Errorf("%s: item %s has %s under %s; each cell must be 0 or 1",
					s.Name, table.Quote(s.IDs.At(int(s.ID[row]))), table.Quote(text), table.Quote(c.Name))
			}
		}
	}
	folded := &dataset.Column{Name: name}
	for row, list := range lists {
		folded.Values, folded.Of = append(folded.Values, strings.Join(list, "|")), append(folded.Of, int32(row))
	}
	s.Columns = append(slices.DeleteFunc(slices.Clone(s.Columns), func(c *dataset.Column) bool { return slices.Contains(flags, c) }), folded)
	return nil
}

// foldQMatrix turns a Q-matrix into a skills column, which replaces any other.
func (d builder) foldQMatrix(q *dataset.Table) error {
	if old := d.GroupColumn(dataset.SkillsColumn); old != nil {
		d.ItemTable.Columns = slices.DeleteFunc(d.ItemTable.Columns, func(c *dataset.Column) bool { return c == old })
	}
	skills := slices.DeleteFunc(slices.Clone(q.Columns), isRemarks)
	if q.IDs.Len() < len(q.ID) || len(skills) == 0 {
		return fmt.Errorf("%s must have one row for each item: its id, then a 0 or 1 for each skill", q.Name)
	}
	for _, c := range q.Columns {
		if isRemarks(c) {
			d.Notef("%s: %s holds no 0 or 1, so it is not a skill.", q.Name, table.Quote(c.Name))
		}
	}
	q.Columns = skills
	return fold(q, dataset.SkillsColumn, skills)
}

// Labelled returns the users who have some attribute in a users' table, or
// all those of a bare list of ids.
func Labelled(ctx context.Context, file table.File) (*dataset.IDs, error) {
	t, err := table.Open(file, table.Options{IsHeader: func(cells []string) bool { return IDColumn(cells, "user") >= 0 }})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	id := max(0, IDColumn(t.Header, "user"))
	if !t.Recognised {
		t.Headerless()
	}
	var labels []int
	for column, name := range t.Header {
		if column != id && (!t.Recognised || !IsIndex(name)) {
			labels = append(labels, column)
		}
	}
	var names []string
	err = t.Each(ctx, func(row *table.Rows) error {
		if labels == nil || slices.ContainsFunc(labels, func(column int) bool { return !table.IsMissing(string(row.Cell(column))) }) {
			names = append(names, string(row.Cell(id)))
		}
		return nil
	})
	return dataset.NewIDs(names), err
}
