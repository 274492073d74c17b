package evenhand

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/exposure"
	"github.com/evenhand-go/evenhand/internal/metric"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/report"
	"github.com/evenhand-go/evenhand/internal/rerank"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// DefaultK is the length of a list, unless another is asked for.
const DefaultK = metric.DefaultK

// List is one user's recommendations, best first.
type List struct {
	User   string
	Items  []string
	Scores []float32
	// Personalised is false for a new user with no item that the model knows.
	Personalised bool
}

// Recommend returns the best k items for each user of d, without the user's own
// items in d. A user whom the model does not know is fitted from those items
// and then filtered; a model that cannot do that, such as an imported one,
// gives that user an empty list.
func (m *Model) Recommend(ctx context.Context, d *Dataset, k int) (_ []List, err error) {
	defer typed(&err)
	if err := cmp.Or(m.check(), d.check()); err != nil {
		return nil, err
	}
	if k < 1 {
		return nil, invalidf("{{k}} is %d: give a list length of 1 or more", k)
	}
	r, err := m.NewRecommender(ctx, d, RecommenderOptions{K: k})
	if err != nil {
		return nil, err
	}
	lists := make([]List, 0, r.audience.Users.Len())
	if err := r.eachList(ctx, func(list List) error { lists = append(lists, list); return nil }); err != nil {
		return nil, err
	}
	return lists, nil
}

// RecommenderOptions say which lists a [Recommender] gives.
type RecommenderOptions struct {
	// K is the length of a list; the default is 15.
	K int
	// KeepSeen allows a user's own items in the list.
	KeepSeen bool
	// Available, if set, is a file of the only items that may be listed.
	Available string
	// Refit fits the users that the model knows to their rows too, like new ones.
	Refit bool
	// User narrows the data's users to this one.
	User string
	// Balance and Groups name the item groups of [Recommender.Exposure]. The
	// default is those that the model was balanced for, else groups or genres.
	Balance string
	Groups  []string
}

// ErrNoItems is the answer of a model of user vectors alone to a call for scores.
var ErrNoItems = model.ErrNoItems

// Size returns the numbers of users and items that the model knows.
func (m *Model) Size() (users, items int) {
	d := m.inner.Describe()
	return d.Users, d.Items
}

// Checksum names the file that the model was loaded from, and is otherwise empty.
func (m *Model) Checksum() string { return m.inner.Checksum }

// FitsNewUsers reports whether the model can make a vector from a history.
func (m *Model) FitsNewUsers() bool { return m.inner.CanEncode() == nil }

// Recommender gives lists, vectors and predictions for one [Profile] at a time.
// It keeps the users' histories and none of their attributes, and is safe for
// concurrent use.
type Recommender struct {
	model    *model.Model
	options  RecommenderOptions
	audience *model.Audience
	exposure *exposure.Counter
	width    int
	// available marks the items that may be listed; nil means all.
	available []bool
	// origins counts the data's users by where their vectors come from.
	origins map[model.Origin]int
	average func() []float32
	// Each pool holds the scratch space of one goroutine.
	rankers, passes, predictors, foldIns sync.Pool
}

