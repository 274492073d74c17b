package server

import (
	"slices"
	"sync"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/metric"
	"github.com/evenhand-go/evenhand/internal/rank"
)

// The running RSP is that of the last one to two windows of lists, so that it
// follows drift however long the server has been up.
const window = 10_000

// exposure counts how often each item group is served.
type exposure struct {
	groups dataset.Groups
	sizes  []int64

	mu sync.Mutex
	// The running figures are total less older, which newer replaces once a window.
	total, older, newer tally
}

type tally struct {
	lists int64
	// By group: the items in those lists, and the users' own, which were no candidates.
	shown, hidden []int64
}

func (t tally) clone() tally { return tally{t.lists, slices.Clone(t.shown), slices.Clone(t.hidden)} }

func newExposure(groups dataset.Groups) *exposure {
	n := len(groups.Names)
	none := tally{shown: make([]int64, n), hidden: make([]int64, n)}
	x := &exposure{groups: groups, sizes: make([]int64, n), total: none.clone(), older: none, newer: none}
	for _, of := range groups.Of {
		for _, g := range of {
			x.sizes[g]++
		}
	}
	return x
}

func (x *exposure) count(list []rank.Entry, hidden []int32) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, entry := range list {
		for _, g := range x.groups.Of[entry.Item] {
			x.total.shown[g]++
		}
	}
	for _, item := range hidden {
		for _, g := range x.groups.Of[item] {
			x.total.hidden[g]++
		}
	}
	if x.total.lists++; x.total.lists%window == 0 {
		x.older, x.newer = x.newer, x.total.clone()
	}
}

func (x *exposure) candidates(t tally, g int) int64 { return t.lists*x.sizes[g] - t.hidden[g] }

// read returns the counts since the model was loaded, and the running RSP if
// any item of a group was served.
func (x *exposure) read() (total tally, rsp float64, known bool) {
	x.mu.Lock()
	total, older := x.total.clone(), x.older
	x.mu.Unlock()
	var rates []float64
	for g := range x.sizes {
		if candidates := x.candidates(total, g) - x.candidates(older, g); candidates > 0 {
			rates = append(rates, float64(total.shown[g]-older.shown[g])/float64(candidates))
		}
	}
	if len(rates) < 2 || slices.Max(rates) == 0 {
		return total, 0, false
	}
	return total, metric.Disparity(rates), true
}
