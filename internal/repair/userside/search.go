package userside

import "context"

// Curve is what Search tried, from the strongest repair to the weakest.
type Curve []Point

// Point is one setting of a method, with its leak and its price.
type Point struct {
	// Keep is the number of dimensions kept.
	Keep int `json:"keep"`
	// Strength is erase's setting of that name, and 0 for other methods.
	Strength float64 `json:"strength,omitempty"`
	// Attribute is the one whose leak has the highest upper bound. Leak is its
	// AUC, and Low and High are the ends of the 95% interval.
	Attribute string  `json:"attribute"`
	Leak      float64 `json:"leak"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	// Measure names Accuracy: rmse, f1 or auc on validation rows, or, without
	// such rows, reconstruction_error.
	Measure  string  `json:"measure"`
	Accuracy float64 `json:"accuracy"`
	Chosen   bool    `json:"chosen"`
}

// Unmet is the error of a Search that found no repair within its limit.
type Unmet struct {
	// Curve is empty if there were too few labels to try anything.
	Curve Curve
	// Message says why, and about how many labels it would take.
	Message string
}

func (u *Unmet) Error() string { return u.Message }

// Search returns the weakest repair by method whose leak stays within limit.
func Search(ctx context.Context, method Method, job Job, limit float64) (Fix, Curve, error) {
	return Fix{}, nil, &Unmet{Message: "the search for a repair within --max-leak is not available yet"}
}
