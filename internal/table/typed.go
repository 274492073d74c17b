package table

import (
	"math"
	"strconv"
	"time"
)

// valueKind is the type of a column's values.
type valueKind uint8

const (
	// unreadKind is that of a column that Use left out.
	unreadKind valueKind = iota
	textKind
	wholeKind
	unsignedKind
	truthKind
	singleKind
	doubleKind
	dateKind
	instantKind
	timeOfDayKind
)

// typedColumn holds one column of a block. Floats are in reals, text is in text,
// and the other kinds are in wholes.
type typedColumn struct {
	kind valueKind
	// perSecond is how many of an instant's or a time of day's units make a second.
	perSecond int64
	// Row i has the values from start[i] to start[i+1]: none for a null, and any
	// number for a list. start is empty if every row has one.
	start  []int32
	wholes []int64
	reals  []float64
	// Text i is text[ends[i]:ends[i+1]].
	text []byte
	ends []int
}

func (c *typedColumn) reset(kind valueKind, perSecond int64) {
	*c = typedColumn{kind, perSecond, c.start[:0], c.wholes[:0], c.reals[:0], c.text[:0], append(c.ends[:0], 0)}
}

// appendTexts adds to a column the texts between each two ends.
func appendTexts[End int | uint32](c *typedColumn, text []byte, ends []End) {
	shift := len(c.text) - int(ends[0])
	c.text = append(c.text, text[ends[0]:ends[len(ends)-1]]...)
	for _, end := range ends[1:] {
		c.ends = append(c.ends, int(end)+shift)
	}
}

func (c *typedColumn) span(row int) (first, end int) {
	if c.kind == unreadKind {
		return 0, 0
	} else if len(c.start) == 0 {
		return row, row + 1
	}
	return int(c.start[row]), int(c.start[row+1])
}

func (c *typedColumn) isFilled(row int) bool {
	first, end := c.span(row)
	return first < end && (c.kind != textKind || c.ends[first] < c.ends[end])
}

func (c *typedColumn) number(at int) (float64, bool) {
	switch c.kind {
	case wholeKind, truthKind:
		return float64(c.wholes[at]), true
	case unsignedKind:
		return float64(uint64(c.wholes[at])), true
	case singleKind, doubleKind:
		return c.reals[at], math.Abs(c.reals[at]) <= math.MaxFloat32
	default:
		return 0, false
	}
}

const secondsADay = 24 * 60 * 60

func (c *typedColumn) time(at int) time.Time {
	if c.kind == dateKind {
		return time.Unix(c.wholes[at]*secondsADay, 0).UTC()
	}
	return time.Unix(c.wholes[at]/c.perSecond, c.wholes[at]%c.perSecond*(1e9/c.perSecond)).UTC()
}

// cell returns a row's values as text, which it may append to scratch.
func (c *typedColumn) cell(row int, scratch *[]byte) []byte {
	first, end := c.span(row)
	if c.kind == textKind && end == first+1 {
		return c.text[c.ends[first]:c.ends[end]]
	}
	start := len(*scratch)
	for at := first; at < end; at++ {
		if at > first {
			*scratch = append(*scratch, '|')
		}
		*scratch = c.appendText(*scratch, at)
	}
	return (*scratch)[start:]
}

func (c *typedColumn) appendText(text []byte, at int) []byte {
	switch c.kind {
	case textKind:
		return append(text, c.text[c.ends[at]:c.ends[at+1]]...)
	case wholeKind:
		return strconv.AppendInt(text, c.wholes[at], 10)
	case unsignedKind:
		return strconv.AppendUint(text, uint64(c.wholes[at]), 10)
	case truthKind:
		return strconv.AppendBool(text, c.wholes[at] != 0)
	case singleKind:
		return appendNumber(text, c.reals[at], 32)
	case doubleKind:
		return appendNumber(text, c.reals[at], 64)
	case dateKind:
		return c.time(at).AppendFormat(text, time.DateOnly)
	case instantKind:
		return c.time(at).AppendFormat(text, time.RFC3339Nano)
	case timeOfDayKind:
		return c.time(at).AppendFormat(text, "15:04:05.999999999")
	default:
		return text
	}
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
