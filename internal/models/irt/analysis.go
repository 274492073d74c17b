package irt

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/survey"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Statistics are an item's classical ones, which need no model.
type Statistics struct {
	// ByScore counts the answers, unweighted.
	ByScore []int
	// Share is the weighted share of the item's points that were won.
	Share float64
	// PointBiserial is the correlation of the score with the student's share of the
	// points of their other items. It is NaN if either does not vary.
	PointBiserial float64
}

// Answers counts the item's answers.
func (s Statistics) Answers() (n int) {
	for _, count := range s.ByScore {
		n += count
	}
	return n
}

// bivariate holds weighted sums of two variables.
type bivariate struct{ w, x, y, xx, xy, yy float64 }

func (b *bivariate) add(w, x, y float64) {
	*b = bivariate{b.w + w, b.x + w*x, b.y + w*y, b.xx + w*x*x, b.xy + w*x*y, b.yy + w*y*y}
}

func (b bivariate) variances() (x, y float64) {
	return b.xx/b.w - b.x*b.x/(b.w*b.w), b.yy/b.w - b.y*b.y/(b.w*b.w)
}

func (b bivariate) correlation() float64 {
	const rounding = 1e-12
	x, y := b.variances()
	if !(min(x, y) > rounding) {
		return math.NaN()
	}
	return (b.xy/b.w - b.x*b.y/(b.w*b.w)) / math.Sqrt(x*y)
}

// Statistics describes the answers that the items were fitted to.
func (items Items) Statistics(answers dataset.Rows, design survey.Design) []Statistics {
	all, scores, withRest := make([]Statistics, len(items)), make([]bivariate, len(items)), make([]bivariate, len(items))
	for i, it := range items {
		all[i].ByScore = make([]int, it.Top()+1)
	}
	for u := range answers.Users() {
		var won, possible float64
		answered, values, weight := answers.Items(u), answers.Values(u), design.Weight(u)
		for j, item := range answered {
			won, possible = won+float64(values[j]), possible+float64(items[item].Top())
		}
		for j, item := range answered {
			score, top := float64(values[j]), float64(items[item].Top())
			all[item].ByScore[int(score)]++
			if scores[item].add(weight, score/top, 0); possible > top {
				withRest[item].add(weight, score, (won-score)/(possible-top))
			}
		}
	}
	for i := range all {
		all[i].Share, all[i].PointBiserial = scores[i].x/scores[i].w, withRest[i].correlation()
	}
	return all
}

// Reliability returns the share of the variance of ability that the answers
// account for: the marginal reliability of the posterior means.
func (f *Fit) Reliability() float64 {
	var b bivariate
	for u := range f.posterior.Rows {
		mean, spread := f.Ability(u)
		b.add(float64(f.weight(u)), mean, spread*spread)
	}
	between, _ := b.variances()
	return between / (between + b.y/b.w)
}

// Alpha returns Cronbach's, over the users who answered every item. It is NaN
// unless they are most of the users.
func Alpha(answers dataset.Rows, items int, design survey.Design) float64 {
	var totals bivariate
	scores, complete := make([]bivariate, items), 0
	for u := range answers.Users() {
		if len(answers.Items(u)) < items {
			continue
		}
		var total float64
		for item, score := range answers.Values(u) {
			scores[item].add(design.Weight(u), float64(score), 0)
			total += float64(score)
		}
		totals.add(design.Weight(u), total, 0)
		complete++
	}
	if 2*complete <= answers.Users() || items < 2 {
		return math.NaN()
	}
	var parts float64
	for _, s := range scores {
		variance, _ := s.variances()
		parts += variance
	}
	whole, _ := totals.variances()
	return float64(items) / float64(items-1) * (1 - parts/whole)
}

