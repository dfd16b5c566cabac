package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
)

func init() { subcommands = append(subcommands, newLocationCommand) }

func newLocationCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "location",
		Short: "Register the folders that catalog tables can lie in",
		Long: "Register the folders that catalog tables can lie in. A table names one by its locationId.\n" +
			"The instance reaches a location only if it runs with a --lake-root that holds it.",
		Example: `  miniyt location add --proxy 127.0.0.1:8000 sales s3://bucket/lake/sales
  miniyt location list --data db`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("say what to do: add, list or remove") },
	}
	cmd.AddCommand(
		locationAction("add ID FOLDER", "Register a directory, or an address such as s3://bucket/prefix", addLocation),
		locationAction("list", "Print the id and the address of each location", listLocations),
		locationAction("remove ID", "Forget a location; its files stay, and its tables keep their folders", removeLocation),
	)
	return cmd
}

// locationAction returns a command that takes an argument for each word after the first of use.
func locationAction(use, short string, run func(*cobra.Command, *target, *catalog.Catalog, []string) error) *cobra.Command {
	var at target
	var files lakeFlags
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, " "))}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		at.create = cmd.Name() == "add"
		return at.with(func(c miniyt.Client) error { return run(cmd, &at, c.Catalog(), args) }, files.option())
	}
	at.addFlags(cmd, "", true)
	files.declareLocal(cmd)
	return cmd
}

func addLocation(cmd *cobra.Command, at *target, c *catalog.Catalog, args []string) (err error) {
	l := catalog.Location{ID: args[0], URI: args[1]}
	// A server has a working directory of its own.
	if at.proxy == "" && l.URI != "" && !strings.Contains(l.URI, ":/") {
		if l.URI, err = filepath.Abs(l.URI); err != nil {
			return err
		}
	}
	return c.CreateLocation(cmd.Context(), l)
}

func listLocations(cmd *cobra.Command, _ *target, c *catalog.Catalog, _ []string) error {
	locations, err := c.ListLocations(cmd.Context())
	for i := 0; err == nil && i < len(locations); i++ {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\t%s\n", printable(locations[i].ID), printable(locations[i].URI))
	}
	return err
}

// printable quotes another user's text if it could steer a terminal, or pass for more fields.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func removeLocation(cmd *cobra.Command, _ *target, c *catalog.Catalog, args []string) error {
	return c.DeleteLocation(cmd.Context(), args[0])
}
