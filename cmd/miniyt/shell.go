package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

const shellHelp = `A semicolon ends a statement. Tables are written by name or as [//home/table], files 'name.csv'.
  .format NAME   print as table, csv, tsv, json or yson
  .help          show this
  .quit          leave, as Ctrl-D does
The arrow keys recall and edit lines. Ctrl-C drops the statement being typed, or stops the one running.`

// shell reads statements from the terminal until the user leaves.
func (q *querier) shell(ctx context.Context) error {
	signal.Stop(interrupts)
	q.console.printf("miniyt %s. End a statement with a semicolon; .help tells more.", version())
	editor, pending := newLineEditor(), ""
	for {
		line, err := editor.read(pending != "")
		switch word := strings.TrimSuffix(strings.TrimSpace(line), ";"); {
		case errors.Is(err, errLineDropped):
			pending = ""
		case err == io.EOF, pending == "" && slices.Contains([]string{".quit", ".exit", `\q`, "quit", "exit"}, word):
			return nil
		case err != nil:
			return err
		case pending == "" && strings.HasPrefix(word, "."):
			q.shellCommand(word)
		default:
			var statements []string
			statements, pending = ast.Split(pending + line + "\n")
			q.runInteractively(ctx, statements)
		}
	}
}

func (q *querier) shellCommand(line string) {
	name, argument, _ := strings.Cut(line, " ")
	if name != ".format" {
		q.console.printf("%s", shellHelp)
	} else if err := (choice{&q.output.Format, queryFormats}).Set(strings.TrimSpace(argument)); err != nil {
		q.console.printf("error: %v", err)
	}
}

func (q *querier) runInteractively(ctx context.Context, statements []string) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT)
	defer stop()
	for _, statement := range statements {
		start := time.Now()
		rows, err := q.runStatement(ctx, statement)
		if err != nil {
			q.console.printf("error: %v", err)
			return
		}
		q.console.printf("(%s in %v)", plural(rows, "row"), time.Since(start).Round(100*time.Microsecond))
	}
}

var errLineDropped = errors.New("the line was dropped")

// lineEditor reads lines from the terminal, which is raw only meanwhile.
type lineEditor struct {
	terminal *term.Terminal
	history  *history
	dropped  bool
}

func newLineEditor() *lineEditor {
	e := &lineEditor{history: loadHistory()}
	e.terminal = term.NewTerminal(e, "")
	e.terminal.History = e.history
	return e
}

// Read turns Ctrl-C, which the terminal would take for the end of the input, into the end of a line.
func (e *lineEditor) Read(p []byte) (int, error) {
	n, err := os.Stdin.Read(p)
	if i := slices.Index(p[:n], '\x03'); i >= 0 {
		p[i], n, e.dropped = '\r', i+1, true
	}
	return n, err
}

func (*lineEditor) Write(p []byte) (int, error) { return os.Stderr.Write(p) }

func (e *lineEditor) read(continued bool) (string, error) {
	fd := int(os.Stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height) // it fails only to write, as ReadLine then does
	}
	e.terminal.SetPrompt("miniyt> ")
	if continued {
		e.terminal.SetPrompt("   ...> ")
	}
	line, err := e.terminal.ReadLine()
	if err := term.Restore(fd, state); err != nil {
		return "", err
	}
	if err == io.EOF {
		fmt.Fprintln(os.Stderr)
	} else if e.dropped {
		e.dropped, err = false, errLineDropped
	}
	return line, err
}

// history is the lines typed, kept in a file between runs. The shell works without the file.
type history struct {
	file  string
	lines []string
}

const historyLines = 1000

func loadHistory() *history {
	file, set := os.LookupEnv("MINIYT_HISTORY")
	if home, err := os.UserHomeDir(); !set && err == nil {
		file = filepath.Join(home, ".miniyt_history")
	}
	text, _ := os.ReadFile(file)
	return &history{file, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })}
}

func (h *history) Len() int        { return len(h.lines) }
func (h *history) At(i int) string { return h.lines[len(h.lines)-1-i] }

func (h *history) Add(line string) {
	if strings.TrimSpace(line) == "" || h.Len() > 0 && h.At(0) == line {
		return
	}
	h.lines = append(h.lines[max(0, len(h.lines)+1-historyLines):], line)
	_ = os.WriteFile(h.file, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600)
}
