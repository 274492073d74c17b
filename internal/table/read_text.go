package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// blockBytes keeps a block in a core's cache while it is parsed.
	blockBytes = 256 << 10
	// firstBytes is how much is read at first in search of a sample.
	firstBytes = 8 << 10
)

// textSource reads delimited text.
type textSource struct {
	dialect
	table   *Table
	reader  io.Reader
	pending []byte
	// line is the number of the first that is pending.
	line    int
	drained bool
	// offset counts the bytes before pending. Only the blocks that begin from
	// first up to end are read.
	offset, first, end int64
}

func openText(t *Table, in *input, o Options) error {
	reader, err := decode(in, o.Encoding)
	if err != nil {
		return t.failure(err)
	}
	s := &textSource{dialect: dialect{newline: '\n'}, table: t, reader: reader, line: 1, end: math.MaxInt64}
	t.source, t.unit = s, "line"
	if err := s.fill(blockBytes); err != nil {
		return err
	}
	if bytes.Count(s.pending, []byte{'\r'}) > 2*bytes.Count(s.pending, []byte{'\n'}) {
		s.newline = '\r'
	}
	for size := firstBytes; !s.drained && len(s.pending) <= MaxLineBytes && !s.holdsSample(); size *= 2 {
		if err := s.fill(min(size, MaxLineBytes+1)); err != nil {
			return err
		}
	}
	start, header := s.choose(o)
	s.dialect = start.dialect
	if len(start.rows) == 0 || header < 0 && start.err != nil {
		return cmp.Or(start.err, fmt.Errorf("%s %w", t.Name, errEmpty))
	}
	t.setHeader(start, header)
	t.findRowNames()
	return nil
}

func encodingOf(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("{{encoding}} %s is not known; try utf-8, utf-16le, latin1, windows-1252, shift_jis or gbk", Quote(name))
	}
	return named, nil
}

func decode(in io.Reader, name string) (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop
	if named, err := encodingOf(cmp.Or(name, "utf-8")); err != nil {
		return nil, err
	} else if _, ok := named.(*charmap.Charmap); ok {
		decoder = singleBytes{named.NewDecoder()}
	} else if named != unicode.UTF8 {
		decoder = named.NewDecoder()
	}
	return transform.NewReader(bufio.NewReaderSize(in, 64<<10), unicode.BOMOverride(decoder)), nil
}

// singleBytes decodes a code page. It copies stretches of plain ASCII, which all
// those of the web contain, since one core decodes for all that parse.
type singleBytes struct{ transform.Transformer }

func (s singleBytes) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	var last [8]byte
	copy(last[:], src[len(src)&^7:])
	bits := binary.LittleEndian.Uint64(last[:])
	for rest := src; len(rest) >= 8; rest = rest[8:] {
		bits |= binary.LittleEndian.Uint64(rest)
	}
	if bits&0x8080808080808080 == 0 {
		return transform.Nop.Transform(dst, src, atEOF)
	}
	return s.Transformer.Transform(dst, src, atEOF)
}

// holdsSample settles for a few rows where they are long.
func (s *textSource) holdsSample() bool {
	rows := bytes.Count(s.pending, []byte{s.newline})
	return rows > 2*sampleRows || rows >= 4 && len(s.pending) >= blockBytes
}

// choose takes the first separator that shows a header, or else the first that
// divides most rows. The header's index is -1 if there is none.
func (s *textSource) choose(o Options) (sample, int) {
	separators := o.Separators
	if separators == nil {
		separators = []string{"::", "\t", ";", ",", "|", " "}
	}
	var samples []sample
	for _, separator := range separators {
		tried := s.sample(dialect{separator, s.newline, o.Literal || separator == "::"})
		samples = append(samples, tried)
		// Any title may be words with spaces, so spaces are a last resort.
		if separator == " " && slices.ContainsFunc(samples[:len(samples)-1], sample.divided) {
			break
		}
		if header := tried.header(o.IsHeader); header >= 0 && (tried.divided() || len(tried.rows) <= 2*header+2) && len(tried.rows[header]) > 1 {
			return tried, header
		}
	}
	best := samples[max(0, slices.Index(separators, ","))]
	if i := slices.IndexFunc(samples, sample.divided); i >= 0 {
		best = samples[i]
	} else if last := samples[len(samples)-1]; last.separator == " " && last.isRaggedNumbers() {
		best = last
	}
	return best, best.header(o.IsHeader)
}