// Forms divides the items into sets that no user's answers link. It returns
// each item's set, and their number.
func Forms(answers dataset.Rows, items int) (of []int32, count int) {
	parent := survey.Everyone(items)
	root := func(item int32) int32 {
		for parent[item] != item {
			item, parent[item] = parent[parent[item]], parent[parent[item]]
		}
		return item
	}
	answered := make([]bool, items)
	for u := range answers.Users() {
		own := answers.Items(u)
		for _, item := range own {
			a, b := root(own[0]), root(item)
			parent[max(a, b)], answered[item] = min(a, b), true
		}
	}
	of = make([]int32, items)
	for item := range int32(items) {
		if first := root(item); first != item {
			of[item] = of[first]
		} else if answered[item] {
			of[item] = int32(count)
			count++
		}
	}
	return of, count
}

// Fault is what is wrong with an item.
type Fault string

// The faults, from the worst.
const (
	Unanimous  Fault = "everyone got the same score"
	Miskeyed   Fault = "abler students score lower"
	Flat       Fault = "hardly tells students apart"
	OffScale   Fault = "difficulty is off the scale"
	EmptyScore Fault = "no one got one of its scores"
)

// FaultOf returns the item's worst fault, if it has one.
func FaultOf(it Item, s Statistics) Fault {
	const (
		// A slope under a quarter is a correlation with ability of under about 0.12.
		weakSlope = 0.25
		// With fewer answers, a sound item's correlation is often below zero by chance.
		fewest = 30
	)
	n := s.Answers()
	switch {
	case n < 2:
		return ""
	case slices.Max(s.ByScore) == n:
		return Unanimous
	case n >= fewest && (it.Slope < -weakSlope || s.PointBiserial*math.Sqrt(float64(n)) < -2):
		return Miskeyed
	// One point of many says less, so the slope is that of the whole item.
	case n >= fewest && (it.Slope*math.Sqrt(float64(it.Top())) < weakSlope || s.PointBiserial < 0):
		return Flat
	case slices.Contains(s.ByScore, 0):
		return EmptyScore
	case math.Abs(it.difficulty()) > gridReach:
		return OffScale
	}
	return ""
}

// difficulty is the mean of the steps.
func (it Item) difficulty() (mean float64) {
	for j := range it.Top() {
		mean += it.Step(j+1) / float64(it.Top())
	}
	return mean
}

// Warnings names the faulty items, and forms that nothing links.
func (items Items) Warnings(ids *dataset.IDs, answers dataset.Rows, statistics []Statistics) (warnings []string) {
	faulty := map[Fault][]string{}
	for i, it := range items {
		fault := FaultOf(it, statistics[i])
		faulty[fault] = append(faulty[fault], ids.At(i))
	}
	for _, kind := range []struct {
		Fault
		warning string
	}{
		{Unanimous, "Items on which everyone got the same score, so that their parameters rest on the prior: %s."},
		{Miskeyed, "Items that may be miskeyed, since abler students score lower on them (a negative discrimination): %s. Check the key."},
		{Flat, "Items that hardly tell students apart, so that their difficulty means little: %s. Check the key, or leave them out."},
		{OffScale, "Items whose difficulty is over " + strconv.Itoa(gridReach) + " standard deviations from the mean, and so is poorly known: %s."},
		{EmptyScore, "Items with a score that no one got, so that its steps rest on the prior: %s. If their top score is a code for a missing answer, give it to {{recode}}."},
	} {
		if names := faulty[kind.Fault]; names != nil {
			warnings = append(warnings, fmt.Sprintf(kind.warning, table.List(names, 10)))
		}
	}
	if of, count := Forms(answers, len(items)); count > 1 {
		warnings = append(warnings, fmt.Sprintf("The items fall into %d unlinked forms, which share no item and no student: nothing joins %s to %s. "+
			"Their abilities and difficulties are on one scale only if the forms were dealt at random.", count, table.Quote(ids.At(0)), table.Quote(ids.At(slices.Index(of, 1)))))
	}
	return warnings
}
