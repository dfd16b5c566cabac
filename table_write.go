package miniyt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Errors to test for with [errors.Is].
var (
	// ErrDuplicate says that a key, or a value of a unique index, is taken. SQL's errors match it too.
	ErrDuplicate error = yterrors.CodeUniqueKeyViolation
	// ErrNotFound says that [Table.Update] has found no row.
	ErrNotFound = errors.New("miniyt: no such row")
)

// Put writes rows: all of them or none, and at most 100,000. The columns that T lacks keep their values.
//
// It fails with [ErrDuplicate] if two rows would have one value of a unique index. In a transaction, the commit does.
func (t *Table[T]) Put(ctx context.Context, rows ...T) error {
	if t.table.Expiry != nil && len(t.codec.written)+len(t.codec.computed) < len(t.table.Schema.Columns) {
		// The columns that T lacks must not come back from a row that has expired.
		return t.atomically(ctx, func(t *Table[T]) error { return t.renew(ctx, rows) })
	}
	r := t.request()
	defer t.release(r)
	cells, boxed := r.cells[:], r.rows[:]
	if len(rows) != 1 {
		cells, boxed = t.codec.room(len(rows)), make([]any, len(rows))
	}
	if err := t.encode(cells, r, rows); err != nil {
		return err
	}
	return t.write(ctx, cells, boxed, &t.put)
}

func (t *Table[T]) encode(cells []row.Row, r *request[T], rows []T) error {
	for i := range rows {
		r.value = rows[i] // a pointer to a copy lets the caller's rows stay on its stack
		if err := t.codec.encode(&cells[i], &r.value); err != nil {
			return errs.Generic("Cannot write row %d to table %s: %w", i, t.Path(), err).With("row_index", int64(i))
		}
	}
	return nil
}

// encoded returns the cells of rows in new memory.
func (t *Table[T]) encoded(rows []T) ([]row.Row, error) {
	cells := t.codec.room(len(rows))
	return cells, t.encode(cells, new(request[T]), rows)
}

// write sends rows, by way of boxed, which is as long.
func (t *Table[T]) write(ctx context.Context, cells []row.Row, boxed []any, options *yt.InsertRowsOptions) error {
	for i := range cells {
		boxed[i] = &cells[i]
	}
	if slices.ContainsFunc(cells, t.codec.hasUntypedNull) {
		boxed[0] = client.Exact(cells[0])
	}
	if err := t.table.Expiry.CheckTimes(cells, t.codec.blank); err != nil {
		return err
	}
	t.table.Expiry.Wake()
	for {
		err := t.session.Rows().InsertRows(ctx, t.Path(), boxed, options)
		if err == nil || !errors.Is(err, yterrors.CodeUniqueIndexConflict) {
			return err
		}
		if !t.table.Expiry.FreeValues(ctx) {
			return client.Duplicate(err)
		}
	}
}

// atomically runs fn in the table's transaction, or else in one of its own.
func (t *Table[T]) atomically(ctx context.Context, fn func(*Table[T]) error) error {
	if t.session.Tx != nil {
		return fn(t)
	}
	return Transact(ctx, t.session.Client, func(tx yt.TabletTx) error { return fn(t.In(tx)) })
}

// present returns the rows that have the keys of some others.
func (t *Table[T]) present(ctx context.Context, cells []row.Row) ([]row.Row, error) {
	found, err := t.table.Lookup(ctx, &t.session, t.table.KeysOf(cells))
	if err != nil {
		return nil, err
	}
	return keyed.Collect(found, len(cells))
}

// renew writes rows over those that are there, and in place of those that have expired.
func (t *Table[T]) renew(ctx context.Context, rows []T) error {
	cells, err := t.encoded(rows)
	if err != nil {
		return err
	}
	if err := t.table.Expiry.Clear(ctx, &t.session, t.table.KeysOf(cells)); err != nil {
		return err
	}
	return t.write(ctx, cells, make([]any, len(cells)), &t.put)
}

