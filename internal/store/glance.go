package store

import "iter"

// Glance is Ascend for a loop that does not edit the collection. Unlike Ascend it leaves a Txn's
// private nodes private, so that checks between edits do not make each edit copy its path again.
func (m *sortedMap[K, V]) Glance(r Reader, from K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if tree := m.read(r, false); tree != nil {
			tree.Ascend(entry[K, V]{key: from}, func(e entry[K, V]) bool { return yield(e.key, e.value) })
		}
	}
}
