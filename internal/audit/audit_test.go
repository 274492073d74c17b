package audit

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/testenv"
	"github.com/evenhand-go/evenhand/internal/testenv/testcluster"
)

var ratings = sync.OnceValue(func() *dataset.Dataset {
	return synthetic.New(synthetic.Options{Users: 500, Items: 120, Rows: 20_000, Seed: 1}).Trained()
})

func trained(t *testing.T, d *dataset.Dataset) *model.Model {
	t.Helper()
	m, _, err := model.Train(t.Context(), d, "", 1, scorer.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var bothSidesAsked = Options{Protect: []string{"gender"}, Balance: "groups", K: 5}

func relativeSpread(above, below []float64) float64 {
	var sum, squares float64
	for g := range above {
		rate := above[g] / below[g]
		sum, squares = sum+rate, squares+rate*rate
	}
	mean := sum / float64(len(above))
	return math.Sqrt(squares/float64(len(above))-mean*mean) / mean
}

// byBruteForce scores every pair from the exported vectors, and sorts.
func byBruteForce(m *model.Model, d *dataset.Dataset, k int) (figures map[string]float64, lists map[string][]string) {
	users, items, groups := model.Exported(m.Vectors, m.ExportedDim()), testenv.Must(m.ExportedItems()), testenv.Must(d.Groups("groups", nil))
	counts := func() []float64 { return make([]float64, len(groups.Names)) }
	shown, candidates, found, liked := counts(), counts(), counts(), counts()
	var squares, precision, recall, tested float64
	lists = map[string][]string{}
	for u := range users.Rows {
		score := func(item int32) float64 { return float64(kernel.Dot(users.Row(u), items.Row(int(item)))) }
		var order []int32
		for item := range int32(items.Rows) {
			if !slices.Contains(d.Train.Items(u), item) {
				order = append(order, item)
			}
		}
		slices.SortStableFunc(order, func(a, b int32) int { return int(math.Copysign(1, score(b)-score(a))) })
		test, hits := d.Test.Items(u), 0.0
		for place, item := range order {
			top, wanted := place < k, slices.Contains(test, item)
			for _, g := range groups.Of[item] {
				candidates[g]++
				shown[g], liked[g], found[g] = shown[g]+one(top), liked[g]+one(wanted), found[g]+one(top && wanted)
			}
			if hits += one(top && wanted); top {
				lists[d.Users.At(u)] = append(lists[d.Users.At(u)], d.Items.At(int(item)))
			}
		}
		for j, item := range test {
			squares += math.Pow(min(5, max(1, score(item)))-float64(d.Test.Values(u)[j]), 2)
		}
		if len(test) > 0 {
			precision, recall, tested = precision+hits/float64(k), recall+hits/float64(len(test)), tested+1
		}
	}
	return map[string]float64{
		"rmse": math.Sqrt(squares / float64(d.Test.Len())), "f1": 2 * precision * recall / (precision + recall) / tested,
		"rsp": relativeSpread(shown, candidates), "reo": relativeSpread(found, liked),
	}, lists
}

func one(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

func TestFiguresOfModelsAndListsMatchBruteForce(t *testing.T) {
	d := ratings()
	m := trained(t, d)
	want, lists := byBruteForce(m, d, bothSidesAsked.K)
	ofModel := testenv.Must(Run(t.Context(), []Subject{{Name: "m", Model: m}}, d, bothSidesAsked)).Models[0]
	ofLists := testenv.Must(Lists(t.Context(), []NamedLists{{"lists", lists}}, d, bothSidesAsked)).Models[0]
	for key, value := range want {
		for _, result := range []Result{ofModel, ofLists} {
			if key == "rmse" && result.Kind == "lists" {
				continue
			}
			if f := result.Figure(key); math.Abs(f.Value-value) > 1e-5 || !(f.Low < value && value < f.High) {
				t.Errorf("%s of %s is %+v, want %g", key, result.Kind, f, value)
			}
		}
	}
	if side := ofModel.Users["gender"]; side.Figures["leak"].Low <= side.Figures["shuffled"].High {
		t.Errorf("the planted leak %+v is not clear of chance %+v", side.Figures["leak"], side.Figures["shuffled"])
	}
}

func TestPartsAndThreadsChangeNothing(t *testing.T) {
	d := ratings()
	models := []Subject{{Name: "m", Model: trained(t, d)}}
	whole := testenv.Must(json.Marshal(testenv.Must(Run(parallel.WithThreads(t.Context(), 1), models, d, bothSidesAsked))))
	joined := testenv.Must(json.Marshal(testenv.Must(Run(testcluster.Context(t, 7), models, d, bothSidesAsked))))
	if string(whole) != string(joined) {
		t.Errorf("in parts the audit is\n%s\nand whole\n%s", joined, whole)
	}
}

// The vectors tell the gender of exactly the users whose labels a repair saw.
func TestUsedLabelsAreNotProbed(t *testing.T) {
	d := ratings()
	gender := testenv.Must(d.Attribute("gender"))
	vectors, used := kernel.NewMatrix(d.Users.Len(), 2), make([]bool, d.Users.Len())
	for u := range used {
		used[u] = u%2 == 0
		copy(vectors.Row(u), []float32{1, float32(one(used[u] && gender.Of[u] == 1))})
	}
	m := testenv.Must(model.Import(model.Outside{Users: model.Side{IDs: d.Users, Vectors: vectors}, UsedLabels: used}))
	o := Options{Protect: []string{"gender"}, Attacker: PaperAttacker}
	side := testenv.Must(Run(t.Context(), []Subject{{Name: "m", Model: m}}, d, o)).Models[0].Users["gender"]
	if side.Figures["leak"].Value != 0.5 || side.Figures["leak"].N > d.Users.Len()/2 || side.Figures["paper_leak"].Value < 0.6 {
		t.Errorf("the panel finds %+v and the paper's attacker %+v", side.Figures["leak"], side.Figures["paper_leak"])
	}
}

func TestWhatCannotBeEstimatedSaysWhy(t *testing.T) {
	d := *ratings()
	m := trained(t, &d)
	d.Test, m.UsedLabels = dataset.Rows{Start: make([]int, d.Users.Len()+1)}, slices.Repeat([]bool{true}, d.Users.Len())
	result := testenv.Must(Run(t.Context(), []Subject{{Name: "m", Model: m}}, &d, bothSidesAsked)).Models[0]
	for key, reason := range map[string]string{"rmse": "no test rows", "f1": "no test rows", "reo": "no test rows", "leak.gender": "--holdout"} {
		text := string(testenv.Must(json.Marshal(result.Figure(key))))
		if !strings.HasPrefix(text, `{"value":null,"reason":`) || !strings.Contains(text, reason) {
			t.Errorf("%s is %s", key, text)
		}
	}
	if !result.Figure("rsp").Known() {
		t.Error("RSP needs no test rows, and is missing")
	}
}

func TestSamplingIsSaidAndWidensTheInterval(t *testing.T) {
	d := ratings()
	models := []Subject{{Name: "m", Model: trained(t, d)}}
	all := testenv.Must(Run(t.Context(), models, d, Options{})).Models[0].Accuracy["f1"]
	sampled := testenv.Must(Run(t.Context(), models, d, Options{Ranked: 60}))
	few := sampled.Models[0].Accuracy["f1"]
	if few.High-few.Low < 1.5*(all.High-all.Low) || !strings.Contains(strings.Join(sampled.Notes, " "), "a random 60 of") {
		t.Errorf("F1 is %+v of all and %+v of a sample, with the notes %q", all, few, sampled.Notes)
	}
}

func TestWarnsOnlyWhenThoseWhoDisclosedDiffer(t *testing.T) {
	d := ratings()
	m := trained(t, d)
	activity := func(u int) int { return len(d.Train.Items(u)) }
	for skewed, withholds := range map[bool]func(u int) bool{
		true:  func(u int) bool { return activity(u)*d.Users.Len() < d.Train.Len() },
		false: func(u int) bool { return u%2 == 0 },
	} {
		p := testenv.Must(newPlan(t.Context(), []Subject{{Name: "m", Model: m}}, d, Options{Protect: []string{"gender"}}))
		p.attributes[0].Of = slices.Clone(p.attributes[0].Of)
		for u := range p.attributes[0].Of {
			if withholds(u) {
				p.attributes[0].Of[u] = dataset.Unknown
			}
		}
		testenv.Must(p.attributeFigures(t.Context()))
		if warned := strings.Contains(strings.Join(p.notes, " "), "look unlike"); warned != skewed {
			t.Errorf("where disclosure is skewed: %v, the notes are %q", skewed, p.notes)
		}
	}
}

func TestGapsAreDifferencesOfShares(t *testing.T) {
	d := synthetic.New(synthetic.Options{Users: 600, Feedback: dataset.Responses, Seed: 2}).Trained()
	m, age := trained(t, d), testenv.Must(d.Attribute("age"))
	params, abilities := testenv.Must(m.ItemParams()).Values, testenv.Must(m.Abilities(t.Context(), nil, model.Draws{})).Values
	type cell struct {
		class string
		item  int32
	}
	all, rows, right, expected := d.All(), map[cell]float64{}, map[cell]float64{}, map[cell]float64{}
	for u, class := range age.Of {
		for j, item := range all.Items(u) {
			if class != dataset.Unknown {
				c, logit := cell{age.Classes[class], item}, params.Row(int(item))[0]*(abilities.Row(u)[0]-params.Row(int(item))[1])
				rows[c], right[c], expected[c] = rows[c]+1, right[c]+float64(all.Values(u)[j]), expected[c]+1/(1+math.Exp(-float64(logit)))
			}
		}
	}
	const reference = "50+"
	o := Options{Protect: []string{"age"}, Reference: []string{"age=" + reference}}
	gaps := testenv.Must(Run(t.Context(), []Subject{{Name: "m", Model: m}}, d, o)).Models[0].Users["age"].Gaps
	if len(gaps.Classes) != 2 {
		t.Fatalf("the gaps are %+v", gaps)
	}
	for _, gap := range gaps.Classes {
		less := func(sums map[cell]float64) float64 {
			var sum, weight float64
			for item := range int32(d.Items.Len()) {
				if own, other := (cell{gap.Class, item}), (cell{reference, item}); min(rows[own], rows[other]) > 1 {
					cochran := 1 / (1/rows[own] + 1/rows[other])
					sum, weight = sum+cochran*(sums[own]/rows[own]-sums[other]/rows[other]), weight+cochran
				}
			}
			return sum / weight
		}
		if math.Abs(gap.Observed.Value-less(right)) > 1e-6 || math.Abs(gap.Predicted.Value-less(expected)) > 1e-6 {
			t.Errorf("%+v, want %g observed and %g predicted", gap, less(right), less(expected))
		}
	}
}
