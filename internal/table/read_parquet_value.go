package table

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A renderer appends a value that is not null.
type renderer func(text []byte, v parquet.Value) []byte

const secondsADay = 24 * 60 * 60

// rendererOf returns the renderer of a column's type, and whether it is a float.
func rendererOf(t parquet.Type) (render renderer, floating bool) {
	var logical format.LogicalTypeValue
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DecimalType:
		return decimalRenderer(l.Scale), false
	case *format.DateType:
		return func(text []byte, v parquet.Value) []byte {
			return time.Unix(int64(v.Int32())*secondsADay, 0).UTC().AppendFormat(text, time.DateOnly)
		}, false
	case *format.TimestampType:
		unit := int64(l.Unit.Value.Duration())
		return func(text []byte, v parquet.Value) []byte {
			return time.Unix(v.Int64()/(1e9/unit), v.Int64()%(1e9/unit)*unit).UTC().AppendFormat(text, time.RFC3339Nano)
		}, false
	case *format.UUIDType:
		return func(text []byte, v parquet.Value) []byte {
			b := v.ByteArray()
			return fmt.Appendf(text, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}, false
	case *format.Float16Type:
		return func(text []byte, v parquet.Value) []byte {
			return appendNumber(text, halfValue(binary.LittleEndian.Uint16(v.ByteArray())), 32)
		}, true
	case *format.IntType:
		if !l.IsSigned {
			return func(text []byte, v parquet.Value) []byte {
				if v.Kind() == parquet.Int32 {
					return strconv.AppendUint(text, uint64(v.Uint32()), 10)
				}
				return strconv.AppendUint(text, v.Uint64(), 10)
			}, false
		}
	}
	return appendPlain, t.Kind() == parquet.Float || t.Kind() == parquet.Double
}

func appendPlain(text []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(text, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(text, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(text, v.Int64(), 10)
	case parquet.Float:
		return appendNumber(text, float64(v.Float()), 32)
	case parquet.Double:
		return appendNumber(text, v.Double(), 64)
	case parquet.Int96: // Spark's times: nanoseconds into a Julian day.
		const julian1970 = 2440588
		n := v.Int96()
		return time.Unix((int64(n[2])-julian1970)*secondsADay, int64(n[1])<<32|int64(n[0])).UTC().AppendFormat(text, time.RFC3339Nano)
	}
	if b := v.ByteArray(); v.Kind() == parquet.ByteArray && utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 {
		return append(text, b...)
	}
	return hex.AppendEncode(text, v.ByteArray())
}

// appendNumber writes a whole number in full, since it may be an id.
func appendNumber(text []byte, x float64, bits int) []byte {
	if x == math.Trunc(x) && math.Abs(x) < 1<<63 {
		return strconv.AppendInt(text, int64(x), 10)
	}
	return strconv.AppendFloat(text, x, 'g', -1, bits)
}

// halfValue decodes an IEEE 754 float of 16 bits.
func halfValue(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func decimalRenderer(scale int32) renderer {
	return func(text []byte, v parquet.Value) []byte {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			text = appendPlain(text, v)
		} else {
			b := v.ByteArray()
			n := new(big.Int).SetBytes(b)
			if len(b) > 0 && b[0] >= 0x80 { // Two's complement.
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
			}
			text = n.Append(text, 10)
		}
		if scale == 0 {
			return text
		}
		return strconv.AppendInt(append(text, 'e'), -int64(scale), 10)
	}
}
