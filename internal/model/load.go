package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"

	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/tensor"
)

var errNotAModel = errors.New("not an evenhand model, or its start is damaged: make one with train, or with import from your own vectors")

func damaged(cause error) error {
	return fmt.Errorf("the model file is damaged (%w): copy it again, or train it again", cause)
}

// Load reads a model file.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no model file %s: check the path, or make one with train or import", path)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if stat.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name a .safetensors model file", path)
	}
	m, err := Read(file, stat.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads the size bytes that Write wrote.
func Read(r io.ReaderAt, size int64) (*Model, error) {
	a, err := readArchive(r, size)
	if err != nil {
		return nil, err
	}
	version, err := strconv.Atoi(a.metadata[versionKey])
	if err != nil || version < 1 {
		return nil, errNotAModel
	}
	if version > FormatVersion {
		return nil, fmt.Errorf("the model has format %d, from a newer evenhand, and this one reads up to %d: upgrade evenhand", version, FormatVersion)
	}
	m := &Model{Checksum: a.checksum()}
	if m.Checksum != a.metadata[checksumKey] {
		return nil, damaged(errors.New("its checksum does not match"))
	}
	if err := json.Unmarshal([]byte(a.metadata[infoKey]), &m.Info); err != nil {
		return nil, damaged(err)
	}
	kind := scorer.Kind{LoadScorer: scorer.LoadBilinear}
	if m.Kind != Imported {
		if kind, err = scorer.Find(m.Kind); err != nil {
			return nil, fmt.Errorf("the model is of a kind, %q, from a newer evenhand: upgrade evenhand", m.Kind)
		}
	}
	if err := m.readParts(a, kind); err != nil {
		return nil, damaged(err)
	}
	return m, nil
}

func (m *Model) readParts(a archive, kind scorer.Kind) error {
	set, err := a.matrices()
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
	if m.Kind == Imported && m.Source == nil {
		return errors.New("its source is not recorded")
	}
	if _, ok := a.tensors[itemIDs+".ends"]; !ok && m.Kind == Imported {
		return set.Err()
	}
	if m.Items, err = a.ids(itemIDs); err != nil {
		return err
	}
	items := m.Items.Len()
	if m.Kind != Imported && m.Retrained == "" {
		m.Encoder = kind.LoadEncoder(set.Under("encoder"), dim, items)
	}
	plain, offsets := kind.LoadScorer(set.Under("scorer"), dim, items), loadOffsets(set.Under("offsets"), dim, items)
	if set.Err() == nil {
		m.SetItemSide(plain, offsets)
	}
	return set.Err()
}

func (m *Model) readUsers(a archive, set tensor.Set) error {
	var err error
	if m.Users, err = a.ids(userIDs); err != nil {
		return err
	}
	m.Vectors = set.Get("users.vectors", m.Users.Len(), tensor.AnySize)
	if set.Err() == nil && len(m.Vectors.Data) == 0 {
		return errors.New("it has no user vectors")
	}
	if set.Has("users.standard_errors") {
		m.StandardErrors = set.Vector("users.standard_errors", m.Users.Len())
	}
	if mask, ok := a.tensors[usedLabels]; ok {
		if len(mask.Data()) != m.Users.Len() {
			return fmt.Errorf("tensor %s has the wrong length", usedLabels)
		}
		m.UsedLabels = make([]bool, m.Users.Len())
		for u, used := range mask.Data() {
			m.UsedLabels[u] = used != 0
		}
	}
	return set.Err()
}
