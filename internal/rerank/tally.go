package rerank

import (
	"context"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// A tally sums up the lists that the candidates start with. All is in slots.
type tally struct {
	exposure []float64
	// total is the weight of the filled slots, and score the sum of weight × score.
	total, score float64
}

func inSlots(sums []int64) []float64 {
	slots := make([]float64, len(sums))
	for at, sum := range sums {
		slots[at] = float64(sum) / wholeSlot
	}
	return slots
}

// sumByGroup adds up what visit adds to n sums for each user.
func (p *Problem) sumByGroup(ctx context.Context, n int, visit func(sums []int64, lo, hi int)) ([]int64, error) {
	parts := parallel.NewScratch(ctx, func() []int64 { return make([]int64, n) })
	err := parallel.For(ctx, len(p.Candidates), userGrain, func(worker, lo, hi int) { visit(parts.Of(worker), lo, hi) })
	sums := parts.Of(0)
	for worker := 1; worker < parallel.Threads(ctx); worker++ {
		addTo(sums, parts.Of(worker))
	}
	return sums, err
}

func addTo(sums, part []int64) {
	for at, n := range part {
		sums[at] += n
	}
}

func (p *Problem) tally(ctx context.Context, groups int) (t tally, err error) {
	sums := make([]int64, groups+1)
	err = tallyPass.run(ctx, p, groups, func(part tallied) {
		addTo(sums, part.Sums)
		for _, score := range part.Scores {
			t.score += score
		}
	})
	slots := inSlots(sums)
	t.exposure, t.total = slots[:groups], slots[groups]
	return t, err
}

// tallied has a score for each user, since only whole numbers add up the same in any grouping.
type tallied struct {
	Sums   []int64
	Scores shard.Raw[float64]
}

var tallyPass = definePass("tally", reads, func(p *Problem, ctx context.Context, groups int) (t tallied, err error) {
	t.Scores = make([]float64, len(p.Candidates))
	t.Sums, err = p.sumByGroup(ctx, groups+1, func(sums []int64, lo, hi int) {
		for user := lo; user < hi; user++ {
			weights, score := p.weights(user), 0.0
			for slot, c := range p.Candidates[user][:len(weights)-1] {
				sums[groups] += weights[slot]
				score += float64(weights[slot]) * float64(c.Score)
				for _, group := range p.groupsOf(c.Item) {
					sums[group] += weights[slot]
				}
			}
			t.Scores[user] = score / wholeSlot
		}
	})
	return t, err
})

// reach returns the least and the most exposure that each group could have if
// nothing else mattered.
func (p *Problem) reach(ctx context.Context, groups int) (least, most []float64, err error) {
	sums := make([]int64, 2*groups)
	err = reachPass.run(ctx, p, groups, func(part []int64) { addTo(sums, part) })
	return inSlots(sums[:groups]), inSlots(sums[groups:]), err
}

var reachPass = definePass("reach", reads, func(p *Problem, ctx context.Context, groups int) ([]int64, error) {
	perList := len(p.Weights)
	if p.limit != nil {
		perList = p.limit.most
	}
	return p.sumByGroup(ctx, 2*groups, func(sums []int64, lo, hi int) {
		counts, present := make([]int, groups), []int32(nil)
		for user := lo; user < hi; user++ {
			list, weights := p.Candidates[user], p.weights(user)
			k := len(weights) - 1
			for _, c := range list {
				for _, group := range p.groupsOf(c.Item) {
					n := counts[group]
					if n == 0 {
						present = append(present, group)
					}
					if counts[group]++; n < min(k, perList) {
						sums[groups+int(group)] += weights[n]
					}
				}
			}
			for _, group := range present {
				// The slots that the other candidates cannot fill.
				for slot := len(list) - counts[group]; slot < k; slot++ {
					sums[group] += weights[slot]
				}
				counts[group] = 0
			}
			present = present[:0]
		}
	})
})

// grain returns the greatest common divisor of the slots' weights, and the
// lightest that is not 0.
func (p *Problem) grain() (divisor, lightest float64) {
	var gcd int64
	lightest = 1
	for _, weight := range slices.Concat(p.slots...) {
		if weight > 0 {
			lightest = math.Min(lightest, float64(weight)/wholeSlot)
		}
		for weight != 0 {
			gcd, weight = weight, gcd%weight
		}
	}
	return float64(max(gcd, 1)) / wholeSlot, lightest
}
