package keyed

import (
	"context"
	"sync"

	"github.com/tidwall/btree"

	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/data/row"
)

// indexChanges is the rows that a transaction has written, whole, in the order of one index.
type indexChanges struct {
	mu      sync.Mutex // guards the rest; taken before the journal's
	seen    int        // of [changes.written]
	byIndex btree.Map[string, *change]
	places  map[string]string // the key of a row to its key in byIndex
}

// overlayIndex takes the rows that a transaction has written out of those that an index has found, and puts
// them where they now belong.
func (t *Table) overlayIndex(ctx context.Context, s *Session, r Range, held Rows) (Rows, error) {
	var own *indexChanges
	_ = s.Journal.Read(t.Home, func(log *client.Log) error { // it cannot fail
		own = client.IndexOf(log, t, func() *indexChanges { return &indexChanges{places: map[string]string{}} })
		return nil
	})
	if own == nil {
		return held, nil
	}
	own.mu.Lock()
	defer own.mu.Unlock()
	var (
		l       *layout
		pending []row.Row
		changed = new(btree.Map[string, *change])
	)
	table := t.index.table
	err := table.withChanges(s.Journal, func(c *changes) error {
		l, pending, changed = c.layout, c.written[own.seen:], c.byKey.Copy()
		return nil
	})
	if err == nil && len(pending) > 0 {
		err = t.catchUp(ctx, s, l, own, pending)
	}
	if err != nil || l == nil {
		return held, err
	}
	untouched := &chosen{Rows: held, choose: func(cells row.Row) (bool, error) {
		_, touched := changed.Get(l.encodeKey(table.KeyOf(cells)))
		return !touched, nil
	}}
	return t.merge(l, untouched, own.byIndex.Copy(), r), nil
}

// catchUp moves the rows of some more writes to their places.
func (t *Table) catchUp(ctx context.Context, s *Session, l *layout, own *indexChanges, writes []row.Row) error {
	table := t.index.table
	keys := table.KeysOf(writes)
	found, err := table.lookup(ctx, s, keys)
	if err != nil {
		return err
	}
	rows, err := Collect(found, len(keys))
	if err != nil {
		return err
	}
	for _, key := range keys {
		var p parsed
		_ = l.parse(&p, *key.(*row.Row)) // the look-up has parsed it
		values := p.values
		own.byIndex.Delete(own.places[l.encodeKey(values)])
		delete(own.places, l.encodeKey(values))
	}
	for _, cells := range rows {
		entry, err := Entry(t.index.mapping, &t.Schema, cells)
		if err != nil {
			return err
		}
		if entry == nil {
			continue
		}
		whole := &change{cells: make([]cellChange, len(t.Schema.Columns))}
		for i := range whole.cells {
			whole.cells[i] = cellChange{replaced, cells[i].Value}
		}
		// For a while, two rows may have one key of a unique index.
		key := l.encodeKey(table.KeyOf(cells))
		own.places[key] = string(row.AppendKey(nil, t.KeyOf(cells)...)) + key
		own.byIndex.Set(own.places[key], whole)
	}
	own.seen += len(writes)
	return nil
}
