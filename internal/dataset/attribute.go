package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/table"
)

const (
	// MaxClasses is the most classes that an attribute may have.
	MaxClasses = 1000
	// MaxNumericClasses is the most values of a numeric attribute that is not cut into quartiles.
	MaxNumericClasses = 25
)

// Attribute returns a column of the users' table as classes, or for "a+b" the
// intersection of several. It fails unless the users have two classes or more.
func (d *Dataset) Attribute(name string) (Attribute, error) {
	a, err := d.attribute(strings.TrimSpace(name))
	switch {
	case err != nil:
		return Attribute{}, err
	case len(a.Classes) == 0:
		cause := cmp.Or(Mismatch("user", d.UserTable.IDs, d.UserTable.Name, d.Users, "the rest of the data"), "fill it in for some users in "+d.UserTable.Name)
		return Attribute{}, fmt.Errorf("no user's %s is known; %s", a.Name, cause)
	case len(a.Classes) == 1:
		return Attribute{}, fmt.Errorf("%s has only one class, %s; it needs users of two classes or more in %s", a.Name, table.Quote(a.Classes[0]), d.UserTable.Name)
	}
	return a, nil
}

func (d *Dataset) attribute(name string) (Attribute, error) {
	if d.UserTable == nil {
		return Attribute{}, fmt.Errorf("the data has no users table to take %s from; add users.csv, or name a file with {{users}}", table.Quote(name))
	}
	first, rest, crossed := strings.Cut(name, "+")
	if crossed && !slices.Contains(d.UserTable.ColumnNames(), name) {
		a, errA := d.attribute(strings.TrimSpace(first))
		b, errB := d.attribute(strings.TrimSpace(rest))
		if err := cmp.Or(errA, errB); err != nil {
			return Attribute{}, err
		}
		return intersect(name, a, b)
	}
	c := d.UserTable.Find(name)
	if i := slices.IndexFunc(d.UserTable.Unread, func(c UnreadColumn) bool { return Key(c.Name) == Key(name) }); c == nil && i >= 0 {
		alone, err := d.UserTable.Unread[i].Read()
		if err != nil {
			return Attribute{}, err
		}
		return (&Dataset{Users: d.Users, UserTable: alone}).attribute(name)
	} else if c == nil {
		return Attribute{}, fmt.Errorf("%s has no column %s; its columns are %s", d.UserTable.Name, table.Quote(name), table.List(d.UserTable.AllNames(), 20))
	}
	classes, err := c.classify()
	if err != nil {
		return Attribute{}, fmt.Errorf("%s: %w", d.UserTable.Name, err)
	}
	classes.notes = append(classes.notes, c.Notes...)
	const contradicted = -2
	of := memory.Large[int32](d.Users.Len())
	for user := range of {
		of[user] = Unknown
	}
	conflicts := 0
	for row, user := range d.UserTable.owners(d.Users) {
		switch class := classes.of[c.Of[row]]; {
		case user < 0 || class < 0 || of[user] == class || of[user] == contradicted:
		case of[user] == Unknown:
			of[user] = class
		default:
			of[user] = contradicted
			conflicts++
		}
	}
	if conflicts > 0 {
		classes.notes = append(classes.notes, fmt.Sprintf("%s: %s with rows that disagree counted as unknown.", name, Count(conflicts, "user")))
	}
	return newAttribute(name, of, len(classes.names), func(class int) string { return classes.names[class] }, classes.notes)
}

// newAttribute keeps the classes that someone has. A negative class is unknown.
func newAttribute(name string, of []int32, classes int, className func(int) string, notes []string) (Attribute, error) {
	a := Attribute{Name: name, Of: memory.Large[int16](len(of)), Notes: notes}
	index := make([]int16, classes)
	for _, class := range of {
		if class >= 0 {
			index[class] = 1
		}
	}
	for class, used := range index {
		if used == 0 {
			continue
		}
		if len(a.Classes) == MaxClasses {
			return Attribute{}, fmt.Errorf("%s has more than the limit of %d classes; merge them into fewer", name, MaxClasses)
		}
		index[class], a.Classes = int16(len(a.Classes)), append(a.Classes, className(class))
	}
	for user, class := range of {
		if a.Of[user] = Unknown; class >= 0 {
			a.Of[user] = index[class]
		}
	}
	return a, nil
}

func intersect(name string, a, b Attribute) (Attribute, error) {
	n, of := len(b.Classes), memory.Large[int32](len(a.Of))
	for user := range of {
		if of[user] = Unknown; a.Of[user] != Unknown && b.Of[user] != Unknown {
			of[user] = int32(a.Of[user])*int32(n) + int32(b.Of[user])
		}
	}
	className := func(class int) string { return a.Classes[class/n] + "+" + b.Classes[class%n] }
	return newAttribute(name, of, len(a.Classes)*n, className, slices.Concat(a.Notes, b.Notes))
}

