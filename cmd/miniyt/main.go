// Command miniyt serves a miniyt instance to the clients of YTsaurus, and works with its data.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes, besides 0.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() { os.Exit(run()) }

// interrupts receives Ctrl-C. The shell takes it over, to stop one statement and go on.
var interrupts = make(chan os.Signal, 1)

func run() int {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupts
		signal.Stop(interrupts) // a second signal ends the process at once
		cancel()
	}()

	root, started := newRootCommand(), false
	// Cobra checks required flags only after this hook.
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "miniyt: interrupted:", err)
		return exitInterrupted
	case misused || !started:
		fmt.Fprintf(os.Stderr, "miniyt: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(os.Stderr, "miniyt:", err)
	return exitFailure
}

// usageError is a fault of the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// subcommands is filled by the init function of each one's file.
var subcommands []func() *cobra.Command

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "miniyt",
		Short: "YTsaurus in one process",
		Long: "YTsaurus in one process.\n\n" +
			"The exit code is 0 on success, 1 on a failure, 2 for a wrong command line and 130 after an interrupt.\n" +
			"For nodes, attributes and the like, point the official yt command at 'miniyt serve'.",
		Example: `  miniyt query "SELECT city, count(*) AS n FROM 'people.csv' GROUP BY city"
  miniyt import --data db people.csv //home/people
  miniyt serve --data db`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Flags().Bool("version", false, "print the version") // declared here, or cobra would also take -v
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "miniyt version", root.Version) },
	})
	for _, build := range subcommands {
		root.AddCommand(build())
	}
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
