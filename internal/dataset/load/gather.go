package load

import (
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/table"
)

// A batch is some rows of a file, with ids as a Numbering's codes or as indexes.
// Here and in findings, fields are exported for gob.
type batch struct {
	User, Item shard.Raw[int32]
	Value      shard.Raw[float32]
	Time       shard.Raw[float64]
}

// findings are what reading some rows showed, beside the rows.
type findings struct {
	Outcomes [outcomes]int
	Clock    table.Clock
	// Untimed counts the rows whose time is missing.
	Untimed int
	// Low and High span the times, or the scores of candidates.
	Low, High float64
	Values    histogram
	// WrongAnswers are the raw answers that a key scored as wrong.
	WrongAnswers []string
}

func newFindings(clock table.Clock) findings {
	return findings{Clock: clock, Low: math.Inf(1), High: math.Inf(-1)}
}

func (f *findings) add(other *findings) {
	for outcome, n := range other.Outcomes {
		f.Outcomes[outcome] += n
	}
	f.Clock.Join(other.Clock)
	f.Values.add(&other.Values)
	f.Untimed, f.Low, f.High = f.Untimed+other.Untimed, min(f.Low, other.Low), max(f.High, other.High)
	f.WrongAnswers = append(f.WrongAnswers, other.WrongAnswers...)
}

// A gatherer is one goroutine's part in reading a file of interactions.
type gatherer struct {
	findings
	users, items *dataset.Coder
	value        []float32
	time         []float64
	// taken counts the rows of earlier batches.
	taken int
	// values reads the value column, and byItem does where the items have keys.
	values *values
	byItem map[string]*values
	_      parallel.Gap
}

// addID reports whether the row has an id in the column.
func addID(to *dataset.Coder, row *table.Rows, column int) bool {
	if whole, ok := row.Whole(column); ok && to.AddWhole(whole) {
		return true
	}
	id := row.Cell(column)
	to.Add(id)
	return len(id) > 0
}

// isFull lets batches grow with the file, so that a small one still has several
// to spread over the cores, and those of a large one have long runs for each range of users.
func (g *gatherer) isFull() bool {
	const fewest, most = 1 << 14, 1 << 18
	return g.users.Len() >= min(max(g.taken/8, fewest), most)
}

// take returns the rows gathered since the last call, in no more memory than they need.
func (g *gatherer) take() batch {
	b := batch{g.users.Take(), g.items.Take(), slices.Clone(g.value), slices.Clone(g.time)}
	g.Values.count(b.Value)
	g.value, g.time, g.taken = g.value[:0], g.time[:0], g.taken+len(b.User)
	return b
}

// source is one file of interactions, as read.
type source struct {
	records
	findings
	users, items *dataset.IDs
	// shares is nil unless a cluster read the file, and holds its rows.
	shares *sharesStep

	file dataset.File
	// feedback is empty where only the values can tell.
	feedback dataset.Feedback
	// attributes are the other columns of wide data.
	attributes *dataset.Table
	// blanks counts the empty cells of wide data.
	blanks int
	notes  []string
	// guessed says that the columns were, and adjacency that each line listed a user's items.
	guessed, adjacency bool
}

// gatherers returns n that number ids together, and a function that hands s what they found.
func (s *source) gatherers(n int) (all []*gatherer, finish func(context.Context) error) {
	numberings := [2]*dataset.Numbering{dataset.NewNumbering(), dataset.NewNumbering()}
	s.findings = newFindings(s.Clock)
	for range n {
		all = append(all, &gatherer{findings: s.findings, users: numberings[0].NewCoder(), items: numberings[1].NewCoder()})
	}
	return all, func(ctx context.Context) error {
		for _, g := range all {
			for _, reader := range g.byItem {
				g.WrongAnswers = append(g.WrongAnswers, reader.wrongAnswers()...)
			}
			s.add(&g.findings)
		}
		s.size = s.Outcomes[kept] + s.Outcomes[omitted]
		return parallel.For(ctx, 2, 1, func(_, side, _ int) {
			*[]**dataset.IDs{&s.users, &s.items}[side], s.indexes[side] = numberings[side].Finish()
		})
	}
}

// A keeper takes over a batch, when that share of the table is read, or 0 if that is not known.
type keeper func(b batch, done float64) error

// scan has gather read each block of a table, on all cores.
func (s *source) scan(ctx context.Context, t *table.Table, gather func(*gatherer, *table.Rows) error, keep keeper) error {
	type taken struct {
		batch
		done float64
	}
	gatherers, finish := s.gatherers(parallel.Threads(ctx))
	collect := func(b taken) error {
		if len(b.User) == 0 {
			return nil
		}
		return keep(b.batch, b.done)
	}
	err := table.Scan(ctx, t, func(worker int, rows *table.Rows) (taken, error) {
		g := gatherers[worker]
		if err := gather(g, rows); err != nil || !g.isFull() {
			return taken{}, err
		}
		return taken{g.take(), rows.Done}, nil
	}, collect)
	for i := 0; i < len(gatherers) && err == nil; i++ {
		err = collect(taken{gatherers[i].take(), 1})
	}
	if s.file.Total = t.Total; err != nil {
		return err
	}
	return finish(ctx)
}

// rowsRead counts the dropped rows too.
func (s *source) rowsRead() (rows int) {
	for _, n := range s.Outcomes {
		rows += n
	}
	return rows
}
