package evenhand

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/audit"
	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/report"
	"github.com/evenhand-go/evenhand/internal/rerank"
)

// comparedUsers is the most users whose lists are audited before and after.
const comparedUsers = 30_000

func (r *Reranking) compared() []int32 {
	if !r.tested && len(r.options.Protect) == 0 {
		return nil
	}
	return random.Thin(dataset.UpTo[int32](r.users.Len()), comparedUsers, random.NewStream(r.options.Seed, "compared users", 0))
}

// compare measures the accuracy, and the leak among the users whose labels were not seen.
func (r *Reranking) compare(ctx context.Context, o rerank.Options, source *model.Model) error {
	var after [][]rank.Entry
	for _, u := range o.Compared {
		after = append(after, r.doc.Lists[u])
	}
	if err := r.compareAccuracy(ctx, o, after, source); err != nil || len(r.options.Protect) == 0 {
		return err
	}
	var keys []string
	for _, name := range r.options.Protect {
		keys = append(keys, "list_leak."+name)
	}
	heldOut := func(user string) bool { return !r.options.Labels.Visible(user, r.options.Seed) }
	changes, err := r.audited(ctx, o.Compared, [2][][]rank.Entry{r.doc.Before, after}, heldOut, audit.Options{Protect: r.options.Protect}, keys...)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		r.warn(ctx, "The leak from the lists was not measured: too few labels were kept from the estimate. To keep some, set {{holdout}}.")
	}
	for _, c := range changes {
		if c.After.Known() && c.After.Low > plainLeak {
			r.warn(ctx, fmt.Sprintf("The lists still give something away: %s is %s. More labels, or more candidates for each user, would help.", c.Key, report.Interval(c.After)))
		}
	}
	r.doc.Changes = append(r.doc.Changes, changes...)
	return nil
}

// plainLeak is the AUC past which lists are said to have fallen short.
const plainLeak = 0.6

func (r *Reranking) compareAccuracy(ctx context.Context, o rerank.Options, after [][]rank.Entry, source *model.Model) (err error) {
	lists, users := [2][][]rank.Entry{r.doc.Before, after}, o.Compared
	if !r.tested {
		note(ctx, "Accuracy is not measured, since the data has no test rows.")
		return nil
	}
	ids := r.idsOf(users)
	if r.data, err = r.data.Fetch(ctx, ids); err != nil {
		return err
	}
	if source != nil {
		note(ctx, "The lists hide all of a user's rows, so accuracy is that of lists made in the same way that hide only the training rows.")
		audience, err := source.AudienceOf(ctx, r.data, ids, nil)
		if err != nil {
			return err
		}
		some, err := r.sourceFor(ctx, audience)
		if err != nil {
			return err
		}
		some.Hidden = r.data.Align(ids, r.constraints.Items).Train
		if o.Attributes.Rows > 0 {
			o.Attributes = o.Attributes.Gather(users)
		}
		o.BestEffort, o.Compared = true, dataset.UpTo[int32](len(users))
		candidates, err := some.Draw(ctx, r.constraints)
		if err != nil {
			return err
		}
		result, err := rerank.Run(ctx, candidates, r.constraints, o)
		if err != nil {
			return err
		}
		lists = [2][][]rank.Entry{result.Before, result.Lists}
	}
	index, _ := r.users.Match(r.data.Users)
	known := func(user string) bool { u, _ := r.users.Index(user); return index[u] >= 0 }
	if !slices.ContainsFunc(users, func(u int32) bool { return index[u] >= 0 }) {
		r.warn(ctx, "Accuracy is not measured, since "+dataset.Mismatch("user", r.users, "the candidates", r.data.Users, "the data")+".")
		return nil
	}
	changes, err := r.audited(ctx, users, lists, known, audit.Options{}, "f1", "precision", "recall", "ndcg")
	if r.doc.Changes = changes; err != nil && ctx.Err() == nil {
		r.warn(ctx, fmt.Sprintf("Accuracy is not measured: %v.", err))
	}
	return ctx.Err()
}

func (r *Reranking) idsOf(users []int32) *dataset.IDs {
	ids := make([]string, len(users))
	for at, u := range users {
		ids[at] = r.users.At(int(u))
	}
	return dataset.NewIDs(ids)
}

// audited returns some figures of two sets of lists, on the users who count.
func (r *Reranking) audited(ctx context.Context, users []int32, lists [2][][]rank.Entry, counts func(user string) bool, o audit.Options, keys ...string) (changes []report.Change, err error) {
	var counted []int32
	systems := []audit.NamedLists{{Name: "before", Lists: map[string][]string{}}, {Name: "after", Lists: map[string][]string{}}}
	for at, u := range users {
		if user := r.users.At(int(u)); counts(user) {
			counted = append(counted, u)
			for side, system := range systems {
				system.Lists[user] = r.list(int(u), lists[side][at]).Items
			}
		}
	}
	o.K, o.Seed, o.Skip.Baselines = r.doc.K, r.options.Seed, true
	result, err := audit.Lists(ctx, systems, r.data.Align(r.idsOf(counted), nil), o)
	for at := 0; err == nil && at < len(keys); at++ {
		changes = append(changes, report.Change{Key: keys[at], Before: result.Models[0].Figure(keys[at]), After: result.Models[1].Figure(keys[at])})
	}
	return changes, err
}
