// Package testenv finds what some tests need from outside the repository.
// Where it is missing a test skips and says why, except in CI, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Shared returns the path of a file or folder in the folder "shared" beside
// the repository, such as Shared(t, "data", "ml-1m").
func Shared(t testing.TB, parts ...string) string {
	t.Helper()
	path := filepath.Join(append([]string{Root(t), "..", "shared"}, parts...)...)
	if _, err := os.Stat(path); err != nil {
		missing(t, "the real data in ../shared/"+filepath.Join(parts...))
	}
	return path
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name+" on PATH")
	}
	return path
}

// Python returns the path of a python3 on PATH that has the modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	path, list := Program(t, "python3"), strings.Join(modules, ", ")
	if exec.CommandContext(t.Context(), path, "-c", "import "+list).Run() != nil {
		missing(t, "python3 with "+list)
	}
	return path
}

// Root returns the repository's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "LICENSE")); err == nil {
			return dir
		}
	}
	t.Fatal("the test does not run inside the repository")
	return ""
}

// Setting EVENHAND_TEST_ALL, as .ci/run does, turns every skip into a failure.
func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("EVENHAND_TEST_ALL") != "" {
		t.Fatalf("needs %s", what)
	}
	t.Skipf("skipped: needs %s", what)
}
