package vectors

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/overwrite"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Blocks returns a stream of a vector for each id, of which part makes those
// from lo to hi.
func Blocks(ids *dataset.IDs, dim int, part func(lo, hi int) (kernel.Matrix, error)) Stream {
	return func(visit func(Block) error) error {
		step := max(1, blockNumbers/dim)
		for lo := 0; lo < ids.Len(); lo += step {
			vectors, err := part(lo, min(lo+step, ids.Len()))
			if err != nil {
				return err
			}
			b := Block{make([]string, vectors.Rows), vectors}
			for i := range b.IDs {
				b.IDs[i] = ids.At(lo + i)
			}
			if err := visit(b); err != nil {
				return err
			}
		}
		return nil
	}
}

// Count reads a stream to its end, and returns the number of vectors.
func (s Stream) Count() (n int, err error) {
	err = s(func(b Block) error {
		n += b.Vectors.Rows
		return nil
	})
	return n, err
}

// Names returns the usual names of a vector's columns.
func Names(dim int) []string {
	names := make([]string, dim)
	for j := range names {
		names[j] = "v" + strconv.Itoa(j)
	}
	return names
}

// Sheet returns a table with a column of ids, named kind, and the named columns of numbers.
func (s Stream) Sheet(kind string, names []string) table.Sheet {
	columns := []table.Column{{Name: kind}}
	for _, name := range names {
		columns = append(columns, table.Column{Name: name, Kind: table.Real})
	}
	return table.Sheet{Columns: columns, Rows: func(add func([]table.Cell) error) error {
		row := make([]table.Cell, len(columns))
		return s(func(b Block) error {
			for i, id := range b.IDs {
				row[0].Text = id
				for j, number := range b.Vectors.Row(i) {
					row[j+1].Number = float64(number)
				}
				if err := add(row); err != nil {
					return err
				}
			}
			return nil
		})
	}}
}

// CheckWritable refuses a file that cannot be written as it is named.
func (f File) CheckWritable() error {
	switch {
	case f.IsArray():
		return nil
	case f.IDs != "":
		return fmt.Errorf("{{%s-ids}} goes with a .npy file; a table has its ids in the first column", f.Kind)
	case table.CheckWritable(f.Path) != nil:
		return fmt.Errorf("cannot write %s: end the name in .csv, .tsv, .json, .parquet, .xlsx or .npy", f.Path)
	}
	return nil
}

// IDsBeside returns the usual path for the ids of an array: x.ids.txt for x.npy.
func IDsBeside(path string) string {
	return path[:strings.LastIndex(strings.ToLower(path), ".npy")] + ".ids.txt"
}

// Outputs returns the files that hold a stream, to be written in order. Only an
// array needs to know its number of rows.
func (f File) Outputs(s Stream, rows, dim int, warn func(notes ...string)) []table.Output {
	if !f.IsArray() {
		return []table.Output{{Path: f.Path, Write: s.Sheet(f.Kind, Names(dim)).As(f.Path, warn)}}
	}
	var ids []byte
	writeArray := func(w io.Writer) error {
		data, left := table.ArrayHeader(rows, dim), rows
		err := s(func(b Block) error {
			for i := 0; i < len(b.IDs) && f.IDs != ""; i++ {
				if id := b.IDs[i]; strings.ContainsAny(id, "\r\n") || strings.TrimSpace(id) != id {
					return fmt.Errorf("%s %s cannot stand alone on a line of %s; write .csv or .parquet", f.Kind, table.Quote(id), f.IDs)
				}
				ids = append(append(memory.Grown(ids, len(b.IDs[i])+1), b.IDs[i]...), '\n')
			}
			for _, number := range b.Vectors.Data {
				data = binary.LittleEndian.AppendUint32(data, math.Float32bits(number))
			}
			_, err := w.Write(data)
			data, left = data[:0], left-b.Vectors.Rows
			return err
		})
		if err == nil && left != 0 {
			return fmt.Errorf("cannot write %s: the input changed while it was read", f.Path)
		}
		return err
	}
	writeIDs := func(w io.Writer) error {
		_, err := w.Write(ids)
		return err
	}
	return []table.Output{{Path: f.Path, Write: table.Packed(f.Path, writeArray)}, {Path: f.IDs, Write: table.Packed(f.IDs, writeIDs)}}
}

// PlaceIDs names the file of an array's ids, unless the user did. Ids that lie
// there without their array are someone else's.
func (f *File) PlaceIDs() error {
	if !f.IsArray() || f.IDs != "" {
		return nil
	}
	if f.IDs = IDsBeside(f.Path); overwrite.Holds(f.IDs) && !overwrite.Holds(f.Path) {
		return overwrite.NotOurs(f.IDs)
	}
	return nil
}
