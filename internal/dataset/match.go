package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Equal reports whether both hold the same ids.
func (ids *IDs) Equal(other *IDs) bool {
	if ids == other || ids.Len() != other.Len() {
		return ids == other
	}
	text, ends := ids.Joined()
	otherText, otherEnds := other.Joined()
	return string(text) == string(otherText) && slices.Equal(ends, otherEnds)
}

// All returns the ids in order, in a new slice.
func (ids *IDs) All() []string {
	all := memory.Large[string](ids.Len())
	for i := range all {
		all[i] = ids.At(i)
	}
	return all
}

// Examples shows a few ids in a message.
func (ids *IDs) Examples() string { return table.List(ids.All(), 3) }

var (
	groupedID    = regexp.MustCompile(`^[1-9]\d{0,2}([, '\x{a0}\x{202f}]\d{3})+$`)
	scientificID = regexp.MustCompile(`^[1-9](\.\d+)?[eE]\+(0\d|1[0-4])$`)
)

func isNotDigit(c rune) bool { return c < '0' || c > '9' }

// asNumber returns the plain digits of an id that can be taken for a whole
// number, and any other id as it is: "01000", "1000.0", "1,000" and "1e+03" are "1000".
func asNumber(id string) string {
	switch {
	case id == "" || isNotDigit(rune(id[0])):
		return id
	case !strings.ContainsFunc(id, isNotDigit):
	case groupedID.MatchString(id):
		return strings.Join(strings.FieldsFunc(id, isNotDigit), "")
	case scientificID.MatchString(id):
		if number, _ := strconv.ParseFloat(id, 64); number == math.Trunc(number) {
			return formatNumber(number)
		}
	}
	whole, zeros, _ := strings.Cut(strings.Replace(id, ",", ".", 1), ".")
	if strings.TrimLeft(zeros, "0") != "" || strings.ContainsFunc(whole, isNotDigit) {
		return id
	}
	for len(whole) > 1 && whole[0] == '0' {
		whole = whole[1:]
	}
	return whole
}

func isPadded(id string) bool   { return len(id) > 1 && id[0] == '0' && id[1]-'0' <= 9 }
func isFloating(id string) bool { return strings.ContainsFunc(id, isNotDigit) && asNumber(id) != id }

// spelling says which ways to write a whole number some ids use.
type spelling struct{ padded, floating bool }

func (ids *IDs) spelling() spelling {
	return spelling{ids.sorted.contains(isPadded), ids.sorted.contains(isFloating)}
}

// Match returns for each id its index in other, or -1.
//
// Where one side has been through a spreadsheet, "7" or "7.0" matches "007",
// unless either side has two ids that are that same number. respelled counts
// such matches.
func (ids *IDs) Match(other *IDs) (index []int32, respelled int) {
	if ids == other {
		return UpTo[int32](ids.Len()), 0
	}
	index = memory.Large[int32](ids.Len())
	at, found := 0, 0
	for i, id := range ids.sorted.each() {
		for at < other.Len() && CompareIDs(other.At(at), id) < 0 {
			at++
		}
		index[i] = -1
		if at < other.Len() && other.At(at) == id {
			index[i], at = int32(at), at+1
			found++
		}
	}
	if found == ids.Len() || found == other.Len() || ids.spelling() == other.spelling() {
		return index, 0
	}
	theirs := other.byNumber()
	for number, i := range ids.byNumber() {
		if j, ok := theirs[number]; ok && i >= 0 && j >= 0 && index[i] < 0 {
			index[i] = j
			respelled++
		}
	}
	return index, respelled
}

// byNumber maps each id as a number to its index, or to -1 if several share it.
func (ids *IDs) byNumber() map[string]int32 {
	numbers := make(map[string]int32, ids.Len())
	for i, id := range ids.sorted.each() {
		number := asNumber(id)
		if _, twice := numbers[number]; twice {
			i = -1
		}
		numbers[number] = int32(i)
	}
	return numbers
}

// Unify returns the union of sets and each set's indexes in it. An id that
// Match finds under several spellings, among the sets or in the table if there
// is one, takes the spelling that no spreadsheet has changed. The indexes of a set
// that is the union already may be nil.
func Unify(sets []*IDs, side *Table) (*IDs, [][]int32) {
	if len(sets) == 1 && side == nil {
		return sets[0], make([][]int32, 1)
	} else if len(sets) == 1 && sets[0].Equal(side.IDs) {
		return side.IDs, make([][]int32, 1)
	}
	witnesses := slices.Clone(sets)
	if side != nil {
		witnesses = append(witnesses, side.IDs)
	}
	var names []string
	for _, set := range sets {
		first := len(names)
		names = append(names, set.All()...)
		for _, witness := range witnesses {
			index, respelled := set.Match(witness)
			for i := 0; i < len(index) && respelled > 0; i++ {
				if j := index[i]; j >= 0 && isOriginal(witness.At(int(j)), names[first+i]) {
					names[first+i] = witness.At(int(j))
				}
			}
		}
	}
	union, index := Number(names)
	indexes := make([][]int32, len(sets))
	for i, set := range sets {
		indexes[i], index = index[:set.Len()], index[set.Len():]
	}
	return union, indexes
}

// isOriginal reports whether a spreadsheet could have made b of a.
func isOriginal(a, b string) bool {
	return isPadded(a) && !isPadded(b) || isFloating(b) && !isFloating(a)
}

// CountIn returns how many of the ids Match finds in other.
func (ids *IDs) CountIn(other *IDs) int {
	index, _ := ids.Match(other)
	return matched(index)
}

func matched(index []int32) (n int) {
	for _, i := range index {
		if i >= 0 {
			n++
		}
	}
	return n
}

// Mismatch returns a sentence with examples from both sides if under half of
// the smaller of two sets of ids is in the other, and otherwise "".
func Mismatch(kind string, ours *IDs, ourName string, theirs *IDs, theirName string) string {
	index, _ := ours.Match(theirs)
	found := matched(index)
	if 2*found >= min(ours.Len(), theirs.Len()) {
		return ""
	}
	back, _ := theirs.Match(ours)
	return fmt.Sprintf("only %d of the %d %s ids in %s are in %s: the first has %s, and the second has %s",
		found, ours.Len(), kind, ourName, theirName, unmatched(ours, index), unmatched(theirs, back))
}

func unmatched(ids *IDs, index []int32) string {
	var examples []string
	for i := 0; i < len(index) && len(examples) < 3; i++ {
		if index[i] < 0 {
			examples = append(examples, ids.At(i))
		}
	}
	return table.List(examples, 3)
}
