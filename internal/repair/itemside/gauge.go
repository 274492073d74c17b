package itemside

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/metric"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

const (
	// maxUsers keeps the cost of ranking linear in the number of items.
	maxUsers = 32768
	// maxCandidates bounds the memory of long lists.
	maxCandidates = 8 << 20
)

// A gauge measures a job's goal on a sample of its users. A group's rate is
// its count of listed items over its chances; for REO, only the items of a
// user's validation rows count in either.
type gauge struct {
	*Job
	// users is in random order, so that its start is a sample too.
	users   []int32
	chances []float64
	// sampled says that users leaves out some who bear on the goal.
	sampled bool
}

func newGauge(job *Job) (*gauge, error) {
	var users []int32
	for u := range job.Train.Users() {
		if job.Goal == RSP || len(job.liked(int32(u))) > 0 {
			users = append(users, int32(u))
		}
	}
	if job.Goal == REO && len(users) == 0 {
		return nil, errors.New("--goal reo is tuned on validation rows, and the data has none: add a valid file, split with a middle share such as --split 70,10,20, or use --goal rsp")
	}
	random.New(job.Seed, "balance users", 0).Shuffle(len(users), func(i, j int) { users[i], users[j] = users[j], users[i] })
	all := &gauge{Job: job, users: users}
	g := all.first(min(maxUsers, max(scouts, maxCandidates/job.poolSize())))
	if job.Goal == REO && len(job.Groups.Names)-len(g.idle()) < 2 {
		return nil, fmt.Errorf("--goal reo needs validation rows in two or more groups of %s: give validation a larger share with --split, or use --goal rsp", job.Groups.Column)
	}
	return g, nil
}

// first returns the gauge of g's first n users.
func (g *gauge) first(n int) *gauge {
	users := g.users[:min(n, len(g.users))]
	byItem := make([]int, g.items())
	for _, u := range users {
		if g.Goal == REO {
			for _, item := range g.liked(u) {
				byItem[item]++
			}
		} else if !g.KeepSeen {
			for _, item := range g.Train.Items(int(u)) {
				byItem[item]--
			}
		}
	}
	if g.Goal == RSP {
		for item := range byItem {
			byItem[item] += len(users)
		}
	}
	return &gauge{g.Job, users, g.byGroup(byItem), g.sampled || len(users) < len(g.users)}
}

// idle names the groups that have no chances, and so no rate.
func (g *gauge) idle() []string {
	var names []string
	for group, chances := range g.chances {
		if chances == 0 {
			names = append(names, g.Groups.Names[group])
		}
	}
	return names
}

func (g *gauge) notes() []string {
	var notes []string
	if g.sampled {
		notes = append(notes, fmt.Sprintf("%s was measured on a random sample of %d of the %d users, to save time.", g.Goal.label(), len(g.users), g.Train.Users()))
	}
	if idle := g.idle(); len(idle) > 0 {
		reason := "no item left to recommend"
		if g.Goal == REO {
			reason = "no validation rows"
		}
		notes = append(notes, fmt.Sprintf("Groups with %s were not evened out (%d): %s.", reason, len(idle), strings.Join(idle[:min(len(idle), 10)], ", ")))
	}
	return notes
}

// disparity is the goal's value for these counts by group.
func (g *gauge) disparity(counts []float64) float64 {
	var rates []float64
	for group, chances := range g.chances {
		if chances > 0 {
			rates = append(rates, counts[group]/chances)
		}
	}
	if len(rates) == 0 {
		return 0
	}
	return metric.Disparity(rates)
}

// top returns each user's n best candidates.
func (g *gauge) top(ctx context.Context, s scorer.Scorer, vectors kernel.Matrix, n int) ([][]rank.Entry, error) {
	hide := g.Train
	if g.KeepSeen {
		hide = dataset.Rows{}
	}
	return scorer.Top(ctx, s, vectors, g.users, hide, n)
}

// measure returns the goal's value for a model.
func (g *gauge) measure(ctx context.Context, s scorer.Scorer, vectors kernel.Matrix) (float64, error) {
	lists, err := g.top(ctx, s, vectors, g.K)
	if err != nil {
		return 0, err
	}
	byItem := make([]int, g.items())
	for at, list := range lists {
		for _, entry := range list {
			if g.Goal == RSP || g.likes(g.users[at], entry.Item) {
				byItem[entry.Item]++
			}
		}
	}
	return g.disparity(g.byGroup(byItem)), nil
}

func (job *Job) items() int { return len(job.Groups.Of) }

// liked returns the items of a user's validation rows.
func (job *Job) liked(user int32) []int32 {
	if job.Valid.Len() == 0 {
		return nil
	}
	return job.Valid.Items(int(user))
}

func (job *Job) likes(user, item int32) bool {
	_, found := slices.BinarySearch(job.liked(user), item)
	return found
}

// byGroup adds each item's count to each of its groups.
func (job *Job) byGroup(byItem []int) []float64 {
	sums := make([]float64, len(job.Groups.Names))
	for item, count := range byItem {
		for _, group := range job.Groups.Of[item] {
			sums[group] += float64(count)
		}
	}
	return sums
}

// popularity counts each item's rows.
func (job *Job) popularity(rows dataset.Rows) []int {
	byItem := make([]int, job.items())
	for _, item := range rows.Item {
		byItem[item]++
	}
	return byItem
}

func (g Goal) label() string { return strings.ToUpper(string(g)) }
