package load

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/table"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

func wideSheet(d *dataset.Dataset) table.Sheet {
	columns := []table.Column{{Name: "student_id"}}
	for i := range d.Items.Len() {
		columns = append(columns, table.Column{Name: d.Items.At(i), Kind: table.Real})
	}
	return table.Sheet{Columns: columns, Rows: func(add func([]table.Cell) error) (err error) {
		all := d.All()
		for u := 0; u < all.Users() && err == nil; u++ {
			row := slices.Repeat([]table.Cell{{Text: d.Users.At(u), Number: math.NaN()}}, len(columns))
			for j, item := range all.Items(u) {
				row[item+1].Number = float64(all.Values(u)[j])
			}
			err = add(row)
		}
		return err
	}}
}

// A model depends on nothing but the ids and rows that sameRows compares.
func checkFormats(t *testing.T, d *dataset.Dataset, formats ...string) {
	for _, format := range formats {
		for wide, sheet := range map[bool]table.Sheet{false: d.RowSheet(d.All()), true: wideSheet(d)} {
			path := filepath.Join(t.TempDir(), "responses"+format)
			if err := table.WriteFile(path, sheet.As(path, nil)); err != nil {
				t.Fatal(err)
			}
			if got := mustLoad(t, path, Options{Wide: wide}); !sameRows(d, got) || got.Feedback != dataset.Responses {
				t.Errorf("%s, wide %t, gave other rows", format, wide)
			}
		}
	}
}

func TestEveryFormatOfGeneratedResponses(t *testing.T) {
	checkFormats(t, synthetic.New(synthetic.Options{Users: 100, Items: 20, Rows: 1000, Feedback: dataset.Responses}), ".csv", ".tsv", ".csv.gz", ".parquet", ".xlsx")
}

func TestEveryFormatOfTIMSS(t *testing.T) {
	checkFormats(t, mustLoad(t, testenv.Shared(t, "data", "timss2011-aut"), Options{}), ".csv", ".parquet", ".xlsx")
}

func TestBothLayoutsOfMovieLens100K(t *testing.T) {
	for _, by := range []string{dataset.ByHash, dataset.ByTime} {
		a := mustLoad(t, testenv.Shared(t, "data", "ml-100k"), Options{SplitBy: by})
		b := mustLoad(t, testenv.Shared(t, "data", "ml-100k-atomic"), Options{SplitBy: by})
		if !sameRows(a, b) || a.All().Len() != 100_000 || a.Users.Len() != 943 {
			t.Errorf("split by %s, the layouts have other rows", by)
		}
		same(t, classesOf(t, a, "gender+age+occupation"), classesOf(t, b, "gender+age+occupation")...)
		same(t, groupsOf(t, a, "genres"), groupsOf(t, b, "genres")...)
	}
}

func writeSynthetic(t testing.TB, o synthetic.Options) string {
	folder := t.TempDir()
	outputs, err := synthetic.Files(t.Context(), o, folder, false)
	if err == nil {
		err = table.WriteFiles(t.Context(), outputs...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestSyntheticFilesReadBack(t *testing.T) {
	for _, feedback := range []dataset.Feedback{dataset.Ratings, dataset.Implicit, dataset.Responses} {
		o := synthetic.Options{Users: 200, Items: 20, Rows: 1500, Seed: 3, Feedback: feedback}
		want, got := synthetic.New(o), mustLoad(t, writeSynthetic(t, o), Options{Seed: 3})
		if !sameRows(want, got) || got.Feedback != feedback || got.All().Len() != o.Rows {
			t.Errorf("%s came back as %d other rows of %s", feedback, got.All().Len(), got.Feedback)
		}
		same(t, classesOf(t, got, "gender+age"), classesOf(t, want, "gender+age")...)
		same(t, groupsOf(t, got, "groups"), groupsOf(t, want, "groups")...)
	}
}

func BenchmarkLoadMovieLens1M(b *testing.B) {
	folder := testenv.Shared(b, "data", "ml-1m")
	for b.Loop() {
		mustLoad(b, folder, Options{})
	}
}
