package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// Options say what is known of a table before it is read.
type Options struct {
	// Encoding names that of text with no byte-order mark; empty is UTF-8.
	Encoding string
	// Separators are those to choose from, the likeliest first; nil is the usual ones.
	Separators []string
	// Literal text has no quoting.
	Literal bool
	// IsHeader recognises the header row, so that titles above it are skipped.
	IsHeader func(cells []string) bool
	// SkipTotal leaves out a last row that begins with a word such as "Total".
	SkipTotal bool
	// Indexed says that each row is about one id. If IsHeader does not recognise
	// the header, a pandas index comes first even if it only counts the rows.
	Indexed bool
}

// Table is an open table. Its rows can be read once, by Scan or Each.
type Table struct {
	Name string
	// Header is the row that IsHeader recognised, or else the first row that
	// is not a title.
	Header     []string
	Recognised bool
	// Named is set where the format keeps the header apart from the rows.
	Named bool
	// Sample holds the first few rows below Header.
	Sample [][]string
	// Rows is how many the format declares: 0 if it has no such count, and -1 if it is left open.
	Rows int
	// Titles counts the rows above Header that were not empty.
	Titles int
	// Total is set once a row of totals has been skipped.
	Total   bool
	Numbers Numbers
	// Sheet is the one read from a workbook, and OtherSheets the rest that hold anything.
	Sheet       string
	OtherSheets []string
	// Notes tell what was assumed or left out. Reading the rows may add some.
	Notes []string

	source source
	input  *input
	closer io.Closer
	// parts is nil unless the table is a folder.
	parts *parts
	// start holds the first rows of a format that has its header among them,
	// and headerRow is an index into it.
	start     sample
	headerRow int
	firstLine int
	// unit is what a place in the file is called.
	unit string
	// lists and singles mark the columns that the format declares to be lists, and float32.
	lists, singles map[int]bool
	codebooks      map[int]*Codebook
	// used lists the columns that will be asked for; nil is all.
	used                          []int
	skipTotal, ragged, keepsEmpty bool
}

// A source gives the rows of one format in blocks.
type source interface {
	// next moves the following block into r, and reports whether it is the last.
	// Calls do not overlap.
	next(r *Rows) (last bool, err error)
	// decode does what is left to do for a block. It follows each next that
	// succeeded, and may overlap with other calls.
	decode(r *Rows) error
}

// An opener reads the start of a table, and sets its source and header.
type opener func(t *Table, in *input, o Options) error

// openers has the formats by extension. A file with any other is delimited text.
var openers = map[string]opener{
	".csv": openText, ".tsv": openText, ".tab": openText, ".txt": openText, ".dat": openText,
	".parquet": openParquet, ".pq": openParquet,
	".xlsx": openWorkbook, ".xlsm": openWorkbook,
	".json": openJSON, ".jsonl": openJSON, ".ndjson": openJSON,
	".sav": openSPSS, ".zsav": openSPSS,
}

// unreadFormats names those that people may bring, and that hold no table that is read.
var unreadFormats = map[string]string{
	".xls": "an old Excel workbook", ".xlsb": "a binary Excel workbook", ".ods": "an OpenDocument spreadsheet", ".numbers": "a Numbers spreadsheet",
	".xpt": "a SAS transport file", ".sas7bdat": "a SAS data set", ".dta": "a Stata file", ".por": "an SPSS portable file",
	".rds": "an R file", ".rda": "an R file", ".rdata": "an R file", ".mat": "a MATLAB file", ".h5": "an HDF5 file", ".hdf5": "an HDF5 file",
	".npy": "a NumPy array", ".npz": "a file of NumPy arrays", ".safetensors": "a file of tensors",
	".pt": "a PyTorch file", ".pth": "a PyTorch file", ".ckpt": "a checkpoint", ".pkl": "a Python pickle", ".pickle": "a Python pickle",
	".feather": "an Arrow file", ".arrow": "an Arrow file", ".orc": "an ORC file", ".avro": "an Avro file",
	".sqlite": "a database", ".db": "a database", ".duckdb": "a database", ".mdb": "a database", ".accdb": "a database",
	".zip": "an archive", ".tar": "an archive", ".tgz": "an archive", ".7z": "an archive", ".rar": "an archive",
	".bz2": "packed with bzip2", ".xz": "packed with xz", ".zst": "packed with zstd",
}

