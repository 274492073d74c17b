package evenhand

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Model is a trained or imported model, with any repairs. It holds no user's
// attribute, but it marks who disclosed and can rebuild unfiltered vectors, so
// hand on its vectors and not the model.
type Model struct {
	inner *model.Model
	// path is the file that it was loaded from, if any.
	path    string
	summary Summary
	// between is the model before its last repair, for the audit of a run to price.
	between *model.Model
}

var errNoModel = errors.New("no model: make one with Train, Repair or LoadModel")

func (m *Model) check() error {
	if m == nil || m.inner == nil {
		return errNoModel
	}
	return nil
}

// LoadModel reads a file written by [Model.Save] or by the evenhand command.
func LoadModel(path string) (*Model, error) { return LoadModelContext(context.Background(), path) }

// LoadModelContext is [LoadModel] that reports its progress, and stops with ctx.
func LoadModelContext(ctx context.Context, path string) (_ *Model, err error) {
	defer typed(&err)
	m, err := model.LoadContext(ctx, path)
	if err != nil {
		return nil, err
	}
	return &Model{inner: m, path: path}, nil
}

// Save writes the model as a safetensors file, which appears whole or not at all.
func (m *Model) Save(path string) error { return m.SaveContext(context.Background(), path) }

// SaveContext is [Model.Save] that reports its progress, and stops with ctx.
func (m *Model) SaveContext(ctx context.Context, path string) (err error) {
	defer typed(&err)
	if err := m.check(); err != nil {
		return err
	} else if path == "" {
		return errors.New("the file to write has no name")
	}
	return table.WriteFiles(ctx, modelFile(ctx, m.inner, path))
}

func modelFile(ctx context.Context, m *model.Model, path string) table.Output {
	return table.Output{Path: path, Write: func(w io.Writer) error { return m.WriteContext(ctx, w) }}
}

// Write writes what [Model.Save] does.
func (m *Model) Write(w io.Writer) error {
	if err := m.check(); err != nil {
		return err
	}
	return m.inner.Write(w)
}

// Kind is one of [Models], or "imported".
func (m *Model) Kind() string { return m.inner.Kind }

// Summary says what the [Train], [Import] or [Repair] that made m did.
func (m *Model) Summary() Summary {
	s := m.summary
	s.Notes = m.Warnings()
	return s
}

// Warnings returns what the call that made m had to say, such as rows dropped
// or users sampled.
func (m *Model) Warnings() []string {
	if m == nil {
		return nil
	}
	return spelled(m.summary.Notes, fieldName)
}

// UserVector returns a user's filtered vector, as the export command writes it.
func (m *Model) UserVector(user string) (_ []float32, err error) {
	defer typed(&err)
	if err := m.check(); err != nil {
		return nil, err
	}
	u, ok := m.inner.Users.Index(user)
	if !ok {
		return nil, fmt.Errorf("%w: user %q has no training row", ErrUnknownID, user)
	}
	return slices.Clone(model.Exported(m.inner.Vectors.Slice(u, u+1), m.inner.ExportedDim()).Data), nil
}

// file returns the path that m was loaded from, if there is a model and a path.
func (m *Model) file() string {
	if m == nil {
		return ""
	}
	return m.path
}
