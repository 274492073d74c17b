package audit

import (
	"gonum.org/v1/gonum/floats"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/metric"
)

func (p *plan) itemSide(s *subject) *ItemSide {
	if s.sampled == nil {
		none := notEstimable("this model makes no lists")
		if s.recommends() {
			none = notEstimable("ranking was skipped")
		}
		return &ItemSide{K: p.K, RSP: none, REO: none, Groups: []Group{}}
	}
	side := listing{s.data, s.sampled, s.pick(s.Lists, s.sampled), p.Seed}.itemSide(s.groups, p.Options)
	if !p.Skip.Served {
		_, hidden := p.hidden(s.data)
		side.ServedRSP = listing{s.data, s.sampled, s.pick(s.Served, s.sampled), p.Seed}.shown(s.groups, p.K, hidden).disparity
	}
	if !p.Skip.Histograms {
		for g, h := range s.groupHistograms(p.Seed) {
			side.Groups[g].Scores = h
		}
	}
	s.notes = append(s.notes, side.omissions()...)
	return side
}

func (l listing) itemSide(groups dataset.Groups, o Options) *ItemSide {
	hidden, _ := o.hidden(l.data)
	shown, found := l.shown(groups, o.K, hidden), l.found(groups, o.K)
	side := &ItemSide{K: o.K, RSP: shown.disparity, RSPParity: shown.parity, REO: found.disparity, REOParity: found.parity, Groups: []Group{}}
	for g, size := range groupSizes(groups) {
		side.Groups = append(side.Groups, Group{Name: groups.Names[g], Items: int(size), Shown: shown.rates[g], Found: found.rates[g]})
	}
	for _, k := range o.MoreK {
		side.ByK = append(side.ByK, AtK{k, l.shown(groups, k, hidden).disparity, l.found(groups, k).disparity})
	}
	return side
}

// omissions names the groups that a figure had to leave out.
func (s *ItemSide) omissions() []string {
	var notes []string
	for _, g := range s.Groups {
		if s.RSP.Known() && !g.Shown.Known() {
			notes = append(notes, "RSP and REO leave out the group "+g.Name+", which has no item to list.")
		} else if s.REO.Known() && !g.Found.Known() {
			notes = append(notes, "REO leaves out the group "+g.Name+", which has no test row.")
		}
	}
	return notes
}

func groupSizes(groups dataset.Groups) []float64 {
	sizes := make([]float64, len(groups.Names))
	for _, of := range groups.Of {
		for _, g := range of {
			sizes[g]++
		}
	}
	return sizes
}

// countIn adds by to the count of every group of every item.
func countIn(counts []float64, groups dataset.Groups, by float64, items ...int32) {
	for _, item := range items {
		if item >= 0 {
			for _, g := range groups.Of[item] {
				counts[g] += by
			}
		}
	}
}

// comparison holds a rate for each group, and their disparity.
type comparison struct {
	disparity, parity Figure
	rates             []Figure
}

// shown compares the chances that an item outside the hidden rows is in a top k.
func (l listing) shown(groups dataset.Groups, k int, hidden []dataset.Rows) comparison {
	sizes := groupSizes(groups)
	tally := metric.NewTally(2*len(sizes), l.seed)
	for i, u := range l.users {
		sums := tally.User()
		listed, candidates := sums[:len(sizes)], sums[len(sizes):]
		countIn(listed, groups, 1, l.top(i, k)...)
		floats.Add(candidates, sizes)
		for _, rows := range hidden {
			countIn(candidates, groups, -1, rows.Items(int(u))...)
		}
	}
	return compare(tally.Resample(), "items to list")
}

// found compares the chances that a user's test item is in their top k.
func (l listing) found(groups dataset.Groups, k int) comparison {
	n := len(groups.Names)
	tally := metric.NewTally(2*n, l.seed)
	for i, u := range l.users {
		liked := l.data.Test.Items(int(u))
		if len(liked) == 0 {
			continue
		}
		sums := tally.User()
		countIn(sums[n:], groups, 1, liked...)
		for _, item := range l.top(i, k) {
			if holds(liked, item) {
				countIn(sums[:n], groups, 1, item)
			}
		}
	}
	return compare(tally.Resample(), "test rows")
}

// compare reads each group's count of listed items and then, in the second half
// of the sums, its count of those that might have been.
func compare(b metric.Bootstrap, what string) comparison {
	n := len(b.Sums) / 2
	c := comparison{rates: make([]Figure, n)}
	var above, below []int
	for g := range n {
		switch {
		case b.Sums[n+g] == 0:
			c.rates[g] = notEstimable("the group has no %s", what)
		case b.Users < fewestUsers:
			c.rates[g] = notEstimable("only %d users have %s, and an interval takes %d", b.Users, what, fewestUsers)
			c.disparity = c.rates[g]
		default:
			rate := b.Ratio(g, n+g)
			// Resampling finds no doubt in a count of zero; the rule of three does.
			rate.High = max(rate.High, 3/b.Sums[n+g])
			c.rates[g] = measured(rate.Within(0, max(1, rate.Value)), b.Users)
			above, below = append(above, g), append(below, n+g)
		}
	}
	switch {
	case !c.disparity.IsZero():
	case b.Users == 0:
		c.disparity = notEstimable("there are no %s", what)
	case len(above) < 2:
		c.disparity = notEstimable("fewer than two groups have %s", what)
	case floats.Sum(b.Sums[:n]) == 0:
		c.disparity = notEstimable("the lists hold none of the groups' %s", what)
	default:
		disparity, parity := b.Disparity(above, below)
		c.disparity, c.parity = measured(disparity, b.Users), measured(parity, b.Users)
	}
	return c
}
