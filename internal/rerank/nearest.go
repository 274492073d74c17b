package rerank

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// A want is a group's wish to gain exposure, or to lose some.
type want int32

func wantOf(group int32, gain bool) want {
	if gain {
		return want(2*group + 1)
	}
	return want(2 * group)
}

func (w want) group() int32 { return int32(w / 2) }
func (w want) gain() bool   { return w%2 == 1 }

// A nearUser is one whose list could meet a want. gap is the loss of score plus
// price, over the square of the weight moved: of cheap swaps, large ones do most.
type nearUser struct {
	gap  float32
	user int32
}

// A shortlist keeps the size nearest of the users offered, who come in order.
type shortlist struct {
	users []nearUser
	size  int
	// beyond is the gap from which none is kept.
	beyond float32
}

func (s *shortlist) offer(gap float32, user int) {
	if gap < s.beyond {
		if s.users = append(s.users, nearUser{gap, int32(user)}); len(s.users) >= 2*s.size {
			s.trim()
		}
	}
}

func (s *shortlist) trim() {
	slices.SortFunc(s.users, func(a, b nearUser) int { return cmp.Or(cmp.Compare(a.gap, b.gap), cmp.Compare(a.user, b.user)) })
	if len(s.users) >= s.size {
		s.users, s.beyond = s.users[:s.size], s.users[s.size-1].gap
	}
}

// nearest returns for each want about sizes[want] users, the nearest first.
func (p *Problem) nearest(ctx context.Context, prices []float64, sizes []int) ([][]int32, error) {
	all := make([]shortlist, len(sizes))
	err := nearestPass.run(ctx, p, wanted{prices, sizes}, func(part []shard.Raw[nearUser]) {
		for w, users := range part {
			all[w].size, all[w].users = sizes[w], append(all[w].users, users...)
			all[w].trim()
		}
	})
	found, last := make([][]int32, len(sizes)), make([]int32, len(p.Candidates))
	for w := range found {
		for _, near := range all[w].users {
			if last[near.user] != int32(w+1) {
				last[near.user], found[w] = int32(w+1), append(found[w], near.user)
			}
		}
	}
	return found, err
}

type wanted struct {
	Prices []float64
	Sizes  []int
}

// nearestPass returns for each want some users, among whom are the nearest.
var nearestPass = definePass("nearest", reads, func(p *Problem, ctx context.Context, in wanted) ([]shard.Raw[nearUser], error) {
	r := p.newRanking(in.Prices)
	parts := parallel.NewScratch(ctx, func() []shortlist {
		lists := make([]shortlist, len(in.Sizes))
		for w, size := range in.Sizes {
			lists[w] = shortlist{size: size, beyond: math.MaxFloat32}
		}
		return lists
	})
	err := parallel.For(ctx, len(p.Candidates), userGrain, func(worker, lo, hi int) {
		var keys []float32
		for user := lo; user < hi; user++ {
			keys = r.keys(keys, user)
			p.offer(parts.Of(worker), user, keys)
		}
	})
	found := make([]shard.Raw[nearUser], len(in.Sizes))
	for worker := range min(parallel.Threads(ctx), parallel.Chunks(len(p.Candidates), userGrain)) {
		for w, list := range parts.Of(worker) {
			found[w] = append(found[w], list.users...)
		}
	}
	return found, err
})

// offer adds a user to the shortlists of the wants that a swap could meet.
func (p *Problem) offer(lists []shortlist, user int, keys []float32) {
	list, weights := p.Candidates[user], p.weights(user)
	k, runnerUp := len(weights)-1, rank.Hidden()
	gap := func(high, low int) float32 {
		return (keys[high] - keys[low]) * wholeSlot / float32(weights[high]-weights[min(low, k)])
	}
	for _, key := range keys[k:] {
		if key > runnerUp {
			runnerUp = key
		}
	}
	for place, c := range list {
		slot := min(place, k)
		for _, group := range p.groupsOf(c.Item) {
			// No weight is over 1, so the nearest key bounds the gap.
			if gains := &lists[wantOf(group, true)]; weights[slot] < weights[0] && keys[slot-1]-keys[place] < gains.beyond {
				for above := slot - 1; above >= 0; above-- {
					if weights[above] > weights[slot] && p.swaps(user, above, place, group) {
						gains.offer(gap(above, place), p.first+user)
						break
					}
				}
			}
			losses, next := &lists[wantOf(group, false)], runnerUp
			if slot+1 < k && weights[k-1] < weights[slot] {
				next = max(next, keys[slot+1])
			}
			if weights[slot] == 0 || !(keys[place]-next < losses.beyond) {
				continue
			}
			least := losses.beyond
			for below := place + 1; below < len(list); below++ {
				if keys[place]-keys[below] < max(least, 0) && weights[min(below, k)] < weights[slot] && gap(place, below) < least && p.swaps(user, place, below, group) {
					least = gap(place, below)
				}
			}
			losses.offer(least, p.first+user)
		}
	}
}

// swaps reports whether two places may be swapped, and just one holds an item of the group.
func (p *Problem) swaps(user, high, low int, group int32) bool {
	list := p.Candidates[user]
	return slices.Contains(p.groupsOf(list[high].Item), group) != slices.Contains(p.groupsOf(list[low].Item), group) && p.allows(user, high, low)
}

// allows reports whether a swap keeps a list within its limit.
func (p *Problem) allows(user, high, low int) bool {
	return p.limit == nil || low < p.length(user) || p.fits(p.Candidates[user][:p.length(user)], high, p.Candidates[user][low].Item)
}
