package model

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Audience is the users of a data set, to whom a model recommends. Those whom
// the model does not know are new users, and are fitted from their rows.
type Audience struct {
	Users *dataset.IDs
	// History holds all of each user's rows with an item that the model knows.
	History dataset.Rows
	Notes   []string
	model   *Model
	// stored holds each user's row of the model's vectors, or -1.
	stored []int32
	// kept is set if a cluster has the histories, of which History then holds only the starts.
	kept *storedHistories
}

// NewAudience returns the users of d as m's audience.
func (m *Model) NewAudience(d *dataset.Dataset) (*Audience, error) {
	if m.Scorer == nil {
		return nil, ErrNoItems
	}
	return m.audienceOf(d, d.Users), nil
}

func (m *Model) audienceOf(d *dataset.Dataset, users *dataset.IDs) *Audience {
	aligned := d.Align(users, m.Items)
	stored, _ := users.Match(m.Users)
	history := aligned.All()
	if !m.readsValues(d) {
		history.Value = nil
	}
	return &Audience{Users: users, History: history, Notes: aligned.Notes[len(d.Notes):], model: m, stored: stored}
}

// readsValues is false where the values are counts, and the model wants ratings.
func (m *Model) readsValues(d *dataset.Dataset) bool {
	return d.Feedback != dataset.Implicit || m.Task == scorer.Ranking
}

// Origin says where the vector behind a list came from.
type Origin int

// The origins.
const (
	// Stored is the model's own vector of the user.
	Stored Origin = iota
	// Encoded was fitted to a new user's history.
	Encoded
	// Average stands in for a new user with no known item: the list is not personalised.
	Average
	// None is a new user of a model that cannot fit one, who gets no list.
	None
)

// Origin returns where user u's vector comes from.
func (a *Audience) Origin(u int) Origin {
	switch {
	case a.stored[u] >= 0:
		return Stored
	case a.model.CanEncode() != nil:
		return None
	case !a.hasHistory(u):
		return Average
	default:
		return Encoded
	}
}

func (a *Audience) hasHistory(u int) bool { return a.History.Start[u+1] > a.History.Start[u] }

// Lists returns the best k items of the users from lo to hi, without their own
// items unless keepSeen is set. Scores are those of ListScore.
func (a *Audience) Lists(ctx context.Context, lo, hi, k int, keepSeen bool) ([][]rank.Entry, error) {
	vectors, err := a.Vectors(ctx, lo, hi)
	if err != nil {
		return nil, err
	}
	var hide dataset.Rows
	if !keepSeen {
		hide = dataset.Rows{Start: a.History.Start[lo : hi+1], Item: a.History.Item}
	}
	lists, err := scorer.Top(progress.Muted(ctx), a.model.Scorer, vectors, nil, hide, k)
	for at, list := range lists {
		if a.Origin(lo+at) == None {
			lists[at] = nil
		}
		for i := range list {
			list[i].Score = a.model.ListScore(list[i].Score)
		}
	}
	return lists, err
}

// Only returns the audience of one user, who may also be a user of the model
// with no rows here.
func (a *Audience) Only(user string) (*Audience, error) {
	one := &Audience{Users: dataset.NewIDs([]string{user}), History: dataset.Rows{Start: []int{0, 0}}, model: a.model}
	if u, ok := a.Users.Index(user); ok {
		one.History, one.stored = a.History, a.stored[u:u+1]
		one.History.Start = a.History.Start[u : u+2]
	} else if own, known := a.model.Users.Index(user); known {
		one.stored = []int32{int32(own)}
	} else {
		return nil, fmt.Errorf("user %q is neither in the model nor in the data: ids are text, so 007 is not 7", user)
	}
	if one.Origin(0) == None {
		return nil, fmt.Errorf("user %q is not in the model, and %w", user, a.model.CanEncode())
	}
	return one, nil
}

// Refitted returns the audience in which a user of the model who has a history
// here is fitted to it, as a new user is.
func (a *Audience) Refitted() *Audience {
	refitted := *a
	refitted.stored = slices.Clone(a.stored)
	for u := range refitted.stored {
		if a.hasHistory(u) {
			refitted.stored[u] = -1
		}
	}
	return &refitted
}

// Vectors returns the filtered vectors of the users from lo to hi.
func (a *Audience) Vectors(ctx context.Context, lo, hi int) (kernel.Matrix, error) {
	vectors := kernel.NewMatrix(hi-lo, a.model.Vectors.Cols)
	var fresh []int32
	for u := lo; u < hi; u++ {
		if own := a.stored[u]; own >= 0 {
			copy(vectors.Row(u-lo), a.model.Vectors.Row(int(own)))
		} else if a.Origin(u) != None {
			fresh = append(fresh, int32(u))
		}
	}
	if fresh == nil {
		return vectors, nil
	}
	encoded, err := a.model.Encode(ctx, a.History, fresh)
	for at := range encoded.Rows {
		copy(vectors.Row(int(fresh[at])-lo), encoded.Row(at))
	}
	return vectors, err
}
