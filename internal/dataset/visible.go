package dataset

import (
	"strings"

	"github.com/evenhand-go/evenhand/internal/memory"
)

// VisibleAttribute is Attribute as if only the visible users had given it, so
// that no one else's value decides a cut, a class or its name. It may have fewer
// than two classes.
func (d *Dataset) VisibleAttribute(name string, visible func(user string) bool) (Attribute, error) {
	name = strings.TrimSpace(name)
	// The table's rows may come in any order, and ids are slow to read so.
	seen := memory.Large[bool](d.Users.Len())
	for u := range seen {
		seen[u] = visible(d.Users.At(u))
	}
	a, err := d.labelledBy(func(u int32) bool { return seen[u] }).attribute(name)
	if err != nil || !strings.Contains(name, "+") {
		return a, err
	}
	// Users who gave only one part of an intersection count as unseen.
	return d.labelledBy(func(u int32) bool { return a.Of[u] != Unknown }).attribute(name)
}

// labelledBy returns d with only the kept users' rows in its users' table.
func (d *Dataset) labelledBy(keep func(user int32) bool) *Dataset {
	if d.UserTable == nil {
		return d
	}
	owners := d.UserTable.owners(d.Users)
	rows := owners[:0]
	for row, user := range owners {
		if user >= 0 && keep(user) {
			rows = append(rows, int32(row))
		}
	}
	pick := func(all []int32) []int32 {
		picked := memory.Large[int32](len(rows))
		for i, row := range rows {
			picked[i] = all[row]
		}
		return picked
	}
	out, users := *d, *d.UserTable
	out.UserTable, users.ID, users.Columns, users.Unread = &users, pick(users.ID), nil, nil
	for _, c := range d.UserTable.Unread {
		users.Unread = append(users.Unread, UnreadColumn{c.Name, func() (*Table, error) {
			alone, err := c.Read()
			return (&Dataset{Users: d.Users, UserTable: alone}).labelledBy(keep).UserTable, err
		}})
	}
	for _, c := range d.UserTable.Columns {
		kept := *c
		kept.Of = pick(c.Of)
		users.Columns = append(users.Columns, &kept)
	}
	return &out
}
