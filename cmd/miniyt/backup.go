package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/miniyt/miniyt"
)

func init() { subcommands = append(subcommands, newBackupCommand, newRestoreCommand, newCheckCommand) }

func newBackupCommand() *cobra.Command {
	var from target
	var files lakeFlags
	var overwrite bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a whole instance to one file",
		Long: "Write a whole instance, as of one commit, to a file or, for -, to standard output. A server goes on serving meanwhile.\n" +
			"It holds the files of the catalog's tables; with --data, give the --warehouse and --lake-root that the instance runs with.\n" +
			"'miniyt restore' makes a data directory of it.",
		Example: "  miniyt backup --proxy 127.0.0.1:8000 monday.backup",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "-" && isTerminal(cmd.OutOrStdout()) {
				return usagef("a backup is binary; name a file, or redirect the output")
			}
			console := newConsole(cmd.ErrOrStderr())
			defer console.end()
			return from.with(func(c miniyt.Client) error {
				write := func(w io.Writer) error { return c.Backup(cmd.Context(), io.MultiWriter(w, console.byteCounter())) }
				if args[0] == "-" {
					return write(cmd.OutOrStdout())
				}
				return writeWhole(args[0], overwrite, write)
			}, files.option())
		},
	}
	from.addFlags(cmd, "", true)
	files.declareLocal(cmd)
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace the file if it exists")
	return cmd
}

func (c *console) byteCounter() io.Writer {
	var total int64
	return writerFunc(func(p []byte) (int, error) {
		total += int64(len(p))
		c.status("%d MiB", total>>20)
		return len(p), nil
	})
}

func newRestoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "restore FILE DIRECTORY",
		Short:   "Make a new data directory of a backup",
		Example: "  miniyt restore monday.backup db",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := filepath.Clean(args[1])
			if _, err := os.Lstat(dir); err == nil {
				return fmt.Errorf("%s already exists; a backup is restored into a new directory", dir)
			}
			console := newConsole(cmd.ErrOrStderr())
			defer console.end()
			interrupted := writerFunc(func(p []byte) (int, error) { return len(p), cmd.Context().Err() })
			return withInput(args[0], cmd.InOrStdin(), func(r io.Reader) error {
				partial := dir + ".partial-" + rand.Text()[:8]
				if err := miniyt.Restore(partial, io.TeeReader(r, io.MultiWriter(interrupted, console.byteCounter()))); err != nil {
					return errors.Join(err, os.RemoveAll(partial))
				}
				return publish(partial, dir)
			})
		},
	}
}

func newCheckCommand() *cobra.Command {
	var checked target
	var files lakeFlags
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Verify every checksum and invariant of an instance",
		Example: "  miniyt check --data db",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := checked.with(func(c miniyt.Client) error { return c.CheckIntegrity(cmd.Context()) }, files.option())
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "ok")
			}
			return err
		},
	}
	checked.addFlags(cmd, "", true)
	files.declareLocal(cmd)
	return cmd
}
