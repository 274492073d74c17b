package table

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
)

// parquetField is a column of a Parquet file, with what its logical type makes of it.
type parquetField struct {
	name string
	// Either the column is stored, or it is counted.
	stored  *parquet.Column
	counted *rangeIndex

	kind      valueKind
	perSecond int64
	decimal   *format.DecimalType
	// exact text keeps its outer spaces.
	exact, uuid bool
}

func (f parquetField) isList() bool { return f.stored != nil && f.stored.MaxRepetitionLevel() > 0 }

// parquetFields returns the leaves of a schema. "a.b" is the field b of the struct a.
func parquetFields(file *parquet.File, exact bool) (fields []parquetField) {
	// The library's types leave out some logical ones, such as FLOAT16.
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema[1:]), func(e format.SchemaElement) bool { return !e.Type.Valid || e.NumChildren.V > 0 })
	var visit func(c *parquet.Column, name string, inList bool)
	visit = func(c *parquet.Column, name string, inList bool) {
		if c.Leaf() {
			f := parquetField{name: name, stored: c, exact: exact}
			f.setKind(c.Type(), leaves[c.Index()].LogicalType.Value)
			fields = append(fields, f)
			return
		}
		for _, inner := range c.Columns() {
			// A list's member sits in groups whose names mean nothing.
			if len(c.Columns()) == 1 && (inList || inner.Repeated()) {
				visit(inner, name, true)
			} else {
				visit(inner, name+"."+inner.Name(), false)
			}
		}
	}
	for _, c := range file.Root().Columns() {
		visit(c, c.Name(), false)
	}
	return fields
}

// doubleDigits is how many decimal digits a float64 always keeps.
const doubleDigits = 15

func (f *parquetField) setKind(t parquet.Type, logical format.LogicalTypeValue) {
	f.kind = map[parquet.Kind]valueKind{
		parquet.Boolean: truthKind, parquet.Int32: wholeKind, parquet.Int64: wholeKind, parquet.Int96: instantKind,
		parquet.Float: singleKind, parquet.Double: doubleKind, parquet.ByteArray: textKind, parquet.FixedLenByteArray: textKind,
	}[t.Kind()]
	if f.perSecond = 1e6; logical == nil && t.LogicalType() != nil {
		logical = t.LogicalType().Value // It follows from an older writer's converted type.
	}
	switch l := logical.(type) {
	case *format.DecimalType:
		// Longer numbers stay exact as text, since they may be ids.
		if f.decimal, f.kind = l, textKind; l.Precision <= doubleDigits {
			f.kind = doubleKind
		}
	case *format.DateType:
		f.kind = dateKind
	case *format.TimestampType:
		f.kind, f.perSecond = instantKind, 1e9/int64(l.Unit.Value.Duration())
	case *format.TimeType:
		f.kind, f.perSecond = timeOfDayKind, 1e9/int64(l.Unit.Value.Duration())
	case *format.Float16Type:
		f.kind = singleKind
	case *format.UUIDType:
		f.uuid = true
	case *format.NullType:
		f.kind = unreadKind
	case *format.IntType:
		if !l.IsSigned {
			f.kind = unsignedKind
		}
	}
}

// convert sets to to the first n values of a page. It panics if there are fewer.
func (f *parquetField) convert(values encoding.Values, n int, to *typedColumn) {
	to.reset(f.kind, f.perSecond)
	switch values.Kind() {
	case encoding.Boolean:
		bits := values.Boolean()
		for i := range n {
			to.wholes = append(to.wholes, int64(bits[i/8]>>(i%8)&1))
		}
	case encoding.Int32:
		mask := int64(-1)
		if f.kind == unsignedKind {
			mask = math.MaxUint32
		}
		for _, v := range leading(values.Int32(), n) {
			to.wholes = append(to.wholes, int64(v)&mask)
		}
	case encoding.Int64:
		to.wholes = append(to.wholes, leading(values.Int64(), n)...)
	case encoding.Int96: // Spark's times: nanoseconds into a Julian day.
		const julian1970 = 2440588
		for _, v := range leading(values.Int96(), n) {
			to.wholes = append(to.wholes, (int64(v[2])-julian1970)*secondsADay*1e6+(int64(v[1])<<32|int64(v[0]))/1e3)
		}
	case encoding.Float:
		for _, v := range leading(values.Float(), n) {
			to.reals = append(to.reals, float64(v))
		}
	case encoding.Double:
		to.reals = append(to.reals, leading(values.Double(), n)...)
	case encoding.ByteArray:
		data, offsets := values.ByteArray()
		if n > 0 && f.isPlain(data, leading(offsets, n+1)) {
			appendTexts(to, data, offsets[:n+1])
			break
		}
		for i := range n {
			f.addBytes(data[offsets[i]:offsets[i+1]], true, to)
		}
	case encoding.FixedLenByteArray:
		data, size := values.FixedLenByteArray()
		for data = leading(data, n*size); len(data) > 0; data = data[size:] {
			f.addBytes(data[:size], false, to)
		}
	case encoding.Undefined:
	}
	if f.decimal != nil {
		var digits big.Int
		for _, unscaled := range to.wholes {
			f.addDecimal(digits.SetInt64(unscaled), to)
		}
	}
}

// leading is all[:n], which must not reach into spare capacity.
func leading[T any](all []T, n int) []T { return all[:len(all):len(all)][:n] }

// isPlain reports whether addBytes would keep each of these texts as it is, as with most ids.
func (f *parquetField) isPlain(data []byte, offsets []uint32) bool {
	// A space, a control character or a byte past ASCII sets the high bit.
	var marks byte
	for _, b := range data[offsets[0]:offsets[len(offsets)-1]] {
		marks |= b | (b - '!')
	}
	return marks < utf8.RuneSelf && f.kind == textKind && f.decimal == nil && !f.uuid && slices.IsSorted(offsets)
}

func (f *parquetField) addBytes(b []byte, mayBeText bool, to *typedColumn) {
	switch {
	case f.decimal != nil:
		unscaled := new(big.Int).SetBytes(b)
		if len(b) > 0 && b[0] >= 0x80 { // Two's complement.
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
		f.addDecimal(unscaled, to)
		return
	case f.kind == singleKind:
		to.reals = append(to.reals, halfValue(binary.LittleEndian.Uint16(b)))
		return
	case f.uuid:
		to.text = fmt.Appendf(to.text, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	case !mayBeText || !utf8.Valid(b) || bytes.IndexByte(b, 0) >= 0:
		to.text = hex.AppendEncode(to.text, b)
	case f.exact:
		to.text = append(to.text, b...)
	default:
		to.text = append(to.text, bytes.TrimSpace(b)...)
	}
	to.ends = append(to.ends, len(to.text))
}

func (f *parquetField) addDecimal(unscaled *big.Int, to *typedColumn) {
	scale := int(f.decimal.Scale)
	if f.kind == doubleKind {
		to.reals = append(to.reals, float64(unscaled.Int64())/math.Pow10(scale))
		return
	}
	if unscaled.Sign() < 0 {
		to.text = append(to.text, '-')
	}
	digits := unscaled.Abs(unscaled).String()
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	to.text = append(to.text, digits[:len(digits)-scale]...)
	if fraction := strings.TrimRight(digits[len(digits)-scale:], "0"); fraction != "" {
		to.text = append(append(to.text, '.'), fraction...)
	}
	to.ends = append(to.ends, len(to.text))
}
