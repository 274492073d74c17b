package scorer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/setting"
	"github.com/evenhand-go/evenhand/internal/work"
)

const (
	irtEpochs = 200
	// irtTolerance ends the fit once no item parameter moves further in an epoch.
	irtTolerance = 1e-3
	// Weak normal priors keep an item finite when everyone gets it right: the
	// slope's is centred on 1, and the intercept's on 0.
	slopePrecision     = 0.5
	interceptPrecision = 1.0 / 36
)

// irtKind is the two-parameter logistic model, P(right) = sigmoid(a·(θ − b)).
// Its scorer is a Bilinear whose item rows are [a, −a·b].
func irtKind() Kind {
	return Kind{Name: "irt", Task: Response, Fit: fitIRT, LoadScorer: LoadBilinear, LoadEncoder: loadAbilities}
}

func fitIRT(ctx context.Context, p Problem) (Fitted, error) {
	if p.Settings.Dim > 1 {
		return Fitted{}, fmt.Errorf("irt has one ability, not %d: leave out --dim, or use --model mirt", p.Settings.Dim)
	}
	limit := cmp.Or(p.StopAt, p.Settings.Epochs, irtEpochs)
	fit, err := calibrate(ctx, p.Train, p.Items, setting.Or(p.Settings.Decay, slopePrecision), limit)
	if err != nil {
		return Fitted{}, err
	}
	encoder := NewAbilities(fit.table.Clone())
	abilities, standardErrors, err := encoder.Estimate(ctx, p.Train)
	fitted := Fitted{
		Vectors:        kernel.Matrix{Rows: len(abilities), Cols: 1, Data: abilities},
		Scorer:         NewBilinear(fit.table),
		Encoder:        encoder,
		StandardErrors: standardErrors,
		StoppedAt:      fit.epochs,
		Notes:          unanimousNotes(fit.byAnswer),
	}
	if !fit.settled {
		fitted.Notes = append(fitted.Notes, fmt.Sprintf("The item parameters were still moving after %d epochs; raise --epochs.", limit))
	}
	return fitted, err
}

// Calibrate fits irt to right (1) and wrong (0) answers with the default
// settings, and returns a row [a, −a·b] per item.
func Calibrate(ctx context.Context, answers dataset.Rows, items int) (kernel.Matrix, error) {
	fit, err := calibrate(ctx, answers, items, slopePrecision, irtEpochs)
	return fit.table, err
}

// calibration maximises the marginal likelihood of the items, for abilities
// drawn from N(0, 1), by the EM algorithm of Bock and Aitkin (1981).
type calibration struct {
	table kernel.Matrix
	// byUser lists each user's answer codes, and byAnswer each code's users.
	byUser, byAnswer dataset.Rows
	// posterior holds each user's weights on the standard grid.
	posterior kernel.Matrix
	ones      []float32
	precision float64
	epochs    int
	settled   bool
}

func calibrate(ctx context.Context, answers dataset.Rows, items int, precision float64, limit int) (*calibration, error) {
	c := newCalibration(answers, items, precision)
	stage := work.Begin(ctx, "fitting items", limit)
	defer stage.End()
	logLikelihoods := kernel.NewMatrix(2*items, gridNodes)
	for ; c.epochs < limit && !c.settled; c.epochs++ {
		if err := work.For(ctx, items, 16, func(_, lo, hi int) {
			tabulate(logLikelihoods.Slice(2*lo, 2*hi), c.table.Slice(lo, hi))
		}); err != nil {
			return c, err
		}
		mean, spread, err := c.weighUsers(ctx, logLikelihoods)
		if err != nil {
			return c, err
		}
		if err := c.moveItems(ctx, mean, spread); err != nil {
			return c, err
		}
		stage.Advance(1)
	}
	c.orient()
	return c, nil
}

func newCalibration(answers dataset.Rows, items int, precision float64) *calibration {
	c := &calibration{
		table:     kernel.NewMatrix(items, 2),
		byUser:    dataset.Rows{Start: answers.Start, Item: answerCodes(make([]int32, 0, answers.Len()), answers.Item, answers.Value)},
		posterior: kernel.NewMatrix(answers.Users(), gridNodes),
		ones:      allOnes(),
		precision: precision,
	}
	c.byAnswer = c.byUser.Transposed(2 * items)
	for item := range items {
		wrong, right := len(c.byAnswer.Items(2*item)), len(c.byAnswer.Items(2*item+1))
		row := c.table.Row(item)
		row[0], row[1] = 1, float32(math.Log((float64(right)+0.5)/(float64(wrong)+0.5)))
	}
	return c
}

