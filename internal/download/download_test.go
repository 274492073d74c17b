package download

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand/internal/table"
)

// archiveOf gives each member its own name as its content.
func archiveOf(t *testing.T, members map[string]fs.FileMode) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for name, mode := range members {
		header := &zip.FileHeader{Name: name}
		header.SetMode(mode)
		member, err := w.CreateHeader(header)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(member, name)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// fetch downloads, from a server on loopback, a set that should be expected.
func fetch(t *testing.T, expected []byte, serve http.HandlerFunc) (folder string, err error) {
	routes := http.NewServeMux()
	routes.Handle("GET /sets/tiny.zip", serve)
	server := httptest.NewServer(routes)
	defer server.Close()
	folder = filepath.Join(t.TempDir(), "out")
	files, err := Set{Folder: "tiny", MD5: fmt.Sprintf("%x", md5.Sum(expected))}.Fetch(t.Context(), server.URL+"/sets/", folder)
	return folder, errors.Join(err, table.WriteFiles(t.Context(), files...))
}

func serving(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
}

func TestFetchUnpacksPlainFiles(t *testing.T) {
	archive := archiveOf(t, map[string]fs.FileMode{"tiny/ratings.dat": 0o755, "tiny/link": fs.ModeSymlink, "stray": 0o644})
	folder, err := fetch(t, archive, serving(archive))
	if err != nil {
		t.Fatal(err)
	}
	if entries, err := os.ReadDir(folder); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
	if text, err := os.ReadFile(filepath.Join(folder, "ratings.dat")); string(text) != "tiny/ratings.dat" {
		t.Errorf("the ratings are %q, %v", text, err)
	}
}

func TestFetchRefuses(t *testing.T) {
	sound := archiveOf(t, map[string]fs.FileMode{"tiny/ratings.dat": 0o644})
	climbing := archiveOf(t, map[string]fs.FileMode{"tiny/../../ratings.dat": 0o644})
	for want, c := range map[string]struct {
		expected []byte
		serve    http.HandlerFunc
	}{
		"checksum":              {sound, serving(sound[1:])},
		"404 Not Found":         {sound, http.NotFound},
		"leads out":             {climbing, serving(climbing)},
		"larger than the limit": {sound, serving(make([]byte, MaxBytes+1))},
		"unexpected EOF":        {sound, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") }},
	} {
		folder, err := fetch(t, c.expected, c.serve)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
		if _, err := os.Stat(folder); err == nil {
			t.Errorf("%s: the folder was made", want)
		}
	}
}
