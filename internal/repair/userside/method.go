// Package userside holds what the methods that take attributes out of user
// vectors share: their input and output, coordinates for the vectors, and
// accuracy on the validation rows.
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
	// DrawnFrom counts the users of whom Model holds a sample, and is 0 if it holds all.
	DrawnFrom int
}

// HasRows reports whether there is an item side, and rows to fit it to.
func (job Job) HasRows() bool { return job.Model.Plain != nil && job.Train.Len() > 0 }

// TrainsItems reports whether the settings let a method move the item side.
func (job Job) TrainsItems() bool {
	return job.Settings.Train != "filter" && (job.Settings.Train != "" || !job.Model.Imported())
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
	// Check reports settings that are in range, and still do not suit the method.
	Check func(Settings) error
	// Reads names the settings that have an effect on this job, whose Labels it ignores.
	Reads func(Job) []string
	// KeepsItems says that it leaves the item side alone unless Settings.Train asks.
	KeepsItems bool
	// Samples says that Fit gives a filter, and reads only a Sample of the users.
	Samples bool
	// Path is nil where a search can only vary Settings.Keep.
	Path func(ctx context.Context, job Job) (Path, error)
}

// A Level is one setting that a search tries. Only erase has Strength and Transport.
type Level struct {
	Keep                int
	Strength, Transport float64
}

// A Path is a method's levels for one job, from strong to weak. Fit takes the
// levels of other jobs on the same model too.
type Path struct {
	Levels func(ctx context.Context) ([]Level, error)
	Fit    func(ctx context.Context, level Level) (Fix, error)
}

// Apply returns a copy of m with the fix.
func (fix Fix) Apply(ctx context.Context, m *model.Model) (*model.Model, error) {
	return fix.ApplyInto(ctx, m, kernel.Matrix{})
}

// ApplyInto is Apply with a table for the filtered vectors, which may be m's own, or empty.
func (fix Fix) ApplyInto(ctx context.Context, m *model.Model, vectors kernel.Matrix) (*model.Model, error) {
	out := m.Copy()
	out.Vectors, out.StandardErrors = fix.Vectors, nil
	if fix.Items.Rows > 0 {
		out.SetItemSide(m.Plain.WithItems(fix.Items), m.Offsets)
	}
	if fix.Filter == nil {
		return out, nil
	}
	if vectors.Rows == 0 {
		vectors = kernel.NewMatrix(m.Vectors.Rows, m.Vectors.Cols)
	}
	out.Filters, out.Vectors = append(out.Filters, *fix.Filter), vectors
	return out, fix.Filter.ApplyTo(ctx, vectors, m.Vectors)
}

// VectorsOf returns the repaired vectors of some of m's users.
func (fix Fix) VectorsOf(ctx context.Context, m *model.Model, users []int32) (kernel.Matrix, error) {
	if fix.Filter == nil {
		return fix.Vectors.Gather(users), nil
	}
	return fix.Filter.Apply(ctx, m.Vectors.Gather(users))
}
