package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The real archives may not be passed on, so the mirror has only a wrong one.
// Package download tests the rest with an archive of its own.
func TestDownload(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /ml-1m.zip", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Sign in to use this network") })
	mirror := httptest.NewServer(routes)
	t.Cleanup(mirror.Close)
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/download.txtar"},
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("MIRROR", mirror.URL)
			return nil
		},
	})
}
