package table

import "io"

// A Share is one of Count stretches of a table, which hold each row once between them.
type Share struct{ Index, Count int }

// of returns the share's range among n things.
func (s Share) of(n int64) (lo, hi int64) {
	return int64(s.Index) * n / int64(s.Count), int64(s.Index+1) * n / int64(s.Count)
}

// A divisible source can read a share of its rows without parsing the others.
type divisible interface {
	// units returns the most shares that are worth making.
	units() int
	keep(t *Table, share Share)
}

func (t *Table) divisible() (divisible, bool) {
	if t.parts != nil {
		return t.parts, true
	}
	d, ok := t.source.(divisible)
	return d, ok
}

// Shares returns the most shares that the table can be read in: one for each
// file of a folder, row group of Parquet or block of plain text.
func (t *Table) Shares() int {
	if d, ok := t.divisible(); ok {
		return max(1, d.units())
	}
	return 1
}

// Keep has Scan read only one share, of at most Shares.
func (t *Table) Keep(share Share) {
	if d, ok := t.divisible(); ok && share.Count > 1 {
		d.keep(t, share)
	}
}

// Bytes returns the size of the table's files, or 0 if that is not known.
func (t *Table) Bytes() int64 {
	if t.parts != nil {
		return t.parts.bytes
	}
	return t.input.stored
}

// done returns the share of the table that Scan has taken, or 0 if that is not known.
func (t *Table) done() float64 {
	if p := t.parts; p != nil {
		if p.current == nil || p.bytes == 0 {
			return 0
		}
		return (float64(p.passed) - (1-p.current.done())*float64(p.current.Bytes())) / float64(p.bytes)
	}
	if s, ok := t.source.(*parquetSource); ok {
		return float64(s.given) / float64(max(s.rows, 1))
	}
	if file, ok := t.input.Closer.(io.Seeker); ok && t.input.stored > 0 {
		at, _ := file.Seek(0, io.SeekCurrent)
		return float64(at) / float64(t.input.stored)
	}
	return 0
}
