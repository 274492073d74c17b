package rerank

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

// An instance is candidates with their constraints.
type instance struct {
	candidates [][]rank.Entry
	*Constraints
}

// skewed has groups of falling size and appeal. Every third item has a second group if they overlap.
func skewed(rng *rand.Rand, users, each, items, groups int, overlap bool, weights []float64) instance {
	in := instance{Constraints: &Constraints{Weights: weights, Catalogue: make([]float64, groups), Min: make([]float64, groups), Max: slices.Repeat([]float64{1}, groups)}}
	for group := range groups {
		in.Groups.Names = append(in.Groups.Names, fmt.Sprint("g", group))
	}
	for item := range items {
		of := []int32{int32(float64(groups) * math.Pow(rng.Float64(), 1.5))}
		if item < groups {
			of[0] = int32(item)
		} else if other := rng.Int32N(int32(groups)); overlap && item%3 == 0 && other != of[0] {
			of = []int32{min(of[0], other), max(of[0], other)}
		}
		for _, group := range of {
			in.Catalogue[group] += 1 / float64(items)
		}
		in.Groups.Of = append(in.Groups.Of, of)
	}
	for range users {
		var list []rank.Entry
		for _, item := range rng.Perm(items)[:each] {
			list = append(list, rank.Entry{Item: int32(item), Score: float32(rng.NormFloat64() - 2*float64(in.Groups.Of[item][0])/float64(groups))})
		}
		in.candidates = append(in.candidates, list)
	}
	return in
}

func (in instance) limited(floor, most float64) instance {
	for group, share := range in.Catalogue {
		in.Min[group], in.Max[group] = min(floor*share, most), most
	}
	return in
}

func (in instance) copied() rank.Lists { return rank.Lists{Held: rank.Pack(in.candidates).Lists()} }

// recount returns the score of some lists, and whether they meet the constraints.
func (in instance) recount(lists [][]rank.Entry) (score float64, met bool) {
	exposure, total, met := make([]float64, len(in.Min)), 0.0, true
	for user, list := range lists {
		counts := make([]int, len(in.Min))
		for place, entry := range list {
			score, total = score+in.Weights[place]*float64(entry.Score), total+in.Weights[place]
			met = met && slices.Contains(in.candidates[user], entry) && slices.Index(list, entry) == place
			for _, group := range in.Groups.Of[entry.Item] {
				exposure[group], counts[group] = exposure[group]+in.Weights[place], counts[group]+1
				met = met && (in.MaxPerGroup == 0 || counts[group] <= in.MaxPerGroup)
			}
		}
	}
	for group, got := range exposure {
		met = met && got >= in.Min[group]*total-1e-6 && got <= in.Max[group]*total+1e-6
	}
	return score, met
}

// bruteForce returns the best score of full lists within the constraints, or −Inf.
func (in instance) bruteForce(lists [][]rank.Entry) float64 {
	best, last := math.Inf(-1), len(lists)-1
	if last >= 0 && len(lists[last]) < len(in.Weights) {
		for _, entry := range in.candidates[last] {
			if !slices.Contains(lists[last], entry) {
				best = max(best, in.bruteForce(append(slices.Clone(lists[:last]), append(slices.Clone(lists[last]), entry))))
			}
		}
	} else if len(lists) < len(in.candidates) {
		best = in.bruteForce(append(slices.Clone(lists), nil))
	} else if score, met := in.recount(lists); met {
		best = score
	}
	return best
}

func logWeightsOf(t *testing.T, k int) []float64 {
	return testenv.Must(ReadWeights(t.Context(), "log", "", k))
}

