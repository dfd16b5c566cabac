package ordered

// WeightAt returns the data weight of a tablet's rows below an index, if that is where its stored rows
// begin or where they end. Elsewhere the row before the index has it.
func (m *Memtable) WeightAt(tablet int, index int64) (weight int64, known bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	t := m.tablet(tablet)
	switch {
	case index == t.total:
		return t.weight, true
	case len(t.chunks) > 0 && index == t.chunks[0].first:
		return t.chunks[0].before, true
	}
	return 0, false
}
