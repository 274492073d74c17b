// Package vectors reads and writes files of vectors with their ids: tables, and
// arrays with a list of ids beside them.
package vectors

import (
	"context"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/load"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/table"
)

// The limits on a vector: its length, and the size of a number, past which
// products would overflow.
const (
	MaxDim    = 4096
	MaxNumber = 1e15
)

// blockNumbers is about how many numbers a stream holds at a time.
const blockNumbers = 1 << 20

// idBytes is about what an id takes while a file is read and sorted.
const idBytes = 64

// File is a file of vectors.
type File struct {
	// Kind is "user" or "item".
	Kind string
	Path string
	// IDs is the path of an array's ids, one a line.
	IDs string
	// Biases is the path of a file with a bias for each vector.
	Biases   string
	Encoding string
	// Key and BiasKey name the array to read, in a file of several.
	Key, BiasKey string
	// Warn, which may be nil, is told what was assumed.
	Warn func(notes ...string)

	ofBiases bool
	// expect, unless nil, is told before the first block about how many vectors will come: 0 if that is not known.
	expect func(rows, dim int) error
}

func (f File) warnf(format string, args ...any) {
	if f.Warn != nil {
		f.Warn(fmt.Sprintf(format, args...))
	}
}

// lacksIDs reports whether the file holds arrays, and so needs a list of ids beside it.
func (f File) lacksIDs() bool { return f.IsArray() || table.HoldsArrays(f.Path) }

// IsArray reports whether the file is a .npy file, which holds no ids.
func (f File) IsArray() bool {
	format, _ := table.Format(f.Path)
	return format == ".npy"
}

// Block is some vectors with their ids, which are empty for an array with no
// list of them.
type Block struct {
	IDs     []string
	Vectors kernel.Matrix
}

// Stream hands its blocks to visit in order, and stops at the first error.
type Stream func(visit func(Block) error) error

// Stream returns the file's vectors, which visit may keep or overwrite.
func (f File) Stream(ctx context.Context) Stream {
	return func(visit func(Block) error) error {
		if f.Key != "" && !table.HoldsArrays(f.Path) {
			return fmt.Errorf("%s has no named arrays, so there is none to choose; a key goes with a .npz or .safetensors file", f.Path)
		} else if f.lacksIDs() {
			return f.scanArray(ctx, visit)
		}
		if err := table.CheckReadable(f.Path); err != nil {
			return fmt.Errorf("%w, or the vectors as .npy, .npz or .safetensors", err)
		} else if f.IDs != "" {
			return fmt.Errorf("{{%s-ids}} goes with a .npy, .npz or .safetensors file; %s is a table, with its ids in the first column", f.Kind, f.Path)
		}
		return f.scanTable(ctx, visit)
	}
}

// Read returns all the file's vectors, in the order of their ids.
func (f File) Read(ctx context.Context) (*dataset.IDs, kernel.Matrix, error) {
	if err := f.NeedIDs(); err != nil {
		return nil, kernel.Matrix{}, err
	}
	var names dataset.IDList
	var all kernel.Matrix
	f.expect = func(rows, dim int) error {
		work := fmt.Sprintf("reading %s, with %s,", f.Path, dataset.Count(rows, "vector"))
		err := memory.Check(float64(rows)*float64(4*dim+idBytes), work, "import a sample of the "+f.Kind+"s and pass the rest through apply")
		if err == nil {
			all = kernel.Matrix{Cols: dim, Data: memory.Large[float32](rows * dim)[:0]}
		}
		return err
	}
	err := f.Stream(ctx)(func(b Block) error {
		for _, id := range b.IDs {
			names.Add(id)
		}
		all.Rows, all.Data = names.Len(), append(memory.Grown(all.Data, len(b.Vectors.Data)), b.Vectors.Data...)
		return nil
	})
	if err != nil {
		return nil, kernel.Matrix{}, err
	}
	ids, err := f.sort(ctx, &names, all)
	if err != nil {
		return nil, kernel.Matrix{}, err
	}
	if note := load.Rounded(f.Path, f.Kind, ids, false); note != "" {
		f.warnf("%s", note)
	}
	return ids, all, nil
}

// sort puts the rows of x, in place, in the order of their ids.
func (f File) sort(ctx context.Context, names *dataset.IDList, x kernel.Matrix) (*dataset.IDs, error) {
	const stride = 1 << 16
	stage := progress.IfLarge(ctx, "sorting by id", x.Rows)
	defer stage.End()
	ids, place := names.Number()
	spare, placed := make([]float32, x.Cols), 0
	for row := range place {
		for to := int(place[row]); to != row; to = int(place[row]) {
			if int(place[to]) == to {
				return nil, fmt.Errorf("%s: %s %s has two vectors; keep one%s", f.Path, f.Kind, table.Quote(ids.At(to)), load.RoundedHint(ids.At(to)))
			}
			copy(spare, x.Row(to))
			copy(x.Row(to), x.Row(row))
			copy(x.Row(row), spare)
			place[row], place[to] = place[to], place[row]
			if placed++; placed%stride == 0 {
				stage.Advance(stride)
			}
		}
	}
	return ids, ctx.Err()
}

// NeedIDs refuses an array with no list of ids.
func (f File) NeedIDs() error {
	if f.lacksIDs() && f.IDs == "" {
		return fmt.Errorf("%s holds no ids; name a file of them, one a line, with {{%s-ids}}", f.Path, f.Kind)
	}
	return nil
}

func (f File) checkDim(dim int) error {
	if dim > MaxDim {
		return fmt.Errorf("%s: its vectors have %d numbers, more than the limit of %d; there must be a row for each %s, so it may need transposing", f.Path, dim, MaxDim, f.Kind)
	}
	return nil
}

// Usable reports whether x is within MaxNumber, which NaN is not.
func Usable(x float32) bool { return x*x <= MaxNumber*MaxNumber }

func unusable(number float32) error {
	return fmt.Errorf("%g is not a finite number within ±%g; the training may have diverged", number, MaxNumber)
}
