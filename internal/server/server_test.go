package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/models"
	"github.com/evenhand-go/evenhand/internal/repair"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/table"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

// fixture is a server over a small repaired model.
type fixture struct {
	*Server
	t          *testing.T
	data       *dataset.Dataset
	base, fair *model.Model
	path       string
	logs       *bytes.Buffer
}

// batch is rawVectors as a caller writes it.
type batch struct {
	Vectors [][]float32 `json:"vectors"`
	Force   bool        `json:"force"`
}

func newFixture(t *testing.T, kind string, o Options) *fixture {
	t.Helper()
	size := synthetic.Options{Users: 300, Items: 80, Rows: 7000}
	if testenv.Must(models.Find(kind)).Task == scorer.Response {
		size.Feedback = dataset.Responses
	}
	folder := t.TempDir()
	if err := table.WriteFiles(t.Context(), testenv.Must(synthetic.Files(t.Context(), size, folder, false))...); err != nil {
		t.Fatal(err)
	}
	histories := testenv.Must(evenhand.LoadDataset(t.Context(), folder, evenhand.DataOptions{}))
	f := &fixture{t: t, data: synthetic.New(size), path: filepath.Join(t.TempDir(), "m.safetensors"), logs: &bytes.Buffer{}}
	base, _, err := model.Train(t.Context(), f.data, kind, 0, scorer.Settings{Epochs: 5})
	if err != nil {
		t.Fatal(err)
	}
	f.base, f.fair = base, testenv.Must(repair.Run(t.Context(), base, f.data, repair.Options{Protect: []string{"gender"}, Method: []string{"leace"}})).Model
	f.store(f.fair)
	f.Server = testenv.Must(New(t.Context(), func(context.Context) (*evenhand.Model, *evenhand.Dataset, error) {
		m, err := evenhand.LoadModel(f.path)
		return m, histories, err
	}, o, "test", slog.New(slog.NewTextHandler(f.logs, nil))))
	return f
}

func (f *fixture) store(m *model.Model) {
	if err := table.WriteFile(f.path, m.Write); err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) send(method, target string, body io.Reader, header ...string) *httptest.ResponseRecorder {
	request, recorded := httptest.NewRequest(method, target, body), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	f.ServeHTTP(recorded, request)
	return recorded
}

func decode[Reply any](f *fixture, recorded *httptest.ResponseRecorder) (out Reply) {
	f.t.Helper()
	checksum := f.current.Load().Checksum()
	if recorded.Code != http.StatusOK || checksum == "" && f.fair != nil || !strings.Contains(recorded.Body.String(), `"model":"`+checksum+`"`) {
		f.t.Fatalf("status %d, with model %q: %s", recorded.Code, checksum, recorded.Body)
	}
	if err := json.Unmarshal(recorded.Body.Bytes(), &out); err != nil {
		f.t.Fatal(err)
	}
	return out
}

func get[Reply any](f *fixture, target string) Reply {
	f.t.Helper()
	return decode[Reply](f, f.send(http.MethodGet, target, nil))
}

func post[Reply, Body any](f *fixture, target string, body Body) Reply {
	f.t.Helper()
	return decode[Reply](f, f.send(http.MethodPost, target, bytes.NewReader(testenv.Must(json.Marshal(body)))))
}
