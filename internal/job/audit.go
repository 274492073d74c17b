package job

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/audit"
	"github.com/evenhand-go/evenhand/internal/dataset"
)

type auditOrder struct {
	Shards  shards
	Names   []string
	Options audit.Options
}

// Audit is audit.Run with the predicting and ranking done by the workers. The
// subjects and d are what the inputs hold.
func (c Client) Audit(ctx context.Context, in Inputs, subjects []audit.Subject, d *dataset.Dataset, options audit.Options) (report *audit.Report, err error) {
	// A mistake in the call shows here, and not first on a worker.
	empty, err := audit.Measure(ctx, subjects, d, options, 0, 0)
	if err != nil {
		return nil, err
	}
	o := auditOrder{Options: options}
	for _, s := range subjects {
		o.Names = append(o.Names, s.Name)
	}
	if o.Shards, err = c.cut(in, empty.Plan, audit.Users(subjects)); err != nil {
		return nil, err
	}
	err = c.run(ctx, order{Audit: &o}, []int{o.Shards.count()}, func(folder string, _ int) (err error) {
		parts := make([]*audit.Part, o.Shards.count())
		for i := range parts {
			if parts[i], err = fetch[*audit.Part](resultPath(folder, i)); err != nil {
				return err
			}
		}
		report, err = audit.Run(ctx, subjects, d, options, parts...)
		return err
	})
	return report, err
}

func (o *auditOrder) open(ctx context.Context, folder string) (runner, error) {
	models, d, err := o.Shards.load(ctx)
	if err != nil {
		return nil, err
	}
	var subjects []audit.Subject
	for i, m := range models {
		subjects = append(subjects, audit.Subject{Name: o.Names[i], Model: m})
	}
	return func(ctx context.Context, _, index int) (bool, error) {
		lo, hi := o.Shards.bounds(index)
		part, err := audit.Measure(ctx, subjects, d, o.Options, lo, hi)
		if err != nil {
			return false, err
		}
		if part.Plan != o.Shards.Key {
			return false, errChanged
		}
		return true, store(resultPath(folder, index), part)
	}, nil
}
