package dataset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

func TestNumberingGivesEachIDItsSortedPlace(t *testing.T) {
	for name, forms := range map[string][]string{
		"whole numbers": {"%d"}, "text": {"user-%d"}, "mixed": {"%d", "0%d", "13421%04d", "u%d", "-%d"},
	} {
		numbering, ids, codes := NewNumbering(), make([][]string, 3), make([][]int32, 3)
		var coders sync.WaitGroup
		for c := range ids {
			coder, rng := numbering.NewCoder(), rand.New(rand.NewPCG(uint64(c), 1))
			coders.Go(func() {
				// Runs of one id, and batches both longer and shorter than a lookup.
				for id := ""; len(ids[c]) < 40_000; {
					if id == "" || rng.IntN(3) > 0 {
						id = fmt.Sprintf(forms[rng.IntN(len(forms))], rng.IntN(9000))
					}
					coder.Add([]byte(id))
					if ids[c] = append(ids[c], id); rng.IntN(15_000) == 0 {
						codes[c] = append(codes[c], coder.Take()...)
					}
				}
				codes[c] = append(codes[c], coder.Take()...)
			})
		}
		coders.Wait()
		got, index := numbering.Finish()
		all, places := slices.Concat(ids...), slices.Concat(codes...)
		index.Apply(places)
		want := slices.Compact(slices.SortedFunc(slices.Values(all), CompareIDs))
		if got.Len() != len(want) {
			t.Fatalf("%s: %d ids, want %d", name, got.Len(), len(want))
		}
		for at, id := range all {
			if place := int(places[at]); got.At(place) != id || want[place] != id {
				t.Fatalf("%s: %q has the place of %q, which should be that of %q", name, id, got.At(place), want[place])
			}
		}
	}
}