// weighUsers is the E step. It returns the mean and standard deviation of the
// users' posteriors taken together.
func (c *calibration) weighUsers(ctx context.Context, logLikelihoods kernel.Matrix) (mean, spread float64, err error) {
	const grain = 256
	users := c.byUser.Users()
	standard := standardQuadrature()
	totals := kernel.NewMatrix(work.Chunks(users, grain), gridNodes)
	err = work.For(ctx, users, grain, func(_, lo, hi int) {
		block := c.posterior.Slice(lo, hi)
		kernel.FillRows(block, standard.logPrior[:])
		for u := lo; u < hi; u++ {
			addRows(c.posterior.Row(u), logLikelihoods, c.byUser.Items(u), c.ones)
		}
		toWeights(block)
		kernel.AddColumnSums(totals.Row(lo/grain), block)
	})
	var pooled [gridNodes]float32
	kernel.AddColumnSums(pooled[:], totals)
	mean, spread = standard.moments(pooled[:])
	return mean, spread, err
}

// moveItems is the M step. It then restates each item on the scale in which
// the pooled posterior is standard. That holds at the optimum anyway, and
// spares EM its slowest directions (Liu, Rubin and Wu 1998).
func (c *calibration) moveItems(ctx context.Context, mean, spread float64) error {
	moved := make([]bool, c.table.Rows)
	standard := standardQuadrature()
	err := work.For(ctx, c.table.Rows, 1, func(_, item, _ int) {
		var wrong, right [gridNodes]float32
		addRows(wrong[:], c.posterior, c.byAnswer.Items(2*item), c.ones)
		addRows(right[:], c.posterior, c.byAnswer.Items(2*item+1), c.ones)
		row := c.table.Row(item)
		slope, intercept := c.newtonStep(&standard, &wrong, &right, float64(row[0]), float64(row[1]))
		slope, intercept = slope*spread, intercept+slope*mean
		moved[item] = max(math.Abs(slope-float64(row[0])), math.Abs(intercept-float64(row[1]))) > irtTolerance
		row[0], row[1] = float32(slope), float32(intercept)
	})
	c.settled = !slices.Contains(moved, true)
	return err
}

// newtonStep improves one item's logistic regression on the expected counts of
// wrong and right answers at each node.
func (c *calibration) newtonStep(g *quadrature, wrong, right *[gridNodes]float32, a, d float64) (slope, intercept float64) {
	ga, gd := c.precision*(1-a), -interceptPrecision*d
	// The small constant keeps the step defined without a prior on the slope.
	haa, had, hdd := c.precision+1e-3, 0.0, interceptPrecision
	for n := range gridNodes {
		theta, count := g.node(n), float64(wrong[n]+right[n])
		p := 1 / (1 + math.Exp(-a*theta-d))
		residual, weight := float64(right[n])-count*p, count*p*(1-p)
		ga, gd = ga+residual*theta, gd+residual
		haa, had, hdd = haa+weight*theta*theta, had+weight*theta, hdd+weight
	}
	det := haa*hdd - had*had
	da, dd := (hdd*ga-had*gd)/det, (haa*gd-had*ga)/det
	// A full step can overshoot where the curve is flat.
	shrink := 1 / max(1, math.Hypot(da, dd))
	return a + shrink*da, d + shrink*dd
}

// orient chooses, of the two mirror images that fit equally well, the one in
// which more ability means more right answers.
func (c *calibration) orient() {
	var total float64
	for item := range c.table.Rows {
		total += float64(c.table.Row(item)[0]) * float64(c.byAnswer.Start[2*item+2]-c.byAnswer.Start[2*item])
	}
	if total < 0 {
		for item := range c.table.Rows {
			c.table.Row(item)[0] *= -1
		}
	}
}

func unanimousNotes(byAnswer dataset.Rows) []string {
	count := 0
	for code := 0; code < byAnswer.Users(); code += 2 {
		if (len(byAnswer.Items(code)) == 0) != (len(byAnswer.Items(code+1)) == 0) {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Items with only right or only wrong training answers: %d. Their parameters rest on the prior.", count)}
}
