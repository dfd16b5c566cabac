package main

import (
	"context"
	"errors"
	"iter"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt"
)

var openers = map[string]func(dir string, s shape) (store, error){harness.Ours: openOurs, "pebble": openPebble, "SQLite": openSQLite}

type integerRow struct {
	ID    int64  `yson:"id,key"`
	Count int64  `yson:"count"`
	Text  string `yson:"text"`
}

type compositeRow struct {
	Owner string `yson:"owner,key"`
	ID    int64  `yson:"id,key"`
	Count int64  `yson:"count"`
	Text  string `yson:"text"`
}

type integerKey struct {
	ID int64 `yson:"id"`
}

type compositeKey struct {
	Owner string `yson:"owner"`
	ID    int64  `yson:"id"`
}

// ours is a typed table, with what differs between the two kinds of row.
type ours[T any] struct {
	client miniyt.Client
	table  *miniyt.Table[T]
	rowOf  func(record) T
	back   func(T) record
	keyOf  func(key) []any
	// namedKey is a key for DeleteRows, which takes many at once.
	namedKey func(key) any
	group    func(*miniyt.Table[T], key) iter.Seq2[T, error]
}

var ctx = context.Background()

func openOurs(dir string, s shape) (store, error) {
	if s.Composite {
		return open(dir, ours[compositeRow]{
			rowOf:    func(r record) compositeRow { return compositeRow{r.Owner, r.ID, r.Count, r.Text} },
			back:     func(r compositeRow) record { return record{key{r.Owner, r.ID}, r.Count, r.Text} },
			keyOf:    func(k key) []any { return []any{k.Owner, k.ID} },
			namedKey: func(k key) any { return &compositeKey{k.Owner, k.ID} },
			group: func(t *miniyt.Table[compositeRow], k key) iter.Seq2[compositeRow, error] {
				return t.Prefix(ctx, k.Owner)
			},
		})
	}
	return open(dir, ours[integerRow]{
		rowOf:    func(r record) integerRow { return integerRow{r.ID, r.Count, r.Text} },
		back:     func(r integerRow) record { return record{key{ID: r.ID}, r.Count, r.Text} },
		keyOf:    func(k key) []any { return []any{k.ID} },
		namedKey: func(k key) any { return &integerKey{k.ID} },
		group: func(t *miniyt.Table[integerRow], k key) iter.Seq2[integerRow, error] {
			return t.Range(ctx, miniyt.Key{k.ID}, miniyt.Key{k.ID + groupRows})
		},
	})
}

func open[T any](dir string, s ours[T]) (_ store, err error) {
	if s.client, err = miniyt.Open(miniyt.Dir(dir), miniyt.MemoryBudget(budget)); err != nil {
		return nil, err
	}
	s.table, err = miniyt.EnsureTable[T](ctx, s.client, "//tmp/rows")
	return &s, err
}

func (s *ours[T]) put(records []record) error {
	rows := make([]T, len(records))
	for i, r := range records {
		rows[i] = s.rowOf(r)
	}
	return s.table.Put(ctx, rows...)
}

func (s *ours[T]) get(k key) (record, error) { return s.getFrom(s.table, k) }

func (s *ours[T]) getFrom(table *miniyt.Table[T], k key) (record, error) {
	row, found, err := table.Get(ctx, s.keyOf(k)...)
	if err == nil && !found {
		err = errors.New("a row is missing")
	}
	return s.back(row), err
}

func (s *ours[T]) scan(first key) (n int, _ error) {
	for _, err := range s.group(s.table, first) {
		if err != nil {
			return 0, err
		}
		n++
	}
	return n, nil
}

func (s *ours[T]) increment(k key) error {
	return miniyt.Transact(ctx, s.client, func(tx yt.TabletTx) error {
		table := s.table.In(tx)
		r, err := s.getFrom(table, k)
		if err != nil {
			return err
		}
		r.Count++
		return table.Put(ctx, s.rowOf(r))
	})
}

func (s *ours[T]) remove(keys []key) error {
	named := make([]any, len(keys))
	for i, k := range keys {
		named[i] = s.namedKey(k)
	}
	return s.client.DeleteRows(ctx, s.table.Path(), named, nil)
}

func (s *ours[T]) close() error { return s.client.Close() }
