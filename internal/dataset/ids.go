package dataset

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"github.com/evenhand-go/evenhand/internal/memory"
)

// IDs maps distinct strings to dense indexes. They are kept shortest first and
// then by bytes, so indexes do not depend on the order of a file's rows, and
// whole numbers come in numeric order.
type IDs struct{ sorted IDList }

func CompareIDs(a, b string) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

// NewIDs returns the distinct ids among names.
func NewIDs(names []string) *IDs {
	ids, _ := Number(names)
	return ids
}

// OrderedIDs takes names that are already in the order of IDs.
func OrderedIDs(names []string) (*IDs, error) { return ordered(listOf(names)) }

func ordered(l IDList) (*IDs, error) {
	if i := l.disorder(); i >= 0 {
		return nil, fmt.Errorf("id %q is repeated or out of order", l.At(i))
	}
	return &IDs{l}, nil
}

// JoinedIDs undoes Joined, and adopts its arguments.
func JoinedIDs(text []byte, ends []int64) (*IDs, error) {
	l := IDList{text: text, ends: ends}
	for i, end := range ends {
		if end < l.start(i) || end > int64(len(text)) {
			return nil, errors.New("the end of an id is out of range")
		}
	}
	return ordered(l)
}

// Joined returns the ids one after another, and where each ends. The caller must change neither.
func (ids *IDs) Joined() (text []byte, ends []int64) {
	l := &ids.sorted
	if ends = l.ends; l.first > 0 {
		ends = memory.Large[int64](l.Len())
		for i, end := range l.ends {
			ends[i] = end - l.first
		}
	}
	return l.text[l.first:l.start(l.Len())], ends
}

// Len returns the number of ids.
func (ids *IDs) Len() int { return ids.sorted.Len() }

// At returns the id with index i.
func (ids *IDs) At(i int) string { return ids.sorted.At(i) }

// Index returns the index of id, and whether it is known.
func (ids *IDs) Index(id string) (int, bool) {
	return sort.Find(ids.Len(), func(i int) int { return CompareIDs(id, ids.At(i)) })
}

// Slice returns the ids from lo up to hi.
func (ids *IDs) Slice(lo, hi int) *IDs {
	return &IDs{IDList{ids.sorted.text, ids.sorted.start(lo), ids.sorted.ends[lo:hi]}}
}

// Gather returns the ids with these ascending indexes.
func (ids *IDs) Gather(indexes []int32) *IDs {
	bytes := 0
	for _, i := range indexes {
		bytes += len(ids.At(int(i)))
	}
	l := newIDList(len(indexes), bytes)
	for _, i := range indexes {
		l.Add(ids.At(int(i)))
	}
	return &IDs{l}
}

// Union returns the ids in either. It keeps none of their storage alive.
func (ids *IDs) Union(other *IDs) *IDs {
	all, at := newIDList(max(ids.Len(), other.Len()), 0), 0
	for _, id := range other.sorted.each() {
		for ; at < ids.Len() && CompareIDs(ids.At(at), id) < 0; at++ {
			all.Add(ids.At(at))
		}
		if at == ids.Len() || ids.At(at) != id {
			all.Add(id)
		}
	}
	for ; at < ids.Len(); at++ {
		all.Add(ids.At(at))
	}
	return &IDs{all}
}

// GobEncode implements gob.GobEncoder.
func (ids *IDs) GobEncode() (data []byte, _ error) {
	data = binary.AppendUvarint(data, uint64(ids.Len()))
	for _, id := range ids.sorted.each() {
		data = append(binary.AppendUvarint(data, uint64(len(id))), id...)
	}
	return data, nil
}

// GobDecode implements gob.GobDecoder.
func (ids *IDs) GobDecode(data []byte) error {
	at := 0
	length := func() (int, bool) {
		n, size := binary.Uvarint(data[at:])
		at += max(size, 0)
		return int(n), size > 0 && n <= uint64(len(data)-at)
	}
	count, ok := length()
	if ok {
		ids.sorted = newIDList(count, len(data)-at-count)
	}
	for ok && ids.Len() < count {
		var n int
		if n, ok = length(); ok {
			ids.sorted.Add(string(data[at : at+n]))
			at += n
		}
	}
	if !ok {
		return io.ErrUnexpectedEOF
	}
	return nil
}
