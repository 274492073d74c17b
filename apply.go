package evenhand

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/report"
	"github.com/evenhand-go/evenhand/internal/vectors"
)

// ApplyOptions name what to pass through a repair: files of users' or of items'
// vectors, from the model that was repaired, or else Data, to whose rows new
// users are fitted. Beside items, Data gives the groups of those that are new.
type ApplyOptions struct {
	UserFiles
	ItemFiles
	Encoding string
	Data     *Dataset

	Force bool `yaml:"force" help:"take vectors even if they seem to come from another training"`
	Refit bool `yaml:"refit" help:"with --data, also fit the users that the model knows to their rows there"`
}

const noFilter = "The model has no filter, so these vectors give away as much as before: repair it with {{protect}}."

// Apply writes filtered user vectors, or item vectors with their prices, to a
// file as [Model.Export] does. It needs no attribute, and refuses vectors of
// another training.
func (m *Model) Apply(ctx context.Context, path string, o ApplyOptions) (_ Summary, err error) {
	defer typed(&err)
	switch {
	case o.ItemFiles != ItemFiles{} && (o.ItemVectors == "" || o.UserFiles != UserFiles{} || o.Refit):
		return Summary{}, invalidf("items take a call of their own, with {{item-vectors}} and nothing about users")
	case o.ItemVectors != "":
		return m.applyItems(ctx, path, o)
	}
	in, out := o.UserFiles.file(o.Encoding), vectors.File{Kind: "user", Path: path}
	inputs, source := []string{in.Path, in.IDs, in.Biases}, m.filteredVectors
	if (o.Data == nil) == (in.Path == "") {
		return Summary{}, invalidf("give one of {{user-vectors}}, {{item-vectors}} and {{data}}")
	} else if o.Data != nil {
		warnUnread(ctx, o, "with {{data}} alone", "force")
		inputs, source = o.Data.Files(), m.fittedVectors
	}
	// Only from array to array can vectors do without ids.
	err, anonymous := out.CheckWritable(), in.NeedIDs()
	if !out.IsArray() || in.Biases != "" {
		err = errors.Join(err, anonymous)
	}
	if err = cmp.Or(m.check(), invalid(err)); err == nil && anonymous == nil {
		err = out.PlaceIDs()
	}
	if err != nil {
		return Summary{}, err
	}
	stream, count, err := source(ctx, o)
	rows := 0
	if err == nil && out.IsArray() {
		rows, err = count()
	}
	if err != nil {
		return Summary{}, err
	}
	if len(m.inner.Filters) == 0 {
		warn(ctx, noFilter)
	}
	return writeFiles(ctx, append(inputs, m.path), out.Outputs(stream, rows, m.inner.ExportedDim(), warner(ctx))...)
}

// fittedVectors returns the vectors of the data's users, and a way to count them.
func (m *Model) fittedVectors(ctx context.Context, o ApplyOptions) (vectors.Stream, func() (int, error), error) {
	if err := m.inner.CanEncode(); err != nil {
		return nil, nil, err
	}
	r, err := m.NewRecommender(ctx, o.Data, RecommenderOptions{Refit: o.Refit})
	if err != nil {
		return nil, nil, err
	}
	users := r.audience.Users
	return func(visit func(vectors.Block) error) error {
		return r.audience.EachVectors(ctx, func(first int, x kernel.Matrix) error {
			return visit(vectors.Block{IDs: users.All()[first : first+x.Rows], Vectors: model.Exported(x, r.width)})
		})
	}, func() (int, error) { return users.Len(), nil }, nil
}

// filteredVectors returns the vectors of a file, filtered, and a way to count
// them. The stream ends in an error if they are from another training.
func (m *Model) filteredVectors(ctx context.Context, o ApplyOptions) (vectors.Stream, func() (int, error), error) {
	filter, err := m.NewVectorFilter()
	if err != nil {
		return nil, nil, err
	}
	in := o.UserFiles.file(o.Encoding)
	in.Warn = warner(ctx)
	raw, err := in.Biased(ctx)
	return func(visit func(vectors.Block) error) error {
		err := filterStream(ctx, m.inner, o.UserVectors, raw, func(ids []string, raw, filtered kernel.Matrix) error {
			return visit(vectors.Block{IDs: ids, Vectors: filter.see(ids, raw, filtered)})
		})
		if err != nil {
			return err
		}
		if filter.zeros > 0 {
			warnf(ctx, "Vectors of all zeros, which stay so: %s.", report.Count(filter.zeros))
		}
		switch sure, err := filter.Check(); {
		case err != nil && !o.Force:
			return fmt.Errorf("%s: %w; import and repair the new model, or add {{force}} if you are sure", o.UserVectors, err)
		case err != nil:
			warnf(ctx, "Forced, although %v.", err)
		case !sure:
			warn(ctx, "It cannot be told whether these vectors come from the training that was repaired. To check, add those of five users that the model knows.")
		}
		return nil
	}, raw.Count, err
}
