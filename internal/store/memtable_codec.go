package store

import (
	"fmt"

	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/yt/guid"
)

func (m *Memtables[M, C]) begin(e *encoder, op editOp, id guid.GUID) {
	e.begin(op, m.Name())
	e.entry = disk.AppendID(e.entry, id)
}

func (m *Memtables[M, C]) write(e *encoder, ed edit) error {
	m.begin(e, ed.op, ed.key.(guid.GUID))
	if ed.op == opShare {
		e.entry = disk.AppendID(e.entry, ed.value.(guid.GUID))
	}
	if err := e.end(); err != nil || ed.op != opPut {
		return err
	}
	return ed.value.(M).Save(e.out)
}

func (m *Memtables[M, C]) writeChange(e *encoder, id guid.GUID, change any) error {
	m.begin(e, opChange, id)
	e.entry = m.codec.AppendChange(e.entry, change.(C))
	return e.end()
}

func (m *Memtables[M, C]) save(e *encoder, r Reader) error {
	for id, memtable := range m.All(r) {
		if err := m.write(e, edit{op: opPut, key: id, value: memtable}); err != nil {
			return err
		}
	}
	return nil
}

func (m *Memtables[M, C]) load(l *loader, op editOp, in *disk.Fields) {
	switch id := in.ID(); op {
	case opPut:
		memtable, err := m.codec.Load(l.in)
		in.Fail(err)
		if in.Err() == nil {
			m.Put(l.txn, id, memtable)
		}
	case opChange:
		change, err := m.codec.ParseChange(in.Rest())
		in.Fail(err)
		if in.Err() == nil {
			m.apply(l.txn, id, change)
		}
	case opDelete:
		m.Delete(l.txn, id)
	case opShare:
		m.Share(l.txn, id, in.ID())
	default:
		in.Fail(errUnknownOp(op))
	}
}

func (m *Memtables[M, C]) lists(Reader) []chunklist.List { return nil }

func (m *Memtables[M, C]) compare(live, restored Reader) error {
	if a, b := m.slots.Len(live), m.slots.Len(restored); a != b {
		return fmt.Errorf("%d memtables come back as %d", a, b)
	}
	for id, memtable := range m.All(live) {
		back, found := m.Get(restored, id)
		if !found {
			return fmt.Errorf("memtable %v does not come back", id)
		}
		if err := m.codec.Compare(memtable, back); err != nil {
			return fmt.Errorf("memtable %v: %w", id, err)
		}
	}
	return nil
}
