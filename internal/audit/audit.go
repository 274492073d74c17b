// Package audit decides what is measured on which rows and users, and gives
// every figure an interval.
package audit

import (
	"context"
	"errors"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/model"
)

// Subject is a model with the name that the report gives it.
type Subject struct {
	Name  string
	Model *model.Model
}

// Run audits the models on d, which need not be aligned with them. Given
// parts, which must cover every user once, it only summarises them; the report
// is the same either way.
func Run(ctx context.Context, models []Subject, d *dataset.Dataset, o Options, parts ...*Part) (*Report, error) {
	_, err := o.resolved(models)
	return nil, errors.Join(err, errors.ErrUnsupported)
}

// Part is the per-user work of an audit for a range of users. It can be sent
// with encoding/gob.
type Part struct{ Lo, Hi int }

// Measure predicts and ranks for the users from lo to hi in each model's own
// order. A range may reach past a model's last user.
func Measure(ctx context.Context, models []Subject, d *dataset.Dataset, o Options, lo, hi int) (*Part, error) {
	return nil, errors.ErrUnsupported
}

// Lists audits another system's lists: each user's items by id, best first.
func Lists(ctx context.Context, lists map[string][]string, d *dataset.Dataset, o Options) (*Report, error) {
	return nil, errors.ErrUnsupported
}
