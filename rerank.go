package evenhand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/load"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/report"
	"github.com/evenhand-go/evenhand/internal/rerank"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Candidates are the items that any ranker scored for each user. [Rerank] works
// in their storage, so one call at a time may use them.
type Candidates struct {
	inner *load.Scored
	path  string
}

// CandidateOptions say how a file of candidates is read.
type CandidateOptions struct {
	// UserColumn and ItemColumn count if the file has columns of these names.
	UserColumn, ItemColumn, Encoding string
	ScoreColumn                      string `yaml:"score-col" help:"name or number of the candidates' column of scores (default: found by its name)"`
}

// LoadCandidates reads a table of user, item and score, in any order.
func LoadCandidates(ctx context.Context, path string, o CandidateOptions) (_ *Candidates, err error) {
	defer typed(&err)
	inner, err := load.Candidates(ctx, table.Path(path), load.Options{UserCol: o.UserColumn, ItemCol: o.ItemColumn, ValueCol: o.ScoreColumn, Encoding: o.Encoding})
	if err != nil {
		return nil, err
	}
	return &Candidates{inner, path}, nil
}

// NewCandidates takes each list's items as candidates, in any order.
func NewCandidates(ctx context.Context, lists []List) (_ *Candidates, err error) {
	defer typed(&err)
	inner, err := load.NewScored(ctx, len(lists), func(at int) (string, []string, []float32) { return lists[at].User, lists[at].Items, lists[at].Scores })
	if err != nil {
		return nil, err
	}
	return &Candidates{inner: inner}, nil
}

// RerankOptions say what lists must meet. Balance, Protect or Available must be set.
type RerankOptions struct {
	Balance string   `yaml:"balance" help:"column of item groups whose shares are limited, such as seller"`
	Groups  []string `yaml:"groups" help:"the item groups that count (default all)"`
	Protect []string `yaml:"protect" help:"user attributes that lists must not give away; they are estimated for everyone while ranking, in memory only"`
	K       int      `yaml:"k" help:"list length (default 15)"`
	ListLimits
	Method     string  `yaml:"method" help:"prices, for the shares of all lists together, or fair, for FA*IR's test of each list at each depth (default prices)"`
	Alpha      float64 `yaml:"alpha" help:"significance of FA*IR's test; a higher one asks for more (default 0.1)"`
	BestEffort bool    `yaml:"best-effort" help:"make lists even if some limits cannot be met"`
	KeepSeen   bool    `yaml:"keep-seen" help:"let a model's lists repeat a user's own items"`

	Labels LabelOptions
	Seed   uint64
	// Threads limits the cores used; zero uses all.
	Threads int
}

const (
	byPrices, byFAIR = "prices", "fair"
	defaultAlpha     = 0.1
	// protectedCandidates is how many of a model's best items a protected list is chosen from.
	protectedCandidates = 200
)

func (o RerankOptions) method() string { return cmp.Or(strings.ToLower(o.Method), byPrices) }

// Check reports options that are wrong whatever the data.
func (o RerankOptions) Check() error {
	fair := o.method() == byFAIR
	switch {
	case o.Balance == "" && len(o.Protect) == 0 && o.Available == "":
		return invalidf("nothing to re-rank for: give {{balance}} with a column of item groups, {{protect}} with user attributes, or both")
	case !fair && o.method() != byPrices:
		return invalidf("there is no {{method}} %q: choose %s or %s", o.Method, byPrices, byFAIR)
	case !(o.Alpha >= 0 && o.Alpha < 1):
		return invalidf("{{alpha}} is %g: give a significance between 0 and 1, such as 0.1", o.Alpha)
	case fair && (o.Balance == "" || o.Cap != nil || len(o.Protect) > 0):
		return invalidf("{{method}} fair holds the floors of {{balance}}, and takes no {{cap}} or {{protect}}: for those, use {{method}} prices")
	}
	return invalid(o.terms(o.Balance, o.Groups, o.K, "").Check(), o.Labels.Check())
}

