package store

// Reader is what collections and memtables are read through: a [*Snapshot] or a [*Txn].
type Reader interface {
	// Version identifies the metadata: equal versions have equal records and the same memtables, across
	// all stores. It is 0, and no cache key, for a Txn that has edited some.
	Version() uint64
	// Store returns the store that the state is of.
	Store() *Store

	// tree returns the map at index, or nil. If stable, later edits leave that map alone.
	tree(index int, stable bool) any
}

// state is one version of the metadata.
type state struct {
	trees   []any // by the index of each declared collection; nil where empty
	version uint64
}

func (s *state) at(index int) any {
	if index < len(s.trees) {
		return s.trees[index]
	}
	return nil
}

// Snapshot is the store as of one commit. Its records never change. Its memtables may go on to take
// later commits, so their readers pass over whatever is newer than Timestamp.
type Snapshot struct {
	store     *Store
	state     *state
	timestamp Timestamp
}

// Timestamp returns the timestamp of the last commit that the snapshot includes.
func (s *Snapshot) Timestamp() Timestamp { return s.timestamp }

// Version implements [Reader].
func (s *Snapshot) Version() uint64 { return s.state.version }

// Store implements [Reader].
func (s *Snapshot) Store() *Store { return s.store }

func (s *Snapshot) tree(index int, _ bool) any { return s.state.at(index) }
