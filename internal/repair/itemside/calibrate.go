package itemside

import (
	"context"
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/random"
)

const (
	// minHits is the fewest liked candidates from which chances are estimated.
	minHits = 200
	// missesPerHit thins out the other candidates, which moves only the intercept.
	missesPerHit = 6
)

// The features from which a candidate's chance of being liked is estimated.
const (
	byScore      = iota // above the mean of the user's candidates
	byPopularity        // logarithm of the item's training rows
	byLevel             // the mean score of the user's candidates
	byActivity          // logarithm of the user's training rows
	features
)

// A calibration is a logistic regression of being liked on the features.
type calibration struct {
	*pool
	popularity []float32
	weights    []float32
}

// typical returns the features of a user's mean candidate.
func (c *calibration) typical(at int) (x [features]float32) {
	list := c.lists[at]
	for _, candidate := range list {
		x[byLevel] += candidate.score / float32(c.depth) / float32(len(list))
		x[byPopularity] += c.popularity[candidate.item] / float32(len(list))
	}
	x[byActivity] = float32(math.Log1p(float64(len(c.Train.Items(int(c.users[at]))))))
	return x
}

// calibrate returns nil if the pool holds too few liked candidates.
func (p *pool) calibrate(ctx context.Context) (*calibration, error) {
	c := &calibration{pool: p, popularity: make([]float32, p.items())}
	for item, rows := range p.popularity(p.Train) {
		c.popularity[item] = float32(math.Log1p(float64(rows)))
	}
	hits, all := 0, 0
	for _, list := range p.lists {
		all += len(list)
		for _, candidate := range list {
			if candidate.liked {
				hits++
			}
		}
	}
	if hits < minHits {
		return nil, nil
	}
	rng, x := random.NewStream(p.Seed, "calibration", 0), kernel.Matrix{Cols: features}
	var liked []float32
	for at, list := range p.lists {
		row := c.typical(at)
		for _, candidate := range list {
			label := float32(1)
			if !candidate.liked {
				if rng.Below(all) >= missesPerHit*hits {
					continue
				}
				label = 0
			}
			row[byScore], row[byPopularity] = candidate.score/float32(p.depth)-row[byLevel], c.popularity[candidate.item]
			x.Rows, x.Data, liked = x.Rows+1, append(x.Data, row[:]...), append(liked, label)
		}
	}
	var err error
	c.weights, err = logistic(ctx, x, liked)
	return c, err
}

// logistic returns the slopes of a logistic regression with an intercept, by
// iteratively reweighted least squares.
func logistic(ctx context.Context, x kernel.Matrix, labels []float32) ([]float32, error) {
	logits, chances := kernel.NewMatrix(x.Rows, 1), make([]float32, x.Rows)
	var slopes kernel.Matrix
	for range 6 {
		kernel.Sigmoid(chances, logits.Data)
		for i, p := range chances {
			chances[i] = max(p*(1-p), 1e-3)
			logits.Data[i] += (labels[i] - p) / chances[i]
		}
		w, intercept, err := linalg.Ridge(ctx, x, logits, chances, 1e-4)
		if err != nil {
			return nil, err
		}
		slopes = w
		kernel.FillRows(logits, intercept)
		kernel.MulAdd(logits, x, slopes)
	}
	return slopes.Data, nil
}

// rankingForm comes as near as offsets can to the cheapest fair lists, which
// rank by a hit's chance times its worth, plus the groups' prices. It corrects
// the scores for popularity, and pushes hardest where a slot is worth least.
func (d draft) rankingForm(ctx context.Context) (form, bool, error) {
	p, f := d.pool, flat()
	c, err := p.calibrate(ctx)
	if c == nil || err != nil || c.weights[byScore] <= 0 {
		return f, false, err
	}
	f.tilt = make([]float32, p.items())
	kernel.Axpy(c.weights[byPopularity]/c.weights[byScore]*float32(p.depth), c.popularity, f.tilt)

	precision, recall := p.accuracy()
	centre := c.typical(0)
	gains, costs := make([]float32, len(p.users)), make([]float32, len(p.users))
	for at, user := range p.users {
		x := c.typical(at)
		kernel.Axpy(-1, centre[:], x[:])
		chance := math.Exp(float64(min(max(kernel.Dot(c.weights, x[:]), -10), 10)))
		// F1 rises by recall²/K + precision²/liked for a hit, up to a factor.
		liked := float64(len(p.Train.Items(int(user)))+1) * float64(p.Valid.Len()) / float64(p.Train.Len())
		worth := (recall*recall/float64(p.K) - precision*precision*math.Expm1(-liked)/liked) + 1e-12
		gains[at], costs[at] = 1, float32(chance*worth)
		if p.Goal == REO {
			gains[at] = float32(chance)
		}
	}
	return f, true, f.lean(ctx, p.gauge, gains, costs)
}