// Rerank returns the best lists of the candidates that meet the limits. d gives
// the items' groups, the users' attributes, and the test rows for accuracy. If
// the limits cannot be met, and no best effort was asked for, the result has no
// lists and comes with an error that matches [ErrUnmet].
func Rerank(ctx context.Context, c *Candidates, d *Dataset, o RerankOptions) (_ *Reranking, err error) {
	defer typed(&err)
	if c == nil || c.inner == nil {
		return nil, errors.New("no candidates: make some with LoadCandidates or NewCandidates")
	}
	ctx = WithThreads(ctx, o.Threads)
	r, err := newReranking(ctx, d, o, c.inner.Items, c.path)
	if err != nil {
		return nil, err
	}
	warnUnread(ctx, o, "on candidates, which are listed as they come", "keep-seen")
	r.warn(ctx, c.inner.Notes...)
	r.users, r.data = c.inner.Users, d.inner
	r.warnOfUnknownItems(ctx)
	return r.run(ctx, c.inner.Lists, nil)
}

// Rerank is the function [Rerank] on the model's own scores, for the users of d.
// It draws enough candidates from each group, and none of a user's own items.
func (m *Model) Rerank(ctx context.Context, d *Dataset, o RerankOptions) (_ *Reranking, err error) {
	defer typed(&err)
	switch err := cmp.Or(m.check(), d.check()); {
	case err != nil:
		return nil, err
	case m.inner.Scorer == nil:
		return nil, ErrNoItems
	case m.inner.Task == scorer.Response:
		return nil, fmt.Errorf("%s predicts answers, and makes no lists to re-rank", m.inner.Kind)
	}
	ctx = WithThreads(ctx, o.Threads)
	r, err := newReranking(ctx, d, o, m.inner.Items, m.path)
	if err != nil {
		return nil, err
	}
	source, err := r.sourceOf(ctx, m, d)
	if err != nil {
		return nil, err
	}
	candidates, err := source.Draw(ctx, r.constraints)
	if err != nil {
		return nil, err
	} else if o.KeepSeen {
		return r.run(ctx, candidates, nil)
	}
	return r.run(ctx, candidates, m.inner)
}

// sourceOf returns the model's scores for those of d's users who can get a list.
func (r *Reranking) sourceOf(ctx context.Context, m *Model, d *Dataset) (source rerank.Source, err error) {
	if r.data, err = d.splitAs(ctx, m); err != nil {
		return source, err
	}
	audience, err := m.inner.AudienceOf(ctx, r.data, r.data.Users, nil)
	if err != nil {
		return source, err
	}
	var served []string
	for u := range audience.Users.Len() {
		if audience.Origin(u) != model.None {
			served = append(served, audience.Users.At(u))
		}
	}
	r.users, r.doc.Drawn = audience.Users, true
	if r.warn(ctx, audience.Notes...); served == nil {
		return source, errors.New("no user of the data is in the model, or can be fitted by it: check {{data}}")
	} else if n := audience.Users.Len() - len(served); n > 0 {
		r.warn(ctx, unlisted(n, m.inner))
		r.users = dataset.NewIDs(served)
	}
	stored := r.data.Stored != nil
	if !rerank.Spreads(len(served)) {
		r.data, err = r.data.Fetch(ctx, r.users)
	}
	if err == nil && (r.users != audience.Users || stored && r.data.Stored == nil) {
		audience, err = m.inner.AudienceOf(ctx, r.data, r.users, nil)
	}
	if err != nil {
		return source, err
	}
	return r.sourceFor(ctx, audience)
}

func (r *Reranking) sourceFor(ctx context.Context, audience *model.Audience) (rerank.Source, error) {
	source, err := rerank.NewSource(ctx, audience, r.options.KeepSeen)
	if len(r.options.Protect) > 0 {
		source.Best = protectedCandidates
	}
	return source, err
}