// classes is a division of some values.
type classes struct {
	names []string
	// of holds each value's index into names, or Unknown.
	of    []int32
	notes []string
}

// classify divides the column's values. It looks at the whole table, so that
// the classes are the same for any subset of its users.
func (c *Column) classify() (classes, error) {
	uses := make([]int, len(c.Values))
	for _, value := range c.Of {
		uses[value]++
	}
	var numbers []weighted
	var texts []string
	var textErr error
	for i, value := range c.Values {
		if uses[i] == 0 || c.IsMissing(value) {
			uses[i] = 0
		} else if number, err := c.Numbers.Parse([]byte(strings.TrimSpace(value))); err == nil {
			numbers = append(numbers, weighted{number, uses[i], i})
		} else if texts = append(texts, value); textErr == nil || value < texts[0] {
			texts[0], texts[len(texts)-1], textErr = value, texts[0], err
		}
	}
	slices.SortFunc(numbers, func(a, b weighted) int { return cmp.Compare(a.number, b.number) })
	distinct := len(slices.CompactFunc(slices.Clone(numbers), func(a, b weighted) bool { return a.number == b.number }))
	cut := c.Cuts != nil || distinct > MaxNumericClasses && distinct > len(texts)
	switch {
	case cut && textErr != nil:
		return classes{}, fmt.Errorf("%s is numeric, but %w; if it stands for a missing value, add {{missing}} %s", c.Name, textErr, table.Quote(c.Name+"="+texts[0]))
	case c.Cuts != nil:
		return binned(numbers, c.Cuts, len(c.Values)), nil
	case cut:
		result := binned(numbers, quartiles(numbers), len(c.Values))
		result.notes = []string{fmt.Sprintf("%s has %d numeric values and was cut into quartiles: %s. {{bins}} chooses other cuts.", c.Name, distinct, strings.Join(result.names, "; "))}
		return result, nil
	}
	return merged(c.Name, c.Values, uses, c.Numbers), nil
}

// weighted is a column's value as a number, with how many rows have it.
type weighted struct {
	number      float64
	uses, value int
}

// quartiles returns up to three cuts, each with some numbers on either side.
func quartiles(sorted []weighted) (cuts []float64) {
	total, below, next := 0, 0, 1
	for _, w := range sorted {
		total += w.uses
	}
	for i, w := range sorted {
		if i > 0 && w.number != sorted[i-1].number && next < 4 && 4*below >= next*total {
			cuts, next = append(cuts, w.number), 4*below/total+1
		}
		below += w.uses
	}
	if cuts == nil { // Over three quarters have the highest value.
		cuts = []float64{sorted[len(sorted)-1].number}
	}
	return cuts
}

// binned puts a number that equals a cut in the class above it.
func binned(numbers []weighted, cuts []float64, values int) classes {
	result := classes{names: []string{"under " + formatNumber(cuts[0])}, of: slices.Repeat([]int32{Unknown}, values)}
	for i, cut := range cuts[1:] {
		result.names = append(result.names, formatNumber(cuts[i])+" to under "+formatNumber(cut))
	}
	result.names = append(result.names, formatNumber(cuts[len(cuts)-1])+" and over")
	for _, w := range numbers {
		result.of[w.value] = int32(sort.Search(len(cuts), func(i int) bool { return cuts[i] > w.number }))
	}
	return result
}

// merged makes one class of the values in use that share a ValueKey, and names
// it by its commonest spelling. Numbers come first, in order.
func merged(name string, values []string, uses []int, numbers table.Numbers) classes {
	type spelled struct {
		key, text string
		number    float64
		isText    int
		value     int
	}
	var order []spelled
	total := map[string]int{}
	for i, value := range values {
		if uses[i] == 0 {
			continue
		}
		s := spelled{key: ValueKey(value, numbers), text: strings.TrimSpace(value), value: i}
		var err error
		if s.number, err = numbers.Parse([]byte(s.text)); err != nil {
			s.isText = 1
		} else if !isPadded(s.text) {
			s.text = s.key
		}
		order = append(order, s)
		total[s.text] += uses[i]
	}
	slices.SortFunc(order, func(a, b spelled) int {
		return cmp.Or(a.isText-b.isText, cmp.Compare(a.number, b.number), strings.Compare(a.key, b.key), total[b.text]-total[a.text], strings.Compare(a.text, b.text))
	})
	result := classes{of: slices.Repeat([]int32{Unknown}, len(values))}
	var variants []string
	for i, s := range order {
		if i == 0 || s.key != order[i-1].key {
			result.names = append(result.names, s.text)
		} else if s.text != order[i-1].text {
			variants = append(variants, s.text)
		}
		result.of[s.value] = int32(len(result.names) - 1)
	}
	if variants != nil {
		result.notes = []string{fmt.Sprintf("%s: %s joined the same value in another spelling.", name, table.List(variants, 5))}
	}
	return result
}
