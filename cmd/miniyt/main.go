// Command miniyt serves a miniyt instance to the clients of YTsaurus, and works with its data.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "miniyt:", err)
		os.Exit(1)
	}
}

// subcommands is filled by the init function of each one's file.
var subcommands []func() *cobra.Command

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "miniyt",
		Short:         "YTsaurus in one process",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, build := range subcommands {
		root.AddCommand(build())
	}
	return root
}
