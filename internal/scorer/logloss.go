package scorer

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/nn"
	"github.com/evenhand-go/evenhand/internal/work"
)

// logLoss returns the mean logistic loss of answers. A user's vector is the
// start of their row of users.
func logLoss(ctx context.Context, s Scorer, users kernel.Matrix, answers dataset.Rows) (float64, error) {
	const grain = 256
	losses := make([]float64, work.Chunks(users.Rows, grain))
	passes := work.NewScratch(ctx, s.NewPass)
	err := work.For(ctx, users.Rows, grain, func(worker, lo, hi int) {
		first, end := answers.Start[lo], answers.Start[hi]
		logits := make([]float32, end-first)
		for u := lo; u < hi; u++ {
			passes.Of(worker).Score(users.Row(u)[:s.Dim()], answers.Items(u), logits[answers.Start[u]-first:answers.Start[u+1]-first])
		}
		losses[lo/grain] = nn.Logistic(make([]float32, len(logits)), logits, answers.Value[first:end], nil, 1)
	})
	return floats.Sum(losses) / float64(answers.Len()), err
}
