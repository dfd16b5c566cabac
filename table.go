package miniyt

import (
	"context"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/rowcodec"
	"github.com/miniyt/miniyt/internal/typecheck"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Table is a dynamic table whose rows are values of the struct T. Its fields are columns, named by
// their `yson` tags, and those tagged "key" are the key, in order. With no key the table is ordered:
// a queue, which Put appends to.
//
// It uses only the methods of [yt.Client], so it works the same against a real cluster. It is safe for
// concurrent use.
type Table[T any] struct {
	*tableInfo
	client yt.Client
	rows   yt.TabletClient // client, or a transaction
	inTx   bool
}

type tableInfo struct {
	path     ypath.Path
	key      []string // the columns that a caller gives to name a row
	order    []string // the columns that order the rows: computed or system ones too
	unsigned []int    // the places in order of the unsigned columns
	queries  sync.Map // rangeShape to the text of its query
	requests sync.Pool
}

// OpenTable returns a table that exists, as it is. T may have only some of its columns, but then Put
// writes null to the others. See also [EnsureTable].
func OpenTable[T any](ctx context.Context, c yt.Client, path ypath.Path) (*Table[T], error) {
	state, err := readTableState(ctx, c, path)
	if err != nil {
		return nil, err
	}
	return newTable[T](c, path, state.Schema), nil
}

func newTable[T any](c yt.Client, path ypath.Path, s schema.Schema) *Table[T] {
	info := &tableInfo{path: path, order: s.KeyColumns()}
	for i, column := range s.Columns[:s.KeyCount()] {
		if typecheck.Kind(column.LogicalType()) == row.KindUint64 {
			info.unsigned = append(info.unsigned, i)
		}
		if column.Expression == "" {
			info.key = append(info.key, column.Name)
		}
	}
	if len(info.order) == 0 {
		info.order = []string{"$tablet_index", "$row_index"}
	}
	return &Table[T]{tableInfo: info, client: c, rows: c}
}

// Path returns the path of the table.
func (t *Table[T]) Path() ypath.Path { return t.path }

// In returns the same table inside a transaction, such as that of [Transact].
//
// A tablet transaction does not read its own writes: Get and Range see the table as it was when the
// transaction began, even after a Put.
func (t *Table[T]) In(tx yt.TabletTx) *Table[T] {
	return &Table[T]{tableInfo: t.tableInfo, client: t.client, rows: tx, inTx: true}
}

// Put writes whole rows: all of them or none, and at most 100,000.
func (t *Table[T]) Put(ctx context.Context, rows ...T) error {
	if len(rows) == 1 {
		r := t.request()
		defer t.release(r)
		r.value = rows[0]
		return t.rows.InsertRows(ctx, t.path, r.values[:], nil)
	}
	// Pointers into a copy let the caller's rows stay on its stack.
	copies, boxed := slices.Clone(rows), make([]any, len(rows))
	for i := range copies {
		boxed[i] = &copies[i]
	}
	return t.rows.InsertRows(ctx, t.path, boxed, nil)
}

// request is the reusable memory of a call that names one row.
type request[T any] struct {
	key          row.Row
	value        T
	keys, values [1]any // hold &key and &value
}

func (t *Table[T]) request() *request[T] {
	r, _ := t.requests.Get().(*request[T])
	if r == nil {
		r = &request[T]{key: make(row.Row, len(t.key))}
		r.keys[0], r.values[0] = &r.key, &r.value
	}
	return r
}

func (t *Table[T]) release(r *request[T]) {
	r.value = *new(T)
	t.requests.Put(r)
}

// newRequest returns a request for a key, for the caller to release.
func (t *Table[T]) newRequest(key []any) (*request[T], error) {
	if len(key) != len(t.key) {
		return nil, errs.Generic("The key of table %s is %q, but %d values were given", t.path, t.key, len(key))
	}
	r := t.request()
	for i, name := range t.key {
		value, err := rowcodec.ToValue(key[i])
		if err != nil {
			return nil, errs.Generic("Cannot encode key column %q: %w", name, err)
		}
		r.key[i] = row.Cell{Name: name, Value: value}
	}
	return r, nil
}

// Get returns the row that has a key, which is a value for each key column.
func (t *Table[T]) Get(ctx context.Context, key ...any) (value T, found bool, err error) {
	r, err := t.newRequest(key)
	if err != nil {
		return value, false, err
	}
	defer t.release(r)
	reader, err := t.rows.LookupRows(ctx, t.path, r.keys[:], nil)
	if err != nil {
		return value, false, err
	}
	defer func() { _ = reader.Close() }() // Err has reported whatever matters
	for reader.Next() {
		if err := reader.Scan(&r.value); err != nil {
			return value, false, err
		}
		value, found = r.value, true
	}
	return value, found, reader.Err()
}

// Delete deletes the row that has a key, if there is one.
func (t *Table[T]) Delete(ctx context.Context, key ...any) error {
	r, err := t.newRequest(key)
	if err != nil {
		return err
	}
	defer t.release(r)
	return t.rows.DeleteRows(ctx, t.path, r.keys[:], nil)
}
