package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/client/sqltx"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sqlfiles"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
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
	folder   string

	client  miniyt.Client
	held    sqltx.Holder
	out     io.Writer
	console *console
}

func newQueryCommand() *cobra.Command {
	q := &querier{}
	cmd := &cobra.Command{
		Use:   "query [SQL]",
		Short: "Run SQL over files and tables",
		Long: "Run SQL over stored tables, written by name or [//path], and over CSV, TSV, JSON, YSON, Parquet, Avro and Arrow files,\n" +
			"written 'name' and compressed or not. A name may be a folder or a pattern, and '-' is standard input.\n" +
			"Statements are separated by semicolons. A script with CREATE makes the data directory if there is none.\n" +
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
	cmd.Flags().BoolVar(&q.readOnly, "read-only", false, "refuse every statement that writes")
	cmd.Flags().StringVar(&q.folder, "folder", "//home", "`path` of the folder whose tables bare names mean")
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
	var script string
	interactive := len(args) == 0 && isTerminal(cmd.InOrStdin())
	if len(args) == 1 {
		script = args[0]
	} else if !interactive {
		text, err := io.ReadAll(cmd.InOrStdin())
		if err != nil {
			return err
		}
		script = string(text)
	}
	q.target.create = !q.readOnly && creates(script)
	return q.target.with(func(c miniyt.Client) error {
		q.client = c
		defer q.held.Close()
		if interactive {
			return q.shell(cmd.Context())
		}
		return q.runScript(cmd.Context(), script)
	}, q.anyFile(), q.lake.option())
}

// creates reports whether a script makes a table or a view, and so has a use for a new data directory.
func creates(script string) bool {
	statements, rest := ast.Split(script)
	for _, text := range append(statements, rest) {
		parsed, malformed := ast.Parse(text)
		if malformed != nil || len(parsed.Statements) == 0 {
			continue
		}
		if _, ok := parsed.Statements[0].Action.(*ast.Create); ok {
			return true
		}
	}
	return false
}

// anyFile lets queries read and write whatever the user can. Nothing serves this instance to others.
func (q *querier) anyFile() miniyt.Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		c.AddFileSource(func(ctx context.Context, name sql.Name) (scan.Table, error) {
			options := sqlfiles.Options(datafile.Options(q.files), name)
			if name.File == "-" {
				return datafile.QueryStream(ctx, os.Stdin, name.File, options)
			}
			if datafile.IsURL(name.File) {
				return nil, nil // the lake reads it, or says why not
			}
			return datafile.Query(ctx, datafile.Host{}, name.File, options)
		})
		c.SQLFiles = func(file *ast.File, columns *schema.Schema, rows row.Source) error {
			write, err := sqlfiles.Writer(datafile.Output{Raw: q.output.Raw, Notice: q.output.Notice}, file, columns, rows)
			if err != nil {
				return err
			}
			return writeWhole(file.Name, true, write)
		}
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
	if q.held.Tx != nil {
		return errors.New("the script has BEGIN with no COMMIT, so its transaction was rolled back")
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
	if verb := ast.ControlOf(text); verb != "" {
		return 0, q.held.Control(ctx, q.client, verb)
	}
	cmd := &command.ExecuteSQL{Query: text, ReadOnly: q.readOnly, Folder: q.folder}
	if q.held.Tx != nil {
		cmd.TransactionOptions = &yt.TransactionOptions{TransactionID: q.held.Tx.ID()}
	}
	if err := client.Do(ctx, q.client, cmd); err != nil {
		return 0, err
	}
	defer cmd.Result.Close()
	if folder, changed := cmd.Result.Parameters[command.SQLFolder].(string); changed {
		q.folder = folder
	}
	s, err := cmd.Result.Described()
	if err != nil || len(s.Columns) == 0 {
		return 0, err
	}
	return q.output.Write(q.out, s, resultRows{cmd.Result.Stream})
}

// resultRows tells a writer how SQL spells its values.
type resultRows struct{ row.Source }

func (resultRows) TypeOptions() typecheck.Options { return sql.Spelling() }
