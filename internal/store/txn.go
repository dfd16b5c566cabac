package store

import (
	"slices"
	"time"

	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/guid"
)

// Txn is the private copy of head that one [Store.Update] edits. It reads its own edits.
type Txn struct {
	store     *Store
	state     *state // head's until the first edit
	owned     []bool // the trees that nothing else refers to, and so may be edited in place
	timestamp Timestamp
	now       time.Time

	memtableChanges []memtableChange
	hooks           []func()
	growth          int64 // of the memtables that were put, shared and deleted

	adds, frees bool

	// For the log, and the lists for a cap too; not kept otherwise.
	edits              []edit
	retained, released []chunklist.List // of the records put, and of those replaced or deleted
}

// edit is one change to a collection or to the set of memtables.
type edit struct {
	index      int // of the declaration
	op         editOp
	key, value any
}

func (t *Txn) begin(s *Store) { t.store, t.state = s, s.head.state }

func (t *Txn) end() {
	clear(t.owned)
	clear(t.memtableChanges)
	*t = Txn{owned: t.owned, memtableChanges: t.memtableChanges[:0]}
}

func (t *Txn) edited() bool  { return t.state.version == 0 }
func (t *Txn) changed() bool { return t.edited() || len(t.memtableChanges) > 0 || t.timestamp != 0 }

// removes reports whether the commit is one that a full disk should not refuse.
func (t *Txn) removes() bool {
	isDelete := func(e edit) bool { return e.op == opDelete }
	return !t.adds && (t.frees || len(t.edits) == 0 || slices.ContainsFunc(t.edits, isDelete))
}

// seal returns the state to publish.
func (t *Txn) seal() *state {
	if t.edited() {
		t.state.version = serial.Add(1)
	}
	return t.state
}

// Version implements [Reader].
func (t *Txn) Version() uint64 { return t.state.version }

// Store implements [Reader].
func (t *Txn) Store() *Store { return t.store }

func (t *Txn) tree(index int, stable bool) any {
	if stable && index < len(t.owned) {
		t.owned[index] = false
	}
	return t.state.at(index)
}

// prepareEdit gives the transaction a state of its own.
func (t *Txn) prepareEdit() {
	if t.edited() {
		return
	}
	trees := make([]any, len(declared))
	copy(trees, t.state.trees)
	t.state = &state{trees: trees}
	if len(t.owned) < len(trees) {
		t.owned = make([]bool, len(trees))
	}
}

// Now returns the time of the commit, the same on every call.
func (t *Txn) Now() time.Time {
	if t.now.IsZero() {
		t.now = t.store.clock.Now()
	}
	return t.now
}

// Timestamp returns the timestamp of the commit, the same on every call. It serves as a revision too.
func (t *Txn) Timestamp() Timestamp {
	if t.timestamp == 0 {
		t.timestamp = t.tick()
	}
	return t.timestamp
}

// NewID returns an id that the store has never given. Later ids compare greater.
func (t *Txn) NewID(typ ObjectType) guid.GUID {
	t.Timestamp() // makes it a commit, so that the log hears of the counter
	return MakeID(uint64(t.tick()), typ)
}

func (t *Txn) tick() Timestamp {
	s := t.store
	s.last = max(s.last+1, TimestampAt(t.Now()))
	return s.last
}

// Adds says that the commit puts rows in a memtable, which a store at its cap refuses.
func (t *Txn) Adds() { t.adds = true }

// Frees says that the commit removes data, and so may use the room that a full disk has kept for that.
func (t *Txn) Frees() { t.frees = true }

// OnVisible has Update call fn once the commit is visible, outside the sequencer. Hooks of
// different commits may run in any order.
func (t *Txn) OnVisible(fn func()) { t.hooks = append(t.hooks, fn) }

// Try runs fn and, if it fails, undoes what fn did and keeps what came before.
func (t *Txn) Try(fn func() error) error {
	saved := t.state
	if t.edited() {
		saved = &state{trees: slices.Clone(t.state.trees)}
		clear(t.owned)
	}
	edits, memtableChanges, hooks := len(t.edits), len(t.memtableChanges), len(t.hooks)
	retained, released := len(t.retained), len(t.released)
	growth := t.growth
	err := fn()
	if err != nil {
		t.state, t.growth = saved, growth
		clear(t.owned)
		clear(t.memtableChanges[memtableChanges:])
		t.edits, t.memtableChanges, t.hooks = t.edits[:edits], t.memtableChanges[:memtableChanges], t.hooks[:hooks]
		t.retained, t.released = t.retained[:retained], t.released[:released]
	}
	return err
}

// Follow makes the commit's timestamp exceed ts, which another cluster gave to rows that it writes.
// Otherwise they would stay invisible until this store's clock caught up.
func (t *Txn) Follow(ts Timestamp) {
	t.store.last = max(t.store.last, ts)
	if t.timestamp <= ts {
		t.timestamp = t.tick()
	}
}
