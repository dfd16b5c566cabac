package dynamic

import (
	"cmp"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/ordered"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// View reads a table at a timestamp. Set its fields before use; it is then safe for concurrent use.
// Unless a [Pin] holds its timestamp, a read may fail with code 313 because old versions were freed.
type View struct {
	*Table
	// At is the last commit that a sorted table shows. An ordered one shows all that is visible.
	At store.Timestamp
	// Since hides the values written before it.
	Since store.Timestamp
	// Stamped adds the column "$timestamp:NAME" for each value column.
	Stamped bool
	// Chunks reads as read_table and operations do: whatever the state of the tablets, and only the
	// flushed rows unless Fresh is set too.
	Chunks, Fresh bool

	visible  store.Timestamp
	keptFrom store.Timestamp // Retained as of [Manager.Keep], which fixes what is flushed; else 0
	sorted   *sorted.Heap
	ordered  *ordered.Heap
	own      *ownWrites // nil unless a transaction is shown its own
}

// Open returns a view of all that a snapshot has in a table.
func Open(snapshot *store.Snapshot, id guid.GUID) (View, bool) {
	t, found := Get(snapshot, id)
	if !found {
		return View{}, false
	}
	return t.View(snapshot), true
}

// View returns a view of all that r, which t was read from, has in the table.
func (t *Table) View(r store.Reader) View {
	if snapshot, ok := r.(*store.Snapshot); ok {
		return t.view(r, snapshot.Timestamp())
	}
	return t.view(r, Latest)
}

func (t *Table) view(r store.Reader, visible store.Timestamp) (v View) {
	v.Attach(t, r, visible)
	return v
}

// Attach makes v show what r has in t, up to the last visible commit. Unlike [Table.View] it copies
// no view, which would cost a tenth of a look-up.
func (v *View) Attach(t *Table, r store.Reader, visible store.Timestamp) {
	v.Table, v.At, v.visible = t, visible, visible
	v.sorted, v.ordered, v.own = nil, nil, nil
	if t.hasSortedHeap() {
		v.sorted, _ = sortedHeaps.Get(r, t.ID)
	} else {
		v.ordered, _ = orderedHeaps.Get(r, t.ID)
	}
}

// Retained returns the timestamp from which on all can be read.
func (v *View) Retained() store.Timestamp {
	if v.sorted == nil {
		return 1
	}
	return max(v.sorted.Retained(), 1)
}

// checkRetained is called after reading at ts, and fails if versions may have been missed.
func (v *View) checkRetained(ts store.Timestamp) error {
	if !v.sorted.Readable(ts) {
		return yterrors.Errorf(yterrors.CodeTimestampOutOfRange,
			"Requested timestamp is less than the retained timestamp of table %s: its versions are gone", v.Path).
			With("timestamp", uint64(ts)).With("retained_timestamp", uint64(v.sorted.Retained()))
	}
	return nil
}

// flushed returns the last commit of a tablet that counts as being in chunks. Freeing old versions
// implies a flush, as it does on a cluster.
func (v *View) flushed(index int) store.Timestamp {
	tablet := &v.Tablets[index]
	if tablet.State != yt.TabletMounted {
		return v.visible
	}
	return min(max(tablet.Flushed, cmp.Or(v.keptFrom, v.Retained())), v.visible)
}

// Unflushed returns the least timestamp that may belong to a commit that is not flushed.
func (v *View) Unflushed() store.Timestamp {
	oldest := v.visible
	for i := range v.Tablets {
		oldest = min(oldest, v.flushed(i))
	}
	return min(oldest, Latest-1) + 1
}

func (v *View) lastWrite(index int) store.Timestamp {
	if v.sorted != nil {
		return v.sorted.Stats().LastWrite
	}
	return v.ordered.Info(v.heapIndex(index), Latest).LastWrite
}

// heapIndex returns the tablet of the ordered heap that serves a tablet of the table.
func (t *Table) heapIndex(index int) int {
	if t.Replicated {
		return 0
	}
	return index
}

// TabletStats describes a tablet.
type TabletStats struct {
	Rows, Bytes int64 // in memory; in a sorted table, versions and an estimate

	// The row indexes of an ordered table.
	Trimmed, Flushed, Total int64
}

// Stats describes a tablet, at a cost that does not depend on its size.
func (v *View) Stats(index int) TabletStats {
	if v.sorted == nil {
		info := v.ordered.Info(index, v.visible)
		return TabletStats{
			Rows: info.Total - info.Stored, Bytes: info.Weight,
			Trimmed: info.Trimmed, Flushed: v.ordered.Info(index, v.flushed(index)).Total, Total: info.Total,
		}
	}
	all := v.sorted.Stats()
	if len(v.Tablets) == 1 || all.Keys == 0 {
		return TabletStats{Rows: all.Versions, Bytes: all.Bytes}
	}
	lower, upper := v.bounds(index)
	share := float64(v.sorted.Rank(upper)-v.sorted.Rank(lower)) / float64(all.Keys)
	return TabletStats{Rows: int64(share*float64(all.Versions) + 0.5), Bytes: int64(share * float64(all.Bytes))}
}

// FlushedRows counts the rows, or versions, that count as being in chunks. It may read them all.
func (v *View) FlushedRows() (count int64) {
	if v.sorted != nil && v.Unflushed() > v.sorted.Stats().LastWrite {
		return v.sorted.Stats().Versions
	}
	for i := range v.Tablets {
		if v.sorted != nil && v.sorted.Stats().FirstWrite > v.flushed(i) {
			continue
		}
		if v.sorted == nil {
			info := v.ordered.Info(i, v.flushed(i))
			count += info.Total - info.Stored
			continue
		}
		flushed := v.flushed(i)
		for head := range v.sorted.Chains(v.bounds(i)) {
			for version := head.At(flushed); version != nil; version = version.Older() {
				count++
			}
		}
	}
	return count
}

// Info describes a mounted or frozen tablet.
func (v *View) Info(index int) (yt.TabletInfo, error) {
	if err := v.checkIndex(int64(index)); err != nil {
		return yt.TabletInfo{}, err
	}
	info := yt.TabletInfo{BarrierTimestamp: yt.Timestamp(v.visible), LastWriteTimestamp: yt.Timestamp(min(v.lastWrite(index), v.visible))}
	if v.ordered != nil {
		rows := v.ordered.Info(v.heapIndex(index), v.visible)
		info.TotalRowCount, info.TrimmedRowCount = rows.Total, rows.Trimmed
	}
	return info, v.checkState(index, false)
}

// RowsUpTo returns how many rows of an ordered table's tablet were committed up to ts.
func (v *View) RowsUpTo(index int, ts store.Timestamp) int64 {
	return v.ordered.Info(index, min(ts, v.visible)).Total
}

// StoredRow returns the commit timestamp and the running weight of a row of an ordered table.
func (v *View) StoredRow(tablet int, index int64) (ordered.Row, bool) {
	if v.ordered == nil || v.Replicated || index < 0 || index >= v.RowsUpTo(tablet, Latest) {
		return ordered.Row{}, false
	}
	if _, rows := v.ordered.Rows(tablet, index, index+1); len(rows) > 0 {
		return rows[0], true
	}
	return ordered.Row{}, false
}

// checkRange checks that every tablet that a range of stored keys touches can be read.
func (v *View) checkRange(lower, upper string) error {
	for i := v.tabletOf(lower); i < len(v.Tablets) && lower < upper; i++ {
		if err := v.checkState(i, false); err != nil {
			return err
		}
		_, lower = v.bounds(i)
		if lower == row.KeyEnd {
			break
		}
	}
	return nil
}

// ChunkCount counts a chunk for each tablet that has flushed rows, judging a sorted one by its size.
func (v *View) ChunkCount() (count int) {
	for i := range v.Tablets {
		stats := v.Stats(i)
		if (v.sorted != nil && stats.Rows > 0 && v.sorted.Stats().FirstWrite <= v.flushed(i)) || stats.Flushed > stats.Total-stats.Rows {
			count++
		}
	}
	return count
}
