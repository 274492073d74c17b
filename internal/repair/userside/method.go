// Package userside holds the methods that take attributes out of user vectors.
package userside

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
)

// Job is all that a method may read. It holds no test rows and no held-out labels.
type Job struct {
	// Model has no offsets. Its Scorer is nil for user vectors alone.
	Model *model.Model
	// Train and Valid are indexed as the model is, and may have no rows.
	Train, Valid dataset.Rows
	// Labels has an entry per attribute, in which two classes or more occur.
	// Other classes may have few labelled users, or none.
	Labels   []dataset.Attribute
	Seed     uint64
	Settings Settings
}

// Fix is what a method found.
type Fix struct {
	// Filter leads from the job's vectors to the repaired ones. A method that
	// retrains the vectors themselves leaves it nil and sets Vectors.
	Filter  *model.Filter
	Vectors kernel.Matrix
	// Items replaces the scorer's table, unless it is empty.
	Items kernel.Matrix
	// Inferred says that undisclosed attributes were estimated on the way.
	Inferred bool
	Notes    []string
}

// Method is one way to repair the user side.
type Method struct {
	Name string
	Fit  func(ctx context.Context, job Job) (Fix, error)
	// ladder is nil where a search can only vary Settings.Keep.
	ladder func(ctx context.Context, job Job) (ladder, error)
}

// Methods lists the methods, the default first.
func Methods() []Method {
	return []Method{
		// Without an adversary.
		{Name: "erase", Fit: fitErase, ladder: eraseLadder},
		{Name: "leace", Fit: fitLEACE},
		{Name: "cut", Fit: fitCut},

		// With one.
		fairLISA().method(),
		comFair().method(),
		fairGo().method(),
		fairGoLISA().method(),
		fairGNN().method(),
	}
}

// Apply returns m with the fix in place.
func (fix Fix) Apply(ctx context.Context, m *model.Model) (*model.Model, error) {
	out := m.Copy()
	out.Vectors, out.StandardErrors = fix.Vectors, nil
	if fix.Items.Rows > 0 {
		out.SetItemSide(m.Plain.WithItems(fix.Items), m.Offsets)
	}
	if fix.Filter == nil {
		return out, nil
	}
	var err error
	out.Filters = append(out.Filters, *fix.Filter)
	out.Vectors, err = fix.Filter.Apply(ctx, m.Vectors)
	return out, err
}

// vectorsOf returns the repaired vectors of some of m's users.
func (fix Fix) vectorsOf(ctx context.Context, m *model.Model, users []int32) (kernel.Matrix, error) {
	if fix.Filter == nil {
		return fix.Vectors.Gather(users), nil
	}
	return fix.Filter.Apply(ctx, m.Vectors.Gather(users))
}
