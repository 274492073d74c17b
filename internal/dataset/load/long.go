package load

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/table"
)

// reading says how to read a file of interactions.
type reading struct {
	Times, MonthFirst bool
	// after is the training file, for the files that go with it.
	after  *source
	tables *sideTables
}

// longReader reads a table with a row per interaction.
type longReader struct {
	*pairTable
	// value and time are -1 where they are not read.
	value, time int
	values      *values
}

func readLong(ctx context.Context, file table.File, s *settings, how reading) (*source, error) {
	t, err := openPairs(file, s.Options, true)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	if how.after != nil && how.after.adjacency && !t.Recognised && t.Start() != nil {
		return readAdjacency(ctx, t.Table, s)
	} else if isAdjacency(t.Table, s.Options) {
		out, err := readAdjacency(ctx, t.Table, s)
		if err == nil {
			out.notes = []string{t.Name + " has no header, so each line was taken as a user and then that user's items. If it has a row per pair, give the numbers of the columns to {{user-col}} and {{item-col}}."}
		}
		return out, err
	}
	out, gather, err := planLong(t, s, how)
	switch {
	case err != nil:
	case shard.Of(ctx) != nil:
		err = out.scanShares(ctx, t.Table, shareOrder{Options: s.Options, ZerosAbsent: s.zerosAbsent, How: how})
	default:
		err = how.tables.beside(ctx, out.file.Columns, func() error { return out.scan(ctx, t.Table, gather, out.keeper(t.Name)) })
	}
	if err != nil {
		return nil, err
	}
	out.file.Rows, out.guessed = out.rowsRead(), t.guess != "" && how.after == nil
	out.notes = append(t.notes(), Rounded(t.Name, "user", out.users, t.IsFloat32(t.user)), Rounded(t.Name, "item", out.items, t.IsFloat32(t.item)))
	return out, nil
}

// planLong returns a source with no rows yet, and the way to gather them.
func planLong(t *pairTable, s *settings, how reading) (*source, func(*gatherer, *table.Rows) error, error) {
	r := longReader{pairTable: t}
	out, err := r.plan(s)
	if err != nil {
		return nil, nil, err
	}
	if !how.Times {
		r.time = -1
	}
	t.Use(t.user, t.item, r.value, r.time)
	out.valued, out.timed, out.Clock = r.value >= 0, r.time >= 0, table.Clock{Numbers: t.Numbers, MonthFirst: how.MonthFirst}
	return out, r.gather, nil
}

// plan finds the columns, and what their names say of the values.
func (r *longReader) plan(s *settings) (*source, error) {
	err := r.findIDs(s.Options, "value", "time")
	if err != nil {
		return nil, err
	}
	if r.value, err = s.valueRole().find(r.Table); err != nil {
		return nil, err
	}
	if r.time, err = s.timeRole().find(r.Table); err != nil {
		return nil, err
	}
	if r.value == r.user || r.value == r.item || r.value >= 0 && s.ValueCol == "" && !r.mayHoldValues() {
		r.value = -1
	}
	out := &source{feedback: s.feedbackOf(r.Name), file: fileOf(r.Table)}
	roles := map[int]string{r.time: "time", r.value: "value", r.user: "user", r.item: "item"}
	for i, name := range r.Header {
		if role, ok := roles[i]; ok {
			out.file.Columns[role] = cmp.Or(name, fmt.Sprint("column ", i+1))
		} else if !IsIndex(name) {
			out.file.Ignored = append(out.file.Ignored, name)
		} else if name == "" && i > 0 && slices.ContainsFunc(sampleColumn(r.Table, i), table.IsNumber) {
			out.file.Ignored = append(out.file.Ignored, fmt.Sprint("column ", i+1))
		}
	}
	name := out.file.Columns["value"]
	switch {
	case r.value < 0 && (out.feedback == dataset.Ratings || out.feedback == dataset.Responses):
		return nil, fmt.Errorf("%s has no column of %s among %s; name it with {{value-col}}", r.Name, out.feedback, table.List(r.Header, 20))
	case r.value < 0, out.feedback == "" && slices.Contains(countKeys, dataset.Key(name)):
		out.feedback = dataset.Implicit
	}
	r.values = newValues(s, out.feedback, name, r.Numbers)
	return out, nil
}

