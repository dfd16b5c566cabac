package main

import (
	"github.com/spf13/cobra"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt/ypath"
)

func init() { subcommands = append(subcommands, newCopyCommand) }

func newCopyCommand() *cobra.Command {
	from, to, options := target{}, target{create: true}, transfer.CopyOptions{}
	cmd := &cobra.Command{
		Use:   "copy PATH [DESTINATION]",
		Short: "Copy a subtree between data directories and clusters",
		Long: "Copy a subtree with its attributes, schemas, files, and static and dynamic tables, and check the row counts.\n" +
			"The destination is the same path unless it is given. It appears whole or not at all.",
		Example: `  miniyt copy --from-data db --to-proxy cluster.example.com //home/app
  miniyt copy --from-proxy cluster.example.com --to-data db //home/app/users //tmp/users`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, destination := ypath.Path(args[0]), ypath.Path(args[len(args)-1])
			console := newConsole(cmd.ErrOrStderr())
			defer console.end()
			options.Progress = func(sofar transfer.Copied, at ypath.Path) {
				console.status("%d nodes, %d rows, %d MiB of files: %q", sofar.Nodes, sofar.Rows, sofar.FileBytes>>20, at)
			}
			return from.with(func(reader miniyt.Client) error {
				write := func(writer miniyt.Client) error {
					n, err := transfer.Copy(cmd.Context(), reader, source, writer, destination, &options)
					if err == nil {
						console.printf("copied %s to %s, with %s and %s of files",
							plural(n.Nodes, "node"), destination, plural(n.Rows, "row"), plural(n.FileBytes, "byte"))
					}
					return err
				}
				if to.data != "" && from.data != "" && vfs.RealPath(to.data) == vfs.RealPath(from.data) { // a directory opens only once
					return write(reader)
				}
				return to.with(write)
			})
		},
	}
	from.addFlags(cmd, "from-", true)
	to.addFlags(cmd, "to-", true)
	cmd.Flags().BoolVar(&options.Overwrite, "overwrite", false, "replace the destination if it exists")
	cmd.Flags().BoolVar(&options.ACL, "acl", false, "copy the ACLs too; their users and groups must exist at the destination")
	return cmd
}
