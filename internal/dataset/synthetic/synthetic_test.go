package synthetic

import (
	"math"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/load"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

func TestSizeMustFitInMemory(t *testing.T) {
	for _, o := range []Options{{Items: 20_000_000}, {Users: 20_000_000, Rows: 1}, {Users: 100_000, Items: 100_000, Rows: 1 << 30}} {
		if o.withDefaults().bytes(true) <= 3e9 {
			t.Errorf("%+v was taken to fit in 3 GB", o)
		}
	}
	if need := (Options{Rows: 1 << 30}).withDefaults().bytes(true); need > 3e9 {
		t.Errorf("rows that the catalogue has no room for were counted: %g bytes", need)
	}
	if need := (Options{Users: 10_000_000, Items: 100_000, Rows: 1 << 30}).bytes(false); need > 3e8 {
		t.Errorf("rows that are written as they are made were counted: %g bytes", need)
	}
}

func TestBatchesGiveTheRowsOfTheWhole(t *testing.T) {
	o := Options{Users: 100, Seed: 3}.withDefaults()
	whole, g := New(o), newGenerator(o, 1000)
	var items []int32
	var values []float32
	for _, b := range g.batches {
		d := testenv.Must(g.divided(t.Context(), b, whole.Items))
		items, values = append(items, d.Test.Item...), append(values, d.Test.Value...)
	}
	if len(g.batches) < 5 || !slices.Equal(items, whole.Test.Item) || !slices.Equal(values, whole.Test.Value) {
		t.Errorf("%d batches gave other test rows than one", len(g.batches))
	}
}

func TestPartsFollowTheSameLaw(t *testing.T) {
	o, folder := Options{Seed: 3}.withDefaults(), t.TempDir()
	if err := WriteParts(t.Context(), o, folder); err != nil {
		t.Fatal(err)
	}
	g := newGenerator(o, batchRows)
	users := g.batches[0].users()
	means := func(d *dataset.Dataset) map[string]float64 {
		all, of := d.All(), map[string]float64{}
		if !slices.Equal(all.Start, g.start) {
			t.Error("some user has another number of rows")
		}
		for u := range users {
			for at, item := range all.Items(u) {
				rank := g.rankOf[item]
				of["rating"] += float64(all.Values(u)[at]) / float64(o.Rows)
				of["rank"] += float64(rank) / float64(o.Items*o.Rows)
				of["affinity"] += affinity(&users[u], &g.items[rank]) / float64(o.Rows)
				of[groups[g.items[rank].group].name] += 1 / float64(o.Rows)
			}
		}
		return of
	}
	got := means(testenv.Must(load.Dataset(t.Context(), folder, load.Options{})))
	for name, want := range means(New(o)) {
		if math.Abs(got[name]/want-1) > 0.02 {
			t.Errorf("the mean of %s is %.4f in parts, and %.4f in memory", name, got[name], want)
		}
	}
}
