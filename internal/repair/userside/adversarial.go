package userside

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/setting"
)

// adversarial says how one paper plays the game of filter and discriminators.
type adversarial struct {
	name string
	// defaultLambda2 and defaultLambda3 are the tuned weights. A method whose
	// defaultLambda3 is 0 has no third term.
	defaultLambda2, defaultLambda3 float64
	// composed averages a filter per attribute, and subsets makes each step use
	// a random subset of those filters and of their discriminators.
	composed, subsets bool
	// graph filters the items too, and judges each user's neighbourhood.
	graph bool
	// estimates trains the discriminators on estimated labels for everyone, and
	// puts a covariance penalty in the place of the entropy.
	estimates bool
}

// fairLISA is the method of Zhang et al. (NeurIPS 2023).
func fairLISA() adversarial {
	return adversarial{name: "fairlisa", defaultLambda2: 6, defaultLambda3: 3}
}

// comFair is the method of Bose and Hamilton (ICML 2019).
func comFair() adversarial {
	return adversarial{name: "comfair", defaultLambda2: 15, composed: true, subsets: true}
}

// fairGo is the method of Wu et al. (WWW 2021).
func fairGo() adversarial {
	return adversarial{name: "fairgo", defaultLambda2: 1.5, composed: true, graph: true}
}

// fairGoLISA is fairGo with fairLISA's entropy on both inputs.
func fairGoLISA() adversarial {
	return adversarial{name: "fairgo+fairlisa", defaultLambda2: 1.5, defaultLambda3: 0.75, composed: true, graph: true}
}

// fairGNN is the method of Dai and Wang (WSDM 2021).
func fairGNN() adversarial {
	return adversarial{name: "fairgnn", defaultLambda2: 6, defaultLambda3: 1, estimates: true}
}

func (a adversarial) method() Method { return Method{Name: a.name, Fit: a.fit} }

func (a adversarial) fit(ctx context.Context, job Job) (Fix, error) {
	r, err := a.rulesFor(job)
	if err != nil {
		return Fix{}, err
	}
	g, err := newGame(ctx, job, r)
	if err != nil {
		return Fix{}, err
	}
	if err = g.play(ctx); errors.Is(err, linalg.ErrNotFinite) || errors.Is(err, errLossGrew) {
		return Fix{}, fmt.Errorf("%s diverged: lower --filter-rate (now %g), or else --discriminator-rate (%g) or --lambda2 (%g)",
			a.name, r.rate, r.criticRate, r.lambda2)
	} else if err != nil {
		return Fix{}, err
	}
	return g.fix(ctx)
}

// rules are a method with its settings resolved.
type rules struct {
	adversarial
	lambda1, lambda2, lambda3   float64
	neighbourWeight, itemDecay  float64
	rate, noise, criticRate     float64
	steps, hidden, batch, rows  int
	criticSteps, criticHidden   int
	trainItems, trainUsers      bool
	equalAttributes, whitenCode bool
}

func (a adversarial) rulesFor(job Job) (rules, error) {
	s := job.Settings
	rows := 1 << 15
	if _, cheap := job.Model.Plain.(*scorer.Bilinear); !cheap {
		rows = 1 << 13
	}
	r := rules{
		adversarial: a,
		lambda1:     setting.Or(s.Lambda1, 1),
		lambda2:     setting.Or(s.Lambda2, a.defaultLambda2),
		lambda3:     setting.Or(s.Lambda3, a.defaultLambda3),

		neighbourWeight: setting.Or(s.NeighbourWeight, 0.5),
		itemDecay:       setting.Or(s.ItemDecay, 1),
		equalAttributes: s.EqualAttributes,
		whitenCode:      !s.NoWhiten,

		steps:  cmp.Or(s.FilterSteps, 400),
		rate:   cmp.Or(s.FilterRate, 0.005),
		hidden: setting.Or(s.FilterHidden, 32),
		noise:  setting.Or(s.FilterNoise, 0.6),
		batch:  cmp.Or(s.FilterBatch, 512),
		rows:   cmp.Or(s.FilterRows, rows),

		criticSteps:  cmp.Or(s.DiscriminatorSteps, 2),
		criticRate:   cmp.Or(s.DiscriminatorRate, 0.01),
		criticHidden: cmp.Or(s.DiscriminatorHidden, 32),
	}
	switch s.Train {
	case "":
		r.trainItems = job.Model.Kind != model.Imported
	case "filter":
	case "items":
		r.trainItems = true
	case "all":
		r.trainItems, r.trainUsers = true, true
	default:
		return r, fmt.Errorf("--train is %q: choose filter, items or all", s.Train)
	}
	switch {
	case a.graph && r.trainUsers:
		return r, fmt.Errorf("%s filters frozen vectors, so it has no --train all: use --train items, or --method fairlisa", a.name)
	case a.estimates && s.NoInfer:
		return r, fmt.Errorf("%s estimates the attributes of users who withheld them, which --no-infer forbids: use --method fairlisa", a.name)
	case a.defaultLambda3 == 0 && r.lambda3 != 0:
		return r, fmt.Errorf("%s has no term for --lambda3 to weight: leave it out, or use --method fairlisa or fairgo+fairlisa", a.name)
	}
	return r, r.checkRanges(s.Keep)
}

func (r rules) checkRanges(keep int) error {
	for _, c := range []struct {
		flag             string
		value, low, high float64
	}{
		{"keep", float64(keep), 0, math.MaxInt32},
		{"lambda1", r.lambda1, 0, 1e6},
		{"lambda2", r.lambda2, 0, 1e6},
		{"lambda3", r.lambda3, 0, 1e6},
		{"neighbour-weight", r.neighbourWeight, 0, 1e6},
		{"item-decay", r.itemDecay, 0, 1e6},
		{"filter-steps", float64(r.steps), 1, 1e7},
		{"filter-rate", r.rate, 0, 1e6},
		{"filter-hidden", float64(r.hidden), 0, 4096},
		{"filter-noise", r.noise, 0, 100},
		{"filter-batch", float64(r.batch), 16, 1 << 16},
		{"filter-rows", float64(r.rows), 1, math.MaxInt32},
		{"discriminator-steps", float64(r.criticSteps), 1, 1000},
		{"discriminator-rate", r.criticRate, 0, 1e6},
		{"discriminator-hidden", float64(r.criticHidden), 1, 4096},
	} {
		if !(c.value >= c.low && c.value <= c.high) {
			return fmt.Errorf("--%s is %g: give a number from %.0f to %.0f", c.flag, c.value, c.low, c.high)
		}
	}
	return nil
}

// codeWidth returns the default width of the code. The leak that escapes a fit
// to l labels grows with width/l. A code of full rank could be inverted, whatever
// the filter learned.
func codeWidth(job Job, rank int) int {
	fewest := math.MaxInt
	for _, attribute := range job.Labels {
		known := 0
		for _, class := range attribute.Of {
			if class != dataset.Unknown {
				known++
			}
		}
		fewest = min(fewest, known)
	}
	width := math.Sqrt(float64(fewest)) / 7
	return max(min(int(math.Round(width)), 32, rank-1), 1)
}
