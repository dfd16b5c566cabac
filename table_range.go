package miniyt

import (
	"context"
	"errors"
	"iter"

	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Key is the values of a table's key columns, or of the first few. The key of an ordered table is
// the index of a tablet and that of a row.
type Key []any

// View is the rows of a [Table] in another order: that of an index, or backwards. Its keys are the values of
// the index's columns, and after them, unless it is unique, those of the table's key. It is in the transaction
// of its table, if that is in one.
type View[T any] struct {
	of      *Table[T]
	index   *string // nil for the table's own key
	reverse bool
}

// By returns the table in the order of an index. One that does not exist fails each read.
func (t *Table[T]) By(index string) View[T] { return View[T]{of: t, index: &index} }

// Reverse returns the table from its last row to its first.
func (t *Table[T]) Reverse() View[T] { return View[T]{of: t, reverse: true} }

// Reverse returns the same rows in the opposite order. The bounds of a range stay as they are: from is the lower.
func (v View[T]) Reverse() View[T] {
	v.reverse = !v.reverse
	return v
}

// All yields every row in key order. See [Table.Range].
func (t *Table[T]) All(ctx context.Context) iter.Seq2[T, error] { return t.Range(ctx, nil, nil) }

// Range yields the rows from one key up to, and without, another, in key order. An empty key is no
// limit. An error ends the sequence.
//
// The rows of a sorted table are one snapshot, however many they are, so the loop may write to the table.
// A dialled loop fails if it outlasts the snapshot: a real cluster keeps one for the table's retention,
// and a miniyt server for at least 30 minutes.
func (t *Table[T]) Range(ctx context.Context, from, to Key) iter.Seq2[T, error] {
	return View[T]{of: t}.Range(ctx, from, to)
}

// Prefix yields the rows whose keys start with these values. See [Table.Range].
func (t *Table[T]) Prefix(ctx context.Context, prefix ...any) iter.Seq2[T, error] {
	return View[T]{of: t}.Prefix(ctx, prefix...)
}

// Count returns how many rows have keys that start with these values, or with none how many there are. It reads them all.
func (t *Table[T]) Count(ctx context.Context, prefix ...any) (int64, error) {
	return View[T]{of: t}.Count(ctx, prefix...)
}

// All is [Table.All] in the order of the view.
func (v View[T]) All(ctx context.Context) iter.Seq2[T, error] { return v.Range(ctx, nil, nil) }

// Range is [Table.Range] in the order of the view.
func (v View[T]) Range(ctx context.Context, from, to Key) iter.Seq2[T, error] {
	return v.scan(ctx, from, to, false)
}

// Prefix is [Table.Prefix] in the order of the view.
func (v View[T]) Prefix(ctx context.Context, prefix ...any) iter.Seq2[T, error] {
	return v.scan(ctx, prefix, prefix, true)
}

// Count is [Table.Count] for the keys of the view.
func (v View[T]) Count(ctx context.Context, prefix ...any) (count int64, err error) {
	err = v.within(ctx, prefix, prefix, true, func(table *keyed.Table, r keyed.Range) (err error) {
		count, err = table.Count(ctx, &v.of.session, r)
		return err
	})
	return count, err
}

// Get returns the row that has a value for each column of a unique index. In any other view, it returns the first
// row whose key starts with the values.
func (v View[T]) Get(ctx context.Context, key ...any) (value T, found bool, err error) {
	t := v.of
	err = v.use(ctx, func(table *keyed.Table) error {
		columns := table.Order
		if x := table.Index(); x == nil || x.Kind != index.Unique {
			columns = columns[:min(max(len(key), 1), len(columns))]
		}
		r, err := t.keyRequest(columns, key)
		if err != nil {
			return err
		}
		defer t.release(r)
		rows, err := table.First(ctx, &t.session, r.cells[0], v.reverse)
		if err != nil {
			return err
		}
		value, found, err = t.first(rows, r)
		return err
	})
	return value, found, err
}

func (v View[T]) scan(ctx context.Context, from, to Key, through bool) iter.Seq2[T, error] {
	return scanAll[T](func() (rowScanner, error) {
		var rows keyed.Rows
		err := v.within(ctx, from, to, through, func(table *keyed.Table, r keyed.Range) (err error) {
			rows, err = table.Scan(ctx, &v.of.session, r)
			return err
		})
		return decodedRows{rows, &v.of.codec}, err
	})
}

// within calls read with the table in the order of the view, and a range of it.
func (v View[T]) within(ctx context.Context, from, to Key, through bool, read func(*keyed.Table, keyed.Range) error) error {
	return v.use(ctx, func(table *keyed.Table) error {
		r, err := v.of.rangeOf(table, from, to, through)
		if err != nil {
			return err
		}
		r.Reverse = v.reverse
		return read(table, r)
	})
}

func (v View[T]) use(ctx context.Context, read func(*keyed.Table) error) error {
	if v.index == nil {
		return read(v.of.table)
	}
	return v.of.through(ctx, *v.index, read)
}

// through calls read with the table in the order of an index, and once more if that has been made anew.
func (t *Table[T]) through(ctx context.Context, name string, read func(*keyed.Table) error) error {
	for again := false; ; again = true {
		ordered, err := t.table.By(ctx, t.session.Client, name)
		if err != nil {
			return err
		}
		if err = read(ordered); err == nil || again || !errors.Is(err, yterrors.CodeResolveError) {
			return err
		}
		t.table.Forget(name)
	}
}

func (t *tableInfo) rangeOf(table *keyed.Table, from, to Key, through bool) (r keyed.Range, err error) {
	r.Through = through
	if r.From, err = t.bound(table, from, !through); err != nil {
		return r, err
	}
	r.To, err = t.bound(table, to, !through)
	return r, err
}

func (t *tableInfo) bound(table *keyed.Table, key Key, ordered bool) (values []row.Value, err error) {
	if err := table.CheckBound(len(key)); err != nil {
		return nil, err
	}
	values = make([]row.Value, len(key))
	for i := range key {
		values[i], err = t.codec.keyValue(&table.Order[i], key[i], ordered)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// decodedRows scans by a table's codec.
type decodedRows struct {
	keyed.Rows
	codec *tableCodec
}

func (d decodedRows) Scan(target any) error { return d.codec.decode(d.Rows, target) }