func TestTinyInstancesMatchBruteForce(t *testing.T) {
	rng, feasible := rand.New(rand.NewPCG(1, 1)), 0
	for trial := range 120 {
		weights := [][]float64{{1, 1}, logWeightsOf(t, 2), {1, 4}}[trial%3]
		in := skewed(rng, 3, 4, 8, 3, trial%4 == 0, weights).limited(0.3+0.6*rng.Float64(), 0.5+0.4*rng.Float64())
		in.MaxPerGroup = trial % 5 / 4
		r, want := testenv.Must(Run(t.Context(), in.copied(), in.Constraints, Options{})), in.bruteForce(nil)
		if r.Short > 0 {
			continue
		}
		got, met := in.recount(r.Lists)
		if r.Met == math.IsInf(want, -1) || r.Met && (!met || math.Abs(got-want) > 1e-6 || math.Abs(r.Score.After-got) > 1e-6 || *r.Score.Bound < want-1e-6) {
			t.Errorf("trial %d: %g where the best is %g: %+v", trial, got, want, r)
		}
		if r.Met && got < r.Score.Before-1e-6 {
			feasible++
		}
	}
	if feasible < 30 {
		t.Errorf("only %d instances had limits that bind and can be met", feasible)
	}
}

func TestListsMeetTheLimitsCloseToTheBound(t *testing.T) {
	flat := slices.Repeat([]float64{1}, 5)
	for name, c := range map[string]struct {
		overlap     bool
		weights     []float64
		floor, most float64
		perList     int
		// gap is the most that the loss may be of the bound's, which is looser under ties.
		gap    float64
		change func(score float32) float32
	}{
		"flat":            {weights: flat, floor: 0.8, most: 0.15},
		"log":             {weights: logWeightsOf(t, 5), floor: 0.8, most: 0.15},
		"rising weights":  {weights: []float64{3, 1, 2, 0, 2}, floor: 0.8, most: 1},
		"little room":     {weights: flat, floor: 0.98, most: 1},
		"overlap":         {overlap: true, weights: logWeightsOf(t, 5), floor: 0.9, most: 0.2},
		"one of a group":  {weights: flat, floor: 0.7, most: 1, perList: 1},
		"two, overlap":    {overlap: true, weights: flat, floor: 0.7, most: 1, perList: 2},
		"tied scores":     {weights: flat, floor: 0.8, most: 0.15, gap: 1.05, change: func(s float32) float32 { return float32(math.Round(float64(s))) }},
		"tiny, negative":  {weights: flat, floor: 0.8, most: 1, change: func(s float32) float32 { return (s - 9) * 1e-20 }},
		"heavy and large": {weights: flat, floor: 0.8, most: 1, change: func(s float32) float32 { return 1e9 * float32(math.Exp(2*float64(s))) }},
	} {
		in := skewed(rand.New(rand.NewPCG(2, 2)), 600, 30, 200, 20, c.overlap, c.weights).limited(c.floor, c.most)
		in.MaxPerGroup = c.perList
		for _, list := range in.candidates {
			for j := 0; c.change != nil && j < len(list); j++ {
				list[j].Score = c.change(list[j].Score)
			}
		}
		r := testenv.Must(Run(parallel.WithThreads(t.Context(), 1), in.copied(), in.Constraints, Options{}))
		score, met := in.recount(r.Lists)
		if !r.Met || !met || math.Abs(score/r.Score.After-1) > 1e-6 {
			t.Errorf("%s: met is %t, for %g: %q", name, met, score, r.Unmet)
		} else if lost, least := r.Score.Before-score, r.Score.Before-*r.Score.Bound; !(least > 0) || lost > cmp.Or(c.gap, 1.01)*least {
			t.Errorf("%s: lost %g, where the bound is %g", name, lost, least)
		}
		if name != "log" && name != "tied scores" && name != "two, overlap" {
			continue
		}
		shuffled := in.copied()
		for _, list := range shuffled.Held {
			slices.Reverse(list)
		}
		if other := testenv.Must(Run(parallel.WithThreads(t.Context(), 3), shuffled, in.Constraints, Options{})); !reflect.DeepEqual(r, other) {
			t.Errorf("%s: the threads or the order of the candidates matter", name)
		}
	}
}

