package itemside

import (
	"context"
	"math"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// A form says how the groups' prices fall on users and items. The offset of
// item i for a user is
//
//	tilt[i] + shares[i] · Σ prices of i's groups · (level + slope·user)
type form struct {
	// A nil tilt is 0, nil shares are 1, and a nil slope is 0.
	tilt, shares []float32
	level        float32
	slope        []float32
	notes        []string
}

func flat() form { return form{level: 1} }

func (f form) offsets(groups dataset.Groups, b prices) *model.Offsets {
	loads := make([]float32, len(groups.Of))
	for item, of := range groups.Of {
		for _, group := range of {
			loads[item] += float32(b[group])
		}
	}
	if f.shares != nil {
		kernel.Hadamard(loads, loads, f.shares)
	}
	o := &model.Offsets{Items: make([]float32, len(loads))}
	copy(o.Items, f.tilt)
	kernel.Axpy(f.level, loads, o.Items)
	if f.slope != nil {
		o.Loads, o.Slope = loads, f.slope
	}
	return o
}

// lean sets the level and the slope to the cheapest. A push of h moves a user's
// counts by gains·h and loses costs·h² of accuracy, so the best linear h is the
// regression of gains/costs on the user vectors, weighted by costs.
func (f *form) lean(ctx context.Context, g *gauge, gains, costs []float32) error {
	vectors, wanted := g.Model.Vectors.Gather(g.users), kernel.NewMatrix(len(g.users), 1)
	for at, cost := range costs {
		wanted.Data[at] = gains[at] / cost
	}
	slope, level, err := linalg.Ridge(ctx, vectors, wanted, costs, 0.01*float64(meanSquare(vectors.Data)))
	if err != nil {
		return err
	}
	// A mean push of 1 keeps prices on the scale of the flat form's.
	centre, err := linalg.Means(ctx, vectors, gains)
	if mean := level[0] + kernel.Dot(slope.Data, centre); err == nil && mean > 0 {
		kernel.Scale(1/mean, slope.Data)
		f.level, f.slope = level[0]/mean, slope.Data
	}
	return err
}

func meanSquare(x []float32) float32 {
	var sum float64
	for _, v := range x {
		sum += float64(v) * float64(v)
	}
	return float32(sum / float64(max(len(x), 1)))
}

// ratingForm spares the predicted ratings: it pushes an item as far as it is a
// candidate for lists, with or without d's offsets, and not as it is rated.
func (d draft) ratingForm(ctx context.Context) (form, bool, error) {
	g, f := d.pool.gauge, flat()
	before, err := g.pool(ctx, f.offsets(g.Groups, make(prices, len(d.prices))))
	if err != nil {
		return f, false, err
	}
	f.shares = make([]float32, g.items())
	for _, p := range []*pool{before, d.pool} {
		for _, list := range p.lists {
			for _, c := range list {
				f.shares[c.item]++
			}
		}
	}
	perRow := kernel.Sum(f.shares) / float32(g.Train.Len())
	for item, rows := range g.popularity(g.Train) {
		f.shares[item] = max(f.shares[item]/(f.shares[item]+perRow*float32(rows+1)), 0.05)
	}
	if g.Goal == RSP {
		gains, costs := make([]float32, len(g.users)), make([]float32, len(g.users))
		for at, user := range g.users {
			gains[at], costs[at] = 1, float32(len(g.Train.Items(int(user)))+1)
		}
		err = f.lean(ctx, g, gains, costs)
	}
	return f, true, err
}

// cost orders drafts by the accuracy that they lose: F1 on the validation rows,
// or for ratings the squared change in the predictions of the training rows.
func (d draft) cost() float64 {
	p := d.pool
	if p.Model.Task != scorer.Rating {
		return -d.f1
	}
	offsets, sum := d.form.offsets(p.Groups, d.prices), 0.0
	for at, user := range p.users {
		push := p.push(offsets, at)
		for _, item := range p.Train.Items(int(user)) {
			sum += math.Pow(float64(push.on(item)), 2)
		}
	}
	return sum
}
