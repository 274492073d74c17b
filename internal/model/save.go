package model

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"

	"github.com/nlpodyssey/safetensors"

	"github.com/evenhand-go/evenhand/internal/tensor"
)

// FormatVersion is the layout of the files that Write makes. Load reads every
// version up to it.
const FormatVersion = 1

// Keys of the file's metadata, and names of its tensors that are not float32.
const (
	versionKey  = "evenhand_format"
	infoKey     = "evenhand_model"
	checksumKey = "evenhand_sha256"

	userIDs    = "users.ids"
	itemIDs    = "items.ids"
	usedLabels = "users.used_labels"
)

// Write writes the model as a safetensors file.
func (m *Model) Write(w io.Writer) error {
	info, err := json.Marshal(m.Info)
	if err != nil {
		return err
	}
	a := archive{
		metadata: map[string]string{versionKey: strconv.Itoa(FormatVersion), infoKey: string(info)},
		tensors:  map[string]safetensors.TensorView{},
	}
	err = errors.Join(a.putMatrices(m.matrices()), a.putIDs(userIDs, m.Users))
	if m.Items != nil {
		err = errors.Join(err, a.putIDs(itemIDs, m.Items))
	}
	if m.UsedLabels != nil {
		mask := make([]byte, len(m.UsedLabels))
		for u, used := range m.UsedLabels {
			if used {
				mask[u] = 1
			}
		}
		err = errors.Join(err, a.put(usedLabels, safetensors.U8, mask, uint64(len(mask))))
	}
	if err != nil {
		return err
	}
	a.metadata[checksumKey] = a.checksum()
	return a.write(w)
}

func (m *Model) matrices() tensor.Set {
	set := tensor.NewSet()
	set.Put("users.vectors", m.Vectors)
	if m.StandardErrors != nil {
		set.PutVector("users.standard_errors", m.StandardErrors)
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

func filterPart(set tensor.Set, i int) tensor.Set { return set.Under("filters." + strconv.Itoa(i)) }
