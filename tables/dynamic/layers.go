package dynamic

import (
	"sync"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/ordered"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/guid"
)

// layers is the record of what lies under the memtable of a table. One that has never been flushed has none.
type layers struct {
	Runs chunklist.List `yson:"-"` // oldest first

	// The rest is for a sorted table.
	// Frozen is the id of the memtable that is on its way to a run, if any.
	Frozen guid.GUID `yson:"frozen,omitzero"`
	// Past and LastWrite are those of all that has been in runs.
	Past      sorted.Past     `yson:"past"`
	LastWrite store.Timestamp `yson:"last_write,omitempty"`

	open   sync.Once // fills the one of these that suits the table
	sorted sorted.Disk
	byID   map[guid.GUID]*chunklist.Chunk
}

var layersOf = store.NewCollection[guid.GUID, *layers]("dynamic.layers", guid.GUID.Compare)

// ChunkLists implements [chunklist.Holder].
func (l *layers) ChunkLists() []*chunklist.List { return []*chunklist.List{&l.Runs} }

// editLayers stores and returns a copy of a table's record, once change has been through it.
func editLayers(txn *store.Txn, id guid.GUID, change func(*layers)) {
	next := new(layers)
	if l, found := layersOf.Get(txn, id); found {
		next = l.clone()
	}
	change(next)
	layersOf.Put(txn, id, next)
}

func (l *layers) clone() *layers {
	return &layers{Runs: l.Runs, Frozen: l.Frozen, Past: l.Past, LastWrite: l.LastWrite}
}

// disk returns the runs of a sorted table.
func (l *layers) disk() *sorted.Disk {
	l.open.Do(func() { l.sorted = sorted.Disk{Runs: sorted.OpenRuns(l.Runs), Past: l.Past, LastWrite: l.LastWrite} })
	return &l.sorted
}

// runsByID returns the runs of an ordered table.
func (l *layers) runsByID() map[guid.GUID]*chunklist.Chunk {
	l.open.Do(func() {
		l.byID = map[guid.GUID]*chunklist.Chunk{}
		for _, c := range l.Runs.From(0) {
			l.byID[c.ID] = c
		}
	})
	return l.byID
}

// size returns the bytes of the records in the runs. l may be nil.
func (l *layers) size() int64 {
	if l == nil {
		return 0
	}
	return l.Runs.Stats().Uncompressed
}

// add puts a merge's run above the others.
func (l *layers) add(merged sorted.Merged, lastWrite store.Timestamp) {
	l.Runs = l.Runs.Concat(merged.Runs)
	l.Past = l.Past.And(merged.Past)
	l.LastWrite = max(l.LastWrite, lastWrite)
}

// sortedRows returns the rows of a sorted table that is not replicated, with the record of its layers or nil.
func sortedRows(r store.Reader, id guid.GUID) (rows sorted.Layers, under *layers) {
	rows.Active, _ = sortedMemtables.Get(r, id)
	under, found := layersOf.Get(r, id)
	if found && rows.Active != nil {
		rows.Frozen, _ = sortedMemtables.Get(r, under.Frozen)
		rows.Disk, rows.Cache = under.disk(), r.Store().Cache()
	}
	return rows, under
}

// orderedRows returns the rows of an ordered table, or the log of a replicated one.
func orderedRows(r store.Reader, id guid.GUID) (rows ordered.Rows) {
	rows.Memtable, _ = orderedMemtables.Get(r, id)
	if under, found := layersOf.Get(r, id); found && rows.Memtable != nil {
		rows.Runs, rows.Cache = under.runsByID(), r.Store().Cache()
	}
	return rows
}

// shareRows gives a new table the rows of another.
func shareRows(txn *store.Txn, id, source guid.GUID) {
	sortedMemtables.Share(txn, id, source)
	orderedMemtables.Share(txn, id, source)
	l, found := layersOf.Get(txn, source)
	if !found {
		return
	}
	shared := l.clone()
	if !l.Frozen.IsZero() {
		shared.Frozen = txn.NewID(typeMemtable)
		sortedMemtables.Share(txn, shared.Frozen, l.Frozen)
	}
	layersOf.Put(txn, id, shared)
}

func dropRows(txn *store.Txn, id guid.GUID) {
	if l, found := layersOf.Get(txn, id); found {
		sortedMemtables.Delete(txn, l.Frozen)
		layersOf.Delete(txn, id)
	}
	sortedMemtables.Delete(txn, id)
	orderedMemtables.Delete(txn, id)
}

// changeOrdered queues a change that may free chunks, and sees to it that runs with none left go too.
func changeOrdered(txn *store.Txn, id guid.GUID, c *ordered.Change) {
	orderedMemtables.Change(txn, id, c)
	rows := orderedRows(txn, id)
	keepsChunks := c.Action == ordered.Trim && rows.ChunkBoundary(c.Tablet, c.Count) == 0
	if len(rows.Runs) == 0 || keepsChunks {
		return
	}
	s := txn.Store()
	// The change applies only as txn commits. After a failure or a crash, the next maintenance does this.
	txn.OnVisible(func() {
		_ = s.Update(func(txn *store.Txn) error {
			dropUnusedRuns(txn, id)
			return nil
		})
	})
}

// dropUnusedRuns drops the runs of an ordered table that no chunk is in.
func dropUnusedRuns(txn *store.Txn, id guid.GUID) {
	rows := orderedRows(txn, id)
	if rows.Memtable == nil {
		return
	}
	if used := rows.InRuns(); len(used) < len(rows.Runs) {
		txn.Frees()
		editLayers(txn, id, func(l *layers) {
			kept := chunklist.List{}
			for before, c := range l.Runs.From(0) {
				if used[c.ID] > 0 {
					kept = kept.Concat(l.Runs.Slice(before.Chunks, before.Chunks+1))
				}
			}
			l.Runs = kept
		})
	}
}