func TestManyUsersStartFromASample(t *testing.T) {
	in := skewed(rand.New(rand.NewPCG(6, 6)), sampledFrom, 8, 30, 10, false, logWeightsOf(t, 2)).limited(0.8, 0.2)
	r := testenv.Must(Run(parallel.WithThreads(t.Context(), 1), in.copied(), in.Constraints, Options{}))
	if score, met := in.recount(r.Lists); !met || r.Score.Before-score > 1.005*(r.Score.Before-*r.Score.Bound) {
		t.Errorf("met is %t, for %+v against %g", met, r.Score, *r.Score.Bound)
	}
	if other := testenv.Must(Run(parallel.WithThreads(t.Context(), 3), in.copied(), in.Constraints, Options{})); !reflect.DeepEqual(r, other) {
		t.Error("the threads matter")
	}
}

func TestAFloorOfOneIsMetToWithinASlot(t *testing.T) {
	for _, weights := range [][]float64{{1, 1, 1}, logWeightsOf(t, 3)} {
		in := skewed(rand.New(rand.NewPCG(3, 3)), 701, 30, 199, 40, false, weights).limited(1, 1)
		r := testenv.Must(Run(t.Context(), in.copied(), in.Constraints, Options{}))
		for group := range in.Min {
			in.Min[group] -= 1 / (701 * (weights[0] + weights[1] + weights[2]))
		}
		if _, met := in.recount(r.Lists); !r.Met || !met || !r.Rounded {
			t.Errorf("with the weights %v: %q", weights, r.Unmet)
		}
	}
}

func TestTheCapWinsOverAFloorAboveIt(t *testing.T) {
	in := skewed(rand.New(rand.NewPCG(7, 7)), 200, 20, 100, 8, false, logWeightsOf(t, 3)).limited(0.5, 0.2)
	in.Min[0] = 0.3
	r := testenv.Must(Run(t.Context(), in.copied(), in.Constraints, Options{BestEffort: true}))
	in.Min[0] = 0.19
	if _, met := in.recount(r.Lists); !met || r.Met || r.Groups[0].Met {
		t.Errorf("got %+v and %q", r.Groups[0], r.Unmet)
	}
}

func TestWhatCannotBeMetIsNamed(t *testing.T) {
	// Both users can show a and b in just one slot, and c in none.
	in := instance{[][]rank.Entry{{{Item: 0, Score: 3}, {Item: 1, Score: 2}, {Item: 2, Score: 1}}, {{Item: 0, Score: 1}}}, &Constraints{Weights: []float64{1}}}
	in.Groups.Names, in.Groups.Of, in.Catalogue = []string{"big", "a", "b", "c"}, [][]int32{{0}, {1}, {2}, {3}}, make([]float64, 4)
	for want, limits := range map[string][2][]float64{
		`floor of 1 group: "a" needs 75.00%, and could reach 50.00%`:  {{0, 0.75, 0, 0}, {1, 1, 1, 1}},
		`"c" needs 10.00%, and could reach 0%`:                        {{0, 0.4, 0, 0.1}, {1, 1, 1, 1}},
		`cap of 1 group: "big" may have 25.00%, and must fill 50.00%`: {{0, 0, 0, 0}, {0.25, 1, 1, 1}},
		`other limits, those of 1 group: "b" needs 40.00%, and got 0`: {{0, 0.4, 0.4, 0}, {1, 1, 1, 1}},
	} {
		in.Min, in.Max = limits[0], limits[1]
		if r := testenv.Must(Run(t.Context(), in.copied(), in.Constraints, Options{})); r.Met || r.Lists != nil || !strings.Contains(strings.Join(r.Unmet, " "), want) {
			t.Errorf("got %q, want %q", r.Unmet, want)
		}
		if r := testenv.Must(Run(t.Context(), in.copied(), in.Constraints, Options{BestEffort: true})); r.Met || r.Lists[0][0].Item != 1 {
			t.Errorf("the best effort for %q is %v", want, r.Lists)
		}
	}
}
