package dataset

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNumberAgreesWithSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, prefix := range []string{"", "user-", strings.Repeat("x", 250)} {
		names := make([]string, 2000)
		for i := range names {
			names[i] = prefix
			for range rng.IntN(12) {
				names[i] += string("\x00a"[rng.IntN(2)])
			}
		}
		want := slices.Compact(slices.SortedFunc(slices.Values(names), CompareIDs))
		ids, index := Number(names)
		if !slices.Equal(ids.All(), want) {
			t.Fatalf("after %q, the ids are not the distinct names in order", prefix)
		}
		for i, name := range names {
			if at, ok := ids.Index(name); !ok || at != int(index[i]) || want[at] != name {
				t.Fatalf("%q has the index %d, and is found at %d", name, index[i], at)
			}
		}
	}
}

func TestASliceOfIDsStandsAlone(t *testing.T) {
	part := NewIDs([]string{"a", "bb", "cc", "ddd"}).Slice(1, 3)
	joined, err := JoinedIDs(part.Joined())
	if err != nil || !slices.Equal(joined.All(), []string{"bb", "cc"}) || !part.Equal(joined) {
		t.Errorf("joined and split again, they are %v: %v", joined, err)
	}
	if part.Equal(NewIDs([]string{"b", "bcc"})) {
		t.Error("other ids with the same letters are equal")
	}
	if got := part.Union(NewIDs([]string{"a", "cc", "zz"})).All(); !slices.Equal(got, []string{"a", "bb", "cc", "zz"}) {
		t.Errorf("the union is %v", got)
	}
	for _, ends := range [][]int64{{-1}, {2, 1}, {5}, {2, 3}} {
		if _, err := JoinedIDs([]byte("abcd"), ends); err == nil {
			t.Errorf("the ends %v were taken", ends)
		}
	}
}
