package repair

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

func (r *repairer) repairUsers(ctx context.Context, method userside.Method) error {
	o, before := r.options, r.Model
	labels, err := o.Labels.visible(r.data, o.Protect, o.Seed)
	if o.MaxLeak != 0 && errors.Is(err, errFewLabels) {
		return fmt.Errorf("%w: %w; to show a leak under %g takes about %d", ErrUnmet, err, o.MaxLeak, userside.LabelsToShow(o.MaxLeak))
	} else if err != nil {
		return err
	}
	record := model.Repair{Method: method.Name, Seed: o.Seed, Limit: o.MaxLeak}
	for _, attribute := range labels {
		record.Protect = append(record.Protect, attribute.Name)
		r.Warnings = append(r.Warnings, attribute.Notes...)
	}
	if record.Settings, err = json.Marshal(o.Users); err != nil {
		return err
	}
	job, length := userside.Job{
		Model: before, Train: r.data.Train, Valid: r.data.Valid, Labels: labels, Seed: o.Seed, Settings: o.Users,
	}, commonLength(before)
	if length > 0 {
		job.Model = before.Copy()
		job.Model.Vectors = model.AtLength(before.Vectors, length)
		r.Notes = append(r.Notes, "Every user vector is first scaled to one length. That changes no list, but scores no longer compare between users.")
	}
	fix, err := r.fit(ctx, method, job)
	if err != nil {
		return err
	}
	if fix.Filter != nil {
		fix.Filter.Length = length
	}
	after, err := fix.Apply(ctx, before)
	if err != nil {
		return err
	}
	if fix.Filter == nil || before.Retrained != "" {
		markRetrained(after, cmp.Or(before.Retrained, method.Name+" --train all"))
	} else if after.Signature == nil {
		if after.Signature, err = model.NewSignature(before.Vectors); err != nil {
			return err
		}
	}
	record.Inferred, record.Reconstruction = fix.Inferred, userside.Reconstruction(before.Vectors, after.Vectors)
	after.Repairs, after.UsedLabels = append(after.Repairs, record), joinUsed(before.UsedLabels, labels)
	r.Model, r.Notes = after, append(r.Notes, fix.Notes...)
	if before.Task == scorer.Response {
		r.note("Where groups really differ in attainment, %s removes ability along with the attribute: compare the predicted and observed gaps in the audit.", method.Name)
	}
	return nil
}

// commonLength returns the typical length of an imported ranker's user vectors
// if no list depends on it, and otherwise 0. Lengths can follow activity over
// orders of magnitude, and a filter would then serve only the longest.
func commonLength(m *model.Model) float32 {
	if m.Kind != model.Imported || m.Task != scorer.Ranking || m.Plain == nil || m.Source.Cosine || len(m.Filters) > 0 {
		return 0
	}
	items := m.Plain.Items()
	if biases := items.Columns(items.Cols-1, items.Cols).Data; slices.Min(biases) != slices.Max(biases) {
		return 0
	}
	var sum float64
	for u := range m.Vectors.Rows {
		sum += math.Sqrt(float64(kernel.Dot(m.Vectors.Row(u), m.Vectors.Row(u))))
	}
	return float32(sum / float64(m.Vectors.Rows))
}

func (r *repairer) fit(ctx context.Context, method userside.Method, job userside.Job) (fix userside.Fix, err error) {
	if r.options.MaxLeak == 0 {
		return method.Fit(ctx, job)
	}
	fix, r.Curve, err = userside.Search(ctx, method, job, r.options.MaxLeak)
	if unmet, ok := errors.AsType[*userside.Unmet](err); ok {
		r.Curve, err = unmet.Curve, fmt.Errorf("%w: %w", ErrUnmet, err)
	}
	return fix, err
}
