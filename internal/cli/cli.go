// Package cli is the command line: flags in, text out, and no mathematics.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/report"
	"github.com/evenhand-go/evenhand/internal/setting"
)

// The exit codes.
const (
	exitError = 1
	exitUsage = 2
	exitUnmet = 3
)

// Main runs evenhand with the process's arguments, and returns its exit code.
func Main() int {
	a := newApp()
	root := a.root("evenhand", "Find and remove unfairness in recommender and assessment models")
	root.Long = `evenhand measures what a model's user vectors give away (gender, age, income) and
how unevenly it recommends groups of items, repairs both, and shows the price.`
	root.Example = `  evenhand run                                   # a demonstration on synthetic data
  evenhand run --data ml-1m --protect gender --balance genres --out out`
	root.AddCommand(
		a.runCommand(), a.trainCommand(), a.auditCommand(), a.repairCommand(), a.rerankCommand(),
		a.predictCommand(), a.recommendCommand(), a.exportCommand(), a.importCommand(), a.applyCommand(), a.splitCommand(),
	)
	root.AddCommand(a.inspectCommand(), a.downloadCommand(), a.generateCommand(), a.sweepCommand(), a.serveCommand(), a.flagsCommand())
	return a.execute(root)
}

func (a *app) root(name, short string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: name, Short: short, Version: evenhand.Version(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetUsageFunc(writeUsage)
	flags := root.PersistentFlags()
	flags.Uint64Var(&a.seed, "seed", 0, "seed of the split and of every random draw")
	flags.IntVar(&a.threads, "threads", 0, "most cores to use, which never changes a result (default all)")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no progress and no warnings")
	flags.BoolVar(&a.events, "events", false, "write progress, warnings and errors to standard error as lines of JSON")
	return root
}

// action adapts the body of a command. An error from before the body is a wrong call.
func (a *app) action(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if a.threads < 0 {
			return fmt.Errorf("--threads is %d: give 1 or more", a.threads)
		}
		a.started = true
		if cmd.Name() != "serve" { // Its garbage is requests, and collecting that early would cost it speed.
			collectEarly()
		}
		for _, text := range a.early {
			a.warn(text)
		}
		ctx := memory.WithRelease(evenhand.WithThreads(cmd.Context(), a.threads), debug.FreeOSMemory)
		return body(evenhand.WithObserver(ctx, a.observer(a.bars())), args)
	}
}

// usageError is a wrong call.
type usageError struct{ error }

func (usageError) Is(kind error) bool { return kind == evenhand.ErrOptions }

func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (a *app) execute(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	root.PersistentFlags().VisitAll(a.watchRepeats)
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(a.watchRepeats)
	}
	cmd, err := a.runUntilStopped(ctx, root)
	if err == nil {
		return 0
	}
	lines := strings.Split(strings.TrimSpace(evenhand.Explain(err, setting.Flag)), "\n")
	for i, line := range lines {
		lines[i] = report.Plain(strings.ReplaceAll(line, "\t", "  "))
	}
	code, text, help := exitError, strings.Join(lines, "\n"), ""
	if !errors.Is(err, errInterrupted) && !a.started || errors.Is(err, evenhand.ErrOptions) || errors.Is(err, evenhand.ErrOverwrite) {
		code, help = exitUsage, fmt.Sprintf("See '%s --help'.\n", cmd.CommandPath())
	} else if errors.Is(err, evenhand.ErrUnmet) {
		code = exitUnmet
	}
	if a.events {
		event{Kind: "error", Text: text}.writeTo(a.stderr)
	} else {
		fmt.Fprintf(a.stderr, "%s: error: %s\n%s", root.Name(), text, help)
	}
	return code
}
