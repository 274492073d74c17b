package repair

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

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
	fix, err := r.fit(ctx, method, userside.Job{
		Model: before, Train: r.data.Train, Valid: r.data.Valid, Labels: labels, Seed: o.Seed, Settings: o.Users,
	})
	if err != nil {
		return err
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
