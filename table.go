package miniyt

import (
	"context"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Table is a dynamic table whose rows are values of the struct T. Its fields are columns, named by
// their `yson` tags, and those tagged "key" are the key, in order. With no key the table is ordered:
// a queue, which Put appends to.
//
// It uses only the methods of [yt.Client], so it works the same against a real cluster. It is safe for
// concurrent use.
type Table[T any] struct {
	*tableInfo
	session keyed.Session
}

// tableInfo is what the handles of a table in all transactions share.
type tableInfo struct {
	table    *keyed.Table
	codec    tableCodec
	key      []schema.Column // the columns that a caller gives to name a row
	put      yt.InsertRowsOptions
	requests sync.Pool
}

// OpenTable returns a table that exists, as it is. T may have only some of its columns, but no
// others. See also [EnsureTable].
func OpenTable[T any](ctx context.Context, c yt.Client, path ypath.Path) (*Table[T], error) {
	table, err := keyed.Open(ctx, c, path)
	if err != nil {
		return nil, err
	}
	codec, err := newTableCodec[T](table.Schema)
	if err != nil {
		return nil, err
	}
	if name := codec.values.Lacking(); name != "" {
		return nil, yterrors.Errorf(yterrors.CodeIncompatibleSchemas, "Table %s does not match the struct: it has no column %q", path, name)
	}
	if err := codec.findNullKeys(ctx, c, path); err != nil {
		return nil, err
	}
	info := &tableInfo{table: table, codec: codec}
	if table.Sorted() {
		// Always, since the table may gain a column while this handle is in use.
		info.put.Update = new(true)
	}
	for _, column := range table.Order {
		if table.Sorted() && column.Expression == "" {
			info.key = append(info.key, column)
		}
	}
	return &Table[T]{tableInfo: info, session: keyed.Session{Client: c}}, nil
}

// Path returns the path of the table.
func (t *Table[T]) Path() ypath.Path { return t.table.Path }

// In returns the same table inside a transaction, such as that of [Transact].
//
// Get and the ranges see the table as it was when the transaction began, with the rows that it has
// written and deleted since, through this handle or any other.
func (t *Table[T]) In(tx yt.TabletTx) *Table[T] {
	return &Table[T]{tableInfo: t.tableInfo, session: t.table.Join(t.session.Client, tx)}
}

// request is the reusable memory of a call that names one row.
type request[T any] struct {
	value T
	cells [1]row.Row // the row or its key
	rows  [1]any     // holds &cells[0]
}

func (t *Table[T]) request() *request[T] {
	r, _ := t.requests.Get().(*request[T])
	if r == nil {
		r = &request[T]{}
	}
	return r
}

func (t *Table[T]) release(r *request[T]) {
	r.value = *new(T)
	t.requests.Put(r)
}

// keyRequest returns a request for a key in some columns, for the caller to release.
func (t *Table[T]) keyRequest(columns []schema.Column, key []any) (_ *request[T], err error) {
	r := t.request()
	r.cells[0], err = t.nameKey(r.cells[0][:0], columns, key)
	r.rows[0] = &r.cells[0]
	return r, err
}

// nameKey appends a cell for each value of a key.
func (t *tableInfo) nameKey(cells row.Row, columns []schema.Column, key []any) (row.Row, error) {
	if len(key) != len(columns) {
		names := row.ColumnNames(&schema.Schema{Columns: columns})
		return nil, errs.Generic("The key of table %s is %q, but %d values were given", t.table.Path, names, len(key))
	}
	for i := range columns {
		value, err := t.codec.keyValue(&columns[i], key[i], false)
		if err != nil {
			return nil, err
		}
		cells = append(cells, row.Cell{Name: columns[i].Name, Value: value})
	}
	return cells, nil
}

// Get returns the row that has a key, which is a value for each key column.
func (t *Table[T]) Get(ctx context.Context, key ...any) (value T, found bool, err error) {
	r, err := t.keyRequest(t.key, key)
	if err != nil {
		return value, false, err
	}
	defer t.release(r)
	reader, err := t.table.Lookup(ctx, &t.session, r.rows[:])
	if err != nil {
		return value, false, err
	}
	return t.first(reader, r)
}

// first returns the first of some rows, and closes them.
func (t *Table[T]) first(reader keyed.Rows, r *request[T]) (value T, found bool, _ error) {
	defer func() { _ = reader.Close() }() // Err has reported whatever matters
	if !reader.Next() {
		return value, false, reader.Err()
	}
	if err := t.codec.decode(reader, &r.value); err != nil {
		return value, false, err
	}
	return r.value, true, nil
}

// GetMany returns the rows that have some keys, in the order of the keys. It leaves out those that have no row.
func (t *Table[T]) GetMany(ctx context.Context, keys ...Key) (rows []T, err error) {
	named := make([]any, len(keys))
	for i, key := range keys {
		cells, err := t.nameKey(nil, t.key, key)
		if err != nil {
			return nil, err
		}
		named[i] = &cells
	}
	reader, err := t.table.Lookup(ctx, &t.session, named)
	if err != nil {
		return nil, err
	}
	_, err = each(decodedRows{reader, &t.codec}, func(value T) (bool, error) {
		rows = append(rows, value)
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}
