package yt

import (
	"context"
	"maps"
	"reflect"

	"github.com/miniyt/miniyt/internal/base/seal"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// CreateTableOption adjusts how [CreateTable] creates a table.
type CreateTableOption func(*CreateNodeOptions) error

// WithAttributes gives the table more attributes.
func WithAttributes(attributes map[string]any) CreateTableOption {
	return func(o *CreateNodeOptions) error {
		maps.Copy(o.Attributes, attributes)
		return nil
	}
}

// WithSchema gives the table a schema.
func WithSchema(s schema.Schema) CreateTableOption {
	return WithAttributes(map[string]any{"schema": s})
}

// WithInferredSchema gives the table the schema that [schema.Infer] finds for a struct.
func WithInferredSchema(row any) CreateTableOption {
	return func(o *CreateNodeOptions) (err error) {
		o.Attributes["schema"], err = schema.Infer(row)
		return err
	}
}

// WithForce replaces whatever node is at the path.
func WithForce() CreateTableOption {
	return func(o *CreateNodeOptions) error {
		o.Force = true
		return nil
	}
}

// WithRecursive creates the table's missing parents.
func WithRecursive() CreateTableOption {
	return func(o *CreateNodeOptions) error {
		o.Recursive = true
		return nil
	}
}

// CreateTable creates an empty table.
func CreateTable(ctx context.Context, c CypressClient, path ypath.Path, options ...CreateTableOption) (NodeID, error) {
	create := CreateNodeOptions{Attributes: map[string]any{}}
	for _, option := range options {
		if err := option(&create); err != nil {
			return NodeID{}, err
		}
	}
	return c.CreateNode(ctx, path, NodeTable, &create)
}

// TableWriterClient is what [WriteTable] needs: a [Client] or a [Tx].
type TableWriterClient interface {
	CypressClient
	TableClient
	// BeginTx starts a transaction, nested if the receiver is one.
	BeginTx(ctx context.Context, options *StartTxOptions) (Tx, error)
}

// WriteTableOption adjusts how [WriteTable] writes.
type WriteTableOption interface {
	apply(*creatingWriter)
}

type writeOption func(*creatingWriter)

func (f writeOption) apply(w *creatingWriter) { f(w) }

// WithCreateOptions says how to create the table.
func WithCreateOptions(options ...CreateTableOption) WriteTableOption {
	return writeOption(func(w *creatingWriter) { w.create = append(w.create, options...) })
}

// WithExistingTable writes to a table that exists, instead of creating one.
func WithExistingTable() WriteTableOption {
	return writeOption(func(w *creatingWriter) { w.existing = true })
}

// WithAppend adds to the table's rows instead of replacing them.
func WithAppend() WriteTableOption {
	return writeOption(func(w *creatingWriter) { w.path.SetAppend() })
}

// WithTableWriterConfig sets [WriteTableOptions.TableWriter].
func WithTableWriterConfig(config map[string]any) WriteTableOption {
	return writeOption(func(w *creatingWriter) { w.options.TableWriter = config })
}

// WriteTable creates a table and writes it, in a transaction of its own, so the table appears only
// with all its rows. If the first row is a struct, its type gives the schema, unless an option does.
func WriteTable(ctx context.Context, c TableWriterClient, path ypath.Path, options ...WriteTableOption) (TableWriter, error) {
	w := &creatingWriter{ctx: ctx, path: path.Rich()}
	for _, option := range options {
		if option != nil {
			option.apply(w)
		}
	}
	if w.existing {
		return c.WriteTable(ctx, w.path, &w.options)
	}
	var err error
	if w.tx, err = c.BeginTx(ctx, nil); err != nil {
		return nil, err
	}
	return w, nil
}

// creatingWriter creates its table when it has seen the first row.
type creatingWriter struct {
	seal.Mark
	ctx      context.Context
	path     *ypath.Rich
	create   []CreateTableOption
	options  WriteTableOptions
	existing bool

	tx   Tx
	rows TableWriter // nil before the table exists
	err  error       // set once the write is over
}

func (w *creatingWriter) start(first any) (err error) {
	create := w.create
	if reflect.Indirect(reflect.ValueOf(first)).Kind() == reflect.Struct {
		create = append([]CreateTableOption{WithInferredSchema(first)}, create...)
	}
	if _, err := CreateTable(w.ctx, w.tx, w.path.Path, create...); err != nil {
		return err
	}
	w.rows, err = w.tx.WriteTable(w.ctx, w.path, &w.options)
	return err
}

// step runs the next step of the write, and gives the write up if that fails.
func (w *creatingWriter) step(first any, do func() error) error {
	if w.err != nil {
		return w.err
	}
	var err error
	if w.rows == nil {
		err = w.start(first)
	}
	if err == nil {
		err = do()
	}
	if err != nil {
		_ = w.Rollback() // the first error says more
		w.err = err
	}
	return err
}

func (w *creatingWriter) Write(row any) error {
	return w.step(row, func() error { return w.rows.Write(row) })
}

func (w *creatingWriter) Commit() error {
	return w.step(nil, func() error {
		if err := w.rows.Commit(); err != nil {
			return err
		}
		if err := w.tx.Commit(); err != nil {
			return err
		}
		w.err = yterrors.Errorf(yterrors.CodeGeneric, "The table writer is committed")
		return nil
	})
}

func (w *creatingWriter) Rollback() error {
	if w.err != nil {
		return nil
	}
	w.err = yterrors.Errorf(yterrors.CodeCanceled, "The table writer is rolled back")
	if w.rows != nil {
		_ = w.rows.Rollback() // aborting the transaction undoes the write in any case
	}
	return w.tx.Abort()
}
