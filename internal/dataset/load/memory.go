package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Memory is data that a program already holds.
type Memory struct {
	// Interaction i is of Users[i] with Items[i]. Values and Times may be nil.
	Users, Items []string
	Values       []float32
	Times        []float64
	// UserColumns and ItemColumns map a column's name and then an id to a cell,
	// written as in a file: "F", "34", "Comedy|Drama".
	UserColumns, ItemColumns map[string]map[string]string
}

// FromMemory makes data of m, as Dataset would of the same tables. Options about files
// do not apply.
func FromMemory(ctx context.Context, m Memory, o Options) (*dataset.Dataset, error) {
	s, err := o.parse()
	if err != nil {
		return nil, err
	}
	if o.Key != "" {
		return nil, errors.New("{{key}} scores the raw answers in a file, and data in memory holds scores")
	}
	s.Wide = false
	d := builder{&dataset.Dataset{
		UserTable: tableOf("the users' table", m.UserColumns), ItemTable: tableOf("the items' table", m.ItemColumns),
		Origin: dataset.Origin{Layout: "in memory"},
	}}
	var sources [3]*source
	if len(m.Users) > 0 || len(m.Items) > 0 || d.UserTable == nil && d.ItemTable == nil {
		if sources[0], err = m.source(ctx, s); err != nil {
			return nil, err
		}
	}
	s.once = true
	return d.assemble(ctx, s, sources, false)
}

func (m Memory) source(ctx context.Context, s *settings) (*source, error) {
	out := &source{feedback: s.feedbackOf(""), file: dataset.File{Path: "the data"}}
	switch n := len(m.Users); {
	case len(m.Items) != n || m.Values != nil && len(m.Values) != n || m.Times != nil && len(m.Times) != n:
		return nil, fmt.Errorf("the columns differ in length: %d users, %d items, %d values and %d times", n, len(m.Items), len(m.Values), len(m.Times))
	case n == 0:
		return nil, errors.New("the data has no interactions")
	case m.Values == nil && (out.feedback == dataset.Ratings || out.feedback == dataset.Responses):
		return nil, fmt.Errorf("the data has no values to take as %s", out.feedback)
	case m.Values == nil:
		out.feedback = dataset.Implicit
	}
	out.valued, out.timed = m.Values != nil, m.Times != nil
	gatherers, finish := out.gatherers(1)
	values, g := newValues(s, out.feedback, "", table.Numbers{}), gatherers[0]
	var cell []byte
	for i, user := range m.Users {
		p := parsed{value: 1}
		if m.Values != nil {
			cell = strconv.AppendFloat(cell[:0], float64(m.Values[i]), 'g', -1, 32)
			p = values.parse(cell)
		}
		err := p.err
		if user == "" || m.Items[i] == "" {
			err = errors.New("an id is empty")
		} else if out.timed && math.IsNaN(m.Times[i]) {
			err = errors.New("the time is NaN")
		}
		if err != nil {
			return nil, fmt.Errorf("interaction %d: %w", i, err)
		}
		if g.Outcomes[p.outcome]++; p.outcome > omitted {
			continue
		}
		g.users.Add([]byte(user))
		g.items.Add([]byte(m.Items[i]))
		if g.value = append(g.value, p.value); out.timed {
			g.time, g.Low, g.High = append(g.time, m.Times[i]), min(g.Low, m.Times[i]), max(g.High, m.Times[i])
		}
		if g.isFull() {
			out.batches = append(out.batches, g.take())
		}
	}
	out.batches = append(out.batches, g.take())
	return out, finish(ctx)
}

func tableOf(name string, columns map[string]map[string]string) *dataset.Table {
	if len(columns) == 0 {
		return nil
	}
	header := slices.Sorted(maps.Keys(columns))
	var ids []string
	for _, cells := range columns {
		ids = slices.AppendSeq(ids, maps.Keys(cells))
	}
	b := dataset.NewTableBuilder(name, header, table.Numbers{})
	for _, id := range dataset.NewIDs(ids).All() {
		b.Add(id, 0, func(column int) []byte { return []byte(columns[header[column]][id]) })
	}
	return b.Finish()
}
