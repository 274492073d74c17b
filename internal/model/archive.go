package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/nlpodyssey/safetensors"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/tensor"
)

// archive is the content of a safetensors file. Numbers are viewed in place,
// not converted, since the largest models fill most of memory; the format and
// every supported machine are little-endian.
type archive struct {
	metadata map[string]string
	tensors  map[string]safetensors.TensorView
}

type element interface{ uint8 | int64 | float32 }

func bytesOf[T element](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

func valuesOf[T element](data []byte) []T {
	var one T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(one)))
}

func (a archive) put(name string, kind safetensors.DType, data []byte, shape ...uint64) error {
	view, err := safetensors.NewTensorView(kind, shape, data)
	a.tensors[name] = view
	return err
}

func (a archive) get(name string, kind safetensors.DType) ([]byte, error) {
	view, ok := a.tensors[name]
	if !ok || view.DType() != kind {
		return nil, fmt.Errorf("tensor %s is missing", name)
	}
	return view.Data(), nil
}

func (a archive) putMatrices(set tensor.Set) error {
	for name, m := range set.All() {
		if err := a.put(name, safetensors.F32, bytesOf(m.Data), uint64(m.Rows), uint64(m.Cols)); err != nil {
			return err
		}
	}
	return nil
}

func (a archive) matrices() (tensor.Set, error) {
	set := tensor.NewSet()
	for name, view := range a.tensors {
		if view.DType() != safetensors.F32 {
			continue
		}
		shape := view.Shape()
		if len(shape) != 2 || max(shape[0], shape[1]) > math.MaxInt32 {
			return set, fmt.Errorf("tensor %s has the shape %v", name, shape)
		}
		set.Put(name, kernel.Matrix{Rows: int(shape[0]), Cols: int(shape[1]), Data: valuesOf[float32](view.Data())})
	}
	return set, nil
}

// putIDs stores ids as their joined UTF-8 and the offset at which each ends.
func (a archive) putIDs(name string, ids *dataset.IDs) error {
	var text []byte
	ends := make([]int64, ids.Len())
	for i := range ends {
		text = append(text, ids.At(i)...)
		ends[i] = int64(len(text))
	}
	return errors.Join(
		a.put(name+".text", safetensors.U8, text, uint64(len(text))),
		a.put(name+".ends", safetensors.I64, bytesOf(ends), uint64(len(ends))))
}

func (a archive) ids(name string) (*dataset.IDs, error) {
	data, err := a.get(name+".text", safetensors.U8)
	if err != nil {
		return nil, err
	}
	offsets, err := a.get(name+".ends", safetensors.I64)
	if err != nil {
		return nil, err
	}
	text, ends := string(data), valuesOf[int64](offsets)
	if len(ends) == 0 {
		return nil, fmt.Errorf("tensor %s.ends is empty", name)
	}
	names, start := make([]string, len(ends)), int64(0)
	for i, end := range ends {
		if end < start || end > int64(len(text)) {
			return nil, fmt.Errorf("tensor %s.ends is out of range", name)
		}
		names[i], start = text[start:end], end
	}
	return dataset.OrderedIDs(names)
}

// checksum is the SHA-256 of the model's description and of each tensor's name,
// type, shape and bytes, in the order of names.
func (a archive) checksum() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%s\n%s\n", a.metadata[versionKey], a.metadata[infoKey])
	for _, name := range slices.Sorted(maps.Keys(a.tensors)) {
		view := a.tensors[name]
		fmt.Fprintf(sum, "%s %s %v\n", name, view.DType(), view.Shape())
		sum.Write(view.Data())
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (a archive) write(w io.Writer) error {
	return safetensors.SerializeToWriter(a.tensors, a.metadata, w)
}

// headerLimit is far above any header that evenhand writes.
const headerLimit = 1 << 20

// readArchive reads size bytes. It checks the header first, so that a large
// file that is damaged or of another kind is refused at once.
func readArchive(r io.ReaderAt, size int64) (archive, error) {
	var start [9]byte
	if _, err := r.ReadAt(start[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return archive{}, err
	}
	length := binary.LittleEndian.Uint64(start[:])
	if start[8] != '{' || length > headerLimit || length%8 != 0 {
		return archive{}, errNotAModel
	}
	// Memory costs nothing until it is written to.
	data, body := bytesOf(make([]int64, size/8+1))[:size], min(8+int64(length), size)
	if _, err := r.ReadAt(data[:body], 0); err != nil {
		return archive{}, err
	}
	_, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return archive{}, damaged(errors.New(strings.ReplaceAll(err.Error(), "metadata incomplete buffer", "its length does not match its header")))
	}
	if _, err := io.ReadFull(io.NewSectionReader(r, body, size-body), data[body:]); err != nil {
		return archive{}, err
	}
	a := archive{header.Metadata(), map[string]safetensors.TensorView{}}
	for name, info := range header.Tensors() {
		if info.DataOffsets[0]%info.DType.Size() != 0 {
			return archive{}, damaged(fmt.Errorf("tensor %s is not aligned", name))
		}
		if err := a.put(name, info.DType, data[body:][info.DataOffsets[0]:info.DataOffsets[1]], info.Shape...); err != nil {
			return archive{}, damaged(err)
		}
	}
	return a, nil
}
