package adversarial

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/nn/gradcheck"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/testenv/testjob"
)

// brief has settings for tests of what does not depend on convergence.
func brief() userside.Settings {
	return userside.Settings{FilterSteps: 6, FilterBatch: 48, FilterHidden: new(4), DiscriminatorHidden: 6, DiscriminatorSteps: 1}
}

func startTrainer(t *testing.T, a variant, job userside.Job) *trainer {
	t.Helper()
	g, err := newTrainer(t.Context(), job, a.configFor(job))
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestTrainerGradients(t *testing.T) {
	for _, a := range variants {
		for _, form := range []string{"items", "filter", "all", "wide", "alone", "raw"} {
			if a.graph && form == "all" {
				continue
			}
			t.Run(a.name+" "+form, func(t *testing.T) {
				job := testjob.Bilinear(scorer.Rating, 60, 20, 5)
				job.Settings = brief()
				job.Settings.Keep, job.Settings.Lambda1, job.Settings.FilterRate = 3, new(0.7), 0.05
				switch form {
				case "wide":
					job.Model.SetItemSide(opaqueScorer{job.Model.Plain}, nil)
				case "alone":
					job.Model.SetItemSide(nil, nil)
				case "raw":
					job.Settings.NoWhiten = true
				default:
					job.Settings.Train = form
				}
				checkGradient(t, startTrainer(t, a, job))
			})
		}
	}
}

func checkGradient(t *testing.T, g *trainer) {
	ctx := parallel.WithThreads(t.Context(), 1)
	// Training first moves the layers that start at zero.
	if err := g.train(ctx); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(g.draw(ctx, 1), g.advance(ctx)); err != nil {
		t.Fatal(err)
	}
	weights := g.weights(g.parts)
	loss := func() float64 {
		for _, w := range weights {
			clear(w.Grads)
		}
		err := g.forward(ctx)
		decay, decayErr := g.taskGradient(ctx)
		opposed, opposedErr := g.adversaryGradient(ctx)
		penalty, backwardErr := g.backward(ctx)
		task, taskErr := g.decoder.value(ctx, g.sample(), g.code.Slice(0, g.batch.start[1]))
		if err := errors.Join(err, decayErr, opposedErr, backwardErr, taskErr); err != nil {
			t.Fatal(err)
		}
		return g.lambda1*task + decay + opposed + penalty
	}
	for i, w := range weights {
		loss()
		gradcheck.Check(t, fmt.Sprint("block ", i), w.Values, w.Grads, loss)
	}
	if g.moves != nil {
		loss()
		gradcheck.Check(t, "inputs", g.x.Data, g.dx.Data, loss)
	}
}

func TestFilterGivesTheCodersOutput(t *testing.T) {
	job := testjob.Bilinear(scorer.Response, 60, 20, 5)
	job.Settings = brief()
	job.Settings.FilterRate = 0.05
	g := startTrainer(t, comFair, job)
	if err := g.train(t.Context()); err != nil {
		t.Fatal(err)
	}
	fix, _ := g.fix(t.Context())
	g.coder.forward(&g.code, g.inputs, []int{0, 1})
	want := newBackMap(fix.Filter.Back)
	want.forward(g.code)
	got := fix.Filter.ApplyBlock(job.Model.Vectors)
	kernel.Axpy(-1, want.vectors.Data, got.Data)
	if off := linalg.RootMeanSquare(got.Data); off > 1e-5 {
		t.Errorf("the stored filter is off by %v", off)
	}
}

// largestCorrelation returns that of the users' first coordinate, which gives
// the first attribute away, with any coordinate of after.
func largestCorrelation(before, after kernel.Matrix, users []int32) float64 {
	centred := func(m kernel.Matrix, j int) []float32 {
		x := m.Gather(users).Columns(j, j+1).Data
		mean := kernel.Sum(x) / float32(len(x))
		for i := range x {
			x[i] -= mean
		}
		kernel.Scale(float32(1/math.Sqrt(float64(kernel.Dot(x, x)))), x)
		return x
	}
	var largest float64
	for j := range after.Cols {
		largest = max(largest, math.Abs(float64(kernel.Dot(centred(before, 0), centred(after, j)))))
	}
	return largest
}

func TestAdversariesHideTheAttributeOfUnlabelledUsers(t *testing.T) {
	job := testjob.Bilinear(scorer.Rating, 1500, 40, 4)
	job.Labels = job.Labels[:1]
	job.Settings = userside.Settings{FilterSteps: 200, FilterBatch: 256, FilterRate: 0.02, FilterHidden: new(8), DiscriminatorHidden: 8}
	var hidden []int32
	for u, class := range job.Labels[0].Of {
		if class == dataset.Unknown {
			hidden = append(hidden, int32(u))
		}
	}
	loss, everyone := newTaskLoss(job), rowSample{users: dataset.UpTo[int32](1500)}
	for _, a := range variants {
		fix, after := testjob.Repair(t, t.Context(), a.fit, job)
		if r := largestCorrelation(job.Model.Vectors, after.Vectors, hidden); r > 0.3 {
			t.Errorf("%s left a correlation of %.2f with the telling coordinate", a.name, r)
		}
		// Item means alone give about 0.9, and all but the telling coordinate 0.45.
		if value, _ := loss.value(t.Context(), after.Scorer, everyone, after.Vectors, 1); value > 0.65 {
			t.Errorf("%s raised the loss to %.2f", a.name, value)
		}
		if fix.Inferred != (a.name == "fairgnn") {
			t.Errorf("%s: Inferred is %v", a.name, fix.Inferred)
		}
	}
}

func TestAdversariesDifferAndRepeat(t *testing.T) {
	job := testjob.Bilinear(scorer.Ranking, 300, 30, 6)
	job.Settings = brief()
	var seen [][]float32
	for _, a := range variants {
		run := func(threads int) []float32 {
			fix, after := testjob.Repair(t, parallel.WithThreads(t.Context(), threads), a.fit, job)
			return slices.Concat(after.Vectors.Data, fix.Items.Data)
		}
		one := run(1)
		if !slices.Equal(one, run(4)) {
			t.Errorf("%s differs between one thread and four", a.name)
		}
		if slices.ContainsFunc(seen, func(other []float32) bool { return slices.Equal(one, other) }) {
			t.Errorf("%s gives the result of another method", a.name)
		}
		seen = append(seen, one)
	}
}

func TestAdversariesOnOddModels(t *testing.T) {
	cases := map[string]struct {
		dim        int
		change     func(*userside.Job)
		keepsItems bool
		note       string
	}{
		"one dimension":  {dim: 1, change: func(*userside.Job) {}},
		"200 dimensions": {dim: 200, change: func(*userside.Job) {}},
		"low rank": {dim: 8, change: func(j *userside.Job) {
			j.Model.Vectors = linalg.Product(j.Model.Vectors.Columns(0, 2), testjob.Normal(random.New(1, "rank", 0), 2, 8, 1))
		}},
		"tiny vectors": {dim: 4, change: func(j *userside.Job) { kernel.Scale(1e-6, j.Model.Vectors.Data) }},
		"wide filter": {dim: 4, change: func(j *userside.Job) {
			j.Settings.Keep, j.Settings.NoWhiten, j.Settings.FilterNoise = 99, true, new(0.0)
		}},
		"linear": {dim: 4, change: func(j *userside.Job) { j.Settings.FilterHidden = new(0) }},
		"zero lambdas": {dim: 4, change: func(j *userside.Job) {
			j.Settings.Lambda1, j.Settings.Lambda2, j.Settings.Lambda3 = new(0.0), new(0.0), new(0.0)
		}},
		"few labels":    {dim: 4, change: func(j *userside.Job) { copy(j.Labels[1].Of[12:], slices.Repeat([]int16{dataset.Unknown}, 400)) }},
		"sampled":       {dim: 4, change: func(j *userside.Job) { j.Settings.FilterSteps = 2 }, note: "a sample of"},
		"vectors alone": {dim: 4, change: func(j *userside.Job) { j.Model.SetItemSide(nil, nil) }, keepsItems: true},
		"no rows":       {dim: 4, change: func(j *userside.Job) { j.Train = dataset.Rows{} }, keepsItems: true},
		"imported":      {dim: 4, change: func(j *userside.Job) { j.Model.Source = &model.Source{} }, keepsItems: true},
		"uncalibrated": {dim: 4, keepsItems: true, note: "not on the scale", change: func(j *userside.Job) {
			j.Model.Source, j.Settings.Train = &model.Source{}, "items"
			kernel.Scale(50, j.Model.Vectors.Data)
		}},
	}
	for name, c := range cases {
		for _, a := range variants {
			t.Run(name+" "+a.name, func(t *testing.T) {
				job := testjob.Bilinear(scorer.Rating, 120, 20, c.dim)
				job.Settings = brief()
				c.change(&job)
				clear(job.Model.Vectors.Row(4))
				fix, after := testjob.Repair(t, t.Context(), a.fit, job)
				if after.Vectors.Cols != c.dim || !model.IsZero(after.Vectors.Row(4)) || model.IsZero(after.Vectors.Row(5)) {
					t.Errorf("rows 4 and 5 became %v and %v", after.Vectors.Row(4), after.Vectors.Row(5))
				}
				if (fix.Items.Rows == 0) != c.keepsItems || !strings.Contains(strings.Join(fix.Notes, " "), c.note) {
					t.Errorf("got %d item rows and the notes %q", fix.Items.Rows, fix.Notes)
				}
			})
		}
	}
}

func TestTrainChoosesWhatMoves(t *testing.T) {
	for train, want := range map[string][2]bool{"filter": {true, false}, "items": {true, true}, "all": {false, true}} {
		job := testjob.Bilinear(scorer.Rating, 120, 20, 4)
		job.Settings = brief()
		job.Settings.Train = train
		fix, _ := testjob.Repair(t, t.Context(), fairLISA.fit, job)
		if got := [2]bool{fix.Filter != nil, fix.Items.Rows > 0}; got != want {
			t.Errorf("{{train}} %s: has a filter, has items = %v", train, got)
		}
	}
}

func TestAdversarialErrorsNameTheFlag(t *testing.T) {
	for _, c := range []struct {
		method   variant
		settings userside.Settings
		want     string
	}{
		{fairLISA, userside.Settings{Train: "users"}, "{{train}}"},
		{fairGo, userside.Settings{Train: "all"}, "{{train}} all"},
		{fairGNN, userside.Settings{NoInfer: true}, "{{no-infer}}"},
		{comFair, userside.Settings{Lambda3: new(1.0)}, "{{lambda3}}"},
		{fairLISA, userside.Settings{Lambda2: new(-1.0)}, "{{lambda2}}"},
		{fairLISA, userside.Settings{FilterRate: math.NaN()}, "{{filter-rate}}"},
		{fairLISA, userside.Settings{Keep: -1}, "{{keep}}"},
		{fairLISA, userside.Settings{FilterRate: 30, FilterSteps: 20}, "diverged: lower {{filter-rate}}"},
		{fairGo, userside.Settings{DiscriminatorHidden: 4096, FilterHidden: new(1 << 13)}, "{{filter-hidden}}"},
		{fairGo, userside.Settings{FilterRate: 1e6, FilterSteps: 20}, "diverged: lower {{filter-rate}}"},
	} {
		job := testjob.Bilinear(scorer.Rating, 120, 20, 4)
		job.Settings = c.settings
		err := errors.Join(c.settings.Check(), c.method.check(c.settings))
		if err == nil {
			_, err = c.method.fit(t.Context(), job)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", c.method.name, err, c.want)
		}
	}
}

func TestAdversaryStopsWhenCancelled(t *testing.T) {
	g := startTrainer(t, fairLISA, testjob.Bilinear(scorer.Rating, 120, 20, 4))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := g.train(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkAdversarial(b *testing.B) {
	job := testjob.Bilinear(scorer.Rating, 6000, 400, 64)
	for _, a := range variants {
		b.Run(a.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := a.fit(b.Context(), job); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
