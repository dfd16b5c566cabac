package store

import (
	"fmt"

	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/yt/guid"
)

func (h *Heaps[H, C]) begin(e *encoder, op editOp, id guid.GUID) {
	e.begin(op, h.Name())
	e.entry = disk.AppendID(e.entry, id)
}

func (h *Heaps[H, C]) write(e *encoder, ed edit) error {
	h.begin(e, ed.op, ed.key.(guid.GUID))
	if ed.op == opShare {
		e.entry = disk.AppendID(e.entry, ed.value.(guid.GUID))
	}
	if err := e.end(); err != nil || ed.op != opPut {
		return err
	}
	return ed.value.(H).Save(e.out)
}

func (h *Heaps[H, C]) writeChange(e *encoder, id guid.GUID, change any) error {
	h.begin(e, opChange, id)
	e.entry = h.codec.AppendChange(e.entry, change.(C))
	return e.end()
}

func (h *Heaps[H, C]) save(e *encoder, r Reader) error {
	for id, heap := range h.All(r) {
		if err := h.write(e, edit{op: opPut, key: id, value: heap}); err != nil {
			return err
		}
	}
	return nil
}

func (h *Heaps[H, C]) load(l *loader, op editOp, in *disk.Fields) {
	switch id := in.ID(); op {
	case opPut:
		heap, err := h.codec.Load(l.in)
		in.Fail(err)
		if in.Err() == nil {
			h.Put(l.txn, id, heap)
		}
	case opChange:
		change, err := h.codec.ParseChange(in.Rest())
		in.Fail(err)
		if in.Err() == nil {
			h.apply(l.txn, id, change)
		}
	case opDelete:
		h.Delete(l.txn, id)
	case opShare:
		h.Share(l.txn, id, in.ID())
	default:
		in.Fail(errUnknownOp(op))
	}
}

func (h *Heaps[H, C]) lists(Reader) []chunklist.List { return nil }

func (h *Heaps[H, C]) compare(live, restored Reader) error {
	if a, b := h.slots.Len(live), h.slots.Len(restored); a != b {
		return fmt.Errorf("%d heaps come back as %d", a, b)
	}
	for id, heap := range h.All(live) {
		back, found := h.Get(restored, id)
		if !found {
			return fmt.Errorf("heap %v does not come back", id)
		}
		if err := h.codec.Compare(heap, back); err != nil {
			return fmt.Errorf("heap %v: %w", id, err)
		}
	}
	return nil
}
