package dynamic

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// lockMask has a bit for each lock group. Taking the main lock takes them all.
type lockMask uint32

const (
	mainLock     lockMask = math.MaxUint32
	mainLockName          = "<primary>"
)

type lockMode uint8

const (
	exclusive lockMode = iota
	sharedWrite
	sharedStrong
	sharedWeak
)

var lockModes = map[yt.LockType]lockMode{
	yt.LockTypeExclusive: exclusive, yt.LockTypeSharedWrite: sharedWrite,
	yt.LockTypeSharedStrong: sharedStrong, yt.LockTypeSharedWeak: sharedWeak,
}

// rowLock is the locks that a transaction takes on one stored key.
type rowLock struct {
	key  string
	mask lockMask
	mode lockMode
}

// conflicts returns the groups in which l fails after a commit that took earlier.
func (l rowLock) conflicts(earlier rowLock) lockMask {
	if l.mode == exclusive || earlier.mode == exclusive || (l.mode == sharedWrite) != (earlier.mode == sharedWrite) {
		return l.mask & earlier.mask
	}
	return 0
}

func (l *layout) addLock(name string) lockMask {
	if name == "" {
		return mainLock
	}
	if !slices.Contains(l.locks, name) {
		l.locks = append(l.locks, name)
	}
	return 1 << slices.Index(l.locks, name)
}

func (l *layout) lockMask(groups []string) (mask lockMask, err error) {
	if len(groups) == 0 {
		return mainLock, nil
	}
	for _, name := range groups {
		i := slices.Index(l.locks, name)
		if i < 1 {
			return 0, errs.Generic("Lock group %.256q not found in schema", name)
		}
		mask |= 1 << i
	}
	return mask, nil
}

// writeLock returns the locks of a write, or of the version that it made.
func (l *layout) writeLock(key, cells string, deleted, shared bool) rowLock {
	lock := rowLock{key: key}
	if shared {
		lock.mode = sharedWrite
	}
	if deleted || len(l.locks) == 1 {
		lock.mask = mainLock
		return lock
	}
	for position := 0; cells != ""; position++ {
		var c packed.Cell
		c, cells = packed.CutCell(cells)
		if c.Flags&(packed.Absent|packed.Inherited) == 0 {
			lock.mask |= l.stored[position].lock
		}
	}
	return lock
}

// allLocks yields the locks that a batch takes. Their keys share the batch's memory.
func (b *Batch) allLocks() iter.Seq[rowLock] {
	return func(yield func(rowLock) bool) {
		l := b.table.Format.layout()
		for w := range b.sorted.Writes.All() {
			key, cells := w.Content()
			if !yield(l.writeLock(key, cells, w.Op == sorted.Delete, w.Op&sorted.SharedWrite != 0)) {
				return
			}
		}
		for _, lock := range b.locks {
			if !yield(lock) {
				return
			}
		}
	}
}

// checkedLocks yields the locks that a batch takes, and its guards.
func (b *Batch) checkedLocks(yield func(rowLock) bool) {
	for _, guard := range b.guards {
		if !yield(guard) {
			return
		}
	}
	b.allLocks()(yield)
}

// lockHistory remembers the committed locks that left no version to be found by, for as long as a
// transaction that began before them can commit. Only the store's sequencer uses it.
type lockHistory struct {
	byRow     map[lockedRow][]pastLock // the last commit of each kind of lock
	queue     []queuedRow              // each of those rows once
	forgotten store.Timestamp          // the last commit whose locks have been dropped
}

type lockedRow struct {
	table guid.GUID
	key   string
}

// queuedRow is a row and its last lock, as of when it joined the queue.
type queuedRow struct {
	lockedRow
	last pastLock
}

type pastLock struct {
	rowLock
	committed store.Timestamp
	at        time.Time
}

func (h *lockHistory) add(table guid.GUID, lock rowLock, txn *store.Txn) {
	if lock.mode == sharedWeak {
		return
	}
	if h.byRow == nil {
		h.byRow = map[lockedRow][]pastLock{}
	}
	at, past := lockedRow{table, lock.key}, pastLock{lock, txn.Timestamp(), txn.Now()}
	locks := h.byRow[at]
	if len(locks) == 0 {
		h.queue = append(h.queue, queuedRow{at, past})
	}
	locks = slices.DeleteFunc(locks, func(earlier pastLock) bool { return earlier.rowLock == lock })
	h.byRow[at] = append(locks, past)
}

