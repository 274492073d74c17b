package evenhand

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/load"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/report"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/table"
	"github.com/evenhand-go/evenhand/internal/vectors"
)

// UserFiles name the files of a model's users.
type UserFiles struct {
	UserVectors string `yaml:"user-vectors" help:"table with an id and numbers for each user, or a .npy, .npz or .safetensors file"`
	UserIDs     string `yaml:"user-ids" help:"the ids of an array's rows, one a line"`
	UserBiases  string `yaml:"user-biases" help:"table with an id and a bias for each user, or a file of arrays"`
	UserKey     string `yaml:"user-key" help:"the array of user vectors, in a .npz or .safetensors file of several"`
	UserBiasKey string `yaml:"user-bias-key" help:"the array of user biases, in a .npz or .safetensors file of several"`
}

// ItemFiles name the files of a model's items.
type ItemFiles struct {
	ItemVectors string `yaml:"item-vectors" help:"table with an id and numbers for each item, or a .npy, .npz or .safetensors file"`
	ItemIDs     string `yaml:"item-ids" help:"the ids of an array's rows, one a line"`
	ItemBiases  string `yaml:"item-biases" help:"table with an id and a bias for each item, or a file of arrays"`
	ItemKey     string `yaml:"item-key" help:"the array of item vectors, in a .npz or .safetensors file of several"`
	ItemBiasKey string `yaml:"item-bias-key" help:"the array of item biases, in a .npz or .safetensors file of several"`
}

func (f UserFiles) file(encoding string) vectors.File {
	return vectors.File{Kind: "user", Path: f.UserVectors, IDs: f.UserIDs, Biases: f.UserBiases, Key: f.UserKey, BiasKey: f.UserBiasKey, Encoding: encoding}
}

func (f ItemFiles) file(encoding string) vectors.File {
	return vectors.File{Kind: "item", Path: f.ItemVectors, IDs: f.ItemIDs, Biases: f.ItemBiases, Key: f.ItemKey, BiasKey: f.ItemBiasKey, Encoding: encoding}
}

// ImportOptions describe a model that scores user · item, plus any biases. With
// user vectors alone, the leak can still be audited and repaired.
type ImportOptions struct {
	UserFiles
	ItemFiles
	GlobalBias float32 `yaml:"global-bias"`
	// Score is dot, the default, or cosine to scale every vector to unit length.
	Score      string `yaml:"score"`
	Task       string `yaml:"task" help:"rating if the scores predict ratings, or ranking (default: from the data of each audit or repair)"`
	UsedLabels string `yaml:"used-labels" help:"the users file that split wrote, if the model was trained on split's output"`
	Encoding   string `yaml:"encoding" help:"encoding of text files, such as windows-1252 (default utf-8)"`
}

func (o ImportOptions) check() error {
	switch {
	case o.UserVectors == "":
		return errors.New("name the file of user vectors with {{user-vectors}}")
	case o.Score != "" && o.Score != "dot" && o.Score != "cosine":
		return fmt.Errorf("{{score}} is %q; it must be dot or cosine", o.Score)
	case o.Task != "" && o.Task != string(scorer.Rating) && o.Task != string(scorer.Ranking):
		return fmt.Errorf("{{task}} is %q; it must be rating or ranking", o.Task)
	case !vectors.Usable(o.GlobalBias):
		return fmt.Errorf("{{global-bias}} is %g; give a number such as the mean rating", o.GlobalBias)
	case o.ItemVectors == "" && (o.ItemFiles != ItemFiles{} || o.GlobalBias != 0):
		return errors.New("{{item-ids}}, {{item-biases}} and {{global-bias}} need {{item-vectors}}")
	}
	return errors.Join(o.UserFiles.file("").NeedIDs(), o.ItemFiles.file("").NeedIDs())
}

// Import makes a model of vectors that were trained elsewhere.
func Import(ctx context.Context, o ImportOptions) (_ *Model, err error) {
	defer typed(&err)
	if err := invalid(o.check()); err != nil {
		return nil, err
	}
	if o.ItemVectors == "" {
		warnUnread(ctx, o, "without {{item-vectors}}", "task")
	}
	outside, notes := model.Outside{GlobalBias: o.GlobalBias, Cosine: o.Score == "cosine", Task: scorer.Task(o.Task)}, []string(nil)
	if outside.Users, err = readSide(ctx, o.UserFiles.file(o.Encoding)); err == nil && o.ItemVectors != "" {
		outside.Items, err = readSide(ctx, o.ItemFiles.file(o.Encoding))
	}
	if err == nil && o.UsedLabels != "" {
		notes, err = markSplit(ctx, &outside, o.UsedLabels)
	}
	if err != nil {
		return nil, err
	}
	done := fmt.Sprintf("Imported %s user vectors of %d numbers", report.Count(outside.Users.IDs.Len()), outside.Users.Vectors.Cols)
	if outside.Items.IDs != nil {
		done += fmt.Sprintf(", and %s item vectors", report.Count(outside.Items.IDs.Len()))
	}
	notes = append(notes, outside.Outliers(ctx)...)
	m, err := model.Import(outside)
	if err != nil {
		return nil, err
	}
	if n := model.CountZero(m.Vectors); n > 0 {
		notes = append(notes, fmt.Sprintf("User vectors of all zeros, which are kept out of the leak and left as they are: %s.", report.Count(n)))
	}
	if n := model.CountZero(outside.Items.Vectors); n > 0 {
		notes = append(notes, fmt.Sprintf("Item vectors of all zeros: %s.", report.Count(n)))
	}
	warn(ctx, notes...)
	return &Model{inner: m, summary: Summary{Lines: []string{done + "."}, Notes: notes}}, nil
}

func readSide(ctx context.Context, f vectors.File) (side model.Side, err error) {
	f.Warn = warner(ctx)
	if side.IDs, side.Vectors, err = f.Read(ctx); err != nil {
		return side, err
	}
	ids, biases, err := f.ReadBiases(ctx)
	if side.Bias = biases; err == nil && ids != nil && !ids.Equal(side.IDs) {
		err = fmt.Errorf("%s and %s have different ids (%d such as %s, and %d such as %s); give a bias for each vector",
			f.Path, f.Biases, side.IDs.Len(), side.IDs.Examples(), ids.Len(), ids.Examples())
	}
	return side, err
}

// markSplit records whose labels the model saw, and on which rows it was trained.
func markSplit(ctx context.Context, o *model.Outside, path string) (notes []string, err error) {
	used, err := load.Labelled(ctx, table.Path(path))
	if err != nil {
		return nil, err
	}
	if mismatch := dataset.Mismatch("user", used, path, o.Users.IDs, "the vectors"); mismatch != "" {
		return nil, fmt.Errorf("the used labels cannot be marked, since %s", mismatch)
	}
	index, _ := o.Users.IDs.Match(used)
	o.UsedLabels = make([]bool, len(index))
	for u, at := range index {
		o.UsedLabels[u] = at >= 0
	}
	path = filepath.Join(filepath.Dir(path), splitRecordName)
	record, err := readSplitRecord(path)
	if errors.Is(err, fs.ErrNotExist) {
		return []string{fmt.Sprintf("There is no %s, so the model does not remember its split: give audit the {{seed}} and {{split}} that split had.", path)}, nil
	}
	o.Split, o.Fingerprint = record.Split, record.Fingerprint
	return nil, err
}
