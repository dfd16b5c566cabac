package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/yt/yson"
)

// holdsLists reports whether records of type V, or pointers to them, have chunk lists.
func holdsLists[V any]() bool {
	var zero V
	_, byValue := any(zero).(chunklist.Holder)
	_, byPointer := any(&zero).(chunklist.Holder)
	return byValue || byPointer
}

func (c *Collection[K, V]) listsOf(record *V) []*chunklist.List {
	if !c.holdsLists {
		return nil
	}
	if h, ok := any(record).(chunklist.Holder); ok {
		return h.ChunkLists()
	}
	return any(*record).(chunklist.Holder).ChunkLists()
}

// noteLists appends the lists of a record to those that a commit retains or releases.
func (c *Collection[K, V]) noteLists(to *[]chunklist.List, record V) {
	for _, l := range c.listsOf(&record) {
		*to = append(*to, *l)
	}
}

func (c *Collection[K, V]) lists(r Reader) (all []chunklist.List) {
	if c.holdsLists {
		for _, record := range c.All(r) {
			c.noteLists(&all, record)
		}
	}
	return all
}

func (c *Collection[K, V]) write(e *encoder, ed edit) error {
	if ed.op == opPut {
		record, _ := ed.value.(V)
		return c.writePut(e, ed.key, record)
	}
	e.begin(opDelete, c.name)
	if err := e.addYSON(ed.key); err != nil {
		return err
	}
	return e.end()
}

func (c *Collection[K, V]) writePut(e *encoder, key any, record V) error {
	var ids []byte
	for _, l := range c.listsOf(&record) {
		id, err := e.lists.Encode(*l, e.writeNode)
		if err != nil {
			return err
		}
		ids = binary.AppendUvarint(ids, id)
	}
	e.begin(opPut, c.name)
	if err := e.addYSON(key); err != nil {
		return err
	}
	if err := e.addYSON(&record); err != nil {
		return err
	}
	e.entry = append(e.entry, ids...)
	return e.end()
}

func (c *Collection[K, V]) save(e *encoder, r Reader) error {
	for key, record := range c.All(r) {
		if err := c.writePut(e, key, record); err != nil {
			return err
		}
	}
	return nil
}

func (c *Collection[K, V]) load(l *loader, op editOp, in *disk.Fields) {
	var loaded entry[K, V]
	in.Fail(yson.Unmarshal(in.Bytes(), &loaded.key))
	switch op {
	case opDelete:
		c.Delete(l.txn, loaded.key)
	case opPut:
		in.Fail(yson.Unmarshal(in.Bytes(), &loaded.value))
		if in.Err() != nil {
			return
		}
		for _, list := range c.listsOf(&loaded.value) {
			*list = l.lists.List(in)
		}
		c.edit(l.txn).set(loaded)
	default:
		in.Fail(errUnknownOp(op))
	}
}

func (c *Collection[K, V]) compare(live, restored Reader) error {
	if a, b := c.Len(live), c.Len(restored); a != b {
		return fmt.Errorf("%d records come back as %d", a, b)
	}
	var want, got []byte
	for key, record := range c.All(live) {
		back, found := c.Get(restored, key)
		if !found {
			return fmt.Errorf("record %v does not come back", key)
		}
		var err error
		if want, err = yson.Append(want[:0], &record, yson.FormatBinary); err != nil {
			return err
		}
		if got, err = yson.Append(got[:0], &back, yson.FormatBinary); err != nil {
			return err
		}
		sameTotals := func(a, b *chunklist.List) bool { return a.Stats() == b.Stats() }
		if !bytes.Equal(want, got) || !slices.EqualFunc(c.listsOf(&record), c.listsOf(&back), sameTotals) {
			return fmt.Errorf("record %v comes back changed", key)
		}
	}
	return nil
}
