package table

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// parquetSource reads the columns that are used, a block of rows at a time.
// Blocks take turns at each column, so several columns are decoded at once.
type parquetSource struct {
	file   *io.SectionReader
	groups []format.RowGroup
	fields []parquetField
	// readers has nil for a column that is not used or not stored.
	readers     []*columnReader
	queues      []queue
	rows, given int
	blockRows   int
}

func openParquet(t *Table, in *input, o Options) error {
	s, err := newParquetSource(in, o)
	if err != nil {
		return t.failure(err)
	}
	t.source, t.Rows, t.lists, t.singles = s, s.rows, map[int]bool{}, map[int]bool{}
	var names []string
	rows := make([][]string, min(s.rows, sampleRows, 1+4*MaxColumns/len(s.fields)))
	var values typedColumn
	for column, f := range s.fields {
		names, t.lists[column], t.singles[column] = append(names, f.name), f.isList(), f.kind == singleKind
		if err := s.read(column, s.reader(column), 0, len(rows), &values); err != nil {
			return t.failure(err)
		}
		for row := range rows {
			rows[row] = append(rows[row], string(values.cell(row, new([]byte))))
		}
	}
	t.setNames(names, rows, o)
	return nil
}

func newParquetSource(in *input, o Options) (*parquetSource, error) {
	file, err := in.seekable()
	if err != nil {
		return nil, err
	}
	if err := checkFooter(file); err != nil {
		return nil, err
	}
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	writer, _ := f.Lookup("writer")
	s := &parquetSource{file: file, groups: f.Metadata().RowGroups, fields: parquetFields(f, writer == writerName)}
	switch {
	case len(s.fields) == 0:
		return nil, errors.New("it has no columns")
	case len(s.fields) > MaxColumns:
		return nil, errTooManyColumns
	case f.NumRows() > MaxRows:
		return nil, errTooManyRows
	}
	var size int64
	for _, group := range s.groups {
		if group.NumRows < 0 || group.NumRows > f.NumRows() {
			return nil, errRowCounts
		}
		s.rows += int(group.NumRows)
		size += max(group.TotalByteSize, group.NumRows)
		if err := checkExpanded(file.Size(), max(size, group.TotalByteSize)); err != nil {
			return nil, err
		}
	}
	if int64(s.rows) != f.NumRows() {
		return nil, errRowCounts
	}
	pandas, _ := f.Lookup("pandas")
	s.addIndex(pandas, o)
	return s, nil
}

var errRowCounts = damaged(errors.New("its counts of rows disagree"))

