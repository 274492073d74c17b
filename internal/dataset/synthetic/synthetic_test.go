package synthetic

import "testing"

func TestSizeMustFitInMemory(t *testing.T) {
	for _, o := range []Options{{Items: 20_000_000}, {Users: 20_000_000, Rows: 1}, {Users: 100_000, Items: 100_000, Rows: 1 << 30}} {
		if o.withDefaults().bytes() <= 3e9 {
			t.Errorf("%+v was taken to fit in 3 GB", o)
		}
	}
	if need := (Options{Rows: 1 << 30}).withDefaults().bytes(); need > 3e9 {
		t.Errorf("rows that the catalogue has no room for were counted: %g bytes", need)
	}
}
