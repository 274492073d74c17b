package scorer

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

func realProblem(t *testing.T, set, split string) (Problem, *dataset.Dataset) {
	d := testenv.Must(dataset.Load(t.Context(), testenv.Shared(t, "data", set), dataset.Options{Split: split})).Trained()
	return Problem{Train: d.Train, Valid: d.Valid, Items: d.Items.Len()}, d
}

// The reference files hold what R's mirt fitted to the whole of each set.
func TestIRTMatchesR(t *testing.T) {
	for _, set := range []string{"pisa2009", "pisa2015-math", "timss2011-aut"} {
		p, d := realProblem(t, set, "100,0,0")
		table := testenv.Must(fitIRT(t.Context(), p)).Scorer.Items()
		file := testenv.Must(os.Open(testenv.Shared(t, "reference", "mirt-2pl-"+set+".csv")))
		defer file.Close()
		var slopes, difficulties []float64
		for _, row := range testenv.Must(csv.NewReader(file).ReadAll())[1:] {
			item, known := d.Items.Index(row[0])
			if !known {
				t.Fatalf("%s has no item %s", set, row[0])
			}
			a, intercept := float64(table.Row(item)[0]), float64(table.Row(item)[1])
			slopes = append(slopes, math.Abs(a-testenv.Must(strconv.ParseFloat(row[1], 64))))
			difficulties = append(difficulties, math.Abs(-intercept/a-testenv.Must(strconv.ParseFloat(row[2], 64))))
		}
		slices.Sort(slopes)
		slices.Sort(difficulties)
		a, b := slopes[len(slopes)/2], difficulties[len(slopes)/2]
		if t.Logf("%s: the median differences are %.4f and %.4f", set, a, b); max(a, b) > 0.03 {
			t.Fail()
		}
	}
}

func TestNCFsNetworkAddsToItsScores(t *testing.T) {
	p, d := realProblem(t, "ml-1m", "")
	fitted := testenv.Must(fitNCF(t.Context(), p))
	ncf := fitted.Scorer.(*tower)
	rmse := func() float64 {
		pass, scores, sum := ncf.NewPass(), make([]float32, p.Items), 0.0
		for u := range d.Test.Users() {
			items := d.Test.Items(u)
			pass.Score(fitted.Vectors.Row(u), items, scores[:len(items)])
			for j, rating := range d.Test.Values(u) {
				sum += math.Pow(float64(min(max(scores[j], 1), 5)-rating), 2)
			}
		}
		return math.Sqrt(sum / float64(d.Test.Len()))
	}
	with, last := rmse(), ncf.rest.Layers[len(ncf.rest.Layers)-1]
	clear(last.W.Data)
	clear(last.B)
	without := rmse()
	if t.Logf("RMSE is %.4f with the MLP, and %.4f without", with, without); with > without-0.002 {
		t.Fail()
	}
}