func newReranking(ctx context.Context, d *Dataset, o RerankOptions, items *dataset.IDs, path string) (r *Reranking, err error) {
	if err := cmp.Or(d.check(), o.Check()); err != nil {
		return nil, err
	}
	r = &Reranking{options: o, inputs: append(d.Files(), path, o.Targets, o.PositionWeights, o.Available)}
	if r.constraints, err = rerank.NewConstraints(ctx, d.inner, items, o.terms(o.Balance, o.Groups, o.K, d.options.Encoding)); err != nil {
		return nil, err
	}
	r.doc = report.Reranking{
		Method: o.method(), Balance: o.Balance, Protect: o.Protect, Inferred: len(o.Protect) > 0, MaxPerGroup: o.MaxPerGroup,
		Files: []string{}, Notes: slices.Clone(d.inner.Notes),
	}
	if r.warn(ctx, r.constraints.Warnings...); o.method() != byFAIR {
		warnUnread(ctx, o, "without {{method}} fair", "alpha")
	}
	if len(o.Protect) == 0 {
		warnUnread(ctx, o.Labels, "without {{protect}}", "holdout", "simulate-known")
	}
	return r, nil
}

func (r *Reranking) warn(ctx context.Context, messages ...string) {
	warn(ctx, messages...)
	r.doc.Notes = append(r.doc.Notes, messages...)
}

func (r *Reranking) warnOfUnknownItems(ctx context.Context) {
	if r.options.Balance == "" {
		return
	}
	var unknown []string
	items, known := r.constraints.Items, r.data.ItemTable
	index, _ := items.Match(known.IDs)
	for item, row := range index {
		if row < 0 {
			unknown = append(unknown, items.At(item))
		}
	}
	if unknown != nil {
		r.warn(ctx, fmt.Sprintf("%s lacks %s of the candidates: %s. They may be listed, and count in no group, so no cap holds for them.",
			known.Name, dataset.Count(len(unknown), "item"), table.List(unknown, 5)))
	}
}

// run makes the lists. source is the candidates' model if they hide the test rows.
func (r *Reranking) run(ctx context.Context, candidates rank.Lists, source *model.Model) (_ *Reranking, err error) {
	r.tested = r.data.Sizes()[2] > 0
	o := rerank.Options{BestEffort: r.options.BestEffort, Compared: r.compared()}
	if r.doc.Method == byFAIR {
		o.Alpha = cmp.Or(r.options.Alpha, defaultAlpha)
	}
	if len(r.options.Protect) > 0 {
		if candidates, err = candidates.Gather(); err == nil {
			r.data, err = r.data.Fetch(ctx, r.users)
		}
		if err != nil {
			return nil, err
		}
		var warnings []string
		o.Attributes, warnings, err = r.options.Labels.Estimate(ctx, r.data.Align(r.users, nil), rerank.BestItems(candidates.Held), r.options.Protect, r.options.Seed)
		if r.warn(ctx, warnings...); err != nil {
			return nil, err
		}
	}
	result, err := rerank.Run(ctx, candidates, r.constraints, o)
	if err != nil {
		return nil, err
	}
	if r.doc.Result = result; result.Lists == nil {
		return r, fmt.Errorf("%w: %s Loosen the limits, give more candidates, or add {{best-effort}} for the nearest lists", ErrUnmet, strings.Join(result.Unmet, " "))
	}
	if r.warn(ctx, result.Unmet...); result.Short > 0 {
		r.warn(ctx, fmt.Sprintf("Short lists: %s of %s have fewer than %d items, for want of candidates that may be listed. Shares are of the slots that are filled.",
			report.Count(result.Short), report.Count(result.Users), result.K))
	}
	if err := r.compare(ctx, o, source); err != nil {
		return nil, err
	}
	return r, nil
}
