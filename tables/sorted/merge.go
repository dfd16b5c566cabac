package sorted

import (
	"context"
	"encoding/binary"
	"runtime"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/packed"
	"github.com/miniyt/miniyt/tables/run"
)

// Merge writes neighbouring layers of a table as one run.
type Merge struct {
	Layers // that nothing changes
	// Retention has no Readers: nobody reads below its horizon. It covers unless these are the lowest layers.
	Retention Retention
	// Expire lets the values of live rows outlive their time too.
	Expire bool
	Now    store.Timestamp
}

// Merged is the result of a [Merge].
type Merged struct {
	Runs chunklist.List // one, or none if nothing is left
	Past Past           // what the merge has left readable of that of its runs
}

// Run does the merge.
func (m *Merge) Run(ctx context.Context, lease *blob.Lease) (Merged, error) {
	const keysPerCheck = 128
	w := &runWriter{Merge: m, out: run.NewWriter(lease, true)}
	w.start(&m.Layers, "", row.KeyEnd)
	defer w.close()
	for count := 0; ; count++ {
		key, err := w.next()
		if err == nil && count%keysPerCheck == 0 {
			err = ctx.Err()
			runtime.Gosched() // or a commit that is back from its sync waits out the merge's time slice
		}
		if err == nil && key == row.KeyEnd {
			return w.finish()
		}
		if err == nil {
			err = w.writeChain(key)
		}
		if err != nil {
			return Merged{}, err
		}
	}
}

type runWriter struct {
	*Merge
	merger
	out   *run.Writer
	stats Stats
	freed bool

	// The chain of the current key.
	pending boxed // the last version that stays, which is written once the fate of the next is known
	kept    int
	writes  []int // by storage position
	deletes int
	scratch []byte
}

func (w *runWriter) finish() (Merged, error) {
	var merged Merged
	if w.freed || w.Expire { // as on a cluster, a compaction closes the past even if it frees nothing
		merged.Past.Retained = w.Retention.Horizon
	}
	for m := range w.memtables {
		merged.Past = merged.Past.And(Past{m.Retained(), m.heldAt()})
	}
	chunk, err := w.out.Finish()
	if chunk != nil {
		chunk.Meta = encodeMeta(w.stats, w.Now)
		merged.Runs = chunklist.Of(chunk)
	}
	return merged, err
}

// writeChain writes the versions of a key that stay, and moves past it.
func (w *runWriter) writeChain(key string) error {
	w.kept, w.writes, w.deletes = 0, w.writes[:0], 0
	r, cut := w.Retention, false
	for _, layer := range w.current {
		for ; layer.key == key && !cut; layer.step() {
			v := layer.version
			if w.kept == 0 {
				r = r.ForRow(v)
			} else if v.timestamp >= w.pending.timestamp {
				continue // a higher layer has written the row again in the same commit
			} else if cut = !w.needs(v, r); cut {
				break
			}
			if err := w.keep(v, layer.endsHistory()); err != nil {
				return err
			}
		}
		if layer.key == key {
			layer.skip()
		}
	}
	if cut {
		w.pending.flags |= flagOldest
		w.freed = true
	}
	if w.kept == 1 && !r.Covers && w.pending.timestamp <= r.Horizon && !w.outlives(r) {
		w.freed = true
		return nil
	}
	return w.write()
}

// needs reports whether v, which is next after the pending version, stays.
func (w *runWriter) needs(v *Version, r Retention) bool {
	switch {
	case w.pending.timestamp > r.Horizon:
		return true
	case max(r.MinVersions, r.MaxVersions) <= 1 || w.pending.flags&(flagOldest|flagHeld) != 0:
		return false
	case v.Deleted():
		fewest := 0
		if len(w.writes) > 0 {
			fewest = slices.Min(w.writes)
		}
		return r.Keeps(fewest+w.deletes, v.timestamp)
	}
	// An inherited cell stands for the write further down that made it.
	_, cells := v.Content()
	for i := 0; cells != ""; i++ {
		var c packed.Cell
		c, cells = packed.CutCell(cells)
		newer := w.deletes
		if i < len(w.writes) {
			newer += w.writes[i]
		}
		if c.Flags&packed.Absent == 0 && r.Keeps(newer, v.WrittenAt(c)) {
			return true
		}
	}
	return false
}

// keep makes v the pending version.
func (w *runWriter) keep(v *Version, oldest bool) error {
	flags := v.flags
	if oldest {
		flags |= flagOldest
	}
	if w.kept > 0 {
		if w.pending.flags&(flagOldest|flagHeld) != 0 {
			flags |= flagHeld
		}
		if err := w.write(); err != nil {
			return err
		}
	}
	w.pending.data, w.pending.timestamp, w.pending.flags = v.data(), v.timestamp, flags
	w.kept++
	if max(w.Retention.MinVersions, w.Retention.MaxVersions) > 1 {
		w.countWrites(v)
	}
	return nil
}

func (w *runWriter) countWrites(v *Version) {
	if v.Deleted() {
		w.deletes++
	}
	_, cells := v.Content()
	for i := 0; cells != ""; i++ {
		var c packed.Cell
		c, cells = packed.CutCell(cells)
		if i == len(w.writes) {
			w.writes = append(w.writes, 0)
		}
		if written(c) {
			w.writes[i]++
		}
	}
}

// outlives reports whether anything stays of the pending version, which is the only one, and drops what does not.
func (w *runWriter) outlives(r Retention) bool {
	v := &w.pending.Version
	switch {
	case v.Deleted():
		return false
	case !w.Expire || r.MinVersions > 0:
		return true
	case !r.Keeps(0, v.timestamp):
		return false
	}
	var changed bool
	if w.scratch, changed = unexpired(w.scratch[:0], v, r); changed {
		w.pending.data, w.freed = row.Freeze(w.scratch), true
	}
	return true
}

func statsOf(v *Version, head bool) Stats {
	s := Stats{Versions: 1, Bytes: int64(len(v.data())), FirstWrite: v.timestamp, LastWrite: v.timestamp}
	if head {
		s.Keys, s.HeadBytes = 1, s.Bytes
	}
	if v.Deleted() {
		s.Deletions = 1
	}
	return s
}

func (w *runWriter) write() error {
	v := &w.pending
	w.stats.add(statsOf(&v.Version, w.kept == 1))
	var trailer [trailerSize]byte
	binary.LittleEndian.PutUint64(trailer[:], uint64(v.timestamp))
	trailer[8] = byte(v.flags)
	return w.out.Add(v.data, trailer[:])
}
