package repair

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/repair/itemside"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// balancing is an item repair that is ready to run.
type balancing struct {
	method   itemside.Method
	settings itemside.Settings
	groups   dataset.Groups
	record   model.Repair
}

func (r *repairer) prepareItems(method itemside.Method, settings itemside.Settings, record model.Repair) (*balancing, error) {
	switch {
	case r.Model.Scorer == nil:
		return nil, model.ErrNoItems
	case r.Model.Task == scorer.Response:
		return nil, fmt.Errorf("--balance evens out a recommender's lists, and %s predicts answers: for unfair test items, see the DIF table of audit --protect", r.Model.Kind)
	case r.data.Train.Len() == 0:
		return nil, errors.New("--balance needs the interactions, and no training row has a user and an item of this model: check --data")
	}
	groups, err := r.data.Groups(record.Balance, record.Groups)
	if err != nil {
		return nil, err
	}
	r.Warnings = append(r.Warnings, groups.Notes...)
	record.Method, record.Balance, record.Seed = method.Name, groups.Column, r.options.Seed
	record.Settings, err = json.Marshal(settings)
	return &balancing{method, settings, groups, record}, err
}

// prepareRetuning plans offsets for an earlier goal, which new user vectors upset.
func (r *repairer) prepareRetuning(earlier model.Repair) (*balancing, error) {
	var settings itemside.Settings
	offset := itemside.Methods()[0]
	if earlier.Method == offset.Name {
		if err := json.Unmarshal(earlier.Settings, &settings); err != nil {
			return nil, err
		}
	}
	r.note("The model was balanced for %s, so offsets are tuned again to the new user vectors.", earlier.Balance)
	return r.prepareItems(offset, settings, earlier)
}

func (r *repairer) repairItems(ctx context.Context, b *balancing) error {
	m, record := r.Model, b.record
	fix, err := b.method.Fit(ctx, itemside.Job{
		Model: m, Train: r.data.Train, Valid: r.data.Valid, Groups: b.groups,
		Goal: itemside.Goal(record.Goal), K: record.K, Limit: record.Limit,
		KeepUsers: len(m.Protected()) > 0, KeepSeen: record.KeepSeen, Seed: record.Seed, Settings: b.settings,
	})
	if err != nil {
		return err
	}
	r.Notes = append(r.Notes, fix.Notes...)
	if record.Limit != 0 && fix.Reached > record.Limit {
		return fmt.Errorf("%w: %s reached %.4f, over --max-%s %g; raise the limit, or even out fewer groups with --groups",
			ErrUnmet, b.method.Name, fix.Reached, record.Goal, record.Limit)
	}
	out, plain := m.Copy(), m.Plain
	if fix.Items.Rows > 0 {
		plain = plain.WithItems(fix.Items)
	}
	if fix.Vectors.Rows > 0 {
		out.Vectors = fix.Vectors
		markRetrained(out, b.method.Name)
	}
	out.SetItemSide(plain, fix.Offsets)
	out.Repairs = append(out.Repairs, record)
	r.Model = out
	return nil
}
