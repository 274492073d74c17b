package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/table"
)

// builder is data that is being made.
type builder struct{ *dataset.Dataset }

// assemble makes d's ids and rows from the sources of its training, validation
// and test rows, or from a first source that it splits. Any may be nil.
func (d builder) assemble(ctx context.Context, s *settings, sources [3]*source, given bool) (*dataset.Dataset, error) {
	if err := d.applyColumnFlags(s, sources[0]); err != nil {
		return nil, err
	}
	d.Split = s.split
	// The rows need only the tables' ids.
	err := parallel.Do(ctx, func() error {
		if sources[0] == nil {
			d.onlyTables()
			return nil
		}
		return d.fill(ctx, s, sources, given)
	}, func() error {
		finishColumns(d.UserTable, false)
		finishColumns(d.ItemTable, true)
		return nil
	})
	if err == nil {
		err = cmp.Or(d.checkCredit(s), s.Sampling.apply(d.Dataset))
	}
	if err != nil {
		return nil, err
	}
	return d.Dataset, nil
}

func (d builder) fill(ctx context.Context, s *settings, sources [3]*source, given bool) (err error) {
	first, present := sources[0], slices.DeleteFunc(slices.Clone(sources[:]), func(s *source) bool { return s == nil })
	if err := d.number(present); err != nil {
		return err
	}
	if err := cmp.Or(d.decideFeedback(s, present), d.noteScoring(s, present)); err != nil {
		return err
	}
	if d.Feedback == dataset.Responses && first.shares != nil {
		return errReadHere
	}
	for _, other := range present {
		if first.valued && !other.valued && d.Feedback != dataset.Implicit {
			return fmt.Errorf("%s has no column of values, but %s has; give both the same columns", other.file.Path, first.file.Path)
		}
	}
	lacksTimes := d.Split.Timed() && (!first.timed || first.Untimed == first.size)
	a := arrangement{Feedback: d.Feedback, Split: d.Split, Divides: !given && !lacksTimes, KeepsTimes: first.timed && (s.KeepTimes || s.once)}
	if a.Divides && d.Split.By == dataset.ByDate {
		if a.Moment, err = d.findMoment(first); err != nil {
			return err
		}
	}
	found, err := d.arrange(ctx, a, sources)
	if err == nil && found.Later > 0 {
		d.Notef("%s: left out %s after %s whose user had the item before then.", first.file.Path, dataset.Count(found.Later, "row"), d.Split.TestAfter)
		d.Origin.Dropped.Repeated += found.Later
	}
	for p := 0; p < len(sources) && err == nil; p++ {
		if sources[p] != nil {
			err = d.noteLosses(sources[p], found.Repeated[p])
		}
	}
	if err != nil {
		return err
	}
	if d.Feedback == dataset.Responses && s.Recode != "" {
		d.noteWiped()
	}
	if d.Times != nil {
		d.Times.Dates = first.Clock.SawDate
	}
	if given {
		d.keepSplit(s, found)
	} else if lacksTimes {
		option := map[string]string{dataset.ByTime: "{{split-by}} time", dataset.ByDate: "{{test-after}}"}[d.Split.By]
		return fmt.Errorf("%s needs times, and %s has none; if a column holds them, name it with {{time-col}}", option, first.file.Path)
	}
	return nil
}

func (d builder) arrange(ctx context.Context, a arrangement, sources [3]*source) (arranged, error) {
	if sources[0].shares != nil {
		return d.arrangeShares(ctx, a, sources)
	}
	var all [3]*records
	for p, s := range sources {
		if s != nil {
			all[p] = &s.records
		}
	}
	return a.run(ctx, d.Dataset, all)
}

func (d builder) onlyTables() {
	d.Users, d.Items, d.Feedback, d.Origin.Layout = &dataset.IDs{}, &dataset.IDs{}, dataset.Implicit, "tables only"
	if d.UserTable != nil {
		d.Users = d.UserTable.IDs
	}
	if d.ItemTable != nil {
		d.Items = d.ItemTable.IDs
	}
	none := dataset.NewRows(d.Users.Len(), 0, false)
	d.Train, d.Valid, d.Test = none, none, none
}

// applyColumnFlags hands --bins and --missing to their columns.
func (d builder) applyColumnFlags(s *settings, first *source) error {
	for _, name := range slices.Sorted(maps.Keys(s.bins)) {
		c := d.UserTable.Find(name)
		if c == nil {
			return fmt.Errorf("{{bins}} names %s, which is not among the users' columns (%s)", table.Quote(name), table.List(d.UserTable.ColumnNames(), 20))
		}
		c.Cuts = s.bins[name]
	}
	for _, name := range slices.Sorted(maps.Keys(s.missing)) {
		found := first != nil && dataset.Key(first.file.Columns["value"]) == name
		for _, c := range []*dataset.Column{d.UserTable.Find(name), d.ItemTable.Find(name)} {
			for i := 0; c != nil && i < len(s.missing[name]); i++ {
				c.Missing, found = append(c.Missing, dataset.ValueKey(s.missing[name][i], table.Numbers{})), true
			}
		}
		if !found {
			return fmt.Errorf("{{missing}} names %s, which is not among the users' and items' columns (%s); for responses use {{recode}}",
				table.Quote(name), table.List(append(d.UserTable.ColumnNames(), d.ItemTable.ColumnNames()...), 20))
		}
	}
	return nil
}

