package keyed

import (
	"context"
	"errors"

	"github.com/tidwall/btree"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt"
)

// Join returns the journal of a transaction that is to use the table.
func (t *Table) Join(tx yt.TabletTx) *client.Journal {
	journal := client.Behind(tx).Journal()
	journal.Alias(t.Path, t.Home)
	return journal
}

// AmendLookup lays a transaction's writes over the answer to its look-up of one key. Closing the
// result closes found, and so does a failure.
func (t *Table) AmendLookup(journal *client.Journal, key row.Row, found Rows) (Rows, error) {
	amended := found
	err := t.withChanges(journal, func(c *changes) error {
		values, _, err := c.parse(key)
		if err != nil {
			return err
		}
		encoded := c.encodeKey(values)
		if own, changed := c.byKey.Get(encoded); changed {
			var only btree.Map[string, *change]
			only.Set(encoded, own)
			amended = t.merge(c.layout, found, &only, "", row.KeyEnd)
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, found.Close())
	}
	return amended, nil
}

// ReadIn starts to read a range as a transaction has left it so far. Later writes do not show.
func (t *Table) ReadIn(ctx context.Context, tx yt.TabletTx, r Range) (Rows, error) {
	pages := t.newPages(ctx, tx, r)
	if err := pages.start(); err != nil {
		return nil, err
	}
	var rows Rows = pages
	err := t.withChanges(t.Join(tx), func(c *changes) error {
		if c.unplaced && len(r.From)+len(r.To) > 0 {
			return errs.Generic("Cannot read a part of queue %s in a transaction that has appended rows with no $tablet_index: "+
				"their partition is not known yet", t.Path)
		}
		from, to := t.encodeBound(r.From, r.After), t.encodeBound(r.To, r.Through || len(r.To) == 0)
		rows = t.merge(c.layout, pages, c.byKey.Copy(), from, to)
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, pages.Close())
	}
	return rows, nil
}

// encodeBound returns the place just below or just above the keys that start with a bound. Integers
// take the kind of their column, as in the query, which has refused those that would change by it.
func (t *Table) encodeBound(bound []row.Value, above bool) string {
	var key []byte
	for i, v := range bound {
		switch from, to := v.Kind(), t.kind(i); {
		case from == to || v.IsNull():
		case from == row.KindInt64 && to == row.KindDouble:
			v = row.Double(float64(v.Int64()))
		case to == row.KindDouble:
			v = row.Double(float64(v.Uint64()))
		default:
			v = row.FromBits(to, v.Bits())
		}
		key = row.AppendKey(key, v)
	}
	if above {
		return string(key) + row.KeyEnd
	}
	return string(key)
}

// merged is the [Rows] that a table holds, with a transaction's changes laid over them.
type merged struct {
	table  *Table
	layout *layout

	held      Rows
	heldRow   row.Row
	heldKey   string // row.KeyEnd after the last row
	heldTaken bool   // held must move on before its row is used

	own    btree.MapIter[string, *change]
	ownKey string // row.KeyEnd after the last change
	end    string

	changed row.Record // the current row; with no cells if that is held's own
	scanner *rowcodec.Scanner
	err     error
}

func (t *Table) merge(l *layout, held Rows, own *btree.Map[string, *change], from, to string) *merged {
	m := &merged{table: t, layout: l, held: held, heldTaken: true, own: own.Iter(), end: to}
	m.scanner = rowcodec.NewScanner(&l.schema)
	m.noteOwn(m.own.Seek(from))
	return m
}

func (m *merged) noteOwn(found bool) {
	m.ownKey = row.KeyEnd
	if found && m.own.Key() < m.end {
		m.ownKey = m.own.Key()
	}
}

func (m *merged) advanceHeld() error {
	m.heldKey, m.heldTaken = row.KeyEnd, false
	if !m.held.Next() {
		return m.held.Err()
	}
	if err := m.held.Scan(&m.heldRow); err != nil {
		return err
	}
	m.heldKey = m.layout.encodeKey(m.table.keyOf(m.heldRow))
	return nil
}

func (m *merged) Next() bool {
	for m.err == nil {
		if m.heldTaken {
			m.err = m.advanceHeld()
			continue
		}
		if m.heldKey < m.ownKey {
			m.changed.Row, m.heldTaken = nil, true
			return true
		}
		if m.ownKey == row.KeyEnd {
			return false
		}
		var before row.Row
		if m.heldKey == m.ownKey {
			before, m.heldTaken = m.heldRow, true
		}
		own := m.own.Value()
		m.noteOwn(m.own.Next())
		if !own.deleted {
			m.changed.Row, m.err = m.layout.apply(own, before)
			return m.err == nil
		}
	}
	return false
}

func (m *merged) Scan(target any) error {
	if m.changed.Row == nil {
		return m.held.Scan(target)
	}
	return m.scanner.Scan(&m.changed, target)
}

func (m *merged) Err() error { return m.err }

func (m *merged) Close() error { return m.held.Close() }
