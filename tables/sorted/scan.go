package sorted

import (
	"math"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/run"
)

// walker steps through the versions of one layer: by key, and then newest first.
type walker struct {
	key     string   // [row.KeyEnd] after the last
	version *Version // of a run, it changes with the next step

	memtable *Memtable // nil for a run
	keys     Cursor
	heads    []*Version // that follow the current key
	room     []*Version

	run     *Run
	records run.Cursor
	stored  boxed
	upper   string
}

func (w *walker) atRecord(found bool) {
	w.key = row.KeyEnd
	if found {
		w.run.decode(&w.stored, w.records.Record())
		if key := w.stored.Key(); key < w.upper {
			w.key = key
		}
	}
}

func (w *walker) nextHead() {
	if len(w.heads) == 0 {
		w.room = row.Sized(w.room, min(4*len(w.room)+16, maxCursorBatch))
		w.heads = w.keys.Next(w.room)
	}
	w.key = row.KeyEnd
	if len(w.heads) > 0 {
		w.version, w.heads = w.heads[0], w.heads[1:]
		w.key = w.version.Key()
	}
}

// step moves to the next version, which may be of the next key.
func (w *walker) step() {
	if w.memtable == nil {
		w.atRecord(w.records.Next())
	} else if w.version = w.version.Older(); w.version == nil {
		w.nextHead()
	}
}

// skip moves past the current key.
func (w *walker) skip() {
	if w.memtable != nil {
		w.nextHead()
		return
	}
	for key := w.key; w.key == key; {
		w.step()
	}
}

// endsHistory reports whether what the current version replaced has been freed.
func (w *walker) endsHistory() bool {
	if w.memtable != nil {
		return w.memtable.endsHistory(w.version)
	}
	return w.version.flags&flagOldest != 0
}

// merger steps through the keys of all the layers.
type merger struct {
	walkers []walker // newest first
	// current is the walkers that are at the least key, newest first, and second the next least key of the others.
	current []*walker
	second  string
}

func (m *merger) start(l *Layers, lower, upper string) {
	m.walkers = slices.Grow(m.walkers[:0], 2+len(l.runs()))
	m.current = m.current[:0]
	add := func() *walker {
		m.walkers = m.walkers[:len(m.walkers)+1]
		w := &m.walkers[len(m.walkers)-1]
		*w = walker{room: w.room[:0]}
		return w
	}
	for memtable := range l.memtables {
		w := add()
		w.memtable, w.keys = memtable, memtable.Range(lower, upper)
		w.nextHead()
	}
	for _, r := range slices.Backward(l.runs()) {
		w := add()
		w.run, w.records, w.version, w.upper = r, r.reader.Cursor(l.Cache), &w.stored.Version, upper
		w.atRecord(w.records.Seek(lower))
	}
}

// next finds the least key, once the current walkers have left the last. It returns [row.KeyEnd] at the end.
func (m *merger) next() (key string, err error) {
	if len(m.current) == 1 && m.current[0].key < m.second {
		return m.current[0].key, nil
	}
	key, m.second, m.current = row.KeyEnd, row.KeyEnd, m.current[:0]
	for i := range m.walkers {
		w := &m.walkers[i]
		switch order := strings.Compare(w.key, key); {
		case order < 0:
			key, m.second, m.current = w.key, key, append(m.current[:0], w)
		case order > 0:
			m.second = min(m.second, w.key)
		default:
			m.current = append(m.current, w)
		}
		if err := w.records.Err(); err != nil {
			return row.KeyEnd, err
		}
	}
	return key, nil
}

// err returns why a current walker has ended early, if one has.
func (m *merger) err() error {
	for _, w := range m.current {
		if err := w.records.Err(); err != nil {
			return err
		}
	}
	return nil
}

// close keeps only memory that refers to nothing.
func (m *merger) close() {
	for i := range m.walkers {
		w := &m.walkers[i]
		w.records.Close()
		clear(w.room[:cap(w.room)])
		*w = walker{room: w.room}
	}
	m.walkers, m.current = m.walkers[:0], m.current[:0]
}

// Scanner reads the rows of a range as of a timestamp, in key order. The zero value is closed, and a closed one
// may be started again.
type Scanner struct {
	at     store.Timestamp
	single Cursor // of the only layer, unless there are walkers
	merger
	stored []boxed // the versions from runs in the last batch
}

// Start opens the scanner on the stored keys from lower up to, and without, upper.
func (s *Scanner) Start(l *Layers, lower, upper string, at store.Timestamp) {
	s.Close()
	s.at = at
	if l.Deep() {
		s.start(l, lower, upper)
	} else {
		s.single = l.Active.Range(lower, upper)
	}
}

// Next fills some of buffer, which is not empty, with versions that may be nil or deletions. They are valid until
// the next call. The result is empty at the end.
func (s *Scanner) Next(buffer []*Version) ([]*Version, error) {
	if len(s.walkers) == 0 {
		versions := s.single.Next(buffer)
		for i, head := range versions {
			versions[i] = head.At(s.at)
		}
		return versions, nil
	}
	s.stored = slices.Grow(s.stored[:0], len(buffer))
	for i := range buffer {
		key, err := s.next()
		if key == row.KeyEnd {
			return buffer[:i], err
		}
		buffer[i] = s.pick(key)
	}
	return buffer, s.err()
}

// pick returns the version of the current key that the scanner shows, and moves past the key.
func (s *Scanner) pick(key string) (shown *Version) {
	for _, w := range s.current {
		for shown == nil && w.key == key && w.version.timestamp > s.at {
			w.step()
		}
		if w.key != key {
			continue
		}
		if shown == nil {
			shown = s.keep(w)
		}
		w.skip()
	}
	return shown
}

func (s *Scanner) keep(w *walker) *Version {
	if w.memtable != nil {
		return w.version
	}
	s.stored = s.stored[:len(s.stored)+1]
	v := &s.stored[len(s.stored)-1]
	v.data, v.timestamp, v.flags = w.stored.data, w.stored.timestamp, w.stored.flags
	return &v.Version
}

// Close lets go of what the scanner has read.
func (s *Scanner) Close() {
	if len(s.walkers) > 0 {
		s.close()
		clear(s.stored[:cap(s.stored)])
	}
	s.single = Cursor{}
}

// EachLive visits the newest version of each row of a range that is not deleted.
func (l *Layers) EachLive(lower, upper string, visit func(*Version) error) error {
	var s Scanner
	s.Start(l, lower, upper, math.MaxUint64)
	defer s.Close()
	for buffer := make([]*Version, maxCursorBatch); ; {
		versions, err := s.Next(buffer)
		if len(versions) == 0 || err != nil {
			return err
		}
		for _, v := range versions {
			if !v.Live() {
				continue
			}
			if err := visit(v); err != nil {
				return err
			}
		}
	}
}
