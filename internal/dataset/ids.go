package dataset

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
)

// IDs maps distinct strings to dense indexes. They are kept shortest first and
// then by bytes, so indexes do not depend on the order of a file's rows, and
// whole numbers come in numeric order.
type IDs struct{ sorted []string }

func CompareIDs(a, b string) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

// NewIDs returns the distinct ids among names.
func NewIDs(names []string) *IDs {
	sorted := slices.Clone(names)
	slices.SortFunc(sorted, CompareIDs)
	return &IDs{slices.Compact(sorted)}
}

// OrderedIDs adopts names that are already in the order of IDs.
func OrderedIDs(names []string) (*IDs, error) {
	for i := 1; i < len(names); i++ {
		if CompareIDs(names[i-1], names[i]) >= 0 {
			return nil, fmt.Errorf("id %q is repeated or out of order", names[i])
		}
	}
	return &IDs{names}, nil
}

// Len returns the number of ids.
func (ids *IDs) Len() int { return len(ids.sorted) }

// At returns the id with index i.
func (ids *IDs) At(i int) string { return ids.sorted[i] }

// Index returns the index of id, and whether it is known.
func (ids *IDs) Index(id string) (int, bool) {
	return slices.BinarySearchFunc(ids.sorted, id, CompareIDs)
}

// Slice returns the ids from lo up to hi.
func (ids *IDs) Slice(lo, hi int) *IDs { return &IDs{ids.sorted[lo:hi]} }

// Union returns the ids in either. It keeps none of other's storage alive.
func (ids *IDs) Union(other *IDs) *IDs {
	ours, all := ids.sorted, make([]string, 0, max(ids.Len(), other.Len()))
	for _, id := range other.sorted {
		for ; len(ours) > 0 && CompareIDs(ours[0], id) < 0; ours = ours[1:] {
			all = append(all, ours[0])
		}
		if len(ours) == 0 || ours[0] != id {
			all = append(all, strings.Clone(id))
		}
	}
	return &IDs{append(all, ours...)}
}

// GobEncode implements gob.GobEncoder.
func (ids *IDs) GobEncode() (data []byte, _ error) {
	data = binary.AppendUvarint(data, uint64(ids.Len()))
	for _, id := range ids.sorted {
		data = append(binary.AppendUvarint(data, uint64(len(id))), id...)
	}
	return data, nil
}

// GobDecode implements gob.GobDecoder.
func (ids *IDs) GobDecode(data []byte) error {
	text, at := string(data), 0
	length := func() (int, bool) {
		n, size := binary.Uvarint(data[at:])
		at += max(size, 0)
		return int(n), size > 0 && n <= uint64(len(data)-at)
	}
	count, ok := length()
	for ids.sorted = nil; ok && ids.Len() < count; {
		var n int
		if n, ok = length(); ok {
			ids.sorted, at = append(slices.Grow(ids.sorted, count-ids.Len()), text[at:at+n]), at+n
		}
	}
	if !ok {
		return io.ErrUnexpectedEOF
	}
	return nil
}
