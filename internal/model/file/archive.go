// Package file is the format of model files: safetensors, with a version, a
// description and a checksum. What the tensors mean is up to package model.
package file

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/nlpodyssey/safetensors"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/matrices"
	"github.com/evenhand-go/evenhand/internal/memory"
)

// Archive is the content of a safetensors file. Numbers are viewed in place,
// not converted, since the largest models fill most of memory; the format and
// every supported machine are little-endian.
type Archive struct {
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

func (a *Archive) put(name string, kind safetensors.DType, data []byte, shape ...uint64) error {
	view, err := safetensors.NewTensorView(kind, shape, data)
	a.tensors[name] = view
	return err
}

func (a *Archive) get(name string, kind safetensors.DType) ([]byte, error) {
	view, ok := a.tensors[name]
	if !ok || view.DType() != kind {
		return nil, fmt.Errorf("tensor %s is missing", name)
	}
	return view.Data(), nil
}

// PutMatrices stores a set as float32 tensors.
func (a *Archive) PutMatrices(set matrices.Set) error {
	for name, m := range set.All() {
		if err := a.put(name, safetensors.F32, bytesOf(m.Data), uint64(m.Rows), uint64(m.Cols)); err != nil {
			return err
		}
	}
	return nil
}

// Matrices returns the float32 tensors.
func (a *Archive) Matrices() (matrices.Set, error) {
	set := matrices.NewSet()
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

// PutIDs stores ids as their joined UTF-8 and the offset at which each ends.
func (a *Archive) PutIDs(name string, ids *dataset.IDs) error {
	text, ends := ids.Joined()
	return errors.Join(
		a.put(name+".text", safetensors.U8, text, uint64(len(text))),
		a.put(name+".ends", safetensors.I64, bytesOf(ends), uint64(len(ends))))
}

// HasIDs reports whether PutIDs stored name.
func (a *Archive) HasIDs(name string) bool {
	_, ok := a.tensors[name+".ends"]
	return ok
}

// IDs undoes PutIDs.
func (a *Archive) IDs(name string) (*dataset.IDs, error) {
	data, err := a.get(name+".text", safetensors.U8)
	if err != nil {
		return nil, err
	}
	offsets, err := a.get(name+".ends", safetensors.I64)
	if err != nil {
		return nil, err
	}
	if len(offsets) == 0 {
		return nil, fmt.Errorf("tensor %s.ends is empty", name)
	}
	return dataset.JoinedIDs(data, valuesOf[int64](offsets))
}

// PutMask stores a byte for each of marks.
func (a *Archive) PutMask(name string, marks []bool) error {
	mask := memory.Large[byte](len(marks))
	for i, marked := range marks {
		if marked {
			mask[i] = 1
		}
	}
	return a.put(name, safetensors.U8, mask, uint64(len(mask)))
}

// Mask undoes PutMask for n marks, and returns nil if none are stored.
func (a *Archive) Mask(name string, n int) ([]bool, error) {
	mask, ok := a.tensors[name]
	if !ok {
		return nil, nil
	}
	if len(mask.Data()) != n {
		return nil, fmt.Errorf("tensor %s has the wrong length", name)
	}
	marks := memory.Large[bool](n)
	for i, b := range mask.Data() {
		marks[i] = b != 0
	}
	return marks, nil
}
