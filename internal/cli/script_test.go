package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/evenhand-go/evenhand/internal/cli"
)

// The test binary stands in for evenhand on PATH.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"evenhand": func() { os.Exit(cli.Main()) }})
}

// TestScripts plays the transcripts. "evenhand generate" makes their data, and
// "exits 3 evenhand …" runs a command that must end with that code.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("the exit code is %d, not %d", got, want)
	}
}
