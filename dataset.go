package evenhand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/load"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/models"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/setting"
)

// Dataset is a set of interactions, split into training, validation and test
// rows, with the users' attributes and the items' groups.
type Dataset struct {
	inner *dataset.Dataset
	// path and options are what it was read from; the path may be empty.
	path    string
	options DataOptions
}

func (d *Dataset) check() error {
	if d == nil || d.inner == nil {
		return errors.New("no data: make some with LoadDataset, NewDataset or SyntheticDataset")
	}
	return nil
}

// DataOptions say how data is read and split. The zero value suits most data.
// Lists are written with commas.
type DataOptions struct {
	Users       string `yaml:"users" help:"file of users and their attributes (default: the users file in --data)"`
	Items       string `yaml:"items" help:"file of items and their groups (default: the items file in --data)"`
	UserColumn  string `yaml:"user-col" help:"name or number of the column of user ids (default: found by its name)"`
	ItemColumn  string `yaml:"item-col" help:"name or number of the column of item ids (default: found by its name)"`
	ValueColumn string `yaml:"value-col" help:"name or number of the column of ratings or responses (default: found by its name)"`
	TimeColumn  string `yaml:"time-col" help:"name or number of the column of times (default: found by its name)"`
	Encoding    string `yaml:"encoding" help:"encoding of text files, such as windows-1252 (default utf-8)"`
	Split       string `yaml:"split" help:"percentages of training, validation and test rows (default 70,10,20)"`
	SplitBy     string `yaml:"split-by" help:"hash, or time to test on each user's latest rows (default hash)"`
	TestAfter   string `yaml:"test-after" help:"test on the rows after this moment, such as 2024-01-31, and split the earlier ones into training and validation"`
	Wide        bool   `yaml:"wide" help:"the data has a row per user and a column per item"`
	ItemColumns string `yaml:"item-cols" list:"strings" help:"with --wide, the columns that are items, such as 'CS*,DS*' or first:last; the rest are attributes (default: all)"`
	QMatrix     string `yaml:"q-matrix" help:"file with a row per item and a 0/1 column per skill (default: the items' skills column)"`
	Bins        string `yaml:"bins" list:"strings" help:"where to cut a numeric attribute, such as age=18,35,50 (default: quartiles, if it has over 25 values)"`
	Recode      string `yaml:"recode" list:"string" help:"values to replace, such as yes=1,no=0,9= where nothing after = drops the value"`
	Missing     string `yaml:"missing" list:"strings" help:"a column's codes for a missing value, such as escs=99"`
	Feedback    string `yaml:"feedback" help:"what the values are: ratings, responses (scores from 0 up), or implicit (counts) (default: from the data)"`
	Key         string `yaml:"key" help:"file of item,key that scores raw answers"`
	Omitted     string `yaml:"omitted" list:"strings" help:"codes for an answer that was left out, which counts as wrong; blank means an empty cell"`
	NotReached  string `yaml:"not-reached" list:"strings" help:"codes for an item that was not reached, which counts as not given"`

	Weight           string   `yaml:"weight" help:"the users' column of sampling weights"`
	Cluster          string   `yaml:"cluster" help:"the users' column of the units that were sampled, such as schools"`
	ReplicateWeights string   `yaml:"replicate-weights" list:"strings" help:"the users' columns of replicate weights, such as 'W_FSTR*'"`
	Fay              *float64 `yaml:"fay" help:"Fay's factor of the replicate weights, such as PISA's 0.5 (default: from the weights)"`

	// Seed is that of the split. A model's own split takes its place in [Repair] and [Audit].
	Seed uint64
	// For names the kind of model that the data is for, so that a value that it
	// cannot take is refused with its line.
	For string
}

// As completes o so that data is read and split as it was for the models, which
// spares [Repair] and [Audit] splitting it again. A split that o names is kept,
// and they warn of it.
func (o DataOptions) As(models ...*Model) DataOptions {
	if len(models) == 0 {
		return o
	}
	m := models[max(0, slices.IndexFunc(models, func(m *Model) bool { return m.inner.Fingerprint != "" }))].inner
	if o.For = m.Kind; m.Split.Drawn() {
		byDate := m.Split.By == dataset.ByDate
		if !byDate || o.SplitBy == "" { // The shares of a split by date leave no test rows.
			o.Split = cmp.Or(o.Split, fmt.Sprintf("%g,%g,%g", m.Split.Shares[0], m.Split.Shares[1], m.Split.Shares[2]))
		}
		if o.Seed = m.Split.Seed; o.SplitBy == "" && o.TestAfter == "" {
			if o.TestAfter = m.Split.TestAfter; !byDate {
				o.SplitBy = m.Split.By
			}
		}
	}
	return o
}

