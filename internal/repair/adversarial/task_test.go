package adversarial

import (
	"math"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/nn"
	"github.com/evenhand-go/evenhand/internal/nn/gradcheck"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/testenv/testjob"
)

// opaqueScorer hides that a scorer is bilinear.
type opaqueScorer struct{ scorer.Scorer }

// eachDecoder runs check on every decoder for every task.
func eachDecoder(t *testing.T, check func(t *testing.T, job userside.Job, d decoder, code kernel.Matrix)) {
	for _, task := range testjob.Tasks {
		for _, form := range []string{"narrow", "narrow items", "wide", "wide items", "rebuilt"} {
			t.Run(string(task)+" "+form, func(t *testing.T) {
				job, rng := testjob.Bilinear(task, 40, 30, 5), random.New(2, "decoder", 0)
				if task == scorer.Ranking {
					job.Model.Kind = "bpr" // Another ranker's scores are only reconstructed.
				}
				switch form {
				case "wide", "wide items":
					job.Model.SetItemSide(opaqueScorer{job.Model.Plain}, nil)
				case "rebuilt":
					job.Train = dataset.Rows{}
				}
				back := model.Affine{W: testjob.Normal(rng, 3, 5, 0.5), B: testjob.Normal(rng, 1, 5, 0.5).Data}
				d, _, err := newDecoder(t.Context(), job, back, testjob.Normal(rng, 5, 4, 0.3), form == "narrow items" || form == "wide items")
				if err != nil {
					t.Fatal(err)
				}
				check(t, job, d, testjob.Normal(rng, 40, 3, 1))
			})
		}
	}
}

func TestDecoderGradients(t *testing.T) {
	eachDecoder(t, func(t *testing.T, _ userside.Job, d decoder, code kernel.Matrix) {
		sample := rowSample{users: dataset.UpTo[int32](code.Rows), limit: 200, step: 3}
		loss := func() float64 {
			value, _ := d.value(t.Context(), sample, code)
			return value
		}
		dCode := kernel.NewMatrix(code.Rows, code.Cols)
		if err := d.gradient(t.Context(), sample, code, dCode); err != nil {
			t.Fatal(err)
		}
		gradcheck.Check(t, "code", code.Data, dCode.Data, loss)
		back, items := d.weights()
		for name, w := range map[string]*nn.Trainable{"back": back, "items": items} {
			if w != nil {
				gradcheck.Check(t, name, w.Values, w.Grads, loss)
			}
		}
	})
}

func TestDecoderResultHasTheTrainedLoss(t *testing.T) {
	eachDecoder(t, func(t *testing.T, job userside.Job, d decoder, code kernel.Matrix) {
		if job.Train.Len() == 0 {
			return
		}
		sample := rowSample{users: dataset.UpTo[int32](code.Rows)}
		before, _ := d.value(t.Context(), sample, code)
		for range 20 {
			_ = d.gradient(t.Context(), sample, code, kernel.NewMatrix(code.Rows, code.Cols))
			if back, items := d.weights(); items != nil {
				items.Step(0.03)
			} else {
				back.Step(0.03)
			}
		}
		want, _ := d.value(t.Context(), sample, code)
		back, table, err := d.result()
		if err != nil {
			t.Fatal(err)
		}
		s, decoded := job.Model.Plain, newBackMap(back)
		if table.Rows > 0 {
			s = s.WithItems(table)
		}
		decoded.forward(code)
		if got, _ := newTaskLoss(job).value(t.Context(), s, sample, decoded.vectors, 1); math.Abs(got-want) > 1e-4 || got >= before {
			t.Errorf("training took the loss from %v to %v, and the result has %v", before, want, got)
		}
	})
}

func TestSampledRowsGiveAnUnbiasedLoss(t *testing.T) {
	job := testjob.Bilinear(scorer.Rating, 60, 50, 4)
	loss, users := newTaskLoss(job), dataset.UpTo[int32](60)
	want, _ := loss.value(t.Context(), job.Model.Plain, rowSample{users: users}, job.Model.Vectors, 1)
	var mean float64
	for step := range 500 {
		got, _ := loss.value(t.Context(), job.Model.Plain, rowSample{users, 90, step}, job.Model.Vectors, 1)
		mean += got / 500
	}
	if math.Abs(mean/want-1) > 0.03 {
		t.Errorf("samples average %v, and all rows give %v", mean, want)
	}
}

func TestTaskGradientIsTheSameOnAnyThreads(t *testing.T) {
	job := testjob.Bilinear(scorer.Ranking, 300, 20, 4)
	run := func(threads int) []float32 {
		dVectors, dItems := kernel.NewMatrix(300, 4), kernel.NewMatrix(20, 5)
		sample := rowSample{users: dataset.UpTo[int32](300), limit: 900}
		_ = newTaskLoss(job).gradient(parallel.WithThreads(t.Context(), threads), job.Model.Plain, sample, job.Model.Vectors, dVectors, dItems)
		return append(dVectors.Data, dItems.Data...)
	}
	if !slices.Equal(run(1), run(5)) {
		t.Error("one thread and five disagree")
	}
}

func TestScoresOffTheScaleAreNotCalibrated(t *testing.T) {
	for _, task := range testjob.Tasks {
		for factor, want := range map[float32]bool{1: true, 0.05: false, 20: false} {
			job := testjob.Bilinear(task, 200, 60, 4)
			if task == scorer.Ranking {
				// Half of the items compared are liked too, which halves the best scale.
				factor /= 2
			}
			kernel.Scale(factor, job.Model.Plain.Items().Data)
			if got, _ := newTaskLoss(job).calibrated(t.Context(), job.Model.Plain, job.Model.Vectors); got != want {
				t.Errorf("%s scores times %v: calibrated is %v", task, factor, got)
			}
		}
	}
}
