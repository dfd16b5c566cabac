package sorted

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// Apply implements [store.Heap]. It keeps no reference to c.
func (h *Heap) Apply(ts store.Timestamp, c *Change) {
	if c.Timestamp != 0 {
		ts = c.Timestamp
	}
	switch c.Action {
	case Compact:
		h.compact(c)
	case Rollback:
		h.rollback(c.Lower, c.Upper, ts)
	case Clear:
		h.clear(c.Lower, c.Upper, ts)
	}
	if len(c.Writes) > 0 || c.Action == Clear {
		h.write(ts, c.Writes)
		h.stats.LastWrite = max(h.stats.LastWrite, ts)
	}
	if c.Action == Sweep {
		h.sweep(c.Retention)
	}
	h.publishStats()
}

// writeGroup is how many writes wait for their memory together.
const writeGroup = 16

func (h *Heap) write(ts store.Timestamp, writes Writes) {
	var (
		group [writeGroup]Write
		n     int
	)
	for w := range writes.All() {
		group[n], n = w, n+1
		if n == writeGroup {
			h.writeGroup(ts, group[:])
			n = 0
		}
	}
	h.writeGroup(ts, group[:n])
}

func (h *Heap) writeGroup(ts store.Timestamp, group []Write) {
	var hashes [writeGroup]uint32
	for i, w := range group {
		key, _ := w.Content()
		hashes[i] = h.byHash.hash(key)
	}
	h.byHash.warm(hashes[:len(group)])
	added := h.added[:0]
	for i, w := range group {
		key, _ := w.Content()
		s, head := h.find(key, hashes[i])
		if head != nil {
			h.supersede(s, head, ts, w)
			continue
		}
		v := h.next(nil, ts, w)
		h.count(v, 1)
		if v.Deleted() {
			h.sweeper.earn(v)
		}
		added = append(added, h.addKey(v, hashes[i]))
	}
	if len(added) > 0 {
		h.order(added)
		clear(added)
		h.added = added
	}
}

// supersede puts a write on top of head. Writes of one commit to one key form one version.
func (h *Heap) supersede(s slot, head *Version, ts store.Timestamp, w Write) {
	ts = max(ts, head.timestamp)
	v, older := h.next(head, ts, w), head
	if ts == head.timestamp {
		older = head.Older()
		h.count(head, -1)
	}
	v.older.Store(older)
	h.count(v, 1)
	h.setHead(s, v)
	h.sweeper.earn(head)
}

// next returns the version that w makes of head, which may be nil.
func (h *Heap) next(head *Version, ts store.Timestamp, w Write) *Version {
	var flags versionFlags
	again := head != nil && head.timestamp == ts
	if w.Op&SharedWrite != 0 && (!again || head.SharedWrite()) {
		flags = flagSharedWrite
	}
	switch w.Op &^ SharedWrite {
	case Delete:
		return h.newVersion(ts, flagDeleted, w.data)
	case Put:
		return h.newVersion(ts, flags, w.data)
	}
	key, cells := w.Content()
	var old string
	if head != nil {
		_, old = head.Content()
	}
	data := packed.AppendString(h.scratch[:0], key)
	for cells != "" || old != "" {
		var cell, base packed.Cell
		cell, cells = packed.CutCell(cells)
		base, old = packed.CutCell(old)
		switch {
		case again && head.Deleted():
			base = packed.Cell{} // the commit's own delete has written null
		case !again && base.Flags&packed.Absent == 0:
			base.Flags, base.Timestamp = packed.Inherited, uint64(head.WrittenAt(base))
		}
		data = packed.AppendCell(data, merge(base, cell))
	}
	return h.keep(ts, flags, data)
}

// keep makes a version of data, which was built in the scratch buffer.
func (h *Heap) keep(ts store.Timestamp, flags versionFlags, data []byte) *Version {
	const maxScratch = 64 << 10
	if cap(data) <= maxScratch {
		h.scratch = data
	}
	return h.newVersion(ts, flags, row.Freeze(data))
}

// merge returns what a written cell makes of the stored one.
func merge(base, cell packed.Cell) packed.Cell {
	switch {
	case cell.Flags&packed.Absent != 0:
		return base
	case cell.Flags&packed.Folded == 0:
		return cell
	}
	fold := Fold(cell.Value.Uint64())
	cell.Value = fold.Apply(base.Value, cell.Delta)
	switch base.Flags {
	case 0: // this commit has overwritten the value already
		cell.Flags = 0
	case packed.Folded:
		cell.Delta = fold.Apply(base.Delta, cell.Delta)
	}
	return cell
}

// Delta returns the cell of an [Update] that folds v into the stored value.
func Delta(fold Fold, v row.Value) packed.Cell {
	return packed.Cell{Flags: packed.Folded, Value: row.Uint64(uint64(fold)), Delta: v}
}

// edit calls fn for each key of a range. It may replace the key's chain, or remove the key.
func (h *Heap) edit(lower, upper string, fn func(s slot, head *Version)) {
	for v := range h.Chains(lower, upper) {
		fn(h.find(v.Key(), h.byHash.hash(v.Key())))
	}
}

func (h *Heap) clear(lower, upper string, ts store.Timestamp) {
	h.edit(lower, upper, func(s slot, head *Version) {
		if head.Live() {
			h.supersede(s, head, ts, Write{Delete, string(packed.AppendString(nil, head.Key()))})
		}
	})
}

func (h *Heap) rollback(lower, upper string, ts store.Timestamp) {
	ts = max(ts, h.Retained())
	h.edit(lower, upper, func(s slot, head *Version) {
		kept := head.At(ts)
		h.uncount(head, kept)
		if kept == nil {
			h.removeKey(s, head.Key())
		} else if kept != head {
			h.setHead(s, kept)
		}
	})
}

// uncount takes the versions from v down to, and without, end out of the statistics.
func (h *Heap) uncount(v, end *Version) {
	for ; v != end; v = v.Older() {
		h.count(v, -1)
	}
}