// Insert adds rows, all of them or none. It fails with [ErrDuplicate] if a key or a value of a unique index is
// taken. To a queue it appends, as Put does.
func (t *Table[T]) Insert(ctx context.Context, rows ...T) error {
	if !t.table.Sorted() {
		return t.Put(ctx, rows...)
	}
	cells, err := t.encoded(rows)
	if err != nil {
		return err
	}
	if err := t.table.CheckDistinct(cells); err != nil {
		return err
	}
	if t.session.Tx != nil { // otherwise the commit is soon enough
		if err := t.checkUnique(ctx, cells); err != nil {
			return err
		}
	}
	return t.atomically(ctx, func(t *Table[T]) error {
		taken, err := t.present(ctx, cells)
		if err != nil {
			return err
		}
		if len(taken) > 0 {
			return t.table.ErrTaken(taken[0])
		}
		return t.write(ctx, cells, make([]any, len(cells)), nil)
	})
}

// checkUnique fails if a row has a value of a unique index that is taken.
func (t *Table[T]) checkUnique(ctx context.Context, rows []row.Row) error {
	for _, x := range t.table.Indexes {
		if x.Kind != index.Unique || !x.Named {
			continue
		}
		err := t.through(ctx, x.Name, func(ordered *keyed.Table) error { return ordered.CheckFree(ctx, &t.session, rows) })
		if errors.Is(err, ErrDuplicate) { // after any other error, as when the index has gone, the commit decides
			return err
		}
	}
	return nil
}

// Update reads the row of a key, lets change alter it, and writes it back, in one transaction. It fails with
// [ErrNotFound] if there is no such row, and with the error of change, which may be called again after a conflict.
func (t *Table[T]) Update(ctx context.Context, change func(*T) error, key ...any) error {
	return t.atomically(ctx, func(t *Table[T]) error { return t.update(ctx, change, key) })
}

func (t *Table[T]) update(ctx context.Context, change func(*T) error, key Key) error {
	value, found, err := t.Get(ctx, key...)
	if err != nil {
		return err
	}
	if !found {
		return errs.Generic("Table %s has no row with key %.400s: %w", t.Path(), fmt.Sprint(slices.Clone(key)), ErrNotFound)
	}
	before, after := t.request(), t.request()
	defer t.release(before)
	defer t.release(after)
	if err := t.encode(before.cells[:], before, []T{value}); err != nil {
		return err
	}
	if err := change(&value); err != nil {
		return err
	}
	if err := t.encode(after.cells[:], after, []T{value}); err != nil {
		return err
	}
	if !t.table.SameKey(before.cells[0], after.cells[0]) {
		return errs.Generic("Update cannot change the key of a row of table %s: delete it and insert another", t.Path())
	}
	return t.write(ctx, after.cells[:], after.rows[:], &t.put)
}

// Delete deletes the row that has a key, if there is one.
func (t *Table[T]) Delete(ctx context.Context, key ...any) error {
	r, err := t.keyRequest(t.key, key)
	if err != nil {
		return err
	}
	defer t.release(r)
	return t.session.Rows().DeleteRows(ctx, t.Path(), r.rows[:], nil)
}

// DeleteRange deletes the rows of [Table.Range], and returns how many they were. Outside a transaction it commits
// 10,000 at a time, so it suits a range of any size, and a failure may leave the later rows.
func (t *Table[T]) DeleteRange(ctx context.Context, from, to Key) (deleted int64, _ error) {
	const step = 10_000
	r, err := t.rangeOf(t.table, from, to, false)
	for more := true; more && err == nil; {
		var rows []row.Row
		err = t.atomically(ctx, func(t *Table[T]) error {
			found, err := t.table.Scan(ctx, &t.session, r)
			if err != nil {
				return err
			}
			if rows, err = keyed.Collect(found, step); err != nil {
				return err
			}
			return t.session.Tx.DeleteRows(ctx, t.Path(), t.table.KeysOf(rows), nil)
		})
		if more = len(rows) == step; more {
			r = r.Beyond(t.table.KeyOf(rows[step-1]))
		}
		if err == nil {
			deleted += int64(len(rows))
		}
	}
	return deleted, err
}
