// Package als is alternating least squares for implicit feedback (Hu, Koren and
// Volinsky 2008).
package als

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Kind scores user · item, fitted to 1 for the pairs in the data and 0 for all others.
func Kind() scorer.Kind {
	return scorer.Kind{
		Name: "als", Task: scorer.Ranking, Stops: true, Reads: []string{"dim", "epochs", "decay", "confidence"},
		Fit: fit, LoadScorer: scorer.LoadBilinear, LoadEncoder: loadEncoder,
	}
}

// fit takes the default decay, unless the lists then do little better on the
// validation rows than popularity. Such rows are mostly noise, and it tries higher
// decays, which lead towards popularity. StoppedAt counts the decay that was kept.
func fit(ctx context.Context, p scorer.Problem) (scorer.Fitted, error) {
	best, err := fitWith(ctx, p, max(p.StopAt, 1))
	if err != nil || p.StopAt != 0 || p.Settings.Decay != nil || p.Valid.Len() == 0 {
		return best, err
	}
	check := training.NewListCheck(p)
	popular, popularErr := check.PopularGain(ctx)
	most, err := check.Gain(ctx, best.Scorer, best.Vectors)
	if err := cmp.Or(popularErr, err); err != nil || most > clearLead*popular {
		return best, err
	}
	for decay := 2; decay <= decays; decay++ {
		next, err := fitWith(ctx, p, decay)
		if err != nil {
			return best, err
		}
		gain, err := check.Gain(ctx, next.Scorer, next.Vectors)
		if err != nil || gain <= most || len(next.Notes) > 0 {
			return best, err
		}
		best, most = next, gain
	}
	return best, nil
}

func fitWith(ctx context.Context, p scorer.Problem, decay int) (scorer.Fitted, error) {
	s, err := settingsFor(p, decay)
	if err := cmp.Or(err, training.CheckMemory("dim", (p.Train.Users()+4*p.Items)*s.Dim+p.Train.Len()+len(p.Train.Value))); err != nil {
		return scorer.Fitted{}, err
	}
	t := &trainer{
		weighting: weighting{float32(s.Confidence - 1), typicalCount(p.Train.Value)},
		decay:     float32(*s.Decay), steps: stepsFor(s.Confidence),
		solvers: parallel.NewScratch(ctx, func() *solver { return new(solver) }),
	}
	items, err := t.alternate(ctx, p, s)
	if err != nil {
		return scorer.Fitted{}, err
	}
	memory.Release(ctx, p.Train.Len())
	last, _, err := t.systemOver(ctx, items)
	if err != nil {
		return scorer.Fitted{}, err
	}
	fitted := scorer.Fitted{Scorer: scorer.Unbiased(items), Encoder: &encoder{last}, StoppedAt: decay, Settings: &s}
	if kernel.Dot(items.Data, items.Data) < 1e-6*t.decay {
		fitted.Notes = []string{fmt.Sprintf("A decay of %g shrank every vector to nearly nothing, so the lists mean little: lower {{decay}}.", t.decay)}
	}
	fitted.Vectors, err = training.EncodeUsers(ctx, fitted.Encoder, p.Train, s.Dim)
	return fitted, err
}

type trainer struct {
	weighting
	decay   float32
	steps   int
	solvers *parallel.Scratch[*solver]
}

// alternate fits users and items in turn, and returns the items.
func (t *trainer) alternate(ctx context.Context, p scorer.Problem, s scorer.Settings) (kernel.Matrix, error) {
	stage := progress.Begin(ctx, "training als", s.Epochs)
	defer stage.End()
	// Items that start small beside the decay make the first rounds a power
	// iteration, which finds the leading directions soonest.
	deviation := 0.2 * math.Sqrt(max(*s.Decay, 1)/float64(p.Items))
	items := training.RandomTable(p.Items, s.Dim, s.Dim, deviation, random.NewStream(p.Seed, "items", 0))
	users, byItem := kernel.NewMatrix(p.Train.Users(), s.Dim), p.Train.TransposedOn(parallel.Threads(ctx), p.Items)
	for range s.Epochs {
		if err := cmp.Or(t.improve(ctx, users, p.Train, items), t.improve(ctx, items, byItem, users)); err != nil {
			return items, err
		}
		stage.Advance(1)
	}
	return items, nil
}

// blockRows rows share the products with G and G⁻¹, and fill whole tiles of them.
const blockRows = 12

// improve moves each row of ours towards the solution of its system over theirs.
func (t *trainer) improve(ctx context.Context, ours kernel.Matrix, rows dataset.Rows, theirs kernel.Matrix) error {
	system, gram, err := t.systemOver(ctx, theirs)
	if err != nil {
		return err
	}
	return parallel.For(ctx, ours.Rows, blockRows, func(worker, lo, hi int) {
		var block [blockRows]history
		s, x, histories := t.solvers.Of(worker), ours.Slice(lo, hi), block[:hi-lo]
		for i := range histories {
			histories[i] = history{rows.Items(lo + i), rows.Values(lo + i)}
		}
		s.system = &system
		s.start(x, gram, histories)
		s.descend(x, histories, t.steps)
	})
}

// leastDecay, times the trace of a Gram matrix, keeps its inverse sound in float32.
const leastDecay = 1e-5

// systemOver returns the system with this table, and its G.
func (t *trainer) systemOver(ctx context.Context, table kernel.Matrix) (system, kernel.Matrix, error) {
	n := table.Cols
	gram, inverse := kernel.NewMatrix(n, n), kernel.NewMatrix(n, n)
	if err := linalg.MulAddTN(ctx, gram, table, table); err != nil {
		return system{}, gram, err
	}
	var trace float32
	for i := range n {
		trace += gram.Row(i)[i]
	}
	for i := range n {
		gram.Row(i)[i] += max(t.decay, leastDecay*trace, 1e-20)
	}
	factor := gram.Clone()
	if !kernel.Cholesky(factor) {
		return system{}, gram, fmt.Errorf("training als diverged: try another {{decay}} than %g", t.decay)
	}
	for i := range n {
		inverse.Row(i)[i] = 1
		kernel.CholeskySolve(factor, inverse.Row(i))
	}
	return system{table, inverse, t.weighting}, gram, nil
}