// checkFooter decodes the footer ahead of the library, which allocates whatever
// a list in it claims.
func checkFooter(file *io.SectionReader) error {
	var end [8]byte
	_, _ = file.ReadAt(end[:], file.Size()-8) // A short file lacks the mark.
	size := int64(binary.LittleEndian.Uint32(end[:]))
	switch {
	case string(end[4:]) == "PARE":
		return errors.New("it is encrypted; save it without encryption")
	case string(end[4:]) != "PAR1" || size > file.Size()-8:
		return damaged(errors.New("it does not end as Parquet does"))
	}
	footer := make([]byte, size)
	_, err := file.ReadAt(footer, file.Size()-8-size)
	if err == nil {
		err = thrift.NewDecoder(&boundedLists{new(thrift.CompactProtocol).NewReaderFromBytes(footer), size}).Decode(new(format.FileMetaData))
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

// boundedLists refuses lists that have more members in all than there are bytes.
type boundedLists struct {
	thriftReader
	left int64
}

// thriftReader can be embedded beside its own method Reader.
type thriftReader = thrift.Reader

func (b *boundedLists) ReadList() (thrift.List, error) {
	list, err := b.thriftReader.ReadList()
	if b.left -= int64(list.Size); b.left < 0 {
		return list, io.ErrUnexpectedEOF
	}
	return list, err
}

// rangeIndex is an index that pandas keeps in the metadata alone.
type rangeIndex struct {
	Name              string
	Start, Stop, Step int64
}

// addIndex puts a pandas index first, where it is in the same frame saved as CSV.
func (s *parquetSource) addIndex(metadata string, o Options) {
	var pandas struct {
		Index []json.RawMessage `json:"index_columns"`
	}
	if json.Unmarshal([]byte(metadata), &pandas) != nil {
		return
	}
	var names []string
	for _, f := range s.fields {
		names = append(names, f.name)
	}
	for _, entry := range slices.Backward(pandas.Index) {
		var name string
		var counted rangeIndex
		if json.Unmarshal(entry, &name) == nil {
			if i := slices.IndexFunc(s.fields, func(f parquetField) bool { return f.name == name }); i >= 0 {
				index := s.fields[i]
				if strings.HasPrefix(name, "__index_level_") {
					index.name = ""
				}
				s.fields = slices.Insert(slices.Delete(s.fields, i, i+1), 0, index)
			}
			continue
		}
		// A range of another length is left over from before the rows were filtered or divided.
		if json.Unmarshal(entry, &counted) != nil || counted.length() != int64(s.rows) {
			continue
		}
		if counted.Name != "" && !slices.Contains(names, counted.Name) || counted.Name == "" && o.Indexed && !o.IsHeader(names) {
			s.fields = slices.Insert(s.fields, 0, parquetField{name: counted.Name, kind: wholeKind, counted: &counted})
		}
	}
}

func (r rangeIndex) length() int64 {
	if r.Step == 0 {
		return -1
	}
	return (r.Stop - r.Start + r.Step - int64(cmp.Compare(r.Step, 0))) / r.Step
}

func (s *parquetSource) reader(column int) *columnReader {
	if s.fields[column].counted != nil {
		return nil
	}
	return &columnReader{parquetField: s.fields[column], file: s.file, groups: s.groups}
}

// read gives the next n rows of a column, of which the first has that index.
func (s *parquetSource) read(column int, reader *columnReader, first, n int, to *typedColumn) error {
	f := s.fields[column]
	if to.reset(f.kind, f.perSecond); reader != nil {
		return reader.read(n, to)
	}
	for row := range n {
		to.wholes = append(to.wholes, f.counted.Start+int64(first+row)*f.counted.Step)
	}
	return nil
}

// begin makes the readers, and sizes the blocks by the values that a row has.
func (s *parquetSource) begin(t *Table) {
	const blockValues = 1 << 16
	s.readers, s.queues = make([]*columnReader, len(s.fields)), make([]queue, len(s.fields))
	values := 1
	for column, f := range s.fields {
		if !t.uses(column) {
			continue
		}
		s.readers[column] = s.reader(column)
		if values++; f.isList() && len(t.Sample) > 0 {
			values += strings.Count(t.Sample[0][column], "|")
		}
	}
	// At a power of two, the arrays that callers make of a block waste no memory.
	s.blockRows = 1 << (bits.Len(uint(1+blockValues/values)) - 1)
}

func (s *parquetSource) units() int { return len(s.groups) }

func (s *parquetSource) keep(t *Table, share Share) {
	lo, hi := share.of(int64(len(s.groups)))
	rowsOf := func(groups []format.RowGroup) (rows int) {
		for _, group := range groups {
			rows += int(group.NumRows)
		}
		return rows
	}
	t.skipTotal = t.skipTotal && rowsOf(s.groups[hi:]) == 0
	s.given, s.rows, s.groups = rowsOf(s.groups[:lo]), rowsOf(s.groups[:hi]), s.groups[lo:hi]
}

func (s *parquetSource) next(r *Rows) (last bool, err error) {
	if s.readers == nil {
		s.begin(r.table)
	}
	r.Line, r.at, r.size = s.given, -1, min(s.blockRows, s.rows-s.given)
	s.given += r.size
	r.setColumns(len(s.fields))
	for column := range s.fields {
		if r.table.uses(column) {
			r.turns = append(r.turns, columnTurn{column, s.queues[column].join()})
		}
	}
	return s.given == s.rows, nil
}

func (s *parquetSource) decode(r *Rows) (err error) {
	for _, turn := range r.turns {
		turn.wait()
		err = cmp.Or(err, r.table.guarded(func() error {
			return r.table.failure(s.read(turn.column, s.readers[turn.column], r.Line, r.size, &r.columns[turn.column]))
		}))
		turn.end()
	}
	return err
}