// number sets d's ids, and points the sources at them.
func (d builder) number(sources []*source) error {
	first := sources[0]
	if first.size == 0 {
		return fmt.Errorf("%s has no interactions: %s", first.file.Path, cmp.Or(first.losses(), "there are no rows below its header"))
	}
	var users, items []*dataset.IDs
	for _, s := range sources {
		users, items = append(users, s.users), append(items, s.items)
		d.NoteMismatch(dataset.Mismatch("user", s.users, s.file.Path, first.users, first.file.Path))
		d.NoteMismatch(dataset.Mismatch("item", s.items, s.file.Path, first.items, first.file.Path))
	}
	var userIndex, itemIndex [][]int32
	d.Users, userIndex = dataset.Unify(users, d.UserTable)
	d.Items, itemIndex = dataset.Unify(items, d.ItemTable)
	for i, s := range sources {
		s.indexes[0].Then(userIndex[i])
		s.indexes[1].Then(itemIndex[i])
	}
	d.noteJoin("user", users, d.UserTable, first.file.Path)
	d.noteJoin("item", items, d.ItemTable, first.file.Path)
	return nil
}

// noteJoin tells how well the ids of the files agree.
func (d builder) noteJoin(kind string, sets []*dataset.IDs, side *dataset.Table, firstName string) {
	if i := slices.IndexFunc(sets[0].All(), func(id string) bool { return id[0]-'0' > 9 && table.IsMissing(id) }); i >= 0 {
		d.Notef("%s has the %s id %s, whose rows counted as one %[2]s's. If it stands for no %[2]s, remove those rows.", firstName, kind, table.Quote(sets[0].At(i)))
	}
	if side != nil {
		d.NoteMismatch(dataset.Mismatch(kind, sets[0], firstName, side.IDs, side.Name))
		sets = append(sets, side.IDs)
	}
	for _, other := range sets[1:] {
		if _, respelled := sets[0].Match(other); respelled > 0 {
			d.Notef("Matched %s that one file has as text and another as a number, like 007, 7 and 7.0.", dataset.Count(respelled, kind+" id"))
			return
		}
	}
}

// noteLosses tells what became of a source's rows on their way.
func (d builder) noteLosses(s *source, repeated repeats) error {
	if err := s.contradiction(repeated.Rows); err != nil {
		return err
	} else if repeated.Differing > 0 && !s.timed && s.file.Columns["time"] != "" {
		return errNeedTimes
	}
	if losses := s.losses(); losses != "" {
		d.Notef("%s: %s.", s.file.Path, losses)
	}
	if s.Untimed > 0 {
		d.Notef("%s: %s with no time counted as the earliest.", s.file.Path, dataset.Count(s.Untimed, "row"))
	}
	switch rows := dataset.Count(repeated.Rows, "row"); {
	case repeated.Differing > 0 && s.timed:
		d.Notef("%s: %s repeated a pair; the latest value counts.", s.file.Path, rows)
	case repeated.Differing > 0 && d.Feedback == dataset.Responses:
		d.Notef("%s: %s repeated a pair; with no times, the mean counts, rounded to 0 or 1.", s.file.Path, rows)
	case repeated.Differing > 0 && d.Feedback == dataset.Implicit:
		d.Notef("%s: %s repeated a pair; with no times, the sum tells a like from a dislike.", s.file.Path, rows)
	case repeated.Differing > 0:
		d.Notef("%s: %s repeated a pair; with no times, the mean counts.", s.file.Path, rows)
	case repeated.Rows > 0 && d.Feedback == dataset.Implicit:
		d.Notef("%s: %s repeated a pair, which counts once, with its counts added up.", s.file.Path, rows)
	case repeated.Rows > 0:
		d.Notef("%s: %s repeated a pair, which counts once.", s.file.Path, rows)
	}
	dropped := &d.Origin.Dropped
	*dropped = dataset.Dropped{Blank: dropped.Blank + s.Outcomes[blank], Recoded: dropped.Recoded + s.Outcomes[recodedAway] + s.Outcomes[notReached] + s.Outcomes[declaredMissing], Zero: dropped.Zero + s.Outcomes[zeroCount], Repeated: dropped.Repeated + repeated.Rows}
	return nil
}

// losses tells which rows were dropped for their value, or returns "".
func (s *source) losses() (text string) {
	for outcome, reason := range [outcomes]string{
		blank: "with no value", recodedAway: "recoded as unanswered", notReached: "not reached",
		declaredMissing: "with a code that the file declares missing ({{omitted}} scores a code as wrong)", zeroCount: "with a count of 0",
	} {
		if n := s.Outcomes[outcome]; n > 0 && reason != "" {
			text = cmp.Or(text, "dropped") + fmt.Sprintf(" %s %s,", dataset.Count(n, "row"), reason)
		}
	}
	return text[:max(0, len(text)-1)]
}

func (d builder) keepSplit(s *settings, found arranged) {
	d.Split = dataset.Split{By: dataset.ByGiven, Seed: s.Seed}
	for p, size := range found.Sizes {
		d.Split.Shares[p] = 100 * float64(size) / float64(found.Sizes[0]+found.Sizes[1]+found.Sizes[2])
	}
	if s.Split != "" || s.split.Timed() {
		d.Notef("The data came split, so {{split}}, {{split-by}} and {{test-after}} do not apply.")
	}
	if n := found.Overlap; n > 0 {
		d.Notef("The training rows also hold %s of the validation and test rows, which makes accuracy unreliable.", dataset.Count(n, "pair"))
	}
}