// CheckReadable names a format that is known, and not read.
func CheckReadable(name string) error {
	if format, _ := Format(name); unreadFormats[format] != "" {
		return fmt.Errorf("%s is %s (%s), which is not read here; save the table as CSV, Parquet, JSON lines, xlsx or SPSS .sav", name, unreadFormats[format], format)
	}
	return nil
}

// IsTable reports whether a name ends in the extension of a format that is read.
func IsTable(name string) bool {
	format, _ := Format(name)
	return openers[format] != nil
}

var errEmpty = errors.New("is empty")

// Open reads the start of a file, or of a folder of part files, and works out
// its header.
func Open(file File, o Options) (*Table, error) {
	in, err := file.input()
	if errors.Is(err, errFolder) {
		return openParts(file, o)
	} else if err != nil {
		return nil, err
	}
	t := &Table{Name: file.Name, input: in, closer: in, unit: "row", skipTotal: o.SkipTotal}
	if format, _ := Format(file.Name); openers[format] != nil {
		err = t.guarded(func() error { return openers[format](t, in, o) })
	} else if err = CheckReadable(file.Name); err == nil {
		err = openText(t, in, o)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close releases the file.
func (t *Table) Close() { _ = t.closer.Close() }

// Errorf returns an error that names a line of the table.
func (t *Table) Errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s, %s %d: %w", t.Name, t.unit, line, fmt.Errorf(format, args...))
}

// failure names the table in an error that is not nil.
func (t *Table) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.Name, err)
}

// guarded turns the panic of a format's library, on a damaged file, into an error.
func (t *Table) guarded(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = t.failure(damaged(fmt.Errorf("%v", cause)))
		}
	}()
	return call()
}

// Use says that only these columns will be asked for, so that a format that
// stores columns apart can leave the others unread. Negative ones are ignored.
func (t *Table) Use(columns ...int) {
	t.used = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(columns))), func(column int) bool { return column < 0 })
}

func (t *Table) uses(column int) bool {
	_, found := slices.BinarySearch(t.used, column)
	return found || t.used == nil
}

// IsList reports whether the format says that a column's cells are lists. As
// text, they have "|" between their members.
func (t *Table) IsList(column int) bool { return t.lists[column] }

// IsFloat32 reports whether the format holds a column in floats of 32 bits or fewer.
func (t *Table) IsFloat32(column int) bool { return t.singles[column] }

// Headerless says that Header is in fact the first row of data, and gives the
// first columns their names. The others have none.
func (t *Table) Headerless(names ...string) {
	if t.parts != nil {
		t.parts.change(t, func(part *Table) { part.Headerless(names...) })
		return
	}
	if !t.Named {
		// Sparse rows of data pass for titles.
		first := t.headerRow
		for first > 0 && mayBeData(t.start.rows[first-1], len(t.Header)) {
			first--
		}
		t.Sample, t.firstLine, t.Titles = t.start.rows[first:], t.start.lines[first], first
	}
	t.Header = make([]string, len(t.Header))
	copy(t.Header, names)
	t.Recognised = false
}

// Rename gives the first columns other names, and the rest none.
func (t *Table) Rename(names ...string) {
	own := len(t.Header)
	if t.parts != nil {
		own -= len(t.parts.keys)
	}
	t.Header = append(make([]string, own), t.Header[own:]...)
	copy(t.Header[:own], names)
}

// Ragged says that the table has no header, and rows of any length.
func (t *Table) Ragged() {
	if t.parts != nil {
		t.parts.change(t, (*Table).Ragged)
		return
	}
	t.Sample, t.firstLine, t.Titles, t.Recognised, t.ragged = t.start.rows, 0, 0, false, true
}

// KeepEmptyRows says that a typed row counts although the columns in use hold nothing.
func (t *Table) KeepEmptyRows() {
	if t.keepsEmpty = true; t.parts != nil {
		t.parts.change(t, (*Table).KeepEmptyRows)
	}
}

// Start returns the first rows of delimited text or a sheet, with any titles and header.
func (t *Table) Start() [][]string { return t.start.rows }
