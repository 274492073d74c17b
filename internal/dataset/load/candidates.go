package load

import (
	"context"
	"fmt"
	"math"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Scored is each user's candidates: distinct items with finite scores, in any order.
type Scored struct {
	Users, Items *dataset.IDs
	Lists        rank.Lists
	Notes        []string
}

// openScored opens a table of candidates, and returns the way to gather them.
func openScored(file table.File, o Options) (*pairTable, func(*gatherer, *table.Rows) error, error) {
	t, err := openPairs(file, Options{Encoding: o.Encoding}, false)
	if err != nil {
		return nil, nil, err
	}
	column, err := t.findScored(o)
	if err != nil {
		t.Close()
		return nil, nil, err
	}
	t.Use(t.user, t.item, column)
	return t, func(g *gatherer, rows *table.Rows) error { return t.gatherScored(g, rows, column) }, nil
}

func (t *pairTable) gatherScored(g *gatherer, rows *table.Rows, column int) error {
	for rows.Next() {
		if !addID(g.users, rows, t.user) || !addID(g.items, rows, t.item) {
			_, _, err := t.ids(rows)
			return err
		}
		score, ok := rows.Number(column)
		if !ok {
			var err error
			if score, err = t.Numbers.Parse(rows.Cell(column)); len(rows.Cell(column)) == 0 {
				return rows.Errorf("the score is missing, or NaN; give one, or remove the candidate")
			} else if err != nil {
				return rows.Errorf("the score %w; give another, or remove the candidate", err)
			}
		}
		if score < g.Low || score > g.High {
			if g.Low, g.High = min(g.Low, score), max(g.High, score); math.Abs(score) > maxScore {
				return rows.Errorf("the score %g is too large; give another, or remove the candidate", score)
			}
		}
		g.value = append(g.value, float32(score))
	}
	return nil
}

// maxScore leaves float32 room for prices. Larger numbers are marks for "never", and no scores.
const maxScore = 1e30

// Candidates reads a table of user, item and score. o.ValueCol names the score,
// and o's other columns count where the table has them.
func Candidates(ctx context.Context, file table.File, o Options) (*Scored, error) {
	t, gather, err := openScored(file, o)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	var batches []scoredBatch
	read, f := &source{}, forecast{name: t.Name, remedy: "give fewer candidates for each user, spread the work with evenhand-cluster", held: 8, peak: 10}
	if shard.Of(ctx) != nil && lasts(file) {
		err = read.scanShares(ctx, t.Table, shareOrder{Options: o, Candidates: true})
	} else {
		err = read.scan(ctx, t.Table, gather, func(b batch, done float64) error {
			batches = append(batches, scoredOf(b))
			return f.add(len(b.User), done)
		})
	}
	if err != nil {
		return nil, err
	}
	notes := t.notes()
	if size := max(-read.Low, read.High); read.High > read.Low && (read.High-read.Low < 1e-4*size || size < 1e-35) {
		notes = append(notes, fmt.Sprintf("%s: scores are kept to seven digits, and these all lie from %.12g to %.12g. Shift or scale them to tell more apart.", t.Name, read.Low, read.High))
	}
	return read.scored(ctx, t.Name, batches, notes)
}

// findScored finds the ids, and returns the column of scores.
func (t *pairTable) findScored(o Options) (int, error) {
	if isPosition(o.UserCol) || !o.userRole().in(t.Header) {
		o.UserCol = ""
	}
	if isPosition(o.ItemCol) || !o.itemRole().in(t.Header) {
		o.ItemCol = ""
	}
	if err := t.findIDs(o, "score"); err != nil {
		return 0, err
	} else if t.guess != "" {
		t.guess = t.Name + " has no header that names its columns, so they were taken as user, item and score. To change that, add one."
	}
	score := role{name: "score", flag: "{{score-col}}", chosen: o.ValueCol, tiers: [][]string{{"score"}, {"prediction", "pred", "relevance", "probability", "rating", "value"}}}
	return score.require(t.Table)
}

// NewScored makes candidates of each user's items and their scores.
func NewScored(ctx context.Context, n int, list func(at int) (user string, items []string, scores []float32)) (*Scored, error) {
	var batches []scoredBatch
	read := &source{}
	gatherers, finish := read.gatherers(1)
	g := gatherers[0]
	for at := range n {
		user, items, scores := list(at)
		if len(items) != len(scores) {
			return nil, fmt.Errorf("user %s has %s and %s", table.Quote(user), dataset.Count(len(items), "item"), dataset.Count(len(scores), "score"))
		}
		for j, item := range items {
			if !(math.Abs(float64(scores[j])) <= maxScore) {
				return nil, fmt.Errorf("user %s has the score %g for item %s; give another, or remove the candidate", table.Quote(user), scores[j], table.Quote(item))
			}
			g.users.Add([]byte(user))
			g.items.Add([]byte(item))
		}
		if g.value = append(g.value, scores...); g.isFull() || at == n-1 {
			batches = append(batches, scoredOf(g.take()))
		}
	}
	if err := finish(ctx); err != nil {
		return nil, err
	}
	return read.scored(ctx, "the lists", batches, nil)
}

// scored groups by user the candidates that s read: these batches, or its shares.
func (s *source) scored(ctx context.Context, name string, batches []scoredBatch, notes []string) (_ *Scored, err error) {
	out := &Scored{Users: s.users, Items: s.items, Notes: notes}
	var repeated repeatedCandidates
	switch {
	case s.users.Len() == 0:
		err = fmt.Errorf("there are no candidates in %s", name)
	case s.shares != nil:
		out.Lists, repeated, err = s.groupShares(ctx)
	default:
		if err = applyIndexes(ctx, batches, s.indexes); err == nil {
			out.Lists.Held, repeated, err = groupScored(ctx, batches, s.users.Len(), s.items.Len())
		}
	}
	if err == nil && repeated.Rows > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("Left out %s of %s, such as item %s for user %s. Each keeps its highest score.",
			dataset.Count(repeated.Rows, "repeated candidate"), name, table.Quote(s.items.At(int(repeated.Item))), table.Quote(s.users.At(repeated.User))))
	}
	return out, err
}
