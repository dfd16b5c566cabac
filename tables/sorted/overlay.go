package sorted

import "github.com/miniyt/miniyt/internal/store"

// Overlay applies writes to h as if it had begun as base was at a timestamp. So h, which holds only
// the keys that were written, shows what they would make of those. ts is above that timestamp.
func (h *Heap) Overlay(base *Heap, at, ts store.Timestamp, writes Writes) {
	for w := range writes.All() {
		key, _ := w.Content()
		if w.Op&^SharedWrite != Update || h.Head(key) != nil {
			continue
		}
		if v := base.Head(key).At(at); v.Live() {
			h.writeGroup(v.timestamp, []Write{{Put, v.data()}})
		}
	}
	h.write(ts, writes)
	h.publishStats()
}
