package model

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/evenhand-go/evenhand/internal/matrices"
	"github.com/evenhand-go/evenhand/internal/model/file"
)

// Names of the file's tensors that are not float32.
const (
	userIDs    = "users.ids"
	itemIDs    = "items.ids"
	usedLabels = "users.used_labels"
)

// Write writes the model as a safetensors file.
func (m *Model) Write(w io.Writer) error { return m.WriteContext(context.Background(), w) }

// WriteContext is Write that reports progress, and can be stopped.
func (m *Model) WriteContext(ctx context.Context, w io.Writer) error {
	info, err := json.Marshal(m.Info)
	if err != nil {
		return err
	}
	a := file.New(m.Format(), info)
	err = errors.Join(a.PutMatrices(m.matrices()), a.PutIDs(userIDs, m.Users))
	if m.Items != nil {
		err = errors.Join(err, a.PutIDs(itemIDs, m.Items))
	}
	if c := m.Calibrated(); c != nil {
		err = errors.Join(err, c.put(a, m))
	}
	if m.UsedLabels != nil {
		err = errors.Join(err, a.PutMask(usedLabels, m.UsedLabels))
	}
	if err != nil {
		return err
	}
	return a.Write(ctx, w)
}

// Format is the oldest version of the file whose readers understand all of m.
func (m *Model) Format() int {
	if m.Serving || slices.ContainsFunc(m.Filters, func(f Filter) bool { return len(f.Transports) > 0 }) {
		return 2
	}
	return 1
}

func (m *Model) matrices() matrices.Set {
	set := matrices.NewSet()
	set.Put("users.vectors", m.Vectors)
	if m.StandardErrors != nil {
		set.PutVector("users.standard_errors", m.StandardErrors)
	}
	if c := m.Calibrated(); c != nil {
		c.save(set.Under(calibrationPart))
	}
	if m.Encoder != nil {
		m.Encoder.Save(set.Under("encoder"))
	}
	for i, filter := range m.Filters {
		filter.save(filterPart(set, i))
	}
	if m.Signature != nil {
		m.Signature.save(set.Under("signature"))
	}
	if m.Plain != nil {
		m.Plain.Save(set.Under("scorer"))
	}
	if m.Offsets != nil {
		m.Offsets.save(set.Under("offsets"))
	}
	return set
}

func filterPart(set matrices.Set, i int) matrices.Set { return set.Under("filters." + strconv.Itoa(i)) }
