package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evenhand-go/evenhand/internal/setting"
)

// The sections of a command's help, in order.
const (
	mainSection     = "Flags"
	dataSection     = "Reading the data"
	trainingSection = "Training"
	userSection     = "User-side methods"
	itemSection     = "Item-side methods"
)

const sectionKey = "section"

// bind adds the flags of a settings struct that the command does not have yet.
func bind[T any](cmd *cobra.Command, section string, settings *T) {
	setting.Flags(settings).VisitAll(func(flag *pflag.Flag) {
		if cmd.Flags().Lookup(flag.Name) == nil {
			flag.Annotations = map[string][]string{sectionKey: {section}}
			cmd.Flags().AddFlag(flag)
		}
	})
}

// bindSome adds only the named flags of a settings struct.
func bindSome[T any](cmd *cobra.Command, settings *T, names ...string) {
	flags := setting.Flags(settings)
	for _, name := range names {
		cmd.Flags().AddFlag(flags.Lookup(name))
	}
}

// required adds a string flag that must be given.
func required(cmd *cobra.Command, target *string, name, help string) {
	cmd.Flags().StringVar(target, name, "", help)
	cobra.CheckErr(cmd.MarkFlagRequired(name))
}

// oneModel accepts the path of a model as the only argument.
func oneModel(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one model file, and got %d arguments: %s", cmd.Name(), len(args), cmd.UseLine())
	}
	return nil
}

// writeUsage lists a command's flags by section, and ends with its example.
func writeUsage(cmd *cobra.Command) error {
	const width = 110
	w := cmd.OutOrStderr()
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "Usage:\n  %s COMMAND [flags]\n\nCommands:\n", cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				fmt.Fprintf(w, "  %-11s %s\n", sub.Name(), sub.Short)
			}
		}
	} else {
		fmt.Fprintf(w, "Usage:\n  %s\n", cmd.UseLine())
	}
	cmd.Flags().SortFlags = false
	for _, section := range []string{mainSection, dataSection, trainingSection, userSection, itemSection} {
		flags := pflag.NewFlagSet(section, pflag.ContinueOnError)
		flags.SortFlags = false
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if in := flag.Annotations[sectionKey]; slices.Contains(in, section) || in == nil && section == mainSection {
				flags.AddFlag(flag)
			}
		})
		if flags.HasFlags() {
			fmt.Fprintf(w, "\n%s:\n%s", section, flags.FlagUsagesWrapped(width))
		}
	}
	if cmd.HasExample() {
		fmt.Fprintf(w, "\nExample:\n%s\n", cmd.Example)
	}
	return nil
}
