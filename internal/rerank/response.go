package rerank

import (
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// A group's window is cut into bins, two to each halving of the move.
const bins = 32

// A response is a group's exposure, and what it would gain or lose if its price
// alone moved: a histogram of the moves at which its candidates change slots.
type response struct {
	exposure   int64
	gain, loss [bins]int64
}

// firstBin holds the leading bits of the float32 that would be edge(0), were
// that not 0.
const firstBin = 0x3f800000>>22 - bins

// binOf returns the bin of a move from 0 up to 1, as a share of the window.
func binOf(move float32) int { return max(int(math.Float32bits(move)<<1>>23)-firstBin, 0) }

// edge returns the least move of a bin.
func edge(bin int) float64 {
	if bin == 0 {
		return 0
	}
	return float64(math.Float32frombits(uint32(firstBin+bin) << 22))
}

// move returns the change of price, as a share of the window, that changes the
// exposure by need. It is ±1 if the window holds too little.
func (r *response) move(need float64) float64 {
	histogram, rest := &r.gain, math.Abs(need)*wholeSlot
	if need < 0 {
		histogram = &r.loss
	}
	for bin, weight := range histogram {
		if float64(weight) > rest {
			return math.Copysign(edge(bin)+(edge(bin+1)-edge(bin))*rest/float64(weight), need)
		}
		rest -= float64(weight)
	}
	return math.Copysign(1, need)
}

// change is the inverse of move. Past the window it goes on at the same rate.
func (r *response) change(move float64) float64 {
	histogram, size, sum := &r.gain, math.Abs(move), 0.0
	if move < 0 {
		histogram = &r.loss
	}
	for bin := 0; bin < bins && edge(bin) < size; bin++ {
		sum += float64(histogram[bin]) * min((size-edge(bin))/(edge(bin+1)-edge(bin)), 1)
	}
	return math.Copysign(sum*max(size, 1)/wholeSlot, move)
}

// A ranking is one pass over the candidates, under one set of prices.
type ranking struct {
	*Problem
	items []pricedItem
	// perWindow is 1 over each group's window.
	perWindow []float32
}

// A pricedItem has its price, and the widest window of its groups, both scaled.
type pricedItem struct{ price, window float32 }

func (p *Problem) newRanking(prices []float64) ranking {
	r := ranking{Problem: p, items: make([]pricedItem, len(p.Groups))}
	for item, price := range ItemPrices(p.Groups, p.ItemScales, prices) {
		r.items[item].price = price
	}
	return r
}

// keys returns score plus price for each of a user's candidates, in buffer's storage.
func (r *ranking) keys(buffer []float32, user int) []float32 {
	list, items, userScale := r.Candidates[user], r.items, scale(r.UserScales, user)
	keys := slices.Grow(buffer[:0], len(list))[:len(list)]
	for j, c := range list {
		keys[j] = c.Score + userScale*items[c.Item].price
	}
	for j := 0; r.noise != 0 && j < len(list); j++ {
		hash := uint64(r.first+user) << 32
		for _, group := range r.groupsOf(list[j].Item) {
			hash = random.Mix(hash + uint64(group) + 1)
		}
		keys[j] += float32(r.noise * (random.Unit(hash) - 0.5))
	}
	return keys
}

// respond ranks every user's candidates by score plus price, and returns each
// group's response to moves within its window. Nil windows ask only for exposure.
func (p *Problem) respond(ctx context.Context, prices, windows []float64) ([]response, error) {
	sums := make([]response, len(prices))
	return sums, respondPass.run(ctx, p, round{prices, windows}, func(part shard.Raw[response]) { addResponses(sums, part) })
}

type round struct{ Prices, Windows []float64 }

func addResponses(sums, parts []response) {
	for group := range parts {
		sum, part := &sums[group], &parts[group]
		sum.exposure += part.exposure
		addTo(sum.gain[:], part.gain[:])
		addTo(sum.loss[:], part.loss[:])
	}
}

var respondPass = definePass("respond", reorders, func(p *Problem, ctx context.Context, in round) (shard.Raw[response], error) {
	prices, windows := in.Prices, in.Windows
	r := p.newRanking(prices)
	r.perWindow = make([]float32, len(prices))
	for group, window := range windows {
		r.perWindow[group] = float32(1 / window)
	}
	for item := 0; windows != nil && item < len(r.items); item++ {
		for _, group := range p.Groups[item] {
			r.items[item].window = max(r.items[item].window, float32(windows[group])*scale(p.ItemScales, item))
		}
	}
	parts := parallel.NewScratch(ctx, func() []response { return make([]response, len(prices)) })
	packers := parallel.NewScratch(ctx, func() *packer { return p.newPacker(len(prices)) })
	err := parallel.For(ctx, len(p.Candidates), userGrain, func(worker, lo, hi int) {
		var keys []float32
		for user := lo; user < hi; user++ {
			if keys = r.keys(keys, user); p.limit != nil {
				packers.Of(worker).improve(user, keys)
			} else {
				promote(p.Candidates[user], keys, len(p.Weights))
			}
			r.add(parts.Of(worker), user, keys)
		}
	})
	sums := parts.Of(0)
	for worker := 1; worker < min(parallel.Threads(ctx), parallel.Chunks(len(p.Candidates), userGrain)); worker++ {
		addResponses(sums, parts.Of(worker))
	}
	return sums, err
})

// add counts one user's ranked candidates.
func (r *ranking) add(sums []response, user int, keys []float32) {
	list, weights, userScale := r.Candidates[user], r.weights(user), scale(r.UserScales, user)
	k, runnerUp := len(weights)-1, rank.Hidden()
	for j := k; j < len(keys); j++ {
		if keys[j] > runnerUp {
			runnerUp = keys[j]
		}
		if keys[k-1]-keys[j] < userScale*r.items[list[j].Item].window {
			r.addPlace(sums, user, j, keys, runnerUp)
		}
	}
	for j := range k {
		r.addPlace(sums, user, j, keys, runnerUp)
	}
}

// addPlace counts one candidate, and the slots that a move would take it to.
func (r *ranking) addPlace(sums []response, user, j int, keys []float32, runnerUp float32) {
	item, weights := r.Candidates[user][j].Item, r.weights(user)
	if r.Counts != nil && !r.Counts(user, item) {
		return
	}
	k := len(weights) - 1
	slot, perPrice := min(j, k), 1/(scale(r.UserScales, user)*scale(r.ItemScales, int(item)))
	for _, group := range r.groupsOf(item) {
		sum, perWindow := &sums[group], r.perWindow[group]*perPrice
		sum.exposure += weights[slot]
		if !(perWindow > 0) {
			continue
		}
		for above := slot - 1; above >= 0 && weights[above+1] < weights[0]; above-- {
			move := (keys[above] - keys[j]) * perWindow
			if !(move < 1) {
				break
			}
			sum.gain[binOf(move)] += weights[above] - weights[above+1]
		}
		below := slot + 1
		if slot < k && weights[slot] == weights[k-1] {
			below = k // Moving within the list changes nothing.
		}
		for ; below <= k; below++ {
			key := runnerUp
			if below < k {
				key = keys[below]
			}
			move := (keys[j] - key) * perWindow
			if !(move < 1) {
				break
			}
			sum.loss[binOf(move)] += weights[below-1] - weights[below]
		}
	}
}
