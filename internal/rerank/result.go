package rerank

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Result is a set of lists, with what they meet and what that cost.
type Result struct {
	// Lists holds each user's by rank. It is nil if they miss the constraints and
	// no best effort was asked for.
	Lists [][]rank.Entry `json:"-"`
	// Before holds the best items by score alone, of the users to be compared.
	Before [][]rank.Entry `json:"-"`

	// Counted says that lists were made, and so that the figures after are known.
	Counted bool `json:"-"`

	K     int `json:"k"`
	Users int `json:"users"`
	// Short counts the lists with fewer than K items.
	Short int  `json:"short_lists"`
	Met   bool `json:"met"`
	// Unmet says in sentences what is not.
	Unmet []string `json:"unmet,omitempty"`
	// Rounded says that a share was met only to within a slot, as it had to be exact.
	Rounded bool    `json:"rounded,omitempty"`
	Score   Score   `json:"score"`
	Groups  []Group `json:"groups"`

	constraints *Constraints
	// unit is the weight of the heaviest slot, and slots that of all, in units.
	unit, slots float64
}

// Score is the sum of slot weight × score.
type Score struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Bound is the most that any lists could score, unless they miss the
	// constraints by more. It comes from the prices.
	Bound *float64 `json:"bound,omitempty"`
	// PerList is the part of the loss that the limit on each list causes by itself.
	PerList float64 `json:"lost_to_max_per_group,omitempty"`
}

// Group holds one group's shares.
type Group struct {
	Name      string  `json:"name"`
	Catalogue float64 `json:"catalogue_share"`
	Min       float64 `json:"min_share"`
	Max       float64 `json:"max_share"`
	Before    float64 `json:"before"`
	After     float64 `json:"after"`
	Met       bool    `json:"met"`
	// Reach is set if the candidates cannot bring the group within its limits, to
	// the nearest share that they can.
	Reach *float64 `json:"reach,omitempty"`
	Price float64  `json:"price"`
	// Cost estimates the score lost to this group's limit, as half of price × exposure moved.
	Cost float64 `json:"cost"`
	// AtDepth is the least number of its items that FA*IR wants in each top 1, 2, …,
	// and Failing counts the lists that lack them.
	AtDepth []int `json:"at_depth,omitempty"`
	Failing int   `json:"failing_lists,omitempty"`
}

func newResult(ctx context.Context, p *Problem, c *Constraints, o Options) (*Result, error) {
	r := &Result{K: len(c.Weights), Users: len(p.Candidates), Groups: []Group{}, constraints: c, unit: slices.Max(c.Weights)}
	if err := p.hold(ctx, o.Compared); err != nil {
		return r, err
	}
	for _, user := range o.Compared {
		r.Before = append(r.Before, slices.Clone(p.Candidates[user][:p.length(int(user))]))
	}
	best, err := p.tally(ctx, len(c.Min))
	asRanked := *p
	asRanked.weighByRank()
	before := best
	if err == nil && !slices.EqualFunc(p.slots, asRanked.slots, slices.Equal) {
		before, err = asRanked.tally(ctx, len(c.Min))
	}
	r.Score.Before = best.score * r.unit
	for group, name := range c.Groups.Names {
		r.Groups = append(r.Groups, Group{Name: name, Catalogue: c.Catalogue[group], Min: c.Min[group], Max: c.Max[group], Before: before.exposure[group] / before.total})
	}
	return r, err
}

// recount measures the lists as they will be written.
func (r *Result) recount(ctx context.Context) error {
	p := &Problem{Candidates: r.Lists, Groups: r.constraints.Groups.Of, Weights: r.constraints.Weights}
	p.weighByRank()
	after, err := p.tally(ctx, len(r.Groups))
	r.Score.After, r.slots, r.Counted = after.score*r.unit, after.total, true
	for group := range r.Groups {
		r.Groups[group].After = after.exposure[group] / after.total
	}
	for _, list := range r.Lists {
		if len(list) < r.K {
			r.Short++
		}
	}
	return err
}

// noteReach names the groups whose limits the candidates cannot meet.
func (r *Result) noteReach(s *solver) {
	for group := range r.Groups {
		if side := s.unreachable(group); side > 0 {
			r.Groups[group].Reach = new(s.most[group] / s.start.total)
		} else if side < 0 {
			r.Groups[group].Reach = new(s.least[group] / s.start.total)
		}
	}
	r.name("The candidates cannot reach the floor of", func(g Group) (float64, string) {
		if g.Reach == nil || *g.Reach > g.Max {
			return 0, ""
		}
		return g.Min - *g.Reach, fmt.Sprintf("needs %s, and could reach %s", Percent(g.Min), Percent(*g.Reach))
	})
	r.name("The candidates have too few other items to keep within the cap of", func(g Group) (float64, string) {
		if g.Reach == nil || *g.Reach <= g.Max {
			return 0, ""
		}
		return *g.Reach - g.Max, fmt.Sprintf("may have %s, and must fill %s", Percent(g.Max), Percent(*g.Reach))
	})
}

func (r *Result) notePrices(prices []float64, start tally) {
	for group := range r.Groups {
		g := &r.Groups[group]
		if g.Price = prices[group]; g.Reach == nil {
			g.Cost = max(g.Price*(g.After*r.slots-start.exposure[group]), 0) / 2 * r.unit
		}
	}
}

// judge holds the recounted shares against the limits.
func (r *Result) judge() {
	floors, caps := r.constraints.equalities()
	for group := range r.Groups {
		g := &r.Groups[group]
		under, over := (g.Min-g.After)*r.slots, (g.After-g.Max)*r.slots
		exact := g.Min == g.Max && g.Max > 0
		rounded := under > slotError && under < 1 && (floors || exact) || over > slotError && over < 1 && g.Max > 0 && (caps || exact)
		g.Met = g.Reach == nil && (max(under, over) <= slotError || rounded)
		r.Rounded = r.Rounded || g.Met && rounded
	}
	r.name("No lists were found that meet, together with the other limits, those of", func(g Group) (float64, string) {
		switch {
		case g.Met || g.Reach != nil || g.Min > g.Max && g.After <= g.Max:
			return 0, ""
		case g.After < g.Min:
			return g.Min - g.After, fmt.Sprintf("needs %s, and got %s", Percent(g.Min), Percent(g.After))
		}
		return g.After - g.Max, fmt.Sprintf("may have %s, and got %s", Percent(g.Max), Percent(g.After))
	})
}

// namedInSentence is the number of groups that a sentence names. The tables name all.
const namedInSentence = 5

// name adds a sentence about the groups that fault describes, the worst first.
func (r *Result) name(start string, fault func(Group) (size float64, text string)) {
	found := slices.DeleteFunc(slices.Clone(r.Groups), func(g Group) bool { _, text := fault(g); return text == "" })
	if len(found) == 0 {
		return
	}
	slices.SortStableFunc(found, func(a, b Group) int {
		sizeA, _ := fault(a)
		sizeB, _ := fault(b)
		return cmp.Compare(sizeB, sizeA)
	})
	var parts []string
	for _, g := range found[:min(len(found), namedInSentence)] {
		_, text := fault(g)
		parts = append(parts, table.Quote(g.Name)+" "+text)
	}
	if more := len(found) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	r.Unmet = append(r.Unmet, fmt.Sprintf("%s %s: %s.", start, dataset.Count(len(found), "group"), strings.Join(parts, "; ")))
}

// Prices returns each group's.
func (r *Result) Prices() (prices []float64) {
	for _, g := range r.Groups {
		prices = append(prices, g.Price)
	}
	return prices
}
