package store

// Follow makes the commit's timestamp exceed ts, which another cluster gave to rows that it writes.
// Otherwise they would stay invisible until this store's clock caught up.
func (t *Txn) Follow(ts Timestamp) {
	t.store.last = max(t.store.last, ts)
	if t.timestamp <= ts {
		t.timestamp = t.tick()
	}
}
