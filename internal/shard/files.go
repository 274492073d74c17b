package shard

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"
	"unsafe"
)

// Raw is a slice that gob copies as it lies in memory, many times as fast as
// number by number. T must hold no pointer.
type Raw[T any] []T

// GobEncode implements gob.GobEncoder.
func (r Raw[T]) GobEncode() ([]byte, error) { return r.bytes(), nil }

// GobDecode implements gob.GobDecoder.
func (r *Raw[T]) GobDecode(data []byte) error {
	var one T
	*r = make(Raw[T], len(data)/int(unsafe.Sizeof(one)))
	copy(r.bytes(), data)
	return nil
}

func (r Raw[T]) bytes() []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(r))), len(r)*int(unsafe.Sizeof(one)))
}

// A Ref is where a value lies in the files of a job.
type Ref[T any] struct {
	Path   string
	Offset int64
}

// boxed lets gob take any value, a nil or a pointer too.
type boxed[T any] struct{ Value T }

// Get reads the value.
func (r Ref[T]) Get() (value T, err error) {
	file, err := os.Open(r.Path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	var box boxed[T]
	if err := gob.NewDecoder(io.NewSectionReader(file, r.Offset, math.MaxInt64-r.Offset)).Decode(&box); err != nil {
		return value, fmt.Errorf("%s: %w", r.Path, err)
	}
	return box.Value, nil
}

// Remove deletes the value's file, if there is one, and so any other value in it.
func (r Ref[T]) Remove() { _ = os.Remove(r.Path) } // What is left goes with the job's folder.

// A Spill is a file of values that are read one by one. Its name is new each
// time, so two tries at one part do not meet.
type Spill[T any] struct {
	file *os.File
	// buffer keeps the first error of writing.
	buffer *bufio.Writer
	size   int64
}

// NewSpill starts a file in the folder of ctx's job. It never makes that folder,
// so a part that ends after its job leaves nothing behind.
func NewSpill[T any](ctx context.Context) (*Spill[T], error) {
	return create[T](filepath.Join(Of(ctx).Folder, rand.Text()))
}

func create[T any](path string) (*Spill[T], error) {
	file, err := os.Create(path)
	return &Spill[T]{file: file, buffer: bufio.NewWriterSize(file, 1<<16)}, err
}

func (s *Spill[T]) Write(data []byte) (int, error) {
	s.size += int64(len(data))
	return s.buffer.Write(data)
}

// Put adds a value, which can be read once s is closed.
func (s *Spill[T]) Put(value T) (Ref[T], error) {
	ref := Ref[T]{s.file.Name(), s.size}
	return ref, gob.NewEncoder(s).Encode(&boxed[T]{value})
}

// Close ends the file.
func (s *Spill[T]) Close() error { return errors.Join(s.buffer.Flush(), s.file.Close()) }

// Put stores a value in a file of its own.
func Put[T any](ctx context.Context, value T) (Ref[T], error) {
	spill, err := NewSpill[T](ctx)
	if err != nil {
		return Ref[T]{}, err
	}
	ref, err := spill.Put(value)
	return ref, errors.Join(err, spill.Close())
}

// Store writes a value to a path, whole or not at all.
func Store[T any](path string, value T) error {
	spill, err := create[T](path + "." + rand.Text())
	if err != nil {
		return err
	}
	ref, err := spill.Put(value)
	if err := errors.Join(err, spill.Close()); err != nil {
		return err
	}
	return os.Rename(ref.Path, path)
}

// Decode undoes Store.
func Decode[T any](path string) (T, error) { return Ref[T]{Path: path}.Get() }

// A Cache keeps what a worker last made of the files that all parts of a job
// read, such as the item side of a model.
type Cache struct {
	mu     sync.Mutex
	job    string
	values map[string]any
}

type cacheKey struct{}

// WithCache returns the context of a worker's parts.
func WithCache(ctx context.Context, c *Cache) context.Context {
	return context.WithValue(ctx, cacheKey{}, c)
}

// Shared returns what open makes of a value, which the caller must not change.
func Shared[T, Made any](ctx context.Context, ref Ref[T], open func(T) (Made, error)) (made Made, err error) {
	c := ctx.Value(cacheKey{}).(*Cache)
	c.mu.Lock()
	defer c.mu.Unlock()
	if job := Of(ctx).Folder; c.job != job {
		c.job, c.values = job, map[string]any{}
	}
	if made, ok := c.values[ref.Path].(Made); ok {
		return made, nil
	}
	value, err := ref.Get()
	if err == nil {
		made, err = open(value)
	}
	if err == nil {
		c.values[ref.Path] = made
	}
	return made, err
}

// AsItIs is Shared's open for a value that is used as it was stored.
func AsItIs[T any](value T) (T, error) { return value, nil }
