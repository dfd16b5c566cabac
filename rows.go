package miniyt

import (
	"context"
	"errors"
	"iter"
	"reflect"

	"github.com/miniyt/miniyt/internal/keyed"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// WriteRows replaces the rows of a static table, or adds to them if the path has the attribute
// append. Pass a slice as slices.Values(rows). The rows stream, and are stored all or none.
//
// A missing table is created, with its parents, in the same transaction. If T is a struct, the
// table gets the schema that [schema.Infer] finds for it; an existing table keeps its own.
func WriteRows[T any](ctx context.Context, c yt.TableWriterClient, path ypath.YPath, rows iter.Seq[T]) error {
	exists, err := c.NodeExists(ctx, path, nil)
	if err != nil {
		return err
	}
	if exists {
		return writeAll(ctx, c, path, rows)
	}
	tx, err := c.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Abort() //nolint:errcheck // After a commit it has nothing to do, and otherwise the first error says more.
	options := []yt.CreateTableOption{yt.WithRecursive()}
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		options = append(options, yt.WithInferredSchema(reflect.New(t).Interface()))
	}
	if _, err := yt.CreateTable(ctx, tx, path.YPath(), options...); err != nil {
		return err
	}
	if err := writeAll(ctx, tx, path, rows); err != nil {
		return err
	}
	return tx.Commit()
}

func writeAll[T any](ctx context.Context, c yt.TableClient, path ypath.YPath, rows iter.Seq[T]) (err error) {
	w, err := c.WriteTable(ctx, path, nil)
	if err != nil {
		return err
	}
	defer func() {
		if undone := w.Rollback(); undone != nil {
			err = errors.Join(err, undone)
		}
	}()
	var value T // passed by address, so that no row is boxed
	for value = range rows {
		if err := w.Write(&value); err != nil {
			return err
		}
	}
	return w.Commit()
}

// ReadRows yields the columns and ranges of a table that the path selects. Each loop over it reads
// the table anew, as it is when the loop starts: a dynamic one with its unflushed rows. An error ends the sequence.
func ReadRows[T any](ctx context.Context, c yt.TableClient, path ypath.YPath) iter.Seq2[T, error] {
	return scanAll[T](func() (rowScanner, error) { return keyed.ReadPath(ctx, c, path) })
}

// rowScanner is what a table's reader and the rows of a query share.
type rowScanner interface {
	Next() bool
	Scan(value any) error
	Err() error
	Close() error
}

// scanAll yields the rows of the reader that open returns, and closes it however the loop ends.
func scanAll[T any](open func() (rowScanner, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var value, zero T
		r, err := open()
		if err != nil {
			yield(zero, err)
			return
		}
		defer r.Close()
		for r.Next() {
			if err := r.Scan(&value); err != nil {
				yield(zero, err)
				return
			}
			if !yield(value, nil) {
				return
			}
		}
		if err := r.Err(); err != nil {
			yield(zero, err)
		}
	}
}
