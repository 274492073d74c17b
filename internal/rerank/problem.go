// Package rerank makes lists of scored candidates that give groups of items the
// exposure asked for. It finds a price per group, takes each user's best by score
// plus price, and closes what that leaves by swaps.
package rerank

import (
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/rank"
)

const (
	// wholeSlot is the weight of the heaviest slot. Exposure is counted in whole
	// numbers, which add up the same on any number of threads.
	wholeSlot = 1 << 32
	userGrain = 256
)

// A Problem is a set of scored candidates, and how prices act on them.
type Problem struct {
	// Candidates holds each user's. A search reorders them, the list first.
	Candidates [][]rank.Entry
	// Groups holds each item's groups, whose prices add up.
	Groups [][]int32
	// Weights holds the exposure that each rank of a list gives. A list is kept
	// in the order of its slots' weights, heaviest first.
	Weights []float64
	// UserScales and ItemScales multiply the prices. Nil means 1.
	UserScales, ItemScales []float32
	// Counts says whether a listed item adds to its groups' exposure. Nil means
	// that all do.
	Counts func(user int, item int32) bool

	// noise is the size of a random number per user and group that is added to
	// scores, so that prices can part users whose scores tie.
	noise float64
	// window is the move of a price that a search first expects; 0 is any.
	window float64
	// limit is nil unless groups overlap and a list may hold only so many of each.
	limit *listLimit
	// only, unless nil, holds each item's one group, in a sixth of the cache that Groups takes.
	only []int32
	// slots holds the result of weights for each length that occurs.
	slots [][]int64

	constraints *Constraints
	// widest is the greatest range of one user's scores.
	widest float64
	// store is set if a cluster has the candidates. Candidates then holds only
	// those that hold has fetched, and sizes counts everyone's.
	store *store
	sizes []int32
	// On a worker, first is the part's first user, and others counts those of the other parts.
	first, others int
}

func (p *Problem) groupsOf(item int32) []int32 {
	if p.only != nil {
		return p.only[item : item+1]
	}
	return p.Groups[item]
}

// length returns that of a user's list.
func (p *Problem) length(user int) int {
	if p.limit != nil {
		return p.limit.lengths[user]
	}
	if p.store != nil {
		return min(len(p.Weights), int(p.sizes[user]))
	}
	return min(len(p.Weights), len(p.Candidates[user]))
}

// weights returns those of a user's slots in units of wholeSlot, heaviest first,
// and then a 0 for the candidates that are not listed.
func (p *Problem) weights(user int) []int64 { return p.slots[p.length(user)] }

// weigh prepares weights, once the lengths of the lists are settled.
func (p *Problem) weigh() {
	p.weighByRank()
	for _, weights := range p.slots {
		slices.Sort(weights)
		slices.Reverse(weights)
	}
}

// weighByRank is weigh for lists that are in the order in which they are shown.
func (p *Problem) weighByRank() {
	p.slots = make([][]int64, len(p.Weights)+1)
	for user := range p.Candidates {
		if n := p.length(user); p.slots[n] == nil {
			p.slots[n] = slotWeights(p.Weights, n)
		}
	}
}

func slotWeights(byRank []float64, n int) []int64 {
	weights, heaviest := make([]int64, n+1), slices.Max(byRank)
	for slot, weight := range byRank[:n] {
		weights[slot] = int64(math.Round(weight / heaviest * wholeSlot))
	}
	return weights
}

// weightAt returns the weight of a place among a user's candidates, in slots.
func weightAt(weights []int64, place int) float64 {
	return float64(weights[min(place, len(weights)-1)]) / wholeSlot
}

// ItemPrices returns what each item gets from the prices of its groups. scales
// may be nil.
func ItemPrices(groups [][]int32, scales []float32, prices []float64) []float32 {
	sums := make([]float32, len(groups))
	for item, of := range groups {
		for _, group := range of {
			sums[item] += float32(prices[group])
		}
		sums[item] *= scale(scales, item)
	}
	return sums
}

func scale(scales []float32, at int) float32 {
	if scales == nil {
		return 1
	}
	return scales[at]
}

// promote moves the k best candidates by key to the front, best first, with ties
// going to the lower item. It is quick when they are nearly there already.
func promote(list []rank.Entry, keys []float32, k int) {
	for j := 1; j < len(list); j++ {
		at, key := min(j, k), keys[j]
		if key < keys[at-1] || key == keys[at-1] && list[j].Item > list[at-1].Item {
			continue
		}
		entry := list[j]
		list[j], keys[j] = list[at-1], keys[at-1]
		for at--; at > 0 && (key > keys[at-1] || key == keys[at-1] && entry.Item < list[at-1].Item); at-- {
			list[at], keys[at] = list[at-1], keys[at-1]
		}
		list[at], keys[at] = entry, key
	}
}
