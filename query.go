package miniyt

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/rowcodec"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// Named holds the values of a query's parameters by name: those written :name for [Query], and
// {name} for [Select]. Values never become text, so this is the safe way to pass a user's input.
type Named map[string]any

// QueryOptions say how to run a statement. Pass them among the arguments of [Client.Query].
type QueryOptions struct {
	// ReadOnly refuses INSERT and CREATE TABLE.
	ReadOnly bool
	// Transaction, unless zero, is the master transaction to read and write in.
	Transaction yt.TxID
	// Threads bounds the cores that the query uses. Zero means all.
	Threads int
}

func (h *handle) Query(ctx context.Context, sql string, args ...any) (*QueryRows, error) {
	cmd := &command.ExecuteSQL{Query: sql}
	for i, arg := range args {
		if err := addArgument(cmd, arg); err != nil {
			return nil, errs.Generic("Cannot pass argument %d of the query: %w", i+1, err)
		}
	}
	if err := client.Do(ctx, h, cmd); err != nil {
		return nil, err
	}
	return newQueryRows(cmd.Result)
}

func (h *handle) Exec(ctx context.Context, sql string, args ...any) (written int64, err error) {
	rows, err := h.Query(ctx, sql, args...)
	if err != nil {
		return 0, err
	}
	for rows.Next() {
		if count, _ := rows.current.Row.Get("rows_written"); count.Kind() == row.KindInt64 {
			written = count.Int64()
		}
	}
	if err := rows.Err(); err != nil {
		return 0, err
	}
	return written, nil
}

func addArgument(cmd *command.ExecuteSQL, arg any) error {
	switch arg := arg.(type) {
	case QueryOptions:
		// A later one cannot undo ReadOnly, so a wrapper can append its caller's arguments to its own.
		cmd.ReadOnly, cmd.Threads = cmd.ReadOnly || arg.ReadOnly, cmp.Or(arg.Threads, cmd.Threads)
		if arg.Transaction != (yt.TxID{}) {
			cmd.TransactionOptions = &yt.TransactionOptions{TransactionID: arg.Transaction}
		}
	case *QueryOptions:
		if arg != nil {
			return addArgument(cmd, *arg)
		}
	case Named:
		for name, given := range arg {
			v, err := parameterOf(given)
			if err != nil {
				return err
			}
			cmd.NamedParameters = slices.DeleteFunc(cmd.NamedParameters, func(c row.Cell) bool { return c.Name == name })
			cmd.NamedParameters = append(cmd.NamedParameters, row.Cell{Name: name, Value: v})
		}
	default:
		v, err := parameterOf(arg)
		cmd.Parameters = append(cmd.Parameters, v)
		return err
	}
	return nil
}

func parameterOf(arg any) (row.Value, error) {
	typed := func(name string, n int64) (row.Value, error) {
		return rowcodec.ToValue(yson.ValueWithAttrs{Attrs: map[string]any{"type": name}, Value: n})
	}
	switch arg := arg.(type) {
	case time.Time:
		return typed("timestamp", arg.UnixMicro())
	case *time.Time:
		if arg != nil {
			return parameterOf(*arg)
		}
	case schema.Timestamp:
		return parameterOf(arg.Time())
	case schema.Datetime:
		return parameterOf(arg.Time())
	case schema.Date:
		return typed("date", int64(arg))
	case time.Duration:
		return typed("interval", arg.Microseconds())
	case schema.Interval:
		return typed("interval", int64(arg))
	}
	return rowcodec.ToValue(arg)
}

// Query runs a statement as [Client.Query] does, each time the loop starts, and yields its rows as
// [QueryRows.Scan] stores them in a T. An error ends the sequence.
func Query[T any](ctx context.Context, c Client, sql string, args ...any) iter.Seq2[T, error] {
	return scanAll[T](func() (rowScanner, error) { return c.Query(ctx, sql, args...) })
}
