package suite

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// These tests put another command inside a race's window, by way of what the first one calls back.

// interrupted is input that runs meanwhile once the command has resolved its table.
type interrupted struct {
	row.Source
	meanwhile func()
}

func interrupt(rows []any, meanwhile func()) interrupted {
	return interrupted{rowcodec.Source(rows), sync.OnceFunc(meanwhile)}
}

func (s interrupted) Next() (*row.Record, error) {
	s.meanwhile()
	return s.Source.Next()
}

func wantText(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("error = %v, want one with %q", err, text)
	}
}

func TestLookupOvertakenByWriters(t *testing.T) {
	c := Open(t)
	ctx, table := t.Context(), ensured[blobRow](t, c, hotPath, miniyt.Retention(0))
	Check(t, table.Put(ctx, blobRow{0, "first"}))
	lookup := func(meanwhile func()) (*command.LookupRows, error) {
		cmd := &command.LookupRows{Path: command.PathOf(hotPath)}
		cmd.Request().Rows = interrupt([]any{map[string]any{"id": 0}}, meanwhile)
		return cmd, client.Do(ctx, c, cmd)
	}
	cmd, err := lookup(func() { churn(t, table, 100) })
	Check(t, err)
	defer cmd.Result.Stream.Close()
	record, err := cmd.Result.Stream.Next()
	Check(t, err)
	if text, _ := record.Row.Get("text"); text.Bytes() != "last" {
		t.Fatalf("the look-up gives %.10q, want the latest row", text.Bytes())
	}
	_, err = lookup(func() {
		churn(t, table, 100)
		Check(t, c.RemoveNode(ctx, hotPath, nil))
	})
	WantCode(t, err, yterrors.CodeNoSuchTablet)
}

func TestWritesOvertakenByAnAlter(t *testing.T) {
	c := Open(t)
	ctx, table := t.Context(), ensured[counter](t, c, "//tmp/t")
	grown := schema.MustInfer(counter{}).WithUniqueKeys()
	alter := func() {
		name := strings.Repeat("x", len(grown.Columns))
		grown.Columns = append(grown.Columns, schema.Column{Name: name, Type: schema.TypeInt64})
		Check(t, c.UnmountTable(ctx, table.Path(), nil))
		Check(t, c.AlterTable(ctx, table.Path(), &yt.AlterTableOptions{Schema: &grown}))
		Check(t, c.MountTable(ctx, table.Path(), nil))
	}
	rows := []any{counter{1, 1}}
	cmd := &command.InsertRows{Path: command.PathOf(table.Path())}
	cmd.Request().Rows = interrupt(rows, alter)
	WantCode(t, client.Do(ctx, c, cmd), yterrors.CodeInvalidTabletState)
	for _, writesAgain := range []bool{false, true} {
		tx, err := c.BeginTabletTx(ctx, nil)
		Check(t, err)
		Check(t, tx.InsertRows(ctx, table.Path(), rows, nil))
		alter()
		if writesAgain {
			Check(t, tx.InsertRows(ctx, table.Path(), rows, nil))
		}
		WantCode(t, tx.Commit(), yterrors.CodeInvalidTabletState)
	}
	wantYield(t, table.All(ctx))
}

// pollingContext runs meanwhile when a command that is under way asks whether to go on.
type pollingContext struct {
	context.Context //nolint:containedctx // it is one
	polls           int
	meanwhile       func()
}

func (c *pollingContext) Err() error {
	c.polls++
	if c.polls == 2 { // the first is before the command starts
		c.meanwhile()
	}
	return c.Context.Err()
}

func TestSwitchToStaticOvertakenByAWrite(t *testing.T) {
	c := Open(t)
	ctx, events := t.Context(), ensured[event](t, c, "//tmp/q")
	put := func(text string) {
		Check(t, c.MountTable(ctx, events.Path(), nil))
		Check(t, events.Put(ctx, event{text}))
		Check(t, c.UnmountTable(ctx, events.Path(), nil))
	}
	put("early")
	toStatic := &yt.AlterTableOptions{Dynamic: new(false)}
	err := c.AlterTable(&pollingContext{Context: ctx, meanwhile: func() { put("late") }}, events.Path(), toStatic)
	wantText(t, err, "changed by a concurrent command")
	Check(t, c.AlterTable(ctx, events.Path(), toStatic))
	wantYield(t, miniyt.ReadRows[event](ctx, c, events.Path()), event{"early"}, event{"late"})
}

func TestSnapshotOfATableThatTurnsStatic(t *testing.T) {
	c := Open(t)
	ctx, events := t.Context(), ensured[event](t, c, "//tmp/q")
	Check(t, events.Put(ctx, event{"kept"}))
	Check(t, c.UnmountTable(ctx, events.Path(), nil))
	tx, err := c.BeginTx(ctx, nil)
	Check(t, err)
	defer func() { Check(t, tx.Abort()) }()
	_, err = tx.LockNode(ctx, events.Path(), yt.LockSnapshot, nil)
	Check(t, err)
	Check(t, c.AlterTable(ctx, events.Path(), &yt.AlterTableOptions{Dynamic: new(false)}))
	wantYield(t, miniyt.ReadRows[event](ctx, tx, events.Path()), event{"kept"})
	_, err = tx.CopyNode(ctx, events.Path(), ypath.Path("//tmp/copy"), nil)
	wantText(t, err, "no longer dynamic")
}
