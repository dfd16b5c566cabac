package keyed

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
)

// amend lays a transaction's writes over the answer to its look-up. Closing the result closes found, and so does a failure.
func (t *Table) amend(journal *client.Journal, keys []any, found Rows) (Rows, error) {
	var (
		l       *layout
		own     []keyedChange
		changed bool
	)
	err := t.withChanges(journal, func(c *changes) error {
		l, own = c.layout, make([]keyedChange, len(keys))
		for i, key := range keys {
			if err := c.parse(&c.scratch, *key.(*row.Row)); err != nil {
				return err
			}
			own[i].key = c.encodeKey(c.scratch.values)
			own[i].change, _ = c.byKey.Get(own[i].key)
			changed = changed || own[i].change != nil
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, found.Close())
	}
	if !changed {
		return found, nil
	}
	held, err := Collect(found, len(keys))
	if err != nil {
		return nil, err
	}
	return t.applyAll(l, held, own)
}

// keyedChange is an encoded key and the change to its row, or nil.
type keyedChange struct {
	key    string
	change *change
}

// applyAll returns the rows of some keys, given those that the table holds, which are in the same order.
func (t *Table) applyAll(l *layout, held []row.Row, own []keyedChange) (_ Rows, err error) {
	result := &listed{scanner: rowcodec.NewScanner(&l.schema)}
	for _, k := range own {
		var cells row.Row
		if len(held) > 0 && l.encodeKey(t.KeyOf(held[0])) == k.key {
			cells, held = held[0], held[1:]
		}
		written := k.change
		switch {
		case written == nil && cells == nil, written != nil && written.deleted:
			continue
		case written == nil:
			written = &change{cells: make([]cellChange, l.checker.Len())}
		}
		if cells, err = l.apply(written, cells); err != nil {
			return nil, err
		}
		result.rest = append(result.rest, cells)
	}
	return result, nil
}

// listed is [Rows] that are at hand, in their stored form.
type listed struct {
	rest    []row.Row
	current row.Record
	scanner *rowcodec.Scanner
}

func (l *listed) Next() bool {
	if len(l.rest) == 0 {
		return false
	}
	l.current.Row, l.rest = l.rest[0], l.rest[1:]
	return true
}

func (l *listed) Scan(target any) error { return l.scanner.Scan(&l.current, target) }
func (l *listed) Err() error            { return nil }
func (l *listed) Close() error          { return nil }

// ReadIn starts to read a range as a transaction has left it so far, with the rows that have expired. Later writes do not show.
func (t *Table) ReadIn(ctx context.Context, s *Session, r Range) (Rows, error) {
	pages := t.newPages(ctx, s.Tx, r)
	if err := pages.start(); err != nil {
		return nil, err
	}
	var rows Rows = pages
	if s.Journal.Guarding() && t.Sorted() {
		rows = &chosen{Rows: pages, choose: func(cells row.Row) (bool, error) {
			s.Journal.Guard(t.Path, t.NamedKey(cells))
			return true, nil
		}}
	}
	overlay := t.overlay
	if t.index != nil {
		overlay = t.overlayIndex
	}
	rows, err := overlay(ctx, s, r, rows)
	if err != nil {
		return nil, errors.Join(err, pages.Close())
	}
	return rows, nil
}

func (t *Table) overlay(_ context.Context, s *Session, r Range, rows Rows) (Rows, error) {
	err := t.withChanges(s.Journal, func(c *changes) error {
		if c.unplaced && len(r.From)+len(r.To) > 0 {
			return errs.Generic("Cannot read a part of queue %s in a transaction that has appended rows with no $tablet_index: "+
				"their partition is not known yet", t.Path)
		}
		rows = t.merge(c.layout, rows, c.byKey.Copy(), r)
		return nil
	})
	return rows, err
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
