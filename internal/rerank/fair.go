package rerank

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/table"
)

// minimumCounts returns, for each top 1 to k, the fewest items of a group that a
// binomial test at the level alpha accepts, if each is of the group with chance p.
func minimumCounts(k int, p, alpha float64) []int {
	counts, least := make([]int, k), 0
	for depth := range counts {
		// The count rises by at most one with each place.
		if p >= 1 || (distuv.Binomial{N: float64(depth + 1), P: p}).CDF(float64(least)) <= alpha {
			least++
		}
		counts[depth] = least
	}
	return counts
}

// failureChance returns the chance that a list drawn at random falls under the
// counts at some depth.
func failureChance(counts []int, p float64) (chance float64) {
	// held[n] is the chance of n items so far and no failure. More than the last count are as many.
	held := make([]float64, counts[len(counts)-1]+1)
	held[0] = 1
	for _, least := range counts {
		for n := len(held) - 1; n > 0; n-- {
			held[n], held[n-1] = held[n]+p*held[n-1], (1-p)*held[n-1]
		}
		if least > 0 {
			chance, held[least-1] = chance+held[least-1], 0
		}
	}
	return chance
}

// correctedCounts is minimumCounts with FA*IR's correction for testing each depth:
// the strictest counts that a list drawn at random fails with a chance of at most alpha.
func correctedCounts(k int, p, alpha float64) []int {
	if p == 0 {
		return make([]int, k)
	}
	low, high := alpha/float64(k), alpha
	for range 40 {
		if level := (low + high) / 2; failureChance(minimumCounts(k, p, level), p) <= alpha {
			low = level
		} else {
			high = level
		}
	}
	return minimumCounts(k, p, low)
}

// A fairRanker makes lists by FA*IR (Zehlike et al. 2017). With several groups
// to hold, each is tested by itself, and a slot goes to one of them as soon as
// their counts could not otherwise all be met.
type fairRanker struct {
	*Problem
	// counts holds each group's minimum counts, and tested the groups that have any above 0.
	counts  [][]int
	tested  []int32
	perList int
	// held counts the items of each group in the list so far.
	held []int
}

// urgent returns the depth by which the missing items need every slot from this
// one on, or −1. Groups with no candidate left are given up.
func (f *fairRanker) urgent(slot, length int, open []int32) int {
	for depth := slot; depth < length; depth++ {
		missing := 0
		for _, group := range open {
			missing += max(f.counts[group][depth]-f.held[group], 0)
		}
		if missing > depth-slot {
			return depth
		}
	}
	return -1
}

// rank returns the list of a user's sorted candidates, and adds 1 to failing for each group that it fails.
func (f *fairRanker) rank(list []rank.Entry, failing []int64) []rank.Entry {
	length, open, failed := min(len(f.Weights), len(list)), slices.Clone(f.tested), []int32(nil)
	allowed := func(c rank.Entry) bool {
		return !slices.ContainsFunc(f.Groups[c.Item], func(group int32) bool { return f.held[group] == f.perList })
	}
	for slot := 0; slot < length; slot++ {
		place := slices.IndexFunc(list[slot:], allowed)
		if place < 0 {
			length = slot
			break
		}
		for depth := f.urgent(slot, length, open); depth >= 0; depth = f.urgent(slot, length, open) {
			missing := func(group int32) bool { return f.counts[group][depth] > f.held[group] }
			if wanted := slices.IndexFunc(list[slot:], func(c rank.Entry) bool { return slices.ContainsFunc(f.Groups[c.Item], missing) && allowed(c) }); wanted >= 0 {
				place = wanted
				break
			}
			open = slices.DeleteFunc(open, missing)
		}
		chosen := list[slot+place]
		copy(list[slot+1:slot+place+1], list[slot:])
		list[slot] = chosen
		for _, group := range f.Groups[chosen.Item] {
			f.held[group]++
		}
		for _, group := range f.tested {
			if f.held[group] < f.counts[group][slot] && !slices.Contains(failed, group) {
				failed, failing[group] = append(failed, group), failing[group]+1
			}
		}
	}
	for _, c := range list[:length] {
		for _, group := range f.Groups[c.Item] {
			f.held[group] = 0
		}
	}
	return list[:length]
}

// fairCounts returns the minimum counts of each group, and the groups that have any.
func (c *Constraints) fairCounts(alpha float64) (counts [][]int, tested []int32) {
	byShare := map[float64][]int{}
	for group, share := range c.Min {
		if byShare[share] == nil {
			byShare[share] = correctedCounts(len(c.Weights), min(share, 1), alpha)
		}
		if counts = append(counts, byShare[share]); slices.Max(counts[group]) > 0 {
			tested = append(tested, int32(group))
		}
	}
	return counts, tested
}

type fairTest struct {
	Counts [][]int
	Tested []int32
}

type fairLists struct {
	Lists rank.Packed
	// Failing counts the lists that fail each group.
	Failing []int64
}

var fairPass = definePass("fair", reads, func(p *Problem, ctx context.Context, test fairTest) (fairLists, error) {
	c, lists := p.constraints, make([][]rank.Entry, len(p.Candidates))
	failing, err := p.sumByGroup(ctx, len(c.Min), func(failing []int64, lo, hi int) {
		ranker := fairRanker{p, test.Counts, test.Tested, cmp.Or(c.MaxPerGroup, len(c.Weights)), make([]int, len(c.Min))}
		for user := lo; user < hi; user++ {
			lists[user] = ranker.rank(p.Candidates[user], failing)
		}
	})
	return fairLists{rank.Pack(lists), failing}, err
})

func (r *Result) rankFairly(ctx context.Context, p *Problem, alpha float64) error {
	c := r.constraints
	if group := slices.IndexFunc(c.Max, func(most float64) bool { return most < 1 }); group >= 0 {
		return fmt.Errorf("{{method}} fair holds floors and no caps, and %s has one: drop it, or use {{method}} prices", table.Quote(c.Groups.Names[group]))
	}
	counts, tested := c.fairCounts(alpha)
	if tested == nil {
		return fmt.Errorf("{{method}} fair would change no list: a top %d with no item of a group passes its test for a share of %s, the highest floor. "+
			"Use {{method}} prices, or raise {{k}}, the floor or {{alpha}}", r.K, Percent(slices.Max(c.Min)))
	}
	failing := make([]int64, len(c.Min))
	err := fairPass.run(ctx, p, fairTest{counts, tested}, func(part fairLists) {
		r.addLists(part.Lists)
		addTo(failing, part.Failing)
	})
	if err != nil {
		return err
	}
	for group := range r.Groups {
		r.Groups[group].Failing, r.Groups[group].Met = int(failing[group]), failing[group] == 0
	}
	for _, group := range tested {
		r.Groups[group].AtDepth = counts[group]
	}
	r.name("Some lists cannot hold, at each depth, enough items of", func(g Group) (float64, string) {
		if g.Met {
			return 0, ""
		}
		return float64(g.Failing), fmt.Sprintf("needs %d in the top %d, and falls short in %s", g.AtDepth[r.K-1], r.K, dataset.Count(g.Failing, "list"))
	})
	return r.recount(ctx)
}
