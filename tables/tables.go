// Package tables gives a program the dynamic tables of YTsaurus on their own, in memory: sorted and
// ordered tables with typed columns, changed together in transactions with snapshot isolation.
//
// Its tables have no names, owners or tablets, and keep no history. For those, and for queries and
// durability, use package miniyt.
package tables

import (
	"context"
	"errors"
	"io"
	"iter"
	"reflect"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Store holds tables. It is safe for concurrent use, and its errors have the codes of package yterrors.
type Store struct {
	store   *store.Store
	manager *dynamic.Manager
	created atomic.Int64
}

// New returns an empty store.
func New() *Store {
	s := store.New()
	return &Store{store: s, manager: dynamic.NewManager(s, nil, budget.New(budget.Default))}
}

// Close refuses any further change.
func (s *Store) Close() error {
	s.manager.Close()
	return s.store.Close()
}

// Table is a table of a [Store].
type Table struct {
	id    guid.GUID
	codec *rowcodec.Codec // of any type
}

// Create makes a table: a sorted one if the schema has key columns, and else an ordered one.
func (s *Store) Create(columns schema.Schema) (Table, error) {
	columns.UniqueKeys = columns.KeyCount() > 0
	format, err := dynamic.NewFormat(columns)
	if err != nil {
		return Table{}, err
	}
	spec := dynamic.Spec{ID: guid.New(), Path: "#" + strconv.FormatInt(s.created.Add(1), 10), Format: format}
	place := &dynamic.Placement{Path: spec.Path, Settings: dynamic.DefaultSettings(), Cells: make([]guid.GUID, 1)}
	place.Settings.MinTTL = 0
	return Table{spec.ID, rowcodec.NewCodec(reflect.TypeFor[any](), new(columns.Normalize()))}, s.store.Update(func(txn *store.Txn) error {
		t, err := dynamic.Create(txn, spec)
		if err != nil {
			return err
		}
		return s.manager.Transit(txn, t, dynamic.Span{}, dynamic.Mount, place)
	})
}

// Tx is a transaction. It reads sorted tables as they were when it began, and never its own writes. A
// row or a key is a struct with `yson` tags, or a map.
type Tx struct {
	store *Store
	tx    *dynamic.Tx
}

// Update runs fn in a transaction, and commits unless fn fails or panics. The commit fails with code
// 1700 if another has changed one of its rows meanwhile. It takes 100,000 rows and a minute at most.
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	tx, err := s.manager.Start(dynamic.TxOptions{Timeout: time.Hour})
	if err != nil {
		return err
	}
	defer tx.Abort()
	if err := fn(&Tx{s, tx}); err != nil {
		return err
	}
	_, err = tx.Commit(ctx, nil)
	return err
}

func (tx *Tx) view(t Table) (*dynamic.View, error) {
	v, found := dynamic.Open(tx.store.store.View(), t.id)
	if !found {
		return nil, yterrors.Errorf(yterrors.CodeResolveError, "The table is not one of this store's")
	}
	v.At = tx.tx.ReadsAt()
	return &v, nil
}

func (tx *Tx) write(t Table, fill func(*dynamic.Batch) error) error {
	v, err := tx.view(t)
	if err != nil {
		return err
	}
	return tx.tx.Write(v.Table, fill)
}

// Put writes whole rows to a sorted table, or appends them to an ordered one. A value that does not fit
// its column fails the commit.
func (tx *Tx) Put(t Table, rows ...any) error {
	return tx.write(t, func(b *dynamic.Batch) error {
		return b.Insert(rowcodec.TypedSource(t.codec, rows), dynamic.InsertMode{})
	})
}

// Delete deletes the rows of a sorted table that have these keys.
func (tx *Tx) Delete(t Table, keys ...any) error {
	return tx.write(t, func(b *dynamic.Batch) error { return b.Delete(rowcodec.TypedSource(t.codec, keys)) })
}

// Get decodes the row of a sorted table that has a key into target, and reports whether there is one.
func (tx *Tx) Get(t Table, key, target any) (found bool, err error) {
	v, err := tx.view(t)
	if err != nil {
		return false, err
	}
	record, err := v.Get(rowcodec.TypedSource(t.codec, []any{key}))
	if record == nil {
		return false, err
	}
	codec := t.codec
	if pointer := reflect.TypeOf(target); pointer != nil && pointer.Kind() == reflect.Pointer {
		codec = codec.For(pointer.Elem())
	}
	return true, codec.ScanRecord(rowcodec.NewScanner(v.Schema()), &row.Record{Row: record}, target)
}

// Rows yields the rows of a table, by key or in the order of their commits. An error ends the sequence.
func Rows[T any](ctx context.Context, tx *Tx, t Table) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var value, zero T
		rows, err := tx.scan(ctx, t)
		if err != nil {
			yield(zero, err)
			return
		}
		defer func() { _ = rows.Close() }() // it cannot fail
		codec := t.codec.For(reflect.TypeFor[T]())
		for scanner := rowcodec.NewScanner(rows.Schema()); err == nil; {
			var record *row.Record
			if record, err = rows.Next(); err == nil {
				err = codec.ScanRecord(scanner, record, &value)
			}
			if err == nil && !yield(value, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(zero, err)
		}
	}
}

func (tx *Tx) scan(ctx context.Context, t Table) (row.Stream, error) {
	v, err := tx.view(t)
	if err != nil {
		return nil, err
	}
	req, names := &scan.Request{Splits: 1}, []string{}
	for _, c := range v.Schema().Columns {
		req.Columns, names = append(req.Columns, row.Column{Name: c.Name, Kind: row.KindAny}), append(names, c.Name)
	}
	splits, err := v.Scan(ctx, req)
	if err != nil {
		return nil, err
	}
	return row.Unbatch(splits[0], names, v.Schema()), nil
}
