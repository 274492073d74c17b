package model_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/models"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/setting"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

func tinyData(task scorer.Task) *dataset.Dataset {
	size := synthetic.Options{Users: 60, Items: 20, Rows: 600}
	if task == scorer.Response {
		size.Feedback = dataset.Responses
	}
	return synthetic.New(size)
}

func TestASettingWithNoEffectIsNamed(t *testing.T) {
	_, notes, err := model.Train(t.Context(), tinyData(scorer.Rating), "pmf", 1, scorer.Settings{Dim: 4, Hidden: 8, Dropout: new(0.0)})
	want := []string{"{{hidden}} has no effect on pmf.", "{{dropout}} has no effect on pmf."}
	if notes = slices.DeleteFunc(notes, func(note string) bool { return !strings.Contains(note, "no effect") }); err != nil || !slices.Equal(notes, want) {
		t.Errorf("the notes are %q, with the error %v", notes, err)
	}
}

// Each value is refused by name, or gives a model that can be saved and read.
func TestExtremeSettingsWorkOrAreNamed(t *testing.T) {
	fractions := []string{"0", "1e-300", "0.99", "1", "50", "1000", "1e9", "1e300"}
	for _, kind := range models.Kinds() {
		d := tinyData(kind.Task)
		for _, name := range kind.Reads {
			values := fractions
			if setting.Flags(&evenhand.TrainOptions{}).Lookup(name).Value.Type() == "int" {
				values = []string{"1", "33", "9223372036854775807"}
			}
			for _, value := range values {
				if setting.Flags(&evenhand.TrainOptions{}).Set(name, value) != nil {
					continue
				}
				var s scorer.Settings
				testenv.Must(0, json.Unmarshal(fmt.Appendf(nil, "{%q: %s}", name, value), &s))
				m, _, err := model.Train(t.Context(), d, kind.Name, 1, s)
				if err != nil {
					if !strings.Contains(err.Error(), "{{"+name+"}}") {
						t.Errorf("%s with %s %s blames something else: %v", kind.Name, name, value, err)
					}
					continue
				}
				numbers := slices.Concat(m.Vectors.Data, m.Scorer.Items().Data)
				if _, err := read(fileOf(m)); err != nil || slices.ContainsFunc(numbers, func(v float32) bool { return v-v != 0 }) {
					t.Errorf("%s with %s %s is not finite, or cannot be read: %v", kind.Name, name, value, err)
				}
			}
		}
	}
}

func TestASizePastTheMemoryIsRefused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this system does not tell its memory")
	}
	for _, kind := range models.Kinds() {
		if kind.Task == scorer.Response {
			continue
		}
		_, err := kind.Fit(t.Context(), scorer.Problem{Items: 1 << 36, Settings: scorer.Settings{Dim: 1024}})
		wantError(t, err, "lower {{dim}}")
	}
}
