package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The header of a .npy file is read here, because the npyio library allocates whatever it
// claims, and cannot read or write an array in parts.
const (
	npyMagic       = "\x93NUMPY"
	npyHeaderLimit = 1 << 16
)

var (
	npyType    = regexp.MustCompile(`'descr':\s*'([<>])f([248])'`)
	npyFortran = regexp.MustCompile(`'fortran_order':\s*True`)
	npyShape   = regexp.MustCompile(`'shape':\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?,?\s*\)`)

	errNotNpy = errors.New("this is not a NumPy array, or its start is damaged; write it with numpy.save")
)

// Array is an open .npy file of floats. One dimension is read as one column.
type Array struct {
	Rows, Cols int

	io.Closer
	data *io.SectionReader
	// size is that of a number, in bytes.
	size               int
	bigEndian, fortran bool
	buffer             []byte
}

// OpenArray reads an array's header, and checks its shape against the file's size.
func OpenArray(file File) (*Array, error) {
	in, err := file.input()
	if err != nil {
		return nil, err
	}
	a := &Array{Closer: in}
	whole, err := in.seekable()
	if err == nil {
		err = a.readHeader(whole)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file.Name, err), in.Close())
	}
	return a, nil
}

func (a *Array) readHeader(whole *io.SectionReader) error {
	var start [12]byte
	if _, err := whole.ReadAt(start[:], 0); err != nil || string(start[:6]) != npyMagic {
		return errNotNpy
	}
	offset, length := int64(12), int64(binary.LittleEndian.Uint32(start[8:]))
	if start[6] == 1 {
		offset, length = 10, int64(binary.LittleEndian.Uint16(start[8:]))
	}
	if length > npyHeaderLimit {
		return errNotNpy
	}
	header := make([]byte, length)
	if _, err := whole.ReadAt(header, offset); err != nil {
		return errNotNpy
	}
	kind, shape := npyType.FindSubmatch(header), npyShape.FindSubmatch(header)
	if kind == nil {
		return errors.New(`the array does not hold plain floats; save it as numpy.asarray(x, "float32")`)
	}
	if shape == nil {
		return errors.New("the array must have one or two dimensions, with a row for each id")
	}
	a.size, a.bigEndian, a.fortran = int(kind[2][0]-'0'), kind[1][0] == '>', npyFortran.Match(header)
	// A count that overflows becomes the largest int, which is refused below.
	a.Rows, _ = strconv.Atoi(string(shape[1]))
	if a.Cols = 1; shape[2] != nil {
		a.Cols, _ = strconv.Atoi(string(shape[2]))
	}
	a.data = io.NewSectionReader(whole, offset+length, whole.Size()-offset-length)
	if a.Rows > MaxRows || float64(a.Rows)*float64(a.Cols)*float64(a.size) != float64(a.data.Size()) {
		return fmt.Errorf("its header claims %d by %d numbers of %d bytes, and %d bytes follow; it is damaged or cut short, so copy it again",
			a.Rows, a.Cols, a.size, a.data.Size())
	}
	if a.data.Size() == 0 {
		return errors.New("the array is empty")
	}
	return nil
}

// Read fills to with whole rows, from row first on.
func (a *Array) Read(first int, to []float32) error {
	if !a.fortran {
		return a.run(first*a.Cols, len(to), to, 1)
	}
	for column := range a.Cols {
		if err := a.run(column*a.Rows+first, len(to)/a.Cols, to[column:], a.Cols); err != nil {
			return err
		}
	}
	return nil
}

// run reads n numbers that lie together in the file, and puts them stride apart.
func (a *Array) run(first, n int, to []float32, stride int) error {
	a.buffer = slices.Grow(a.buffer[:0], n*a.size)[:n*a.size]
	if _, err := a.data.ReadAt(a.buffer, int64(first)*int64(a.size)); err != nil {
		return err
	}
	for i := range n {
		number := a.buffer[i*a.size:][:a.size]
		if a.bigEndian {
			slices.Reverse(number)
		}
		switch a.size {
		case 4:
			to[i*stride] = math.Float32frombits(binary.LittleEndian.Uint32(number))
		case 8:
			to[i*stride] = float32(math.Float64frombits(binary.LittleEndian.Uint64(number)))
		default:
			to[i*stride] = float32(halfValue(binary.LittleEndian.Uint16(number)))
		}
	}
	return nil
}

// ArrayHeader returns the start of a .npy file, which rows·cols little-endian
// float32 must follow, row by row.
func ArrayHeader(rows, cols int) []byte {
	const before, alignment = len(npyMagic) + 4, 64
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", rows, cols)
	header += strings.Repeat(" ", alignment-1-(before+len(header))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...)
}
