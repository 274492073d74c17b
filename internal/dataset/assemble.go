package dataset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/evenhand-go/evenhand/internal/table"
)

// assemble makes d's ids and rows from the sources of its training, validation
// and test rows, or from a first source that it splits. Any may be nil.
func (d *Dataset) assemble(ctx context.Context, s *settings, sources [3]*source, given bool) error {
	first := sources[0]
	if err := d.applyColumnFlags(s, first); err != nil {
		return err
	}
	d.Split = s.split
	if first == nil {
		d.onlyTables()
		return nil
	}
	if err := d.number(sources); err != nil {
		return err
	}
	var times []float64
	for p, part := range d.parts() {
		if *part = newRows(d.Users.Len(), 0, first.valued); sources[p] == nil {
			continue
		}
		var err error
		if *part, times, err = d.order(ctx, sources[p], first); err != nil {
			return err
		}
	}
	d.decideFeedback(first)
	switch {
	case given:
		d.keepSplit(s)
		return nil
	case d.Split.By == byTime && (times == nil || first.untimed == first.size):
		return fmt.Errorf("--split-by time needs times, and %s has none; if a column holds them, name it with --time-col", first.file.Path)
	}
	err := d.divide(ctx, d.Train, times)
	release(first.size)
	return err
}

func (d *Dataset) onlyTables() {
	d.Users, d.Items, d.Feedback, d.origin.layout = &IDs{}, &IDs{}, Implicit, "tables only"
	if d.userTable != nil {
		d.Users = d.userTable.ids
	}
	if d.itemTable != nil {
		d.Items = d.itemTable.ids
	}
	none := newRows(d.Users.Len(), 0, false)
	d.Train, d.Valid, d.Test = none, none, none
}

// applyColumnFlags hands --bins and --missing to their columns.
func (d *Dataset) applyColumnFlags(s *settings, first *source) error {
	for _, name := range slices.Sorted(maps.Keys(s.bins)) {
		c := d.userTable.find(name)
		if c == nil {
			return fmt.Errorf("--bins names %s, which is not among the users' columns (%s)", table.Quote(name), table.List(d.userTable.columnNames(), 20))
		}
		c.cuts = s.bins[name]
	}
	for _, name := range slices.Sorted(maps.Keys(s.missing)) {
		found := first != nil && key(first.file.Columns["value"]) == name
		for _, c := range []*column{d.userTable.find(name), d.itemTable.find(name)} {
			for i := 0; c != nil && i < len(s.missing[name]); i++ {
				c.missing, found = append(c.missing, valueKey(s.missing[name][i], table.Numbers{})), true
			}
		}
		if !found {
			return fmt.Errorf("--missing names %s, which is not among the users' and items' columns (%s); for responses use --recode",
				table.Quote(name), table.List(append(d.userTable.columnNames(), d.itemTable.columnNames()...), 20))
		}
	}
	return nil
}

// number sets d's ids, and points the sources at them.
func (d *Dataset) number(all [3]*source) error {
	sources := slices.DeleteFunc(all[:], func(s *source) bool { return s == nil })
	first := sources[0]
	if first.size == 0 {
		return fmt.Errorf("%s has no interactions: %s", first.file.Path, cmp.Or(first.losses(), "there are no rows below its header"))
	}
	var users, items []*IDs
	for _, s := range sources {
		users, items = append(users, s.users), append(items, s.items)
		d.noteMismatch(Mismatch("user", s.users, s.file.Path, first.users, first.file.Path))
		d.noteMismatch(Mismatch("item", s.items, s.file.Path, first.items, first.file.Path))
	}
	var userIndex, itemIndex [][]int32
	d.Users, userIndex = unify(users, d.userTable)
	d.Items, itemIndex = unify(items, d.itemTable)
	for i, s := range sources {
		for worker := range s.userIndex {
			renumber(s.userIndex[worker], userIndex[i])
			renumber(s.itemIndex[worker], itemIndex[i])
		}
	}
	d.noteJoin("user", users, d.userTable, first.file.Path)
	d.noteJoin("item", items, d.itemTable, first.file.Path)
	return nil
}

