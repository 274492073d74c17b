package rerank

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/rank"
)

// These were first guesses, checked on ALS candidates of ml-1m and lfm2b.
const (
	// The items' prices take protectRounds rounds, after each of protectTurns searches for the groups'.
	protectTurns, protectRounds = 3, 20
	// An item's price moves by protectStep spreads of a user's scores for each
	// unit of its audience's mean, where protectPrior more users count as neutral.
	protectStep, protectPrior = 0.1, 5.0
)

// telling is the number of a user's best candidates that attributes are estimated from.
const telling = 100

// BestItems returns each user's best candidates as rows. Their values fall from 1
// with the rank, which tells users apart even if all have the same candidates.
func BestItems(candidates [][]rank.Entry) dataset.Rows {
	var sorter rank.Sorter
	var best []rank.Entry
	rows := dataset.Rows{Start: []int{0}}
	for _, list := range candidates {
		sorter.Sort(list)
		best = best[:0]
		for place, c := range list[:min(len(list), telling)] {
			best = append(best, rank.Entry{Item: c.Item, Score: 1 - float32(place)/telling})
		}
		slices.SortFunc(best, func(a, b rank.Entry) int { return int(a.Item - b.Item) })
		for _, c := range best {
			rows.Item, rows.Value = append(rows.Item, c.Item), append(rows.Value, c.Score)
		}
		rows.Start = append(rows.Start, rows.Len())
	}
	return rows
}

// protected returns a solver whose scores are less attributes·price, with a price
// per item at which the attributes sum to zero over the users who get the item.
func (s *solver) protected(ctx context.Context, attributes kernel.Matrix) (*solver, error) {
	stage := progress.Begin(ctx, "protecting", protectTurns*protectRounds)
	defer stage.End()
	c, scored := s.constraints, s.Candidates
	prices, spread := kernel.NewMatrix(len(s.Groups), attributes.Cols), Spread(scored)
	adjusted := make([][]rank.Entry, len(scored))
	for turn := range protectTurns {
		groupPrices, err := s.widestPrices(ctx)
		if err != nil {
			return nil, err
		}
		byItem := ItemPrices(s.Groups, nil, groupPrices)
		for round := range protectRounds {
			lists, err := topAdjusted(ctx, scored, c, func(user int, c rank.Entry) float32 {
				return c.Score + byItem[c.Item] - kernel.Dot(attributes.Row(user), prices.Row(int(c.Item)))
			})
			if err != nil {
				return nil, err
			}
			// The steps shrink to nothing, so that lists settle.
			left := 1 - float64(turn*protectRounds+round)/float64(protectTurns*protectRounds)
			movePrices(prices, lists, attributes, protectStep*spread*left)
			stage.Advance(1)
		}
		for user, list := range scored {
			adjusted[user] = append(adjusted[user][:0], list...)
			for place, c := range list {
				adjusted[user][place].Score -= kernel.Dot(attributes.Row(user), prices.Row(int(c.Item)))
			}
		}
		p, err := newProblem(ctx, rank.Lists{Held: adjusted}, c)
		if err != nil {
			return nil, err
		}
		if s, err = newSolver(ctx, p); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// topAdjusted returns each user's best by key, taken greedily within the limit on each list.
func topAdjusted(ctx context.Context, candidates [][]rank.Entry, c *Constraints, key func(user int, c rank.Entry) float32) ([][]rank.Entry, error) {
	lists, k := make([][]rank.Entry, len(candidates)), len(c.Weights)
	limited := Problem{Groups: c.Groups.Of, limit: &listLimit{most: c.MaxPerGroup}}
	return lists, parallel.For(ctx, len(candidates), userGrain, func(_, lo, hi int) {
		var keys []float32
		for user := lo; user < hi; user++ {
			list := candidates[user]
			keys = keys[:0]
			for _, entry := range list {
				keys = append(keys, key(user, entry))
			}
			if c.MaxPerGroup == 0 {
				promote(list, keys, k)
				lists[user] = list[:min(k, len(list))]
				continue
			}
			promote(list, keys, len(list))
			for place := 0; place < len(list) && len(lists[user]) < k; place++ {
				if limited.fits(lists[user], -1, list[place].Item) {
					lists[user] = append(lists[user], list[place])
				}
			}
		}
	})
}

func movePrices(prices kernel.Matrix, lists [][]rank.Entry, attributes kernel.Matrix, step float64) {
	sums, audience := kernel.NewMatrix(prices.Rows, prices.Cols), make([]float64, prices.Rows)
	for user, list := range lists {
		for _, c := range list {
			kernel.Axpy(1, attributes.Row(user), sums.Row(int(c.Item)))
			audience[c.Item]++
		}
	}
	for item, n := range audience {
		kernel.Axpy(float32(step/(n+protectPrior)), sums.Row(item), prices.Row(item))
	}
}
