package rerank

import (
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/rank"
)

// packingSteps is shared among the users in each pass, so that few users get
// their best lists for certain, and many get good ones quickly.
const packingSteps = 200_000

// A listLimit is the most items of one group in a list, where groups overlap.
// The best list is then no longer the greedy one.
type listLimit struct {
	most    int
	lengths []int
	// doubt holds how much better than the one last found each user's list might be.
	doubt []float64
}

// limitLists lets no list hold more than MaxPerGroup items of one of the groups.
// The candidates are sorted.
func (p *Problem) limitLists(ctx context.Context) error {
	if slices.ContainsFunc(p.Groups, func(of []int32) bool { return len(of) > 1 }) {
		p.limit = &listLimit{p.constraints.MaxPerGroup, make([]int, len(p.Candidates)), make([]float64, len(p.Candidates))}
	}
	return limitPass.run(ctx, p, true, nil)
}

var limitPass = definePass("limit", replaces, func(p *Problem, ctx context.Context, _ bool) (bool, error) {
	// Of items with the same groups, only the best can be of use.
	classes, class := groupSets(p.Groups)
	groups, most, overlap := len(p.constraints.Min), p.constraints.MaxPerGroup, p.limit != nil
	return true, parallel.For(ctx, len(p.Candidates), userGrain, func(_, lo, hi int) {
		counts, packer := make([]int, classes), p.newPacker(groups)
		for user := lo; user < hi; user++ {
			list, kept := p.Candidates[user], 0
			for place, c := range list {
				if len(p.Groups[c.Item]) == 0 || counts[class[c.Item]] < most {
					list[place], list[kept], kept = list[kept], c, kept+1
					counts[class[c.Item]]++
				}
			}
			for _, c := range list[:kept] {
				counts[class[c.Item]] = 0
			}
			if p.Candidates[user] = list[:kept]; overlap {
				packer.longest(user)
			}
		}
	})
})

// groupSets numbers the distinct sets of groups, and returns each item's.
func groupSets(groups [][]int32) (sets int, of []int32) {
	order := make([]int32, len(groups))
	for item := range order {
		order[item] = int32(item)
	}
	slices.SortFunc(order, func(a, b int32) int { return slices.Compare(groups[a], groups[b]) })
	of = make([]int32, len(groups))
	for at, item := range order {
		if at == 0 || !slices.Equal(groups[item], groups[order[at-1]]) {
			sets++
		}
		of[item] = int32(sets - 1)
	}
	return sets, of
}

func byScore(a, b rank.Entry) int {
	switch {
	case a.Score > b.Score:
		return -1
	case a.Score < b.Score:
		return 1
	}
	return int(a.Item - b.Item)
}

// A packer finds a user's best list within a listLimit, by branch and bound.
type packer struct {
	*Problem
	counts []int
	// The rest is about one user. Places are in list, which descends by keys.
	list         []rank.Entry
	keys         []float32
	slots        []int64
	taken, best  []int
	value, upper float64
	steps        int
	// open holds, for each slot, the places that the slots above it leave open.
	open [][]int
}

func (p *Problem) newPacker(groups int) *packer {
	return &packer{Problem: p, counts: make([]int, groups), open: make([][]int, len(p.Weights)+1)}
}

// longest sets the length of a user's list, and puts such a list first.
func (k *packer) longest(user int) {
	k.list = k.Candidates[user]
	// Items of few groups block few others, so they are tried first.
	slices.SortStableFunc(k.list, func(a, b rank.Entry) int { return len(k.Groups[a.Item]) - len(k.Groups[b.Item]) })
	k.keys, k.best = make([]float32, len(k.list)), k.best[:0]
	for n := min(len(k.Weights), len(k.list)); n > 0 && len(k.best) == 0; n-- {
		k.slots, k.value = make([]int64, n+1), math.Inf(-1)
		k.search()
	}
	k.limit.lengths[user] = len(k.best)
	k.bestFirst()
}

// improve puts a user's best list under these keys first, starting from the one
// that is there. Candidates that it passes over get the key rank.Hidden.
func (k *packer) improve(user int, keys []float32) {
	k.list, k.keys, k.slots = k.Candidates[user], keys, k.weights(user)
	n := len(k.slots) - 1
	if n == 0 {
		return
	}
	held := slices.Clone(k.list[:n])
	promote(k.list, keys, len(keys))
	k.best, k.value = k.best[:0], 0
	for place := 0; len(k.best) < n; place++ {
		if slices.Contains(held, k.list[place]) {
			k.value += float64(k.slots[len(k.best)]) * float64(keys[place])
			k.best = append(k.best, place)
		}
	}
	k.search()
	k.limit.doubt[user] = max(k.upper-k.value, 0) / wholeSlot
	k.bestFirst()
	for place := n; place <= k.best[n-1]; place++ {
		keys[place] = rank.Hidden()
	}
}

func (k *packer) bestFirst() {
	for slot, place := range k.best {
		entry, key := k.list[place], k.keys[place]
		copy(k.list[slot+1:place+1], k.list[slot:])
		copy(k.keys[slot+1:place+1], k.keys[slot:])
		k.list[slot], k.keys[slot] = entry, key
	}
}

func (k *packer) search() {
	k.steps, k.upper, k.taken = max(2*len(k.slots), packingSteps/(len(k.Candidates)+k.others)), math.Inf(-1), k.taken[:0]
	k.open[0] = k.open[0][:0]
	for place := range k.list {
		k.open[0] = append(k.open[0], place)
	}
	k.branch(k.open[0], 0)
}

// branch fills the slots that are not taken from the open places.
func (k *packer) branch(open []int, value float64) {
	slot := len(k.taken)
	rest := k.slots[slot : len(k.slots)-1]
	if len(rest) == 0 {
		k.best, k.value = append(k.best[:0], k.taken...), value
		return
	}
	for ; len(open) >= len(rest); open = open[1:] {
		most := value
		for j, weight := range rest {
			most += float64(weight) * float64(k.keys[open[j]])
		}
		if k.steps--; most <= k.value || k.steps < 0 {
			k.upper = max(k.upper, most)
			return
		}
		next := open[1:]
		if k.count(open[0], 1) {
			next = k.open[slot+1][:0]
			for _, place := range open[1:] {
				if !slices.ContainsFunc(k.Groups[k.list[place].Item], func(group int32) bool { return k.counts[group] == k.limit.most }) {
					next = append(next, place)
				}
			}
			k.open[slot+1] = next
		}
		k.taken = append(k.taken, open[0])
		k.branch(next, value+float64(rest[0])*float64(k.keys[open[0]]))
		k.taken = k.taken[:slot]
		k.count(open[0], -1)
	}
}

// count adds to the counts of a place's groups, and reports whether one is then full.
func (k *packer) count(place, by int) (full bool) {
	for _, group := range k.Groups[k.list[place].Item] {
		k.counts[group] += by
		full = full || k.counts[group] == k.limit.most
	}
	return full
}

// fits reports whether a list stays within the limit if item takes the place of list[out].
func (p *Problem) fits(list []rank.Entry, out int, item int32) bool {
	for _, group := range p.Groups[item] {
		count := 1
		for slot, c := range list {
			if slot != out && slices.Contains(p.Groups[c.Item], group) {
				count++
			}
		}
		if count > p.limit.most {
			return false
		}
	}
	return true
}