// noteJoin tells how well the ids of the files agree.
func (d *Dataset) noteJoin(kind string, sets []*IDs, side *sideTable, firstName string) {
	if i := slices.IndexFunc(sets[0].sorted, isRounded); i >= 0 {
		d.note("%s has %s ids like %s, which a spreadsheet may have rounded into one another; export the column as text.", firstName, kind, table.Quote(sets[0].At(i)))
	}
	if side != nil {
		d.noteMismatch(Mismatch(kind, sets[0], firstName, side.ids, side.name))
		sets = append(sets, side.ids)
	}
	for _, other := range sets[1:] {
		if _, respelled := sets[0].Match(other); respelled > 0 {
			d.note("Matched %s that one file has as text and another as a number, like 007, 7 and 7.0.", count(respelled, kind+" id"))
			return
		}
	}
}

// order turns a source into rows, and tells what was lost on the way.
func (d *Dataset) order(ctx context.Context, s, first *source) (Rows, []float64, error) {
	if first.valued && !s.valued {
		return Rows{}, nil, fmt.Errorf("%s has no column of values, but %s has; give both the same columns", s.file.Path, first.file.Path)
	}
	s.valued = first.valued
	rows, times, err := s.byUser(ctx, d.Users.Len())
	if err != nil {
		return Rows{}, nil, err
	}
	rows, times, repeated, err := sortRows(ctx, rows, times, d.Items.Len(), first.feedback == Responses)
	if err == nil && repeated.differing > 0 && !s.timed && s.file.Columns["time"] != "" {
		err = errNeedTimes
	}
	if losses := s.losses(); losses != "" {
		d.note("%s: %s.", s.file.Path, losses)
	}
	if s.untimed > 0 {
		d.note("%s: %s with no time counted as the earliest.", s.file.Path, count(s.untimed, "row"))
	}
	switch rows := count(repeated.rows, "row"); {
	case repeated.differing > 0 && s.timed:
		d.note("%s: %s repeated a pair; the latest value counts.", s.file.Path, rows)
	case repeated.differing > 0 && first.feedback == Responses:
		d.note("%s: %s repeated a pair; with no times, the mean counts, rounded to 0 or 1.", s.file.Path, rows)
	case repeated.differing > 0:
		d.note("%s: %s repeated a pair; with no times, the mean counts.", s.file.Path, rows)
	case repeated.rows > 0:
		d.note("%s: %s repeated a pair, which counts once.", s.file.Path, rows)
	}
	d.origin.dropped.add(s.fates, repeated.rows)
	return rows, times, err
}

// losses tells which rows were dropped for their value, or returns "".
func (s *source) losses() (text string) {
	for fate, reason := range [fates]string{blank: "with no value", recodedAway: "recoded as unanswered", zeroCount: "with a count of 0"} {
		if n := s.fates[fate]; n > 0 && reason != "" {
			text = cmp.Or(text, "dropped") + fmt.Sprintf(" %s %s,", count(n, "row"), reason)
		}
	}
	return text[:max(0, len(text)-1)]
}

// decideFeedback looks at the values where neither flags nor names have told.
func (d *Dataset) decideFeedback(first *source) {
	all := func(ok func(float32) bool) bool {
		parts := d.parts()
		return !slices.ContainsFunc(parts[:], func(part *Rows) bool {
			return slices.ContainsFunc(part.Value, func(v float32) bool { return !ok(v) })
		})
	}
	column := first.file.Columns["value"]
	switch d.Feedback = first.feedback; {
	case d.Feedback == Implicit && column == "" && len(first.file.Ignored) > 0:
		d.note("%s has no column of values by a usual name, so each row counts as one interaction. If one of %s holds ratings, name it with --value-col.",
			first.file.Path, table.List(first.file.Ignored, 5))
	case d.Feedback != "":
	case all(func(v float32) bool { return v == 1 }):
		d.Feedback, d.Train.Value, d.Valid.Value, d.Test.Value = Implicit, nil, nil, nil
		d.note("Every value is 1, so the rows count as implicit feedback.")
	case slices.Contains(responseKeys, key(column)) && all(func(v float32) bool { return v == 0 || v == 1 }):
		d.Feedback = Responses
	default:
		d.Feedback = Ratings
	}
}

func (d *Dataset) keepSplit(s *settings) {
	d.Split = Split{By: byGiven, Seed: s.Seed}
	total := d.Train.Len() + d.Valid.Len() + d.Test.Len()
	for p, part := range d.parts() {
		d.Split.Shares[p] = 100 * float64(part.Len()) / float64(total)
	}
	if s.Split != "" || s.split.By == byTime {
		d.note("The data came split, so --split and --split-by do not apply.")
	}
	if n := d.Valid.overlap(d.Train) + d.Test.overlap(d.Train); n > 0 {
		d.note("The training rows also hold %s of the validation and test rows, which makes accuracy unreliable.", count(n, "pair"))
	}
}
