package rerank

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/rank"
)

// A problem with at most fewLists possible lists in all, and fewGroups groups, is
// searched whole, for up to exhaustiveSteps.
const (
	fewLists, fewGroups = 50_000, 16
	exhaustiveSteps     = 3_000_000
)

// An option is one possible list of a user.
type option struct {
	list     []rank.Entry
	exposure [fewGroups]float64
	// regret is the score plus price that it gives up against the user's best.
	score, regret float64
}

// options returns a user's best list for each distinct exposure, the least regret
// first. It counts down budget, and gives up at 0.
func (s *swapper) options(user int, budget *int) []option {
	list, weights := slices.Clone(s.Candidates[user]), s.weights(user)
	var all []option
	seen := map[string]int{}
	var fill func(slot int, o option)
	fill = func(slot int, o option) {
		if slot == len(weights)-1 {
			o.list = slices.Clone(list)
			key := fmt.Sprintf("%.9f", o.exposure[:len(s.prices)])
			if at, ok := seen[key]; !ok {
				seen[key], all = len(all), append(all, o)
			} else if o.score > all[at].score {
				all[at] = o
			}
			return
		}
		for place := slot; place < len(list) && *budget > 0; place++ {
			c, next, weight := list[place], o, weightAt(weights, slot)
			// The order of equal slots does not matter.
			if *budget--; slot > 0 && weights[slot] == weights[slot-1] && byScore(c, list[slot-1]) < 0 || s.limit != nil && !s.fits(list[:slot], -1, c.Item) {
				continue
			}
			next.score += weight * float64(c.Score)
			next.regret -= weight * float64(c.Score)
			for _, group := range s.groupsOf(c.Item) {
				next.exposure[group] += weight
				next.regret -= weight * s.prices[group]
			}
			list[slot], list[place] = c, list[slot]
			fill(slot+1, next)
			list[slot], list[place] = list[place], c
		}
	}
	fill(0, option{})
	slices.SortStableFunc(all, func(a, b option) int { return cmp.Compare(a.regret, b.regret) })
	for at := len(all) - 1; at >= 0; at-- {
		all[at].regret -= all[0].regret
	}
	return all
}

// exhaust searches a tiny problem whole, by branch and bound, and reports whether
// it got to the end. No lists within the bounds then score more than s's.
func (s *swapper) exhaust() bool {
	n, budget := len(s.prices), fewLists
	if n > fewGroups || Spreads(len(s.Candidates)) || slices.ContainsFunc(s.fixed, func(price float64) bool { return price != 0 }) {
		return false
	}
	// rest[user] is what that user and the later ones can add: the least and most
	// exposure, and the most score plus price.
	type room struct {
		least, most [fewGroups]float64
		value       float64
	}
	var options [][]option
	for user := range s.Candidates {
		if options = append(options, s.options(user, &budget)); budget <= 0 {
			return false
		}
	}
	rest := make([]room, len(options)+1)
	for user, own := range slices.Backward(options) {
		rest[user].value = rest[user+1].value + own[0].score
		for group, price := range s.prices {
			byExposure := func(a, b option) int { return cmp.Compare(a.exposure[group], b.exposure[group]) }
			rest[user].least[group] = rest[user+1].least[group] + slices.MinFunc(own, byExposure).exposure[group]
			rest[user].most[group] = rest[user+1].most[group] + slices.MaxFunc(own, byExposure).exposure[group]
			rest[user].value += price * own[0].exposure[group]
		}
	}
	chosen, found, steps := make([]*option, len(options)), s.outside() == 0, exhaustiveSteps
	var branch func(user int, sum option)
	branch = func(user int, sum option) {
		bound := sum.score + rest[user].value
		for group, price := range s.prices {
			least, most := max(s.low[group]-sum.exposure[group], rest[user].least[group]), min(s.high[group]-sum.exposure[group], rest[user].most[group])
			if least > most+slotError {
				return
			}
			bound -= min(price*least, price*most)
		}
		if user == len(options) && (!found || sum.score > s.score+s.negligible) {
			found, s.score = true, sum.score
			for user, o := range chosen {
				copy(s.Candidates[user], o.list)
			}
			copy(s.exposure, sum.exposure[:])
		}
		for at := 0; user < len(options) && at < len(options[user]) && steps > 0; at++ {
			o, next := &options[user][at], sum
			if steps--; found && bound-o.regret <= s.score+s.negligible {
				break
			}
			chosen[user], next.score = o, sum.score+o.score
			for group := range n {
				next.exposure[group] += o.exposure[group]
			}
			branch(user+1, next)
		}
	}
	branch(0, option{})
	return steps > 0 && found
}
