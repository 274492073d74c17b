package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/evenhand-go/evenhand/internal/testenv"
)

// withFooter changes what a file says of itself, to make what the library does not write.
func withFooter(file []byte, change func(*format.FileMetaData)) []byte {
	start := len(file) - 8 - int(binary.LittleEndian.Uint32(file[len(file)-8:]))
	metadata := testenv.Must(parquet.OpenFile(bytes.NewReader(file), int64(len(file)))).Metadata()
	change(metadata)
	footer := testenv.Must(thrift.Marshal(new(thrift.CompactProtocol), metadata))
	return append(binary.LittleEndian.AppendUint32(slices.Concat(file[:start], footer), uint32(len(footer))), "PAR1"...)
}

func TestParquetHalvesLongDecimalsAndTimesOfDay(t *testing.T) {
	type row struct {
		Half [2]byte  `parquet:"half"`
		Long [16]byte `parquet:"long,decimal(18:38)"`
		Time int32    `parquet:"time"`
	}
	var long [16]byte
	binary.BigEndian.PutUint64(long[8:], 12_000_000_000_000_000_001)
	file := withFooter(parquetOf(t, []row{{[2]byte{0x00, 0x45}, long, 3_723_000}}), func(m *format.FileMetaData) {
		m.Schema[1].LogicalType.Value = &format.Float16Type{}
		m.Schema[3].LogicalType.Value = &format.TimeType{Unit: parquet.Millisecond.TimeUnit()}
	})
	wantRows(t, inMemory("a.parquet", file), [][]string{{"half", "long", "time"}, {"5", "12.000000000000000001", "01:02:03"}})
}

// oldLZ4 is the deprecated codec, with Hadoop's sizes before the block or without.
type oldLZ4 struct {
	compress.Codec
	hadoop bool
}

func (oldLZ4) CompressionCodec() format.CompressionCodec { return format.Lz4 }

func (c oldLZ4) Encode(_, page []byte) ([]byte, error) {
	block, err := c.Codec.Encode(nil, page)
	if c.hadoop {
		block = append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(page))), uint32(len(block))), block...)
	}
	return block, err
}

type mixedRow struct {
	User   string   `parquet:"user,dict"`
	Item   int64    `parquet:"item,delta"`
	Rating *float64 `parquet:"rating"`
	Tags   []int32  `parquet:"tags,list"`
}

// mixedRows has nulls only here and there, and lists of 0 to 3 members.
func mixedRows(n int) (rows []mixedRow, want [][]string) {
	want = [][]string{{"user", "item", "rating", "tags"}}
	for i := range n {
		row, cells := mixedRow{User: fmt.Sprint("u", i%7), Item: int64(i)}, []string{fmt.Sprint("u", i%7), strconv.Itoa(i), "", ""}
		if i%1000 < 900 || i%3 > 0 {
			row.Rating, cells[2] = new(float64(i%5)+0.5), fmt.Sprint(i%5, ".5")
		}
		for j := range i % 4 {
			row.Tags, cells[3] = append(row.Tags, int32(i+j)), strings.TrimPrefix(cells[3]+"|"+strconv.Itoa(i+j), "|")
		}
		rows, want = append(rows, row), append(want, cells)
	}
	return rows, want
}

var parquetCodecs = []compress.Codec{
	&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw,
	oldLZ4{&parquet.Lz4Raw, true}, oldLZ4{&parquet.Lz4Raw, false},
}

func TestParquetCodecsAndPages(t *testing.T) {
	for i, codec := range parquetCodecs {
		for version := 1; version <= 2; version++ {
			n := 300
			if i == 1 { // Blocks, row groups and pages all end in other places.
				n = 30_000
			}
			rows, want := mixedRows(n)
			file := parquetOf(t, rows, parquet.Compression(codec), parquet.DataPageVersion(version), parquet.PageBufferSize(2000), parquet.MaxRowsPerRowGroup(7001))
			if got, _, err := everyRow(inMemory("a.parquet", file), userHeader); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%s in pages of version %d gave %d rows, %v", codec.CompressionCodec(), version, len(got), err)
			}
		}
	}
	lzo := withFooter(parquetOf(t, []indexedRow{{1, 2}}), func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.Codec = format.LZO })
	wantRefusal(t, inMemory("a.parquet", lzo), "its compression, LZO, is not read")
}

func TestPandasRangeIndex(t *testing.T) {
	type row struct {
		Age int32 `parquet:"age"`
	}
	with := func(index string) File {
		return inMemory("a.parquet", parquetOf(t, []row{{60}, {59}}, parquet.KeyValueMetadata("pandas", `{"index_columns": [{"kind": "range", `+index+`}]}`)))
	}
	wantRows(t, with(`"name": "user", "start": 7, "stop": 2, "step": -3`), [][]string{{"user", "age"}, {"7", "60"}, {"4", "59"}})
	wantRows(t, with(`"name": "user", "start": 0, "stop": 9, "step": 1`), [][]string{{"age"}, {"60"}, {"59"}})
	unnamed := with(`"name": null, "start": 1, "stop": 3, "step": 1`)
	wantRows(t, unnamed, [][]string{{"age"}, {"60"}, {"59"}})
	if got, _, err := everyRow(unnamed, Options{IsHeader: userHeader.IsHeader, Indexed: true}); fmt.Sprint(got) != "[[ age] [1 60] [2 59]]" {
		t.Errorf("a table of users gave %q, %v", got, err)
	}
}

func TestParquetLimits(t *testing.T) {
	file := parquetOf(t, []indexedRow{{1, 2}})
	claiming := func(rows int64) File {
		return inMemory("a.parquet", withFooter(file, func(m *format.FileMetaData) { m.NumRows, m.RowGroups[0].NumRows = rows, rows }))
	}
	wantRefusal(t, claiming(1<<31), "limit of 2147483647 rows")
	wantRefusal(t, claiming(1<<30), "2000 times its size")
	wantRefusal(t, claiming(2), "counts of rows disagree")
	// The footer's second field claims a list of 2³¹ − 1 structs.
	wantRefusal(t, inMemory("a.parquet", "PAR1\x15\x02\x19\xfc\xff\xff\xff\xff\x07\x09\x00\x00\x00PAR1"), "damaged")
	if run := binary.AppendUvarint(nil, 2<<30); runsOf(append(run, 1), 1, 10) != nil {
		t.Error("a run of 2³⁰ values passed for 10")
	}
}

func FuzzParquet(f *testing.F) {
	rows, _ := mixedRows(5)
	for i, codec := range parquetCodecs {
		f.Add(parquetOf(f, rows, parquet.Compression(codec), parquet.DataPageVersion(1+i%2)))
	}
	f.Fuzz(func(t *testing.T, file []byte) { checkAnyInput(t, inMemory("a.parquet", file)) })
}

// A page of plain texts is taken whole, and one odd text must still be noticed.
func TestParquetTextIsTrimmedOrSpelledInHexAmongPlainText(t *testing.T) {
	type row struct {
		User string `parquet:"user"`
	}
	for odd, want := range map[string]string{"c": "c", " c\t": "c", "\u00a0é": "é", "c\x00": "6300", "\xa1": "a1", "\xff": "ff"} {
		got, _, err := everyRow(inMemory("a.parquet", parquetOf(t, []row{{"ab"}, {odd}, {"d"}})), userHeader)
		if err != nil || !slices.Equal(slices.Concat(got...), []string{"user", "ab", want, "d"}) {
			t.Errorf("%q gave %q, %v", odd, got, err)
		}
	}
}
