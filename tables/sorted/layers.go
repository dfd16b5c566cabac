package sorted

import (
	"iter"
	"slices"

	"github.com/miniyt/miniyt/internal/base/cache"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/run"
)

// Layers is the rows of a table. Each version holds its whole row, and is newer than those of its key in lower
// layers, so a read stops at the first layer that has one for it.
type Layers struct {
	Active *Memtable // takes the commits
	Frozen *Memtable // is on its way to a run; nil if none is
	Disk   *Disk     // nil if the table has never had a run
	Cache  *cache.Cache
}

// Disk is the runs of a table, and what it remembers of those that they have replaced.
type Disk struct {
	Runs      []*Run // oldest first
	Past      Past
	LastWrite store.Timestamp
}

func (l *Layers) runs() []*Run {
	if l.Disk == nil {
		return nil
	}
	return l.Disk.Runs
}

// memtables yields those that are there, newest first.
func (l *Layers) memtables(yield func(*Memtable) bool) {
	for _, m := range [...]*Memtable{l.Active, l.Frozen} {
		if m != nil && !yield(m) {
			return
		}
	}
}

// Deep reports whether anything lies under the active memtable.
func (l *Layers) Deep() bool { return l.Frozen != nil || len(l.runs()) > 0 }

// MemtableBytes returns about how much memory the memtables take.
func (l *Layers) MemtableBytes() (size int64) {
	for m := range l.memtables {
		size += m.Size()
	}
	return size
}

// MayRepeatKeys reports whether several layers have rows.
func (l *Layers) MayRepeatKeys() bool {
	layers := len(l.runs())
	for m := range l.memtables {
		layers += int(min(m.Stats().Keys, 1))
	}
	return layers > 1
}

// Under returns what lies under the active memtable.
func (l *Layers) Under() *Layers { return &Layers{Frozen: l.Frozen, Disk: l.Disk, Cache: l.Cache} }

// Readable reports whether a read at ts is right. Ask after the read.
func (l *Layers) Readable(ts store.Timestamp) bool {
	for m := range l.memtables {
		if !m.Readable(ts) {
			return false
		}
	}
	return l.Disk == nil || l.Disk.Past.Readable(ts)
}

// Retained returns the timestamp from which on all reads are right.
func (l *Layers) Retained() (ts store.Timestamp) {
	if l.Disk != nil {
		ts = l.Disk.Past.Retained
	}
	for m := range l.memtables {
		ts = max(ts, m.Retained())
	}
	return ts
}

// Stats returns the sums of the layers, in which a key counts once for each that has it.
func (l *Layers) Stats() (sum Stats) {
	if l.Disk != nil {
		sum.LastWrite = l.Disk.LastWrite
	}
	for m := range l.memtables {
		sum.add(m.Stats())
	}
	for _, r := range l.runs() {
		sum.add(r.Stats)
	}
	return sum
}

func (s *Stats) add(other Stats) {
	s.Keys += other.Keys
	s.Versions += other.Versions
	s.Deletions += other.Deletions
	s.Bytes += other.Bytes
	s.HeadBytes += other.HeadBytes
	s.FirstWrite = earliest(s.FirstWrite, other.FirstWrite)
	s.LastWrite = max(s.LastWrite, other.LastWrite)
}

// Find returns the newest version of a stored key that is not after ts, or nil.
func (l *Layers) Find(key string, ts store.Timestamp) (*Version, error) {
	for m := range l.memtables {
		if v := m.Head(key).At(ts); v != nil {
			return v, nil
		}
	}
	var found *Version
	err := l.eachStored(key, 0, func(v *boxed) bool {
		if v.timestamp <= ts {
			found = v.detached()
		}
		return found == nil
	})
	return found, err
}

// detached returns a copy that links to nothing.
func (v *boxed) detached() *Version {
	c := &(&boxed{data: v.data}).Version
	c.timestamp, c.flags = v.timestamp, v.flags
	return c
}

// eachStored visits the versions of a key in the runs that were written after a timestamp, newest first, until
// visit returns false.
func (l *Layers) eachStored(key string, after store.Timestamp, visit func(*boxed) bool) error {
	runs := l.runs()
	if len(runs) == 0 {
		return nil
	}
	sought := run.NewKey(key)
	var v boxed
	for _, r := range slices.Backward(runs) {
		if r.Stats.LastWrite <= after {
			continue
		}
		c, more := r.reader.Cursor(l.Cache), true
		for found := c.Find(sought); found; found = c.Next() && c.Key() == key {
			r.decode(&v, c.Record())
			if more = visit(&v); !more {
				break
			}
		}
		c.Close()
		if !more || c.Err() != nil {
			return c.Err()
		}
	}
	return nil
}

// Since yields the versions of a key that are after ts, newest first. If it fails, it yields an error last.
func (l *Layers) Since(key string, ts store.Timestamp) iter.Seq2[*Version, error] {
	return func(yield func(*Version, error) bool) {
		for m := range l.memtables {
			for v := m.Head(key); v != nil; v = v.Older() {
				if v.timestamp <= ts || !yield(v, nil) {
					return
				}
			}
		}
		if err := l.eachStored(key, ts, func(v *boxed) bool { return v.timestamp > ts && yield(v.detached(), nil) }); err != nil {
			yield(nil, err)
		}
	}
}

// History is [Layers.Find] for a version whose [Version.Previous] leads through all the layers.
func (l *Layers) History(key string, ts store.Timestamp) (*Version, error) {
	if !l.Deep() {
		return l.Find(key, ts)
	}
	var head, tail *Version
	extend := func(v *Version, ends bool) (more bool) {
		if v.timestamp > ts || tail != nil && v.timestamp >= tail.timestamp {
			return true
		}
		if tail != nil && v.held() {
			return false
		}
		c := (&boxed{data: v.data()}).detached()
		c.timestamp, c.flags = v.timestamp, v.flags
		if tail == nil {
			head = c
		} else {
			tail.older.Store(c)
		}
		tail = c
		return !ends && !v.held()
	}
	for m := range l.memtables {
		for v := m.Head(key); v != nil; v = v.Older() {
			if !extend(v, m.endsHistory(v)) {
				return head, nil
			}
		}
	}
	err := l.eachStored(key, 0, func(v *boxed) bool { return extend(&v.Version, v.flags&flagOldest != 0) })
	return head, err
}

// endsHistory reports whether m may have freed what v replaced. Older versions in lower layers then follow a gap.
func (m *Memtable) endsHistory(v *Version) bool {
	return v.Previous() == nil && v.timestamp <= m.Retained()
}
