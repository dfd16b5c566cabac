package miniyt

import (
	"context"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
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
	client  yt.Client
	rows    yt.TabletClient // client, or tx
	tx      yt.TabletTx     // nil outside a transaction
	journal *client.Journal // of tx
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
	codec, err := newTableCodec[T](path, table.Schema)
	if err != nil {
		return nil, err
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
	return &Table[T]{tableInfo: info, client: c, rows: c}, nil
}

// Path returns the path of the table.
func (t *Table[T]) Path() ypath.Path { return t.table.Path }

// In returns the same table inside a transaction, such as that of [Transact].
//
// Get and the ranges see the table as it was when the transaction began, with the rows that it has
// written and deleted since, through this handle or any other.
func (t *Table[T]) In(tx yt.TabletTx) *Table[T] {
	return &Table[T]{tableInfo: t.tableInfo, client: t.client, rows: tx, tx: tx, journal: t.table.Join(tx)}
}

// Put writes rows: all of them or none, and at most 100,000. The columns that T lacks keep their values.
func (t *Table[T]) Put(ctx context.Context, rows ...T) error {
	r := t.request()
	defer t.release(r)
	cells, boxed := r.cells[:], r.rows[:]
	if len(rows) != 1 {
		cells, boxed = make([]row.Row, len(rows)), make([]any, len(rows))
		memory := make(row.Row, len(rows)*len(t.codec.written))
		for i := range cells {
			cells[i], memory = memory[:0:len(t.codec.written)], memory[len(t.codec.written):]
		}
	}
	exact := false
	for i := range rows {
		r.value = rows[i] // a pointer to a copy lets the caller's rows stay on its stack
		if err := t.codec.encode(&cells[i], &r.value); err != nil {
			return errs.Generic("Cannot write row %d to table %s: %w", i, t.Path(), err).With("row_index", int64(i))
		}
		boxed[i] = &cells[i]
		exact = exact || t.codec.hasUntypedNull(cells[i])
	}
	if exact {
		boxed[0] = client.Exact(cells[0])
	}
	return t.rows.InsertRows(ctx, t.Path(), boxed, &t.put)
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

// keyRequest returns a request for a key, for the caller to release.
func (t *Table[T]) keyRequest(key []any) (*request[T], error) {
	if len(key) != len(t.key) {
		names := row.ColumnNames(&schema.Schema{Columns: t.key})
		return nil, errs.Generic("The key of table %s is %q, but %d values were given", t.Path(), names, len(key))
	}
	r := t.request()
	cells := r.cells[0][:0]
	for i := range t.key {
		value, err := t.codec.keyValue(&t.key[i], key[i], false)
		if err != nil {
			return nil, err
		}
		cells = append(cells, row.Cell{Name: t.key[i].Name, Value: value})
	}
	r.cells[0], r.rows[0] = cells, &r.cells[0]
	return r, nil
}

// Get returns the row that has a key, which is a value for each key column.
func (t *Table[T]) Get(ctx context.Context, key ...any) (value T, found bool, err error) {
	r, err := t.keyRequest(key)
	if err != nil {
		return value, false, err
	}
	defer t.release(r)
	var reader keyed.Rows
	reader, err = t.rows.LookupRows(ctx, t.Path(), r.rows[:], nil)
	if err == nil && t.tx != nil {
		reader, err = t.table.AmendLookup(t.journal, r.cells[0], reader)
	}
	if err != nil {
		return value, false, err
	}
	defer func() { _ = reader.Close() }() // Err has reported whatever matters
	for reader.Next() {
		if err := t.codec.decode(reader, &r.value); err != nil {
			return value, false, err
		}
		value, found = r.value, true
	}
	return value, found, reader.Err()
}

// Delete deletes the row that has a key, if there is one.
func (t *Table[T]) Delete(ctx context.Context, key ...any) error {
	r, err := t.keyRequest(key)
	if err != nil {
		return err
	}
	defer t.release(r)
	return t.rows.DeleteRows(ctx, t.Path(), r.rows[:], nil)
}