func (o DataOptions) inner() (load.Options, error) {
	inner := load.Options{
		Users: o.Users, Items: o.Items, UserCol: o.UserColumn, ItemCol: o.ItemColumn, ValueCol: o.ValueColumn, TimeCol: o.TimeColumn,
		Encoding: o.Encoding, Split: o.Split, SplitBy: o.SplitBy, TestAfter: o.TestAfter, Wide: o.Wide, QMatrix: o.QMatrix, Recode: o.Recode, Feedback: o.Feedback,
		ItemCols: setting.List(o.ItemColumns), Bins: setting.List(o.Bins), Missing: setting.List(o.Missing), Seed: o.Seed,
		Key: o.Key, Omitted: setting.List(o.Omitted), NotReached: setting.List(o.NotReached),
	}
	inner.Sampling = load.Sampling{Weight: o.Weight, Cluster: o.Cluster, Replicates: setting.List(o.ReplicateWeights), Fay: o.Fay}
	if o.For != "" && o.For != model.Imported {
		kind, err := models.Find(o.For)
		if err != nil {
			return inner, invalid(err)
		}
		inner.Responses, inner.Rated = kind.Task == scorer.Response, kind.Task == scorer.Rating
		inner.Binary = inner.Responses && !kind.PartialCredit
	}
	return inner, invalid(inner.Validate())
}

// Check reports options that are wrong whatever the data.
func (o DataOptions) Check() error {
	_, err := o.inner()
	return err
}

// LoadDataset reads a folder, a zip of one, or a single file of interactions.
// With no path it reads the options' Users and Items alone.
func LoadDataset(ctx context.Context, path string, o DataOptions) (*Dataset, error) {
	return readDataset(ctx, path, o, func(options load.Options) (*dataset.Dataset, error) {
		switch {
		case path != "":
			return load.Dataset(ctx, path, options)
		case o.Users != "" || o.Items != "":
			return load.Tables(ctx, options)
		}
		return nil, invalidf("name the data with {{data}}, or the attributes alone with {{users}}")
	})
}

// Tables is data that a program already holds.
type Tables struct {
	// Interaction i is of Users[i] with Items[i]. Values may be nil.
	Users, Items []string
	Values       []float32
	// Attributes and Groups map a column's name and then a user's or an item's
	// id to a cell, written as in a file: "F", "34", "Comedy|Drama".
	Attributes, Groups map[string]map[string]string
}

// NewDataset makes of t what [LoadDataset] would make of the same tables in
// files. The options that name files or columns do not apply.
func NewDataset(ctx context.Context, t Tables, o DataOptions) (*Dataset, error) {
	return readDataset(ctx, "", o, func(options load.Options) (*dataset.Dataset, error) {
		return load.FromMemory(ctx, load.Memory{Users: t.Users, Items: t.Items, Values: t.Values, UserColumns: t.Attributes, ItemColumns: t.Groups}, options)
	})
}

func readDataset(ctx context.Context, path string, o DataOptions, read func(load.Options) (*dataset.Dataset, error)) (_ *Dataset, err error) {
	defer typed(&err)
	options, err := o.inner()
	if err != nil {
		return nil, err
	}
	inner, err := read(options)
	if err != nil {
		return nil, err
	}
	warn(ctx, inner.Notes...)
	return &Dataset{inner, path, o}, nil
}

// SyntheticDataset returns generated ratings with a planted leak of the
// attribute "gender" and a planted bias between the items' "groups".
func SyntheticDataset(seed uint64) *Dataset {
	return &Dataset{inner: synthetic.New(synthetic.Options{Seed: seed})}
}

// splitAs returns the rows split as they were for the models, so that none that
// they were trained on is a test row.
func (d *Dataset) splitAs(ctx context.Context, models ...*Model) (*dataset.Dataset, error) {
	o := d.options.As(models...)
	options, err := o.inner()
	switch split, _ := options.Splitting(); {
	case err != nil || o.SplitBy+o.TestAfter == "" || !d.inner.Split.Drawn() || split == d.inner.Split:
		return d.inner, err
	case split.By == dataset.ByHash && d.inner.Stored == nil:
		return d.inner.Resplit(ctx, split)
	case d.path == "":
		return nil, errors.New("the model's rows were split by time, and this data has no times: load it from its files")
	default:
		return load.Dataset(ctx, d.path, options)
	}
}

// Warnings returns what reading the data had to say, such as rows dropped.
func (d *Dataset) Warnings() []string {
	if d.check() != nil {
		return nil
	}
	return spelled(d.inner.Notes, fieldName)
}

// Files returns the paths that the data was read from.
func (d *Dataset) Files() []string { return slices.Clone(d.inner.Paths()) }
