package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// folder is where a test runs evenhand as a process.
type folder struct {
	*testing.T
	dir string
}

// withShop returns a folder that holds small generated ratings, in "shop".
func withShop(t *testing.T) folder {
	t.Parallel()
	f := folder{t, t.TempDir()}
	f.run("generate --user-count 600 --item-count 150 --rows 24000 --out shop")
	return f
}

func (f folder) command(line string) *exec.Cmd {
	cmd := exec.CommandContext(f.Context(), "evenhand", strings.Fields(line)...)
	cmd.Dir = f.dir
	return cmd
}

func (f folder) run(line string) {
	f.Helper()
	if out, err := f.command(line).CombinedOutput(); err != nil {
		f.Fatalf("evenhand %s: %v\n%s", line, err, out)
	}
}

func (f folder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) read(name string) string {
	f.Helper()
	text, err := os.ReadFile(f.path(name))
	f.check(err)
	return string(text)
}

func (f folder) write(name, text string) {
	f.Helper()
	f.check(os.WriteFile(f.path(name), []byte(text), 0o666))
}
