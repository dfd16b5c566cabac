package lake

import (
	"context"
	"io"
	"iter"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/rowcodec"
)

// Commit is what an append added.
type Commit struct {
	Rows  int64
	Files int
	// SnapshotID is that of the new snapshot of an Iceberg table, or 0 if there were no rows.
	SnapshotID int64
}

// Append adds rows to a table: all of them or none, also after a crash. Pass a slice as
// slices.Values(rows). It takes the permission to write to the table's node, and fails with
// catalog.ErrVersionConflict if the definition changes meanwhile. Appends may run at the same time.
func Append[T any](ctx context.Context, c miniyt.Client, table string, rows iter.Seq[T]) (Commit, error) {
	next, stop := iter.Pull(rows)
	defer stop()
	return send(ctx, c, &command.AppendLakeTable{Table: table}, &pulled[T]{next: next})
}

func send(ctx context.Context, c miniyt.Client, cmd *command.AppendLakeTable, rows row.Source) (Commit, error) {
	cmd.Rows = rows
	if err := do(ctx, c, cmd); err != nil {
		return Commit{}, err
	}
	return Commit(cmd.Result), nil
}

// pulled is a [row.Source] of Go values.
type pulled[T any] struct {
	next   func() (T, bool)
	value  T // passed by address, so that no row is boxed
	record row.Record
}

func (p *pulled[T]) Next() (*row.Record, error) {
	var more bool
	if p.value, more = p.next(); !more {
		return nil, io.EOF
	}
	return &p.record, rowcodec.SetRecord(&p.record, &p.value)
}

// ScanOptions say what to read of a table.
type ScanOptions struct {
	// Columns, if there are any, are the only ones read.
	Columns []string
	// Where keeps the rows whose columns equal these values; nil stands for null. Partitions, buckets
	// and row groups that cannot match are not read. For other conditions, use Query.
	Where map[string]any
	// SnapshotID, or else AsOf, reads an Iceberg table's data as it was, under its present columns.
	SnapshotID int64
	AsOf       time.Time
}

func read(ctx context.Context, c miniyt.Client, cmd *command.ReadLakeTable, options *ScanOptions) (err error) {
	if options != nil {
		cmd.Columns, cmd.SnapshotID, cmd.AsOf = options.Columns, options.SnapshotID, options.AsOf
		if cmd.Where, err = rowcodec.AppendRow(nil, options.Where); err != nil {
			return err
		}
	}
	return do(ctx, c, cmd)
}

// Scan yields the rows of a table. Each loop reads the files that it has when the loop starts. An
// error ends the sequence. The options may be nil.
func Scan[T any](ctx context.Context, c miniyt.Client, table string, options *ScanOptions) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var value, zero T
		var scanner rowcodec.Scanner
		cmd := &command.ReadLakeTable{Table: table}
		err := read(ctx, c, cmd, options)
		if err == nil {
			defer cmd.Result.Close()
		}
		for err == nil {
			var record *row.Record
			if record, err = cmd.Result.Next(); err == nil {
				err = scanner.Scan(record, &value)
			}
			if err == nil && !yield(value, nil) {
				return
			}
		}
		if err != io.EOF {
			yield(zero, err)
		}
	}
}
