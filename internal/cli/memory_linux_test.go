package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand/internal/table"
)

func TestWhatWillNotFitIsRefusedWithItsSize(t *testing.T) {
	t.Parallel()
	f := folder{t, t.TempDir()}
	// The files are holes, which take no disk.
	const rows, dim = 1 << 24, 64
	for name, header := range map[string]string{"x.npy": string(table.ArrayHeader(rows, dim)), "x.safetensors": "\x08\x00\x00\x00\x00\x00\x00\x00{}      "} {
		f.write(name, header)
		f.check(os.Truncate(f.path(name), int64(len(header))+4*rows*dim))
	}
	f.write("ids.txt", "1\n")
	for line, want := range map[string]string{
		"import --user-vectors x.npy --user-ids ids.txt --out m.safetensors": "needs about 5.4 GB of memory",
		"export x.safetensors --user-vectors y.npy":                          "loading the model needs about 4.3 GB of memory",
	} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -d 2000000 && exec evenhand "+line)
		cmd.Dir = f.dir
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), want) {
			t.Errorf("%s ended with %v:\n%s", line, cmd.ProcessState, out)
		}
	}
}