func (s *textSource) sample(d dialect) sample {
	out := sample{dialect: d}
	text, err := s.wholeRowsOf(d)
	rows := Rows{dialect: d, table: s.table, text: text, next: 1, err: err}
	if rows.err == nil {
		rows.err = rows.checkText()
	}
	for len(rows.text) > 0 && rows.err == nil && !out.isFull() {
		if rows.split() {
			out.add(record{rows.Line, rows.cells})
			out.quotedFirst = append(out.quotedFirst, rows.quotedLine == rows.Line)
		}
	}
	if len(text) == 0 && !s.drained && err == nil {
		rows.err = s.tooLong()
	}
	out.err = rows.err
	return out
}

// fill reads until size bytes are pending or the file ends.
func (s *textSource) fill(size int) error {
	if s.drained || len(s.pending) >= size {
		return nil
	}
	have := len(s.pending)
	s.pending = slices.Grow(s.pending, size+1-have)
	n, err := io.ReadFull(s.reader, s.pending[have:size])
	s.pending = s.pending[:have+n]
	if s.drained = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); s.drained {
		return nil
	}
	return s.table.failure(err)
}

// wholeRowsOf returns the complete rows among the pending bytes.
func (s *textSource) wholeRowsOf(d dialect) ([]byte, error) {
	if s.drained && len(s.pending) > 0 {
		return append(s.pending, d.newline), nil
	}
	n := d.wholeRows(s.pending)
	if len(s.pending) > MaxLineBytes && d.wholeRows(s.pending[:MaxLineBytes]) == 0 {
		return nil, s.tooLong()
	}
	return s.pending[:n], nil
}

func (s *textSource) tooLong() error {
	return s.table.Errorf(s.line, "the row is longer than the limit of %d MiB; is this a table, and is every quote closed?", MaxLineBytes>>20)
}

func (s *textSource) units() int { return int(s.table.input.size / blockBytes) }

func (s *textSource) keep(t *Table, share Share) {
	// Text in another encoding may outgrow its file.
	if s.first, s.end = share.of(t.input.size); share.Index == share.Count-1 {
		s.end = math.MaxInt64
	}
}

func (s *textSource) next(r *Rows) (last bool, err error) {
	// Quotes hide where rows begin, so a share passes over the blocks before it.
	for s.offset < s.first && !last && err == nil {
		last, err = s.nextBlock(r)
	}
	if last || err != nil || s.offset >= s.end {
		r.text = nil
		return true, err
	}
	return s.nextBlock(r)
}

// nextBlock takes r's buffer in exchange for the one that holds the rows.
func (s *textSource) nextBlock(r *Rows) (last bool, err error) {
	var text []byte
	for size := blockBytes; len(text) == 0; size = min(2*size, MaxLineBytes+1) {
		if err = s.fill(size); err == nil {
			text, err = s.wholeRowsOf(s.dialect)
		}
		if err != nil {
			return true, err
		}
		if s.drained {
			break
		}
	}
	r.dialect, r.text, r.next = s.dialect, text, s.line
	s.line, s.offset = s.line+bytes.Count(text, []byte{s.newline}), s.offset+int64(len(text))
	r.buffer, s.pending = s.pending, append(r.buffer[:0], s.pending[min(len(text), len(s.pending)):]...)
	if s.line > MaxRows {
		return true, s.table.failure(errTooManyRows)
	}
	return s.drained, nil
}

func (*textSource) decode(r *Rows) error { return r.checkText() }
