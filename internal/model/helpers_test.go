package model_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/model/file"
	"github.com/evenhand-go/evenhand/internal/models"
	"github.com/evenhand-go/evenhand/internal/repair"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, and should say %q", err, want)
	}
}

// sample is a small model of one kind, before and after every repair that suits it.
type sample struct {
	data       *dataset.Dataset
	base, fair *model.Model
}

func newSample(kind scorer.Kind, size synthetic.Options, dim int) sample {
	options := repair.Options{Protect: []string{"gender"}, Balance: "groups", K: 5}
	if kind.Task == scorer.Response {
		// Generated ability differs by age, and one number is only ever kept or removed whole.
		size.Feedback, options.Protect, options.Balance = dataset.Responses, []string{"age"}, ""
	}
	if kind.OneAbility || kind.NeedsSkills {
		dim = 0
	}
	s := sample{data: synthetic.New(size)}
	var err error
	if s.base, _, err = model.Train(context.Background(), s.data, kind.Name, 1, scorer.Settings{Dim: dim, Epochs: 8}); err != nil {
		panic(err)
	}
	s.fair = testenv.Must(repair.Run(context.Background(), s.base, s.data, options)).Model
	return s
}

var samples = func() map[string]func() sample {
	all := map[string]func() sample{}
	for _, kind := range models.Kinds() {
		all[kind.Name] = sync.OnceValue(func() sample {
			return newSample(kind, synthetic.Options{Users: 300, Items: 60, Rows: 7000}, 6)
		})
	}
	return all
}()

func eachKind(t *testing.T, test func(t *testing.T, s sample)) {
	for name, get := range samples {
		t.Run(name, func(t *testing.T) { test(t, get()) })
	}
}

func fileOf(m *model.Model) []byte {
	var file bytes.Buffer
	return testenv.Must(&file, m.Write(&file)).Bytes()
}

func read(file []byte) (*model.Model, error) {
	return model.Read(bytes.NewReader(file), int64(len(file)))
}

func numbered(prefix string, n int) *dataset.IDs {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return dataset.NewIDs(names)
}

func normal(seed uint64, rows, cols int) kernel.Matrix {
	x, source := kernel.NewMatrix(rows, cols), rand.New(rand.NewPCG(seed, 0))
	for i := range x.Data {
		x.Data[i] = float32(source.NormFloat64())
	}
	return x
}

// resealed returns a file with its checksum mended, or as it is if it is no archive.
func resealed(data []byte) []byte {
	var sealed bytes.Buffer
	if a, err := file.Parse(context.Background(), bytes.NewReader(data), int64(len(data))); err != nil || a.Write(context.Background(), &sealed) != nil {
		return data
	}
	return sealed.Bytes()
}