// mayHoldValues is false for a column such as "purchased" that holds dates or words.
func (r *longReader) mayHoldValues() bool {
	return !slices.Contains(likeKeys, dataset.Key(r.Header[r.value])) || !slices.ContainsFunc(sampleColumn(r.Table, r.value), func(cell string) bool {
		return !slices.Contains([]string{"1", "0", "-1", "true", "false"}, dataset.ValueKey(cell, r.Numbers)) && !table.IsMissing(cell)
	})
}

// valuesOf returns the worker's reader of a row's value.
func (r *longReader) valuesOf(g *gatherer, row *table.Rows) *values {
	if g.values == nil {
		g.values, g.byItem = r.values.with(r.Codebook(r.value), nil), map[string]*values{}
	}
	if r.values.key == nil {
		return g.values
	}
	item := row.Cell(r.item)
	if g.byItem[string(item)] == nil {
		g.byItem[string(item)] = r.values.with(g.values.book, r.values.key.of(string(item)))
	}
	return g.byItem[string(item)]
}

func (r *longReader) gather(g *gatherer, rows *table.Rows) error {
	for rows.Next() {
		var p parsed
		if r.value >= 0 {
			if p = r.valuesOf(g, rows).read(rows, r.value); p.err != nil || p.outcome != kept {
				if _, _, err := r.ids(rows); err != nil {
					return err
				} else if p.err != nil {
					return rows.Errorf("%w", p.err)
				} else if rows.EndsBefore(r.value) {
					return rows.Errorf("the row ends before its %s; complete it or remove it", cmp.Or(r.Header[r.value], "value"))
				}
			}
		}
		if g.Outcomes[p.outcome]++; p.outcome > omitted {
			continue
		} else if r.value >= 0 {
			g.value = append(g.value, p.value)
		}
		if !addID(g.users, rows, r.user) || !addID(g.items, rows, r.item) {
			_, _, err := r.ids(rows)
			return err
		}
		if r.time >= 0 {
			time, known, err := g.Clock.Read(rows, r.time)
			if err != nil {
				return rows.Errorf("%w", err)
			} else if !known {
				time, g.Untimed = math.Inf(-1), g.Untimed+1
			} else {
				g.Low, g.High = min(g.Low, time), max(g.High, time)
			}
			g.time = append(g.time, time)
		}
	}
	return nil
}

// readTimed reads a file once more if its dates turn out to have the month first.
func readTimed(ctx context.Context, file table.File, s *settings, once bool, how reading) (*source, error) {
	how.Times = true
	out, err := readLong(ctx, file, s, how)
	if err != nil {
		return nil, err
	}
	const fix = "; write dates with the year first, as in 2024-01-31"
	switch c := out.Clock; {
	case c.SawDate && c.SawCount, c.SawSheetDate && c.SawDayFirst+c.SawMonthFirst != "":
		return nil, fmt.Errorf("%s has both dates and small numbers as times, or dates and texts, as when a spreadsheet has converted some of them"+fix, file.Name)
	case c.SawDayFirst != "" && c.SawMonthFirst != "":
		return nil, fmt.Errorf("%s has dates with the day first (%s) and with the month first (%s)"+fix, file.Name, c.SawDayFirst, c.SawMonthFirst)
	case c.SawEither == "" || c.SawDayFirst != "":
		return out, nil
	case c.SawMonthFirst == "" || once:
		return nil, fmt.Errorf("%s: the date %s may have the day or the month first"+fix, file.Name, c.SawEither)
	}
	how.MonthFirst = true
	return readLong(ctx, file, s, how)
}

func fileOf(t *table.Table) dataset.File {
	return dataset.File{Path: t.Name, Titles: t.Titles, Total: t.Total, Sheet: t.Sheet, OtherSheets: t.OtherSheets, Columns: map[string]string{}}
}
