// Package repair decides what each method may see, runs the user side and then
// the item side, and records what was done in the model.
package repair

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/metric"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/repair/itemside"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/rerank"
)

// ErrUnmet is wrapped by the error of a repair that cannot reach its limit.
var ErrUnmet = errors.New("limit not met")

// Outcome is what a repair has to tell, also when it fails.
type Outcome struct {
	// Model is nil after an error.
	Model *model.Model `json:"-"`
	// Between is the model after the user side, where the item side then replaced
	// it by retraining.
	Between *model.Model `json:"-"`
	// Curve is what the search for MaxLeak or MaxLoss tried.
	Curve Curve `json:"search,omitempty"`
	// Warnings are about the data, and Notes about what the methods did.
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Run repairs m, which it leaves as it is. No method learns from d's test rows.
func Run(ctx context.Context, m *model.Model, d *dataset.Dataset, o Options) (Outcome, error) {
	p, err := o.plan()
	if err != nil {
		return Outcome{}, err
	}
	r := repairer{options: o}
	progress.Matching(ctx, d.Train.Len(), func() { r.Model, r.data, r.Warnings = m.Bind(d) })
	if err := r.run(ctx, d, p); err != nil {
		r.Model = nil
		return r.Outcome, err
	}
	return r.Outcome, nil
}

// repairer holds the model as it passes from one side to the other.
type repairer struct {
	Outcome
	data    *dataset.Dataset
	options Options
}

func (r *repairer) run(ctx context.Context, d *dataset.Dataset, p plan) error {
	r.settlePreset(p)
	o := r.options
	if o.Users.Preset != "" && o.MaxLeak != 0 {
		return errors.New("{{preset}} paper has one setting, so {{max-leak}} has nothing to search: leave one of them out")
	}
	if err := r.Model.CheckData(r.data); err != nil {
		return err
	}
	r.warnOfUnread(p)
	// The item side is prepared first, so that a mistake in it costs no work.
	var items *balancing
	var err error
	if earlier, ok := r.Model.Balanced(); o.Balance != "" {
		items, err = r.prepareItems(p.items, o.Items, model.Repair{
			Balance: o.Balance, Groups: o.Groups, Goal: string(p.goal), K: cmp.Or(o.K, metric.DefaultK), Limit: p.limit, KeepSeen: o.KeepSeen, ForServing: o.ForServing,
		})
		if err == nil && r.Model.Offsets != nil {
			items.replaces = earlier.Balance
		}
		if err == nil {
			var warnings []string
			items.available, warnings, err = rerank.ReadAvailable(ctx, o.Available, o.Encoding, r.Model.Items)
			r.Warnings = append(r.Warnings, warnings...)
		}
	} else if ok {
		items, err = r.prepareRetuning(earlier)
	}
	if err != nil {
		return err
	}
	r.Model = r.Model.Copy()
	r.Model.SetItemSide(r.Model.Plain, nil)
	if o.From != nil && len(o.Protect) > 0 {
		r.Model.UsedLabels = usedEarlier(r.Model, o.From)
	}
	if r.Model.Fingerprint == "" && r.data.Train.Len() > 0 && r.Model.Scorer != nil {
		// An imported model first meets training rows here, and audits must use the same.
		r.Model.Split, r.Model.Fingerprint = d.Split, d.Fingerprint()
	}
	if len(o.Protect) > 0 {
		if err := r.repairUsers(ctx, p.users); err != nil {
			return err
		}
	}
	if items == nil {
		return nil
	}
	if len(o.Protect) > 0 && items.method.Retrains && items.earlier == nil {
		r.Between = r.Model
	}
	return r.repairItems(ctx, d, items)
}

func (r *repairer) note(format string, subject string) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, subject))
}

// markRetrained drops what led to the user vectors, now that method moved them.
func markRetrained(m *model.Model, method string) {
	m.Retrained, m.Encoder, m.Filters, m.Signature = method, nil, nil, nil
}

// ItemsRetrainedBy names a repair of the model that may have changed its item
// vectors other than by offsets, or returns "".
func ItemsRetrainedBy(info model.Info) string {
	for _, record := range info.Repairs {
		var settings userside.Settings
		_ = json.Unmarshal(record.Settings, &settings) // Those that cannot be read count as defaults.
		job := userside.Job{Model: &model.Model{Info: info}, Settings: settings}
		if slices.ContainsFunc(userMethods(), func(m userside.Method) bool {
			return m.Name == record.Method && job.TrainsItems() && settings.Preset == "" && (settings.Train != "" || !m.KeepsItems)
		}) || slices.ContainsFunc(itemMethods(), func(m itemside.Method) bool { return m.Name == record.Method && m.Retrains }) {
			return record.Method
		}
	}
	return ""
}
