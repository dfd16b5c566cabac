package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/transfer"
)

func init() { subcommands = append(subcommands, newQueryCommand) }

var queryFormats = []string{datafile.Aligned, datafile.CSV, datafile.TSV, datafile.JSON, datafile.YSON}

// querier runs statements and prints their rows.
type querier struct {
	target   target
	lake     lakeFlags
	files    transfer.FileOptions
	output   datafile.Output
	readOnly bool

	client  miniyt.Client
	out     io.Writer
	console *console
}

func newQueryCommand() *cobra.Command {
	q := &querier{}
	cmd := &cobra.Command{
		Use:   "query [SQL]",
		Short: "Run SQL over files and tables",
		Long: "Run SQL over stored tables, written [//path], and over CSV, TSV, JSON, JSON Lines, YSON and Parquet files,\n" +
			"written 'name' and compressed or not. A name may be a folder or a pattern, and '-' is standard input.\n" +
			"Statements are separated by semicolons.\n" +
			"With no SQL it reads statements from standard input, which on a terminal is a shell.",
		Example: `  miniyt query "SELECT city, count(*) AS n FROM 'people.csv' GROUP BY city"
  miniyt query --data db --format json "SELECT * FROM [//home/people] LIMIT 10"
  miniyt query --data db`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              q.run,
	}
	q.target.addFlags(cmd, "", false)
	addChoice(cmd, &q.output.Format, "format", "json is an object to a line; the default is table on a terminal, or else csv", queryFormats...)
	cmd.Flags().BoolVar(&q.output.Raw, "raw", false, rawUsage)
	cmd.Flags().BoolVar(&q.readOnly, "read-only", false, "refuse INSERT and CREATE TABLE")
	cmd.Flags().Var(&q.target.memoryBudget, "memory-budget", "bound on the working memory of a query")
	q.lake.declare(cmd)
	for _, local := range []string{"memory-budget", "warehouse", "lake-root"} {
		cmd.MarkFlagsMutuallyExclusive("proxy", local)
	}
	addFileFlags(cmd, &q.files, "input-format")
	return cmd
}

func (q *querier) run(cmd *cobra.Command, args []string) error {
	if q.target.proxy != "" && !reflect.ValueOf(q.files).IsZero() {
		return usagef("with --proxy the server reads the files, and the flags that say how to read them do not reach it")
	}
	if q.output.Format == "" && !q.output.Raw && isTerminal(cmd.OutOrStdout()) {
		q.output.Format = datafile.Aligned
	}
	q.output.Format = cmp.Or(q.output.Format, datafile.CSV)
	if err := q.output.Validate(); err != nil {
		return usagef("%v", err)
	}
	q.console = newConsole(cmd.ErrOrStderr())
	q.out = q.console.endsProgress(cmd.OutOrStdout())
	q.files.Notice, q.files.Progress = q.console.notice, q.console.bar
	q.output.Notice = q.console.notice
	return q.target.with(func(c miniyt.Client) error {
		q.client = c
		switch {
		case len(args) == 1:
			return q.runScript(cmd.Context(), args[0])
		case isTerminal(cmd.InOrStdin()):
			return q.shell(cmd.Context())
		}
		script, err := io.ReadAll(cmd.InOrStdin())
		if err != nil {
			return err
		}
		return q.runScript(cmd.Context(), string(script))
	}, q.anyFile(), q.lake.option())
}

// anyFile lets queries read whatever the user can. Nothing serves this instance to others.
func (q *querier) anyFile() miniyt.Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		c.AddFileSource(func(ctx context.Context, name string) (scan.Table, error) {
			if name == "-" {
				return datafile.QueryStream(ctx, os.Stdin, name, datafile.Options(q.files))
			}
			return datafile.Query(ctx, datafile.Host{}, name, datafile.Options(q.files))
		})
		return nil
	})
}

func (q *querier) runScript(ctx context.Context, script string) error {
	statements, rest := ast.Split(script)
	if rest != "" {
		statements = append(statements, rest)
	}
	if len(statements) == 0 {
		return usagef("there is no statement to run")
	}
	if err := q.checkFileFlags(statements); err != nil {
		return usagef("%v", err)
	}
	for _, statement := range statements {
		if _, err := q.runStatement(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// checkFileFlags refuses, before anything has run, a flag that no file of the statements can use.
func (q *querier) checkFileFlags(statements []string) error {
	var files []string
	for _, text := range statements {
		statement, malformed := ast.Parse(text)
		if malformed != nil {
			return nil //nolint:nilerr // running it reports the cause
		}
		files = append(files, statement.Files...)
	}
	return (*datafile.Options)(&q.files).CheckShared(files)
}

func (q *querier) runStatement(ctx context.Context, text string) (rows int64, err error) {
	q.console.begin()
	defer q.console.end()
	cmd := &command.ExecuteSQL{Query: text, ReadOnly: q.readOnly}
	if err := client.Do(ctx, q.client, cmd); err != nil {
		return 0, err
	}
	defer cmd.Result.Close()
	s, err := cmd.Result.Described()
	if err != nil {
		return 0, err
	}
	return q.output.Write(q.out, s, resultRows{cmd.Result.Stream})
}

// resultRows tells a writer how SQL spells its values.
type resultRows struct{ row.Source }

func (resultRows) TypeOptions() typecheck.Options { return sql.Spelling() }
