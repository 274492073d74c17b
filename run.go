package evenhand

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/models"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/repair"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/setting"
)

// RunOptions hold the options of each step of [Run].
type RunOptions struct {
	Train TrainOptions
	// Base, if set, takes the place of training.
	Base   *Model
	Repair RepairOptions
	// Audit measures what Repair names, unless it names something itself. Its
	// limits are for the last model.
	Audit AuditOptions
	// NoRepair audits the base model on the users that a repair would be audited
	// on, since probes read higher the more users they have.
	NoRepair bool
	// OnlyLast leaves the base model out of the audit of a repair.
	OnlyLast bool
	// Out, if set, is a folder for both models, audit.json and report.html.
	Out string
}

// Outcome is what a [Run] made.
type Outcome struct {
	// Repaired is nil if the model was only audited.
	Base, Repaired *Model
	Report         *Report
	Files          []string
}

func (o RunOptions) audit() AuditOptions {
	a := o.Audit
	r, _ := o.Repair.inner() // Check reports what is wrong with them.
	if a.Protect == nil {
		a.Protect = r.Protect
	}
	if a.Groups == nil {
		a.Groups = r.Groups
	}
	a.Balance, a.K, a.KeepSeen = cmp.Or(a.Balance, r.Balance), cmp.Or(a.K, r.K), a.KeepSeen || r.KeepSeen
	a.Available = cmp.Or(a.Available, r.Available)
	return a
}

// Check reports options that are wrong whatever the data and, unless d is nil,
// a column that d lacks.
func (o RunOptions) Check(d *Dataset) (err error) {
	defer typed(&err)
	options, err := o.Repair.inner()
	if o.NoRepair {
		err = invalid(o.Repair.Labels.Check())
	}
	if err = cmp.Or(err, o.audit().Check()); err != nil || d == nil {
		return err
	}
	return cmp.Or(d.check(), options.CheckColumns(d.inner))
}

// checkMemory refuses a run whose later steps would not fit, before it trains.
func (o RunOptions) checkMemory(d *Dataset) error {
	if o.Base != nil || d.inner.Feedback == dataset.Responses {
		return nil
	}
	// At its peak the audit holds two sets of user vectors, about six tables of
	// items, and for ratings three predictions of each test row.
	const usualDim = 64
	numbers := (2*d.inner.Users.Len() + 6*d.inner.Items.Len()) * cmp.Or(o.Train.Dim, usualDim)
	if d.inner.Feedback == dataset.Ratings {
		numbers += 3 * d.inner.Test.Len()
	}
	return memory.Check(4*float64(numbers), "beside the data, this run", "lower {{dim}}, give a sample of the users")
}

// Run trains a model, repairs it, and audits both. An assessment model is only
// audited, unless a method is named. If a limit is not met, the outcome comes
// with an error that matches [ErrUnmet], and no model is written.
func Run(ctx context.Context, d *Dataset, o RunOptions) (*Outcome, error) {
	return run(ctx, d, o, false)
}

// Demonstrate is [Run] on synthetic data. By default it repairs both planted faults.
func Demonstrate(ctx context.Context, o RunOptions) (*Outcome, error) {
	data, balance := synthetic.Options{Seed: o.Train.Seed}, "groups"
	// Training reports an unknown name.
	if kind, _ := models.Find(o.Train.Model); kind.Task == scorer.Response {
		data.Feedback, balance = dataset.Responses, ""
	}
	if len(o.Repair.Protect) == 0 && o.Repair.Balance == "" && o.Repair.From == nil {
		o.Repair.Protect, o.Repair.Balance = []string{"gender"}, balance
	}
	return run(ctx, &Dataset{inner: synthetic.New(data)}, o, true)
}

func run(ctx context.Context, d *Dataset, o RunOptions, synthetic bool) (_ *Outcome, err error) {
	defer typed(&err)
	if err := d.check(); err != nil {
		return nil, err
	}
	audited := o.audit()
	if err := errors.Join(o.Check(d), runFolder(o.Out).check(append(d.Files(), o.Repair.From.file()), audited.Balance != ""), o.checkMemory(d)); err != nil {
		return nil, err
	}
	auditor, err := audited.read(ctx)
	if err != nil {
		return nil, err
	}
	if err := o.Audit.prepareAssessment(ctx, d, &auditor.options); err != nil {
		return nil, err
	}
	out, notes := &Outcome{Base: o.Base}, slices.Clone(d.inner.Notes)
	if o.Base == nil {
		if out.Base, err = Train(ctx, d, o.Train); err != nil {
			return nil, err
		}
		notes = append(notes, out.Base.summary.Notes...)
		// Unless the caller holds on to d, its rows are now in memory just once.
		progress.Matching(ctx, d.inner.Train.Len(), func() { d = &Dataset{out.Base.inner.Narrow(d.inner), d.path, d.options} })
		memory.Release(ctx, d.inner.Sizes()[0])
	}
	var tried repair.Outcome
	var unreached error
	models, names := []*Model{out.Base}, []string{out.Base.Kind()}
	r := o.Repair
	asked, _ := r.inner() // they were checked
	if asked.Balance == "" {
		r.K, r.KeepSeen, r.Available = 0, false, "" // Only the audit reads them.
	}
	switch {
	case o.NoRepair:
		models[0] = &Model{inner: asked.Labels.Marked(out.Base.inner, r.Seed)}
	case out.Base.inner.Task == scorer.Response && len(asked.Method) == 0 && asked.Balance == "" && r.MaxLeak == 0 && r.MaxLoss == 0:
		tried.Warnings = []string{"The model is only audited, because removing a real gap in attainment removes ability. To repair it all the same, give {{method}} erase."}
		warn(ctx, tried.Warnings...)
	default:
		if out.Repaired, tried, unreached = repairModel(ctx, out.Base, d, r); unreached == nil {
			models, names = append(models, &Model{inner: out.Repaired.inner, between: tried.Between}), []string{"before", "after"}
		} else if !errors.Is(unreached, ErrUnmet) || o.OnlyLast {
			return nil, unreached
		}
	}
	if last := len(models) - 1; o.OnlyLast {
		models, names = models[last:], names[last:]
	}
	copy(names, o.Audit.Names)
	result, err := auditor.models(WithThreads(ctx, o.Audit.Threads), d, names, models)
	if err != nil {
		return nil, err
	}
	audited.warnUnread(ctx, result)
	last := *result
	last.Models = last.Models[len(models)-1:]
	out.Report = newReport(ctx, result, slices.Concat(notes, tried.Warnings, tried.Notes), o.Audit.Command, audited.origin(d, out.Base), auditor.limits.Judge(&last))
	out.Report.doc.Synthetic, out.Report.doc.Search = synthetic, tried.Curve
	if unreached != nil {
		out.Report.doc.Unreached = Explain(unreached, setting.Flag)
	}
	unmet := errors.Join(unreached, out.Report.unmet())
	out.Report.doc.Origin.Run, out.Report.doc.Origin.Files = true, runFolder(o.Out).models(out, len(models), unmet == nil)
	if out.Files, err = runFolder(o.Out).write(ctx, out, unmet == nil); err != nil {
		return nil, err
	}
	if err := o.Audit.writeTables(ctx, out.Report); err != nil {
		return nil, err
	}
	out.Files = append(out.Files, out.Report.tables...)
	return out, unmet
}
