package lake

import (
	"context"
	"io"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/service"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt/schema"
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
// A type that would not be read back whole is refused.
func Append[T any](ctx context.Context, c miniyt.Client, table string, rows iter.Seq[T]) (Commit, error) {
	t := reflect.TypeFor[T]()
	if err := rowcodec.CheckWritten(t); err != nil {
		return Commit{}, err
	}
	blanks, counts := rowcodec.BlankColumns(t), rowcodec.CountColumns(t)
	var types columnTypes
	if len(blanks)+len(counts) > 0 {
		var err error
		types, err = typesOf(ctx, c, table)
		if err != nil {
			return Commit{}, err
		}
	}
	next, stop := iter.Pull(rows)
	defer stop()
	codec := rowcodec.NewCodec(t, types.moments(counts))
	source := &pulled[T]{next: next, codec: codec, blankless: types.withoutBlanks(blanks)}
	return send(ctx, c, &command.AppendLakeTable{Table: table}, source)
}

// columnTypes has the types of a table's columns and partitions, by name.
type columnTypes map[string]catalog.ColumnType

func typesOf(ctx context.Context, c miniyt.Client, table string) (columnTypes, error) {
	database, name := service.SplitName(table)
	definition, err := c.Catalog().GetTable(ctx, database, name, nil)
	if err != nil {
		return nil, err
	}
	types := columnTypes{}
	for _, p := range definition.Partitions {
		types[p.Name] = p.Type
	}
	for _, column := range definition.Columns {
		types[column.Name] = column.Type
	}
	return types, nil
}

// withoutBlanks returns those of some columns that cannot hold the empty string, such as decimals.
func (types columnTypes) withoutBlanks(columns []string) []string {
	texts := []catalog.ColumnType{catalog.String, catalog.Varchar, catalog.Char, catalog.Bytes}
	return slices.DeleteFunc(columns, func(name string) bool { return slices.Contains(texts, types[name]) })
}

// moments describes those of some columns that are dates or timestamps, so that a count of days or
// seconds is converted to their unit.
func (types columnTypes) moments(columns []string) *schema.Schema {
	s := &schema.Schema{Strict: new(false)}
	for _, name := range columns {
		switch types[name] {
		case catalog.Date:
			s.Columns = append(s.Columns, schema.Column{Name: name, Type: schema.TypeDate32})
		case catalog.Timestamp:
			s.Columns = append(s.Columns, schema.Column{Name: name, Type: schema.TypeTimestamp64})
		}
	}
	return s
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

	codec     *rowcodec.Codec
	blankless []string // the columns in which the empty string stands for null
}

func (p *pulled[T]) Next() (_ *row.Record, err error) {
	var more bool
	p.value, more = p.next()
	if !more {
		return nil, io.EOF
	}
	p.record.Row, err = p.codec.Append(p.record.Row[:0], &p.value)
	for i := 0; i < len(p.record.Row) && len(p.blankless) > 0; i++ {
		if cell := &p.record.Row[i]; cell.Value == row.String("") && slices.Contains(p.blankless, cell.Name) {
			cell.Value = row.Value{}
		}
	}
	return &p.record, err
}

// ScanOptions say what to read of a table.
type ScanOptions struct {
	// Columns, if there are any, are the only ones read.
	Columns []string
	// Where keeps the rows whose columns equal these values; nil stands for null. Partitions, buckets
	// and row groups that cannot match are not read. For other conditions, use Query.
	Where map[string]any
	// SnapshotID, or else AsOf, reads an Iceberg, Delta Lake or Hudi table's data as it was, under its
	// present columns. The id of a version of Delta Lake is its number, and -1 for version 0.
	SnapshotID int64
	AsOf       time.Time
}

func read(ctx context.Context, c miniyt.Client, cmd *command.ReadLakeTable, options *ScanOptions) (err error) {
	if options != nil {
		cmd.Columns, cmd.AsOf = options.Columns, options.AsOf
		if options.SnapshotID != 0 {
			cmd.SnapshotID = &options.SnapshotID
		}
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
		target := rowcodec.NewResult(reflect.TypeFor[T](), rowcodec.Origin{}).Into(&value)
		cmd := &command.ReadLakeTable{Table: table}
		err := read(ctx, c, cmd, options)
		if err == nil {
			defer cmd.Result.Close()
		}
		for err == nil {
			var record *row.Record
			if record, err = cmd.Result.Next(); err == nil {
				err = scanner.Scan(record, target)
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
