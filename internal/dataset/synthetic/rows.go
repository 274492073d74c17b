package synthetic

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
)

// activity returns a zero and then each user's number of rows: a floor, and a
// log-normal share of the rest.
func (g *generator) activity() []int {
	most, spread := max(1, g.Items/2), 0.9
	if g.Feedback == dataset.Responses {
		most, spread = g.Items, 0.3
	}
	rng := random.New(g.Seed, "synthetic activity", 0)
	weights, total := make([]float64, g.Users), 0.0
	for u := range weights {
		weights[u] = math.Exp(spread * rng.NormFloat64())
		total += weights[u]
	}
	left := min(g.Rows, most*g.Users)
	floor := left / g.Users / 4
	shared := float64(left - floor*g.Users)
	counts := make([]int, g.Users+1)
	for u, weight := range weights {
		counts[u+1] = min(most, floor+int(shared*weight/total))
		left -= counts[u+1]
	}
	for u := 0; left > 0; u = (u + 1) % g.Users {
		if counts[u+1] < most {
			counts[u+1]++
			left--
		}
	}
	return counts
}

// rows returns those of a batch, whose users it numbers from 0.
func (g *generator) rows(ctx context.Context, b batch) (dataset.Rows, error) {
	rows, users := dataset.Rows{Start: slices.Clone(g.start[b.lo : b.hi+1])}, b.users()
	for u := range rows.Start {
		rows.Start[u] -= g.start[b.lo]
	}
	rows.Item = make([]int32, rows.Start[len(users)])
	if g.Feedback != dataset.Implicit {
		rows.Value = make([]float32, len(rows.Item))
	}
	drawers := parallel.NewScratch(ctx, g.newDrawer)
	return rows, parallel.For(ctx, len(users), dataset.UserGrain, func(worker, lo, hi int) {
		d := drawers.Of(worker)
		for u := lo; u < hi; u++ {
			d.stream = random.NewStream(g.Seed, "synthetic rows", b.lo+u)
			d.interact(&users[u], rows.Items(u), rows.Values(u))
		}
	})
}

// drawer makes one user's rows at a time.
type drawer struct {
	*generator
	// rng draws from stream.
	stream random.Stream
	rng    *rand.Rand
	// taken is by rank, and all false between users.
	taken []bool
	ranks []int
	// drawn has each item's id above a byte of its value, to sort both at once.
	drawn []int
}

func (g *generator) newDrawer() *drawer {
	d := &drawer{generator: g, taken: make([]bool, g.Items)}
	d.rng = rand.New(&d.stream)
	return d
}

// uniform is rng.Float64 without the call through an interface.
func (d *drawer) uniform() float64 { return float64(int64(d.stream.Uint64()&(1<<53-1))) / (1 << 53) }

func (d *drawer) interact(user *userParams, items []int32, values []float32) {
	d.ranks, d.drawn = d.ranks[:0], d.drawn[:0]
	for range items {
		rank := d.choose(user)
		d.taken[rank] = true
		d.ranks, d.drawn = append(d.ranks, rank), append(d.drawn, int(d.items[rank].id)<<8|d.value(user, rank))
	}
	slices.Sort(d.drawn)
	for n, drawn := range d.drawn {
		items[n], d.taken[d.ranks[n]] = int32(drawn>>8), false
		if values != nil {
			values[n] = float32(drawn & 0xff)
		}
	}
}

func (d *drawer) value(user *userParams, rank int) int {
	switch item := &d.items[rank]; d.Feedback {
	case dataset.Ratings:
		return d.rating(user, d.quality[rank], int(item.group), affinity(user, item))
	case dataset.Responses:
		ability := 0.85*user.bias + 0.3*user.factors[1] + 0.3*(user.factors[2+item.skill]+user.factors[2+item.secondSkill])
		if d.uniform() < sigmoid(d.sharpness[rank]*(ability+d.quality[rank])) {
			return 1
		}
	case dataset.Implicit:
	}
	return 0
}

func (d *drawer) rating(user *userParams, quality float64, group int, affinity float64) int {
	mean := 3.5 + 0.3*user.bias + 0.3*quality + groups[group].quality + 0.3*affinity
	return min(5, max(1, int(math.Round(mean+0.5*d.rng.NormFloat64()))))
}

// patience is how many offers a user may refuse for a row.
const patience = 40

// choose offers items by popularity until the user takes one, and returns its
// rank. After some refusals any free item will do, which bounds the work.
func (d *drawer) choose(user *userParams) int {
	for try := 0; try < patience && d.Feedback != dataset.Responses; try++ {
		x := d.uniform()
		rank := int(x * x * float64(d.Items))
		if d.taken[rank] {
			continue
		}
		// Two offers in five are refused without a look at the item.
		if y, seen := d.uniform(), groups[rank%len(groups)].seen; y < seen && y < seen*sigmoid(affinity(user, &d.items[rank])-1) {
			return rank
		}
	}
	for {
		if rank := int(d.rankOf[d.rng.IntN(d.Items)]); !d.taken[rank] {
			return rank
		}
	}
}

func affinity(user *userParams, item *itemParams) (sum float64) {
	for t := range factors {
		sum += user.factors[t] * item.factors[t]
	}
	return sum
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
