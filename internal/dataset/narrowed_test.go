package dataset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNarrowedDataAlignsAsTheWholeDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	some := func(share float64) *IDs {
		var names []string
		for id := range 40 {
			if rng.Float64() < share {
				names = append(names, fmt.Sprint(id))
			}
		}
		return NewIDs(names)
	}
	for trial := range 30 {
		d := &Dataset{Users: some(0.9), Items: some(0.9), Feedback: Ratings}
		for p, part := range d.Parts() {
			*part = NewRows(d.Users.Len(), 0, true)
			for u := range d.Users.Len() {
				for item := p; item < d.Items.Len(); item += 3 * (1 + rng.IntN(4)) {
					part.Item, part.Value = append(part.Item, int32(item)), append(part.Value, rng.Float32())
				}
				part.Start[u+1] = part.Len()
			}
		}
		users, items := some(0.8), some(0.8)
		narrow := d.Narrowed(users, items)
		if narrow.Fingerprint() != d.Fingerprint() {
			t.Errorf("trial %d: the fingerprint changed", trial)
		}
		// The second pair is another model's, which needs rows that the first has no use for.
		for _, ids := range [][2]*IDs{{users, items}, {some(0.8), some(0.8)}} {
			got, want := narrow.Align(ids[0], ids[1]), d.Align(ids[0], ids[1])
			for p, part := range want.Parts() {
				if r := got.Parts()[p]; !slices.Equal(r.Start, part.Start) || !slices.Equal(r.Item, part.Item) || !slices.Equal(r.Value, part.Value) {
					t.Fatalf("trial %d, part %d: got %v, want %v", trial, p, r, part)
				}
			}
			if !slices.Equal(got.Notes, want.Notes) {
				t.Errorf("trial %d: the notes are %q, want %q", trial, got.Notes, want.Notes)
			}
		}
	}
}
