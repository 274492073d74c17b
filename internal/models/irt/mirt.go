package irt

import (
	"context"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/models/training"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

const (
	// mostAbilities bounds the covariance matrix that is kept for each user.
	mostAbilities = 32
	// mirtMomentum speeds EM up: it creeps where users have few answers.
	mirtMomentum = 0.7
)

// In mirtDefaults, decay is the precision of the prior on all but an item's first
// slope. Newton's steps need no rate.
func mirtDefaults() training.Schedule {
	return training.Schedule{Name: "mirt", Dim: 4, Epochs: 30, Decay: 20, CheckEvery: 3, Noise: 2e-4}
}

// Multidimensional is the multidimensional logistic model, P(right) = sigmoid(a·θ + d).
// Its scorer is a Bilinear whose item rows are [a, d].
func Multidimensional() scorer.Kind {
	return scorer.Kind{
		Name: "mirt", Task: scorer.Response, Stops: true, Reads: []string{"dim", "epochs", "decay"},
		Fit: fitMIRT, LoadScorer: scorer.LoadBilinear, LoadEncoder: loadMIRTEncoder,
	}
}

func fitMIRT(ctx context.Context, p scorer.Problem) (scorer.Fitted, error) {
	plan := mirtDefaults().With(p.Settings)
	plan.Rate = 0 // so that a divergence is not blamed on it
	if plan.Dim > mostAbilities {
		return scorer.Fitted{}, fmt.Errorf("mirt takes at most %d traits, not %d: lower {{dim}}", mostAbilities, plan.Dim)
	}
	if err := training.CheckMemory("dim", (p.Train.Users()+p.Items)*plan.Dim*plan.Dim); err != nil {
		return scorer.Fitted{}, err
	}
	fit, err := newMIRTFit(ctx, p, plan)
	if err != nil {
		return scorer.Fitted{}, err
	}
	stoppedAt, err := plan.Descend(ctx, p, fit)
	if err != nil {
		return scorer.Fitted{}, err
	}
	encoder := newMIRTEncoder(fit.items.Clone())
	vectors, err := training.EncodeUsers(ctx, encoder, p.Train, plan.Dim)
	return scorer.Fitted{Vectors: vectors, Scorer: scorer.NewBilinear(fit.items), Encoder: encoder, StoppedAt: stoppedAt}, err
}

// mirtFit maximises a lower bound on the marginal likelihood of the items, in
// which each user's posterior is normal: variational EM.
type mirtFit struct {
	*mirtEncoder
	byUser, byItem, valid dataset.Rows
	// means holds a row [mean, 1] per user, and covariances a flattened matrix.
	means, covariances kernel.Matrix
	velocity           kernel.Matrix
	decay              float32
	solvers            *parallel.Scratch[*userSolver]
}

// newMIRTFit starts from a rough irt fit, with small random slopes on the
// other abilities, so that the first one stays the general ability.
func newMIRTFit(ctx context.Context, p scorer.Problem, plan training.Schedule) (*mirtFit, error) {
	const roughEpochs, startingSlope = 4, 0.15
	rough, err := Calibrate(progress.Muted(ctx), p.Train, p.Items, Options{Epochs: roughEpochs})
	if err != nil {
		return nil, err
	}
	dim := plan.Dim
	table := kernel.NewMatrix(p.Items, dim+1)
	rng := random.New(p.Seed, "mirt slopes", 0)
	for item := range p.Items {
		row := table.Row(item)
		row[0], row[dim] = float32(rough.Items[item].Slope), float32(rough.Items[item].Intercepts[0])
		for k := 1; k < dim; k++ {
			row[k] = startingSlope * float32(rng.NormFloat64())
		}
	}
	f := &mirtFit{
		mirtEncoder: newMIRTEncoder(table), byUser: p.Train, byItem: p.Train.TransposedOn(parallel.Threads(ctx), p.Items), valid: p.Valid,
		means:       kernel.NewMatrix(p.Train.Users(), dim+1),
		covariances: kernel.NewMatrix(p.Train.Users(), dim*dim),
		velocity:    kernel.NewMatrix(p.Items, dim+1),
		decay:       float32(plan.Decay),
	}
	f.solvers = parallel.NewScratch(ctx, f.newSolver)
	for u := range f.means.Rows {
		ability, _ := rough.Ability(u)
		f.means.Row(u)[0], f.means.Row(u)[dim] = float32(ability), 1
	}
	return f, f.moveUsers(ctx)
}

func (f *mirtFit) Shared() [][]float32 { return [][]float32{f.items.Data} }

func (f *mirtFit) Validate(ctx context.Context) (float64, error) {
	return training.LogLoss(ctx, scorer.NewBilinear(f.items), f.means, f.valid)
}

func (f *mirtFit) Epoch(ctx context.Context, _ uint64, _ float32) error {
	if err := parallel.For(ctx, f.items.Rows, 1, func(worker, item, _ int) {
		f.moveItem(&f.solvers.Of(worker).expectation, item)
	}); err != nil {
		return err
	}
	return f.moveUsers(ctx)
}

func (f *mirtFit) moveUsers(ctx context.Context) error {
	return parallel.For(ctx, f.means.Rows, 128, func(worker, lo, hi int) {
		solver := f.solvers.Of(worker)
		for u := lo; u < hi; u++ {
			move := solver.step(f.byUser.Items(u), f.byUser.Values(u), f.means.Row(u), f.covariances.Row(u))
			training.Shorten(move, 1)
			kernel.Axpy(1, move, f.means.Row(u))
		}
	})
}

// moveItem takes one Newton step, with momentum. For residuals r, curvatures w
// and users with means m and covariances S, the gradient is Σ r·m − Σ w·S·a and
// the negated Hessian Σ w·(m·mᵀ + S), before the priors.
func (f *mirtFit) moveItem(e *expectation, item int) {
	dim, row, users := f.dim(), f.items.Row(item), f.byItem.Items(item)
	e.expect(users, f.byItem.Values(item), row, f.means, f.outers.Row(item), f.covariances)
	move, hessian, doubt := make([]float32, dim+1), kernel.NewMatrix(dim+1, dim+1), kernel.NewMatrix(dim, dim)
	kernel.GatherAxpy(move, e.residuals, f.means, users)
	kernel.GatherOuter(hessian, e.curvatures, f.means, users)
	kernel.GatherAxpy(doubt.Data, e.curvatures, f.covariances, users)
	for k := range dim {
		move[k] -= kernel.Dot(doubt.Row(k), row)
		kernel.Axpy(1, doubt.Row(k), hessian.Row(k))
	}
	for k, v := range row {
		centre, precision := float32(0), f.decay
		switch k {
		case 0:
			centre, precision = 1, slopePrecision
		case dim:
			precision = interceptPrecision
		}
		move[k] += precision * (centre - v)
		hessian.Row(k)[k] += precision
	}
	if !kernel.Cholesky(hessian) {
		return // no answers and no prior: nothing says where to go
	}
	kernel.CholeskySolve(hessian, move)
	velocity := f.velocity.Row(item)
	kernel.Scale(mirtMomentum, velocity)
	kernel.Axpy(1, move, velocity)
	training.Shorten(velocity, 1)
	kernel.Axpy(1, velocity, row)
	f.refresh(item)
}
