package erase

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/probe"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
)

// These were tuned on imported factors of counts, from an SVD and NMF.
const (
	// A leak is nonlinear by as much as it exceeds both chance and a linear probe's.
	// Over allowedNonlinear erase tries again, for as long as a try gains leastGain.
	allowedNonlinear, leastGain = 0.08, 0.02
	// fullWeightWidth is the widest code that a first try gives the whole kernel weight.
	fullWeightWidth = 16
	// Each further try trains a larger network for longer, on fewer directions.
	furtherTries, furtherSteps, furtherUnits = 3, 400, 128
)

// checkedUsers bounds the cost of checking a filter.
const checkedUsers = 6000

// checkedNetwork returns a fix that leaves no nonlinear leak, if it finds one.
// Vectors far from normal, such as factors of counts, lie on a thin sheet, where
// the directions that are kept give the removed one back.
func (e *problem) checkedNetwork(ctx context.Context, r config, directions kernel.Matrix) (c candidate, err error) {
	first := r
	if !r.refit && directions.Cols > fullWeightWidth {
		// A network on a wide code is dear where the items cannot follow.
		first.kernelWeight *= float64(fullWeightWidth*fullWeightWidth) / float64(directions.Cols*directions.Cols)
	}
	filter, err := e.filter(ctx, first, directions)
	if err == nil && len(e.estimates) > 0 {
		c.leak, err = e.nonlinearLeak(ctx, filter)
	}
	if err != nil {
		return c, err
	}
	r.steps, r.units = furtherSteps, furtherUnits
	for try := 0; try < furtherTries && c.leak > allowedNonlinear && directions.Cols > 1; try++ {
		fewer := directions.Columns(0, min(directions.Cols*4/5, widestNonlinear))
		next, err := e.filter(ctx, r, fewer)
		if err != nil {
			return c, err
		}
		left, err := e.nonlinearLeak(ctx, next)
		if err != nil {
			return c, err
		} else if left > c.leak-leastGain {
			break
		}
		filter, directions, c.leak = next, fewer, left
	}
	c.Fix, err = e.fixOf(ctx, filter, r.refit, e.describe(directions.Cols))
	return c, err
}

// nonlinearLeak probes for classes that are drawn from the estimates. The
// labelled users alone are too few to show such a leak.
func (e *problem) nonlinearLeak(ctx context.Context, filter *model.Filter) (worst float64, err error) {
	stream := random.NewStream(e.job.Seed, "erase check", 0)
	rows := random.Thin(dataset.UpTo[int32](len(e.Users)), checkedUsers, stream)
	users, targets := make([]int32, len(rows)), make([]probe.Target, len(e.given))
	for i, row := range rows {
		users[i] = e.Users[row]
		for a, estimate := range e.estimates {
			class := 0
			for left := float32(random.Unit(stream.Uint64())); class < estimate.Cols-1 && left >= estimate.Row(int(row))[class]; class++ {
				left -= estimate.Row(int(row))[class]
			}
			targets[a] = probe.Target{Labels: append(targets[a].Labels, int16(class)), Classes: estimate.Cols}
		}
	}
	ctx, o := progress.Muted(ctx), probe.Options{Seed: e.job.Seed}
	vectors := filter.ApplyBlock(e.job.Model.Vectors.Gather(users))
	best, err := probe.Leaks(ctx, vectors, targets, o)
	if err != nil {
		return 0, err
	}
	linear, err := probe.LinearLeaks(ctx, vectors, targets, o)
	for a := range linear {
		worst = max(worst, best[a].Value-max(0.5, linear[a].Value))
	}
	return worst, err
}
