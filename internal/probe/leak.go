// Package probe holds the classifiers that attack user vectors and lists.
package probe

import (
	"context"
	"errors"
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/metric"
)

// Options are the settings of an attack.
type Options struct {
	Seed uint64
}

// Result is how well the best probe told an attribute's classes apart.
type Result struct {
	// Estimate is the macro one-against-rest AUC.
	metric.Estimate
	// N counts the users that it was measured on.
	N     int
	Probe string
	// Reason, if not empty, says why there is no estimate.
	Reason string
}

// Leak attacks vectors with the whole panel, cross-validated. labels holds
// each row's class, below classes, or a negative number where it is unknown.
func Leak(ctx context.Context, vectors kernel.Matrix, labels []int16, classes int, o Options) (Result, error) {
	return Result{}, errors.ErrUnsupported
}

// LabelsFor returns about how many labels would bring High within halfWidth of
// Value. Where there is no estimate it assumes two classes of equal size.
func (r Result) LabelsFor(halfWidth float64) int {
	if r.Reason != "" || r.N == 0 {
		return metric.SampleFor(1, metric.Z95*math.Sqrt(2.0/3), halfWidth)
	}
	return metric.SampleFor(r.N, r.High-r.Value, halfWidth)
}

// Classifier is a fitted multinomial logistic regression.
type Classifier struct{}

// Logistic minimises the summed cross-entropy of the labelled rows plus
// penalty/2 times the squared weights; penalty is scikit-learn's 1/C.
func Logistic(x kernel.Matrix, labels []int16, classes int, penalty float64) *Classifier {
	return &Classifier{}
}

// Probabilities returns a row of class probabilities for each row of x.
func (c *Classifier) Probabilities(x kernel.Matrix) kernel.Matrix { return kernel.Matrix{} }
