// Package table turns files into rows of cells and back: delimited text,
// Parquet, JSON, xlsx and arrays, plain or compressed.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The limits on input. Each is far above real use.
const (
	MaxLineBytes = 4 << 20
	MaxColumns   = 1 << 16
	MaxRows      = 1<<31 - 1
)

var (
	errTooManyRows    = fmt.Errorf("it has more than the limit of %d rows", MaxRows)
	errTooManyColumns = fmt.Errorf("it has more than the limit of %d columns", MaxColumns)
	errFolder         = errors.New("this is a folder; name a file in it")
)

// File is something to read, on disk or in an archive.
type File struct {
	// Name is what messages call the file. Its extension gives the format.
	Name string
	Open func() (fs.File, error)
	// Folder opens it as a folder, if it is one.
	Folder func() (fs.FS, error)
}

// Path returns the file at path.
func Path(path string) File {
	return File{path, func() (fs.File, error) { return os.Open(path) }, func() (fs.FS, error) { return os.DirFS(path), nil }}
}

// In returns a file of a folder or an archive, which messages call name.
func In(folder fs.FS, path, name string) File {
	return File{name, func() (fs.File, error) { return folder.Open(path) }, func() (fs.FS, error) { return fs.Sub(folder, path) }}
}

// Format returns the extension of name in lower case, without a final ".gz",
// and whether that was there.
func Format(name string) (extension string, gzipped bool) {
	name, gzipped = strings.CutSuffix(strings.ToLower(name), ".gz")
	return filepath.Ext(name), gzipped
}

// input is an open file, unpacked if it was gzipped.
type input struct {
	io.Reader
	io.Closer
	// size is -1 where it is not known in advance.
	size int64
	// stored is the size of the file before unpacking, and 0 for a stream.
	stored int64
}

func (f File) input() (*input, error) {
	file, err := f.Open()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; check the path", f.Name)
	} else if err != nil {
		return nil, err
	}
	in := &input{file, file, -1, 0}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		in.stored = info.Size()
	}
	switch _, gzipped := Format(f.Name); {
	case err != nil:
	case info.IsDir():
		err = errFolder
	case gzipped:
		in.Reader, err = gunzip(file)
	case info.Mode().IsRegular():
		in.size = info.Size()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.Name, err), file.Close())
	}
	return in, nil
}

// seekable returns the input for a format that is not read front to back. A
// stream is taken into memory.
func (in *input) seekable() (*io.SectionReader, error) {
	if at, ok := in.Reader.(io.ReaderAt); ok && in.size >= 0 {
		return io.NewSectionReader(at, 0, in.size), nil
	}
	whole, err := io.ReadAll(in.Reader)
	return io.NewSectionReader(bytes.NewReader(whole), 0, int64(len(whole))), err
}

// Quote shows a user's text in a message, cut short if it is long.
func Quote[Text string | []byte](text Text) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%q…", strings.ToValidUTF8(string(text[:most]), ""))
	}
	return fmt.Sprintf("%q", text)
}

// List shows the first few of some names in a message.
func List(names []string, most int) string {
	shown := make([]string, min(most, len(names)))
	for i := range shown {
		shown[i] = Quote(names[i])
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}
