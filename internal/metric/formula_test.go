package metric

import (
	"math"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/random"
)

func wantNear(t *testing.T, name string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %g, want %g", name, got, want)
	}
}

// The expected value counts every pair, as the definition does.
func TestAUCCountsOrderedPairs(t *testing.T) {
	rng := random.New(1, "auc", 0)
	for n := 10; n < 300; n += 29 {
		scores, positive := make([]float32, n), make([]bool, n)
		for i := range scores {
			scores[i], positive[i] = float32(rng.IntN(21)-10)/4, i%3 == 0
		}
		scores[0], scores[1] = float32(math.Copysign(0, -1)), 0
		var wins, pairs float64
		for i, a := range scores {
			for j, b := range scores {
				if positive[i] && !positive[j] {
					pairs++
					wins += float64(count(a > b)) + float64(count(a == b))/2
				}
			}
		}
		wantNear(t, "AUC", AUC(scores, positive), wins/pairs, 1e-12)
	}
}

// Hits at ranks 1 and 3 gain 1 + 1/2; three at the top would gain 1 + 0.63093 + 1/2.
func TestListAccuracyByHand(t *testing.T) {
	precision, recall, ndcg := ListAccuracy([]int32{7, 1, 9, 4}, []int32{2, 7, 9}, 5)
	wantNear(t, "precision", precision, 2.0/5, 1e-12)
	wantNear(t, "recall", recall, 2.0/3, 1e-12)
	wantNear(t, "NDCG", ndcg, 1.5/2.13093, 1e-6)
	wantNear(t, "F1", F1(precision, recall), 0.5, 1e-12)
	wantNear(t, "F1 of nothing", F1(0, 0), 0, 0)
}

// The rates and their RSP are those that Zhu, Wang and Caverlee give for six genres.
func TestDisparityOfPublishedRates(t *testing.T) {
	wantNear(t, "RSP", Disparity([]float64{.01949, .01521, .01318, .01002, .00742, .00533}), 0.4056, 5e-4)
	wantNear(t, "RSP of equal rates", Disparity([]float64{0.3, 0.3}), 0, 0)
}

func TestSpreadByHand(t *testing.T) {
	labels := []int16{0, 0, 0, 1, 1, 1, 2, 2, 2}
	// The classes' means are 2, 5 and 8 on the first item. On the second they
	// are 3 and 4, and class 2 has too few rows. The third has one class.
	byItem := dataset.Rows{
		Start: []int{0, 9, 16, 19},
		Item:  []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2},
		Value: []float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 3, 3, 3, 4, 4, 4, 9, 1, 1, 1},
	}
	three := SpreadByItem(byItem, labels, 3, 1)
	wantNear(t, "the spread of three classes", three.Estimate.Value, (math.Sqrt(6)+0.5)/2, 1e-6)
	wantNear(t, "the items that count", float64(three.Items), 2, 0)
	two := SpreadByItem(byItem, []int16{0, 0, 0, 1, 1, 1, -1, -1, -1}, 2, 1)
	wantNear(t, "the gap of two classes", two.Estimate.Value, (3+1)/2.0, 1e-6)
}

func TestHalvingAnIntervalTakesFourTimesTheSample(t *testing.T) {
	wantNear(t, "the sample", float64(SampleFor(300, 0.04, 0.02)), 1200, 0)
}