// NewRecommender returns a recommender for the users of d, which may be nil. It
// warns of rows left out, of new users, and if K is set, of a model that was
// balanced for other lists.
func (m *Model) NewRecommender(ctx context.Context, d *Dataset, o RecommenderOptions) (r *Recommender, err error) {
	defer typed(&err)
	if err := m.check(); err != nil {
		return nil, err
	}
	if o.K < 0 {
		return nil, invalidf("{{k}} is %d: give a list length of 1 or more", o.K)
	}
	inner := m.inner
	r = &Recommender{
		model: inner, options: o, width: inner.ExportedDim(), average: sync.OnceValue(inner.Average),
		audience: &model.Audience{Users: dataset.NewIDs(nil)}, origins: map[model.Origin]int{},
	}
	r.options.K = cmp.Or(o.K, DefaultK)
	// Only lists leave out what is not available.
	if o.Available != "" && inner.Scorer != nil {
		if err := r.readAvailable(ctx, d); err != nil {
			return nil, err
		}
	} else if balanced, _ := inner.Balanced(); balanced.Available > 0 && o.K > 0 {
		warnf(ctx, "The model was balanced among %s available items, so without {{available}} its lists may be less even.", report.Count(balanced.Available))
	}
	listing := sync.OnceValue(func() scorer.Scorer { return scorer.Only(inner.Scorer, r.available) })
	// No pool is used without a check that the model can fill it.
	r.rankers.New = func() any { return scorer.NewRanker(listing(), 1) }
	r.passes.New = func() any { return inner.Scorer.NewPass() }
	r.predictors.New = func() any { p, _ := inner.NewPredictor(); return p }
	r.foldIns.New = func() any { f, _ := inner.NewFoldIn(); return f }
	if inner.Scorer != nil && !o.KeepSeen && (d.check() != nil || d.inner.Sizes()[0] == 0) {
		warn(ctx, "With no interactions in {{data}}, a list may hold the user's own items, unless the caller excludes them.")
	}
	if d.check() != nil {
		return r, nil
	}
	warnUnread(ctx, d.options, "here, since a user's history is all of their rows", "split", "split-by", "test-after")
	if r.audience, err = inner.AudienceOf(ctx, d.inner, d.inner.Users, r.available); err != nil {
		return nil, err
	}
	if warn(ctx, r.audience.Notes...); o.User != "" {
		if r.audience, err = r.audience.Only(o.User); err != nil {
			return nil, err
		}
	}
	if balanced, ok := inner.Balanced(); ok && o.K > 0 && (balanced.K != o.K || balanced.KeepSeen != o.KeepSeen) {
		warnf(ctx, "The model was balanced for other lists ({{k}} %d {{keep-seen}}=%t), so these may be less even.", balanced.K, balanced.KeepSeen)
	}
	if r.countOrigins(ctx); o.Refit {
		r.audience = r.audience.Refitted()
	}
	return r, r.countExposure(d.inner)
}

func (r *Recommender) readAvailable(ctx context.Context, d *Dataset) error {
	var encoding string
	if d != nil {
		encoding = d.options.Encoding
	}
	available, warnings, err := rerank.ReadAvailable(ctx, r.options.Available, encoding, r.model.Items)
	warn(ctx, warnings...)
	r.available = available
	return err
}

func (r *Recommender) countOrigins(ctx context.Context) {
	for u := range r.audience.Users.Len() {
		r.origins[r.audience.Origin(u)]++
	}
	if n := r.origins[model.Encoded]; n > 0 {
		warnf(ctx, "New users, fitted from their rows: %s.", report.Count(n))
	}
	if n := r.origins[model.Average]; n > 0 {
		warnf(ctx, "New users with no item that the model knows, who are taken for the average user and so not personalised: %s.", report.Count(n))
	}
	if n := r.origins[model.None]; n > 0 {
		warn(ctx, unlisted(n, r.model))
	}
}

func unlisted(users int, m *model.Model) string {
	return fmt.Sprintf("Users who get no list: %s. They are not in the model, and %v.", report.Count(users), m.CanEncode())
}

// eachList hands visit the list of each user of the data.
func (r *Recommender) eachList(ctx context.Context, visit func(List) error) error {
	stage := progress.Begin(ctx, "recommend", r.audience.Users.Len())
	defer stage.End()
	return r.audience.EachLists(ctx, r.options.K, r.options.KeepSeen, func(first int, lists [][]rank.Entry) error {
		for at, entries := range lists {
			origin := r.audience.Origin(first + at)
			if err := visit(r.list(r.audience.Users.At(first+at), entries, origin == model.Stored || origin == model.Encoded)); err != nil {
				return err
			}
		}
		stage.Advance(len(lists))
		return ctx.Err()
	})
}

func (r *Recommender) list(user string, entries []rank.Entry, personalised bool) List {
	return newList(user, r.model.Items, entries, personalised)
}

func newList(user string, items *dataset.IDs, entries []rank.Entry, personalised bool) List {
	list := List{user, make([]string, len(entries)), make([]float32, len(entries)), personalised}
	for place, entry := range entries {
		list.Items[place], list.Scores[place] = items.At(int(entry.Item)), entry.Score
	}
	return list
}

// Predict returns a rating, the chance of a right answer, or a ranking score. ok
// is false unless the model has a training row for the user and for the item.
func (r *Recommender) Predict(user, item string) (prediction float32, ok bool) {
	if r.model.Scorer == nil {
		return 0, false
	}
	predictor := r.predictors.Get().(*model.Predictor)
	defer r.predictors.Put(predictor)
	return predictor.Predict(user, item)
}

// HasItem reports whether the model can score the item.
func (r *Recommender) HasItem(item string) bool {
	if r.model.Items == nil {
		return false
	}
	_, ok := r.model.Items.Index(item)
	return ok
}
