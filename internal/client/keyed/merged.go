package keyed

import (
	"github.com/tidwall/btree"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
)

// merged is the [Rows] that a table holds, with a transaction's changes laid over them.
type merged struct {
	table   *Table
	layout  *layout
	reverse bool

	held      Rows
	heldRow   row.Row
	heldKey   string // "" after the last row
	heldTaken bool   // held must move on before its row is used

	own          btree.MapIter[string, *change]
	ownKey       string // "" after the last change
	lower, upper string

	changed row.Record // the current row; with no cells if that is held's own
	scanner *rowcodec.Scanner
	err     error
}

// merge takes changes by their keys in [Table.Order].
func (t *Table) merge(l *layout, held Rows, own *btree.Map[string, *change], r Range) *merged {
	m := &merged{table: t, layout: l, reverse: r.Reverse, held: held, heldTaken: true, own: own.Iter()}
	m.lower, m.upper = t.encodeBound(r.From, r.After), t.encodeBound(r.To, r.Through || len(r.To) == 0)
	m.scanner = rowcodec.NewScanner(&l.schema)
	switch {
	case !r.Reverse:
		m.noteOwn(m.own.Seek(m.lower))
	case m.own.Seek(m.upper):
		m.noteOwn(m.own.Prev())
	default:
		m.noteOwn(m.own.Last())
	}
	return m
}

func (m *merged) noteOwn(found bool) {
	m.ownKey = ""
	if found && m.own.Key() >= m.lower && m.own.Key() < m.upper {
		m.ownKey = m.own.Key()
	}
}

func (m *merged) advanceOwn() {
	if m.reverse {
		m.noteOwn(m.own.Prev())
	} else {
		m.noteOwn(m.own.Next())
	}
}

func (m *merged) advanceHeld() error {
	m.heldKey, m.heldTaken = "", false
	if !m.held.Next() {
		return m.held.Err()
	}
	if err := m.held.Scan(&m.heldRow); err != nil {
		return err
	}
	m.heldKey = string(row.AppendKey(nil, m.table.KeyOf(m.heldRow)...))
	return nil
}

// heldIsNext reports whether the next row is one that no change touches.
func (m *merged) heldIsNext() bool {
	if m.heldKey == "" || m.heldKey == m.ownKey {
		return false
	}
	return m.ownKey == "" || (m.heldKey < m.ownKey) != m.reverse
}

func (m *merged) Next() bool {
	for m.err == nil {
		if m.heldTaken {
			m.err = m.advanceHeld()
			continue
		}
		if m.heldIsNext() {
			m.changed.Row, m.heldTaken = nil, true
			return true
		}
		if m.ownKey == "" {
			return false
		}
		var before row.Row
		if m.heldKey == m.ownKey {
			before, m.heldTaken = m.heldRow, true
		}
		own := m.own.Value()
		m.advanceOwn()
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
