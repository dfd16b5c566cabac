package dynamic

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/guid"
)

// This file decides when memtables go to the disk, and slows the writers who outrun it.

const (
	// All memtables together are flushed from this share of the budget on, and at most from maxFlushBytes, which
	// bounds the journal that a start after a crash replays.
	flushShare    = 12
	maxFlushBytes = 64 << 20
	// stallFactor is how many times that they may take before writers wait.
	stallFactor = 3
	// closeDivisor lowers the size at Close, since an Open loads memtables and reads nothing of runs.
	closeDivisor = 32
	// retryPause is how long a failed flush is left alone, unless a writer waits for it.
	retryPause = time.Second
)

// round is one pass of the flusher over the largest memtables.
type round struct {
	done  chan struct{}
	err   error
	ended time.Time
}

// SetFlushBytes changes the size from which memtables are flushed, for tests. Call it before any commit.
func (m *Manager) SetFlushBytes(n int64) { m.flushBytes = n }

// chargeMemtables brings what the budget knows of the memtables of a durable store up to date, near enough.
func (m *Manager) chargeMemtables() {
	const step = 64 << 10
	bytes := m.store.MemtableBytes() / step * step
	if m.store.Durable() && m.charged.Load() != bytes {
		m.memory.Charge(bytes - m.charged.Swap(bytes))
	}
}

func (m *Manager) overfull(factor int64) bool {
	return m.store.Durable() && m.store.MemtableBytes() >= factor*m.flushBytes
}

// relieve follows a commit. It starts a flush if one is due, and waits for it if memtables are too large.
func (m *Manager) relieve() {
	m.chargeMemtables()
	if !m.overfull(1) {
		return
	}
	r := m.startRound(false)
	if m.overfull(stallFactor) {
		m.awaitRoom(r)
	}
}

// awaitRoom returns when memtables are small enough, or a round has failed or has found nothing more to do.
func (m *Manager) awaitRoom(r *round) {
	defer m.stalled(time.Now())
	for range 2 { // the first round may have begun before the caller's commit
		<-r.done
		if r.err != nil || !m.overfull(stallFactor) {
			return
		}
		r = m.startRound(true)
	}
}

// checkRoom precedes a commit that adds rows. It fails while memtables are too large and cannot be flushed.
func (m *Manager) checkRoom() error {
	if !m.overfull(stallFactor) {
		return nil
	}
	defer m.stalled(time.Now())
	r := m.startRound(true)
	<-r.done
	if r.err != nil && m.overfull(stallFactor) {
		return errs.Generic("Cannot take more rows while those in memory cannot be written to the disk: %w", r.err)
	}
	return nil
}

// startRound returns the round under way, or else starts one. Unless it is urgent, it returns one that has just failed.
func (m *Manager) startRound(urgent bool) *round {
	m.mu.Lock()
	defer m.mu.Unlock()
	last := m.round
	switch {
	case last != nil && last.ended.IsZero():
		return last
	case last != nil && last.err != nil && !urgent && time.Since(last.ended) < retryPause:
		return last
	}
	r := &round{done: make(chan struct{})}
	if !m.goLocked(func() { m.runRound(r) }) {
		r.err = errs.Closed()
		close(r.done)
		return r
	}
	m.round = r
	return r
}

// goLocked starts work that Close waits for, unless the manager is closed.
func (m *Manager) goLocked(work func()) (started bool) {
	if m.ctx.Err() != nil {
		return false
	}
	m.background.Go(work)
	return true
}

func (m *Manager) runRound(r *round) {
	err := m.flushDownTo(m.ctx, m.flushBytes/2)
	m.mu.Lock()
	r.err, r.ended = err, time.Now()
	m.mu.Unlock()
	close(r.done)
	if err == nil && m.overfull(1) {
		m.startRound(false)
	}
}

// flushDownTo writes out the largest memtables, until the others take no more than so many bytes.
func (m *Manager) flushDownTo(ctx context.Context, left int64) (err error) {
	defer parallel.Recover(&err)
	for _, id := range m.largest(left) {
		if m.hasTooManyRuns(id) {
			m.compactIfDue(id)
			m.awaitCompactions(1)
		}
		began := time.Now()
		err := m.writeOut(ctx, id)
		if vfs.IsFull(err) && m.awaitCompactions(maxCompactions) { // they take room while they last
			err = m.writeOut(ctx, id)
		}
		m.report("flush", id, began, err)
		if err != nil {
			return err
		}
		m.count(func(a *Activity) { a.Flushes++ })
		m.compactIfDue(id)
	}
	return nil
}

func (m *Manager) largest(left int64) (ids []guid.GUID) {
	snapshot := m.store.View()
	sizes, total := map[guid.GUID]int64{}, int64(0)
	for id := range tables.All(snapshot) {
		if size := memtableBytes(snapshot, id); size > 0 {
			ids, sizes[id] = append(ids, id), size
			total += size
		}
	}
	slices.SortFunc(ids, func(a, b guid.GUID) int { return cmp.Compare(sizes[b], sizes[a]) })
	for i, id := range ids {
		if total <= left {
			return ids[:i]
		}
		total -= sizes[id]
	}
	return ids
}

func memtableBytes(r store.Reader, id guid.GUID) int64 {
	if memtable, found := orderedMemtables.Get(r, id); found {
		return memtable.Size()
	}
	rows, _ := sortedRows(r, id)
	return rows.MemtableBytes()
}

// flushAtClose makes the next Open quick. If it fails, the journal still has the rows.
func (m *Manager) flushAtClose() {
	if !m.store.Durable() || m.store.Stopped() != nil {
		return
	}
	for _, id := range m.largest(m.flushBytes / closeDivisor) {
		if m.writeOut(context.Background(), id) != nil {
			return
		}
	}
}
