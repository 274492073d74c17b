package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/table"
)

// MaxGroups is the most groups or skills that a column may have.
const MaxGroups = 10000

// SkillsColumn is the column of the items' table that holds their skills.
const SkillsColumn = "skills"

// GroupColumn also finds a column by its singular or plural, and RecBole's name
// for MovieLens's genres.
func (d *Dataset) GroupColumn(name string) *Column {
	c := cmp.Or(d.ItemTable.Find(name), d.ItemTable.Find(name+"s"), d.ItemTable.Find(strings.TrimSuffix(name, "s")))
	if c == nil && Key(name) == "genres" {
		return d.ItemTable.Find("class")
	}
	return c
}

// Groups returns a column of the items' table as groups, in the order of their
// names. A subset keeps only the groups that it names. Groups with no item in
// the data are left out, with a note.
func (d *Dataset) Groups(column string, subset []string) (Groups, error) {
	g, err := d.AllGroups(column, subset)
	if err != nil {
		return g, err
	}
	var empty []string
	filled := make([]bool, len(g.Names))
	for group, size := range g.Sizes() {
		if filled[group] = size > 0; size == 0 {
			empty = append(empty, g.Names[group])
		}
	}
	if empty != nil {
		g.keep(filled)
		g.Notes = append(g.Notes, fmt.Sprintf("%s: no item of %s has an interaction to learn from, so none of them can be listed.", column, table.List(empty, 5)))
	}
	return g, nil
}

// AllGroups is Groups with those too whose items are only in the items' table.
func (d *Dataset) AllGroups(column string, subset []string) (Groups, error) {
	if d.ItemTable == nil {
		return Groups{}, fmt.Errorf("the data has no items table to take %s from; add items.csv, or name a file with {{items}}", table.Quote(column))
	}
	c := d.GroupColumn(column)
	if c == nil {
		return Groups{}, fmt.Errorf("%s has no column %s; its columns are %s", d.ItemTable.Name, table.Quote(column), table.List(d.ItemTable.ColumnNames(), 20))
	}
	g := d.groups(column, c)
	if g.ungrouped() == len(g.Of) {
		cause := cmp.Or(Mismatch("item", d.ItemTable.IDs, d.ItemTable.Name, d.Items, "the rest of the data"), "fill it in for some items in "+d.ItemTable.Name)
		return Groups{}, fmt.Errorf("no item has any %s; %s", column, cause)
	}
	if len(subset) > 0 {
		keep := make([]bool, len(g.Names))
		for _, name := range subset {
			i := slices.IndexFunc(g.Names, func(have string) bool { return ValueKey(have, c.Numbers) == ValueKey(name, c.Numbers) })
			if i < 0 {
				return Groups{}, fmt.Errorf("{{groups}} names %s, which no item has; %s has %s", table.Quote(name), column, table.List(g.Names, 30))
			}
			keep[i] = true
		}
		if g.keep(keep); g.ungrouped() == len(g.Of) {
			return Groups{}, fmt.Errorf("no item of %s has an interaction; name other groups with {{groups}}", table.List(g.Names, 5))
		}
	}
	if len(g.Names) > MaxGroups {
		return Groups{}, fmt.Errorf("%s has %d groups, more than the limit of %d; choose some with {{groups}}", column, len(g.Names), MaxGroups)
	}
	if n := g.ungrouped(); n > 0 {
		g.Notes = append(g.Notes, fmt.Sprintf("%s: no group for %d of %s.", column, n, Count(len(g.Of), "item")))
	}
	return g, nil
}

// Skills returns the items' skills, and whether the data has any. They come
// from the Q-matrix if one was given, and otherwise from the skills column.
func (d *Dataset) Skills() (Groups, bool) {
	g, err := d.Groups(SkillsColumn, nil)
	return g, err == nil
}

func (d *Dataset) groups(name string, c *Column) Groups {
	members := NewInterner()
	lists := make([][]int32, len(c.Values))
	for i, value := range c.Values {
		for member := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '|' || c.spaced && r == ' ' }) {
			// MovieLens has both of these for a film with no genre.
			if !c.IsMissing(member) && value != "(no genres listed)" && value != "unknown" {
				lists[i] = append(lists[i], members.Add([]byte(member)))
			}
		}
	}
	uses := make([]int, members.Len())
	for _, value := range c.Of {
		for _, member := range lists[value] {
			uses[member]++
		}
	}
	classes := merged(name, members.Strings(), uses, c.Numbers)
	g := Groups{Column: name, Names: classes.names, Of: make([][]int32, d.Items.Len()), Absent: make([]int, len(classes.names)), Notes: append(classes.notes, c.Notes...)}
	used, byID := make([]bool, len(g.Names)), make([][]int32, d.ItemTable.IDs.Len())
	for row, id := range d.ItemTable.ID {
		for _, member := range lists[c.Of[row]] {
			byID[id], used[classes.of[member]] = append(byID[id], classes.of[member]), true
		}
	}
	items, _ := d.ItemTable.IDs.Match(d.Items)
	for id, of := range byID {
		slices.Sort(of)
		if of = slices.Compact(of); items[id] >= 0 {
			g.Of[items[id]] = of
			continue
		}
		for _, group := range of {
			g.Absent[group]++
		}
	}
	g.keep(used)
	return g
}

// Catalogue returns the ids of the items in the data or in the items' table.
func (d *Dataset) Catalogue() *IDs {
	if d.ItemTable == nil {
		return d.Items
	}
	items, _ := d.ItemTable.IDs.Match(d.Items)
	absent := d.ItemTable.IDs.where(func(id int) bool { return items[id] < 0 })
	return NewIDs(slices.Concat(d.Items.All(), absent.All()))
}

// Sizes counts each group's items in the data.
func (g *Groups) Sizes() []int {
	sizes := make([]int, len(g.Names))
	for _, of := range g.Of {
		for _, group := range of {
			sizes[group]++
		}
	}
	return sizes
}

// keep drops the groups that are not marked.
func (g *Groups) keep(marked []bool) {
	index := make([]int32, len(g.Names))
	var names []string
	var absent []int
	for group, name := range g.Names {
		if marked[group] {
			index[group], names, absent = int32(len(names)), append(names, name), append(absent, g.Absent[group])
		}
	}
	g.Names, g.Absent = names, absent
	for item, of := range g.Of {
		g.Of[item] = slices.DeleteFunc(of, func(group int32) bool { return !marked[group] })
		Renumber(g.Of[item], index)
	}
}

func (g *Groups) ungrouped() (n int) {
	for _, of := range g.Of {
		if len(of) == 0 {
			n++
		}
	}
	return n
}
