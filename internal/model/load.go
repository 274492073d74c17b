package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/evenhand-go/evenhand/internal/matrices"
	"github.com/evenhand-go/evenhand/internal/model/file"
	"github.com/evenhand-go/evenhand/internal/models"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Load reads a model file.
func Load(path string) (*Model, error) { return LoadContext(context.Background(), path) }

// LoadContext is Load that reports progress, and can be stopped.
func LoadContext(ctx context.Context, path string) (*Model, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no model file %s: check the path, or make one with train or import", path)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if stat.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name a .safetensors model file", path)
	}
	m, err := read(ctx, f, stat.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads the size bytes that Write wrote.
func Read(r io.ReaderAt, size int64) (*Model, error) { return read(context.Background(), r, size) }

func read(ctx context.Context, r io.ReaderAt, size int64) (*Model, error) {
	a, err := file.Read(ctx, r, size)
	if err != nil {
		return nil, err
	}
	m := &Model{Checksum: a.Checksum()}
	if err := json.Unmarshal(a.Info(), &m.Info); err != nil {
		return nil, file.Damaged(err)
	}
	kind := scorer.Kind{LoadScorer: scorer.LoadBilinear}
	if m.Kind != Imported {
		if kind, err = models.Find(m.Kind); err != nil {
			return nil, fmt.Errorf("the model is of a kind, %q, from a newer evenhand: upgrade evenhand", m.Kind)
		}
	}
	if err := m.readParts(a, kind); err != nil {
		return nil, file.Damaged(err)
	}
	return m, nil
}

func (m *Model) readParts(a *file.Archive, kind scorer.Kind) error {
	set, err := a.Matrices()
	if err != nil {
		return err
	}
	if err := m.readUsers(a, set); err != nil {
		return err
	}
	dim := m.Vectors.Cols
	for i := 0; filterPart(set, i).Has("linear.weight"); i++ {
		m.Filters = append(m.Filters, loadFilter(filterPart(set, i), dim))
	}
	m.Signature = loadSignature(set.Under("signature"), dim)
	if (m.Kind == Imported) != m.Imported() {
		return errors.New("its source is not recorded")
	}
	if !a.HasIDs(itemIDs) && m.Imported() {
		return set.Err()
	}
	if m.Items, err = a.IDs(itemIDs); err != nil {
		return err
	}
	items := m.Items.Len()
	if !m.Imported() && m.CanFilter() == nil {
		m.Encoder = kind.LoadEncoder(set.Under("encoder"), dim, items)
	}
	plain, offsets := kind.LoadScorer(set.Under("scorer"), dim, items), loadOffsets(set.Under("offsets"), dim, items)
	if set.Err() != nil {
		return set.Err()
	}
	m.SetItemSide(plain, offsets)
	return m.readCalibration(a, set)
}

func (m *Model) readUsers(a *file.Archive, set matrices.Set) error {
	var err error
	if m.Users, err = a.IDs(userIDs); err != nil {
		return err
	}
	m.Vectors = set.Get("users.vectors", m.Users.Len(), matrices.AnySize)
	if set.Err() == nil && len(m.Vectors.Data) == 0 {
		return errors.New("it has no user vectors")
	}
	if set.Has("users.standard_errors") {
		m.StandardErrors = set.Vector("users.standard_errors", m.Users.Len())
	}
	m.UsedLabels, err = a.Mask(usedLabels, m.Users.Len())
	return cmp.Or(err, set.Err())
}
