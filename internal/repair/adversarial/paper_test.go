package adversarial

import (
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/nn/gradcheck"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/testenv"
	"github.com/evenhand-go/evenhand/internal/testenv/testjob"
)

func TestPaperGradient(t *testing.T) {
	for _, task := range testjob.Tasks {
		job := testjob.Bilinear(task, 60, 20, 4)
		p, ctx := newPaperTrainer(job, paperConfig(job)), parallel.WithThreads(t.Context(), 1)
		p.draw()
		loss := func() float64 {
			clear(p.filter.Grads)
			for _, d := range p.discriminators {
				d.Draws = 1 // The same units are dropped each time.
			}
			err := p.gradient(ctx, 1)
			total := p.lambda1 * testenv.Must(p.loss.value(ctx, job.Model.Plain, p.sample(1), p.view.shown, 1))
			for _, d := range p.discriminators {
				total += d.loss
			}
			return testenv.Must(total, err)
		}
		loss()
		gradcheck.Check(t, string(task), p.filter.Values, p.filter.Grads, loss)
	}
}

func TestThePresetTrainsAWideFilterAlone(t *testing.T) {
	job := testjob.Bilinear(scorer.Rating, 900, 30, 4)
	job.Labels = job.Labels[:1]
	everyone := dataset.UpTo[int32](900)
	run := func(lambda2 float64, threads int) (loss, correlation float64, vectors []float32) {
		job.Settings = userside.Settings{Preset: "paper", FilterSteps: 500, FilterRate: 0.005, DiscriminatorRate: 0.02, FilterBatch: 128, FilterRows: 1000, Lambda2: &lambda2, Lambda3: new(lambda2 / 2)}
		fix, after := testjob.Repair(t, parallel.WithThreads(t.Context(), threads), fairLISA.fit, job)
		if fix.Items.Rows != 0 || fix.Filter.Mix.Rows != 8 || fix.Filter.Back.W.Rows != 4 {
			t.Fatalf("%d items changed, and the filter has %d units and %d outputs", fix.Items.Rows, fix.Filter.Mix.Rows, fix.Filter.Back.W.Rows)
		}
		loss = testenv.Must(newTaskLoss(job).value(t.Context(), after.Scorer, rowSample{users: everyone}, after.Vectors, 1))
		return loss, largestCorrelation(job.Model.Vectors, after.Vectors, everyone), after.Vectors.Data
	}
	// With no adversary it learns to pass the vectors on, whose own loss is about 0.2.
	if loss, correlation, _ := run(0, 1); loss > 0.3 || correlation < 0.9 {
		t.Errorf("with no adversary the loss is %.2f, and the telling coordinate's correlation %.2f", loss, correlation)
	}
	loss, correlation, one := run(20, 1)
	if _, _, four := run(20, 4); loss > 0.8 || correlation > 0.4 || !slices.Equal(one, four) {
		t.Errorf("the loss is %.2f, and the telling coordinate's correlation %.2f; the same on four threads: %v", loss, correlation, slices.Equal(one, four))
	}
}