// forget drops the rows whose last locks were committed up to oldest, or too long ago to matter.
func (h *lockHistory) forget(oldest store.Timestamp, now time.Time) {
	stale := func(l pastLock) bool { return l.committed <= oldest || now.Sub(l.at) > 2*maxTxDuration }
	for len(h.queue) > 0 {
		first := h.queue[0]
		if !stale(first.last) {
			return
		}
		h.queue = h.queue[1:]
		locks := h.byRow[first.lockedRow]
		first.last = locks[len(locks)-1]
		if stale(first.last) {
			delete(h.byRow, first.lockedRow)
			h.forgotten = max(h.forgotten, first.last.committed)
		} else {
			h.queue = append(h.queue, first)
		}
	}
	h.byRow, h.queue = nil, nil
}

// checkLocks fails if a commit after the start of tx took a lock that b conflicts with.
func (h *lockHistory) checkLocks(r store.Reader, tx *Tx, t *Table, b *Batch) error {
	if t.BulkAt > tx.start && b.rows+len(b.guards) > 0 {
		return yterrors.Errorf(yterrors.CodeTransactionLockConflict,
			"Table %s has been written by an operation since transaction %v began", t.Path, tx.id)
	}
	rows, _ := sortedRows(r, t.ID)
	written := rows.Stats().LastWrite > tx.start
	if !written && len(h.queue) == 0 {
		return nil
	}
	if written && b.rows+len(b.guards) > 0 && !rows.Readable(tx.start) {
		// Its user had no right to the table at the time, so nothing was kept for it.
		return yterrors.Errorf(yterrors.CodeTransactionLockConflict,
			"Table %s has changed since transaction %v began, and no longer knows in which rows", t.Path, tx.id)
	}
	if !written {
		rows = sorted.Layers{}
	}
	for lock := range b.checkedLocks {
		for earlier, err := range h.since(tx.start, t, &rows, lock.key) {
			if err != nil {
				return err
			}
			if groups := lock.conflicts(earlier.rowLock); groups != 0 {
				return conflictError(tx, t, earlier, groups)
			}
		}
	}
	return nil
}

// warmLocks brings into the cache what [lockHistory.checkLocks] will read of the runs.
func warmLocks(rows *sorted.Layers, start store.Timestamp, b *Batch) {
	for lock := range b.checkedLocks {
		for range rows.Under().Since(lock.key, start) { //nolint:errcheck // the check itself reports it
			break
		}
	}
}

// since yields the locks on a key that were committed after start, or else an error.
func (h *lockHistory) since(start store.Timestamp, t *Table, rows *sorted.Layers, key string) iter.Seq2[pastLock, error] {
	return func(yield func(pastLock, error) bool) {
		for v, err := range rows.Since(key, start) {
			if err != nil {
				yield(pastLock{}, err)
				return
			}
			_, cells := v.Content()
			lock := t.Format.layout().writeLock(key, cells, v.Deleted(), v.SharedWrite())
			if !yield(pastLock{rowLock: lock, committed: v.Timestamp()}, nil) {
				return
			}
		}
		for _, past := range slices.Backward(h.byRow[lockedRow{t.ID, key}]) {
			if past.committed <= start || !yield(past, nil) {
				return
			}
		}
	}
}

func conflictError(tx *Tx, t *Table, winner pastLock, groups lockMask) error {
	l := t.Format.layout()
	cause := "write"
	if winner.mode == sharedStrong {
		cause = "read"
	}
	return yterrors.Errorf(yterrors.CodeTransactionLockConflict, "Row lock conflict due to concurrent %s", cause).
		With("key", l.plainKey(winner.key)).
		With("lock", l.locks[min(bits.TrailingZeros32(uint32(groups)), len(l.locks)-1)]).
		With("table_path", t.Path).
		With("tablet_id", t.Tablets[t.tabletOf(winner.key)].ID.String()).
		With("loser_transaction_id", tx.id.String()).
		With("winner_transaction_commit_timestamp", uint64(winner.committed))
}

// plainKey returns the values of a stored key, for an error.
func (l *layout) plainKey(stored string) []any {
	key := make([]any, l.keys)
	for i := range key {
		var v row.Value
		v, stored = row.CutKeyValue(stored)
		key[i] = plainValue(v)
	}
	return key
}

// plainValue returns a key's value as Go data that shares no memory with it.
func plainValue(v row.Value) any {
	switch v.Kind() {
	case row.KindInt64:
		return v.Int64()
	case row.KindUint64:
		return v.Uint64()
	case row.KindDouble:
		return v.Double()
	case row.KindBoolean:
		return v.Boolean()
	case row.KindString:
		return strings.Clone(v.Bytes())
	case row.KindAny:
		var list any
		_ = yson.Unmarshal(v.YSON(), &list) // a stored key is valid YSON
		return list
	default:
		return nil
	}
}
