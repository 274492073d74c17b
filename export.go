package evenhand

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/onnx"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/setting"
	"github.com/evenhand-go/evenhand/internal/table"
	"github.com/evenhand-go/evenhand/internal/vectors"
)

// ExportOptions name the files to write, each in the format of its name: .csv,
// .tsv, .json, .parquet, .xlsx, or for vectors .npy. The filter's is .onnx.
type ExportOptions struct {
	UserVectors string `yaml:"user-vectors" help:"file for the user vectors"`
	UserIDs     string `yaml:"user-ids" help:"file for the ids of a .npy file's rows (default: x.ids.txt for x.npy)"`
	ItemVectors string `yaml:"item-vectors" help:"file for the item vectors"`
	ItemIDs     string `yaml:"item-ids" help:"file for the ids of a .npy file's rows (default: x.ids.txt for x.npy)"`
	Filter      string `yaml:"filter" help:"file for the filter as an ONNX graph, from vectors to filtered"`
	ItemParams  string `yaml:"item-params" help:"file for each item's discrimination, and its difficulty or steps (irt, gpcm, rasch)"`
	Abilities   string `yaml:"abilities" help:"file for each user's ability and standard_error (irt, gpcm, rasch)"`
	Mastery     string `yaml:"mastery" help:"file for each user's mastery of each skill, from 0 to 1 (ncd)"`
	Serving     string `yaml:"serving" help:"model file for serve and recommend alone, with no mark of who disclosed and no way back to an unfiltered vector"`

	PlausibleValues int      `yaml:"plausible-values" most:"100" help:"add this many draws of each ability, pv1, pv2…, to the abilities; it needs the answers"`
	Condition       []string `yaml:"condition" help:"attributes whose gaps the plausible values are to keep"`
	// Data, if set, holds the users whose Abilities are written, in place of the model's own.
	Data *Dataset
	// Seed is that of the plausible values.
	Seed uint64
}

// checkAbilities refuses options that would be ignored.
func (o ExportOptions) checkAbilities() error {
	switch {
	case o.Abilities == "" && (o.PlausibleValues > 0 || o.Data != nil):
		return errors.New("{{plausible-values}} and {{data}} are for the abilities: name their file with {{abilities}}")
	case o.PlausibleValues == 0 && len(o.Condition) > 0:
		return errors.New("{{condition}} is for plausible values: give their number with {{plausible-values}}")
	case o.PlausibleValues > 0 && o.Data == nil:
		return errors.New("plausible values are drawn from the answers and attributes, which a model does not hold: name them with {{data}}")
	case o.Data != nil:
		return cmp.Or(o.Data.check(), setting.Check(o))
	}
	return setting.Check(o)
}

// Export writes the model's filtered user vectors, its item vectors, its filter or
// its parameters. Where the score is a product of vectors, biases and offsets are folded in.
func (m *Model) Export(ctx context.Context, o ExportOptions) (_ Summary, err error) {
	defer typed(&err)
	users, items := vectors.File{Kind: "user", Path: o.UserVectors, IDs: o.UserIDs}, vectors.File{Kind: "item", Path: o.ItemVectors, IDs: o.ItemIDs}
	err = invalid(users.CheckWritable(), items.CheckWritable(), table.CheckWritable(o.ItemParams), table.CheckWritable(o.Abilities),
		table.CheckWritable(o.Mastery), onnx.CheckName(o.Filter), o.checkAbilities())
	if err := cmp.Or(m.check(), err, errors.Join(users.PlaceIDs(), items.PlaceIDs())); err != nil {
		return Summary{}, err
	}
	inner, width := m.inner, m.inner.ExportedDim()
	files := users.Outputs(rowsOf(ctx, inner.Users, inner.Vectors, width), inner.Vectors.Rows, width, warner(ctx))
	if items.Path != "" {
		x, err := inner.ExportedItems()
		if err != nil {
			return Summary{}, err
		}
		files = append(files, items.Outputs(rowsOf(ctx, inner.Items, x, x.Cols), x.Rows, x.Cols, warner(ctx))...)
	}
	if o.Filter != "" {
		graph, err := onnx.Filter(inner)
		if err != nil {
			return Summary{}, err
		}
		files = append(files, table.Output{Path: o.Filter, Write: graph})
		if len(inner.Filters) == 0 {
			warn(ctx, noFilter)
		}
	}
	if len(files) > 0 && inner.Imported() && len(inner.Repairs) > 0 && width > inner.Vectors.Cols {
		warnf(ctx, "The vectors have %d numbers where the imported ones had %d: the last holds each item's offset and any bias, "+
			"and is 1 for users. Rebuild any index of the item vectors.", width, inner.Vectors.Cols)
	}
	inputs, answers := []string{m.path}, (*dataset.Dataset)(nil)
	if o.Data != nil {
		inputs, answers = append(inputs, o.Data.Files()...), o.Data.inner
	}
	abilities := func() (model.Numbers, error) {
		return inner.Abilities(ctx, answers, model.Draws{Count: o.PlausibleValues, Condition: o.Condition, Seed: o.Seed})
	}
	var warnings []string
	for _, t := range []struct {
		path, kind string
		numbers    func() (model.Numbers, error)
	}{{o.ItemParams, "item", inner.ItemParams}, {o.Abilities, "user", abilities}, {o.Mastery, "user", inner.Mastery}} {
		if t.path == "" {
			continue
		}
		x, err := t.numbers()
		if err != nil {
			return Summary{}, err
		}
		files, warnings = append(files, sheetFile(ctx, t.path, rowsOf(ctx, x.IDs, x.Values, x.Values.Cols).Sheet(t.kind, x.Columns))), append(warnings, x.Warnings...)
	}
	warn(ctx, slices.Compact(warnings)...)
	if o.Serving != "" {
		file, err := servingFile(ctx, inner, o.Serving)
		if err != nil {
			return Summary{}, err
		}
		files = append(files, file)
	}
	return writeFiles(ctx, inputs, files...)
}

func servingFile(ctx context.Context, m *model.Model, path string) (table.Output, error) {
	serving, err := m.ForServing()
	if err != nil {
		return table.Output{}, err
	}
	if len(m.Protected()) == 0 {
		warn(ctx, "The model was not repaired with {{protect}}, so the serving file's vectors give away as much as the model's.")
	}
	note(ctx, "The serving file still holds each user's id and vector, the item vectors, and the names and settings of the repairs. "+
		"It gives new users no personal list, filters no vector, and cannot be audited or repaired: keep the model for those.")
	return modelFile(ctx, serving, path), nil
}

// rowsOf streams the rows of x, each widened as model.Exported does.
func rowsOf(ctx context.Context, ids *dataset.IDs, x kernel.Matrix, width int) vectors.Stream {
	return func(visit func(vectors.Block) error) error {
		stage := progress.IfLong(ctx, "writing vectors", ids.Len())
		defer stage.End()
		return vectors.Blocks(ids, width, func(lo, hi int) (kernel.Matrix, error) {
			stage.Advance(hi - lo)
			return model.Exported(x.Slice(lo, hi), width), ctx.Err()
		})(visit)
	}
}
