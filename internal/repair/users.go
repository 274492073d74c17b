package repair

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/outlier"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

func (r *repairer) repairUsers(ctx context.Context, method userside.Method) error {
	o, before := r.options, r.Model
	job := userside.Job{Model: before, Train: r.data.Train, Valid: r.data.Valid, Seed: o.Seed, Settings: o.Users}
	if err := checkMemory(ctx, method, job); err != nil {
		return err
	}
	stage := progress.IfLarge(ctx, "matching the labels", before.Users.Len())
	labels, err := o.Labels.visible(r.data, o.Protect, o.Seed)
	stage.End()
	if o.MaxLeak != 0 && errors.Is(err, errFewLabels) {
		return fmt.Errorf("%w: %w; to show a leak under %g takes about %d", ErrUnmet, err, o.MaxLeak, labelsToShow(o.MaxLeak))
	} else if err != nil {
		return err
	}
	record := model.Repair{Method: method.Name, Seed: o.Seed, Limit: o.MaxLeak, MaxLoss: o.MaxLoss}
	for _, attribute := range labels {
		record.Protect = append(record.Protect, attribute.Name)
		r.Warnings = append(r.Warnings, attribute.Notes...)
	}
	if record.Settings, err = json.Marshal(o.Users); err != nil {
		return err
	}
	if job.Labels = labels; before.Task == scorer.Ranking {
		job.Train, job.Valid = job.Train.Likes(), job.Valid.Likes()
	}
	cohort, whole := drawCohort(method, job), job
	cleaned, wildItems := r.withoutOutliers(ctx, before, cohort)
	if job.Model = cleaned; cohort != nil {
		job = narrowed(job, cohort)
	}
	length := userside.CommonLength(cleaned)
	// Unless the fit was pairwise, lengths can follow activity over orders of
	// magnitude, and a filter would then serve only the longest.
	if cleaned.Spec().Pairwise {
		length = 0
	} else if length > 0 {
		job = job.AtLength(length)
	}
	fix, err := r.fit(ctx, method, job)
	if err == nil && o.From != nil {
		fix, err = r.carried(ctx, job, fix, &record)
	}
	if err != nil {
		return err
	}
	if fix.Filter != nil {
		fix.Filter.Length = cmp.Or(fix.Filter.Length, length)
	}
	if fix.Items.Rows > 0 {
		copyRows(fix.Items, before.Plain.Items(), wildItems)
	}
	verdict, err := r.check(ctx, method, whole, fix)
	if err != nil {
		return err
	}
	after := before.Copy()
	if !verdict.Useless {
		if after, record.Reconstruction, err = applyFix(ctx, method.Name, fix, before, cleaned.Vectors); err != nil {
			return err
		}
		if length > 0 || fix.Filter != nil && fix.Filter.Length > 0 {
			r.Notes = append(r.Notes, "Every user vector is first scaled to one length. That changes no list, but scores no longer compare between users.")
		}
		r.Notes = append(r.Notes, fix.Notes...)
		if before.Task == scorer.Response {
			r.note("Where groups really differ in attainment, %s removes ability along with the attribute: compare the predicted and observed gaps in the audit.", method.Name)
		}
	}
	record.Inferred, record.Shortfall, record.Curve = fix.Inferred, verdict.Shortfall, r.Curve
	after.Repairs, after.UsedLabels = append(after.Repairs, record), joinUsed(before.UsedLabels, labels)
	r.Model = after
	return nil
}

// check probes a fix, unless a search has done so already.
func (r *repairer) check(ctx context.Context, method userside.Method, job userside.Job, fix userside.Fix) (verdict checkResult, err error) {
	if r.options.MaxLeak == 0 {
		verdict, err = checkFix(ctx, job, fix)
	}
	if r.Notes = append(r.Notes, verdict.Notes...); verdict.Shortfall != "" {
		r.Warnings = append(r.Warnings, method.Name+" fell short. "+verdict.Shortfall)
	}
	return verdict, err
}

// applyFix returns the repaired model, and the reconstruction error of cleaned: the
// vectors that the fix was fitted to, without the outliers, whose variance would hide it.
func applyFix(ctx context.Context, method string, fix userside.Fix, m *model.Model, cleaned kernel.Matrix) (after *model.Model, loss float64, err error) {
	// All that reads cleaned comes first, since it may be m's own table.
	retrained, signature := fix.Filter == nil || m.Retrained != "", m.Signature
	if !retrained && signature == nil {
		if signature, err = model.NewSignature(cleaned); err != nil {
			return nil, 0, err
		}
	}
	if loss, err = reconstruction(ctx, fix, m, cleaned); err != nil {
		return nil, 0, err
	}
	var table kernel.Matrix
	if inPlace(ctx, m.Vectors.Rows) {
		table = m.Vectors
	}
	if after, err = fix.ApplyInto(ctx, m, table); err != nil {
		return nil, 0, err
	}
	if after.Signature = signature; retrained {
		markRetrained(after, cmp.Or(m.Retrained, method+" --train all"))
	}
	return after, loss, nil
}

// reconstruction measures many users by an even sample of them all. A cohort would
// not do, since it favours the labelled.
func reconstruction(ctx context.Context, fix userside.Fix, m *model.Model, cleaned kernel.Matrix) (float64, error) {
	if fix.Filter == nil {
		return userside.Reconstruction(cleaned, fix.Vectors), nil
	}
	if m.Vectors.Rows > manyUsers {
		cleaned = cleanedUsers(outlier.Find(ctx, m.Vectors.Gather(userside.SampleUsers(m.Vectors, measuredUsers, 0))))
	}
	moved, err := fix.Filter.Apply(ctx, cleaned)
	return userside.Reconstruction(cleaned, moved), err
}

func (r *repairer) fit(ctx context.Context, method userside.Method, job userside.Job) (fix userside.Fix, err error) {
	o := r.options
	if o.MaxLoss != 0 && !userside.NewValidation(job).HasRows() {
		r.Warnings = append(r.Warnings, "With no validation rows to score, {{max-loss}} bounds the share of the user vectors' variance that is lost. That says little of accuracy.")
	}
	if o.MaxLoss != 0 && o.Balance != "" {
		r.Notes = append(r.Notes, "{{max-loss}} bounds the price of hiding attributes. Evening out items adds its own.")
	}
	switch {
	case o.MaxLeak != 0:
		fix, r.Curve, err = search(ctx, method, job, o.MaxLeak, o.MaxLoss)
	case o.MaxLoss != 0:
		fix, r.Curve, err = searchWithin(ctx, method, job, o.MaxLoss)
	default:
		return method.Fit(ctx, job)
	}
	if unmet, ok := errors.AsType[*unmetError](err); ok {
		r.Curve, err = unmet.Curve, fmt.Errorf("%w: %w", ErrUnmet, err)
	}
	return fix, err
}
