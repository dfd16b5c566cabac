package ordered

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sort"

	"github.com/miniyt/miniyt/internal/base/cache"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/run"
	"github.com/miniyt/miniyt/yt/guid"
)

// A run has the rows of chunks of any tablets, one chunk after another. Its keys count its records, so that
// a reshard, which renumbers rows, changes no run.
//
//	8 | the number of the record (8, big-endian) | cells | timestamp (8) | running weight (8)
const keySize, trailerSize = 1 + 8, 16

// place is where the rows of a chunk are on disk.
type place struct {
	run guid.GUID
	at  int64 // the number of the first record
}

func appendKey(dst []byte, number int64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, keySize-1), uint64(number))
}

// Rows reads a table: the chunks of a memtable, wherever their rows are.
type Rows struct {
	*Memtable
	Runs  map[guid.GUID]*chunklist.Chunk
	Cache *cache.Cache
}

// Read returns up to most consecutive rows of a tablet from index from up to index to, and the index of the
// first. That is above from if rows were freed. There are none only if no such row is left.
func (r Rows) Read(tablet int, from, to int64, most int) (first int64, rows []Row, err error) {
	c, found := r.chunkFrom(tablet, from)
	first = max(from, c.first)
	if !found || first >= to {
		return to, nil, nil
	}
	rows, err = r.part(c, first-c.first, min(to, c.end(), first+int64(most))-c.first)
	return first, rows, err
}

// part returns the rows of a chunk between two positions.
func (r Rows) part(c chunk, from, to int64) ([]Row, error) {
	if c.rows != nil {
		return c.rows[from:to], nil
	}
	holder := r.Runs[c.place.run]
	if holder == nil {
		return nil, errors.New("a run of an ordered table is missing")
	}
	cursor := run.Of(holder).Cursor(r.Cache)
	defer cursor.Close()
	var key [keySize]byte
	rows := make([]Row, 0, to-from)
	for found := cursor.Seek(string(appendKey(key[:0], c.place.at+from)[1:])); found; found = cursor.Next() {
		record := cursor.Record()
		end := len(record) - trailerSize
		trailer := []byte(record[end:])
		rows = append(rows, Row{
			store.Timestamp(binary.LittleEndian.Uint64(trailer)), int64(binary.LittleEndian.Uint64(trailer[8:])), record[keySize:end],
		})
		if len(rows) == cap(rows) {
			return rows, nil
		}
	}
	return nil, cmp.Or(cursor.Err(), errors.New("a run of an ordered table ends early"))
}

// TotalAt returns how many rows of a tablet were committed up to ts. Unlike [Memtable.Info] it looks into runs.
func (r Rows) TotalAt(tablet int, ts store.Timestamp) (total int64, err error) {
	total = r.Info(tablet, ts).Total
	c, found := r.chunkFrom(tablet, total)
	if !found || c.rows != nil || c.earliest > ts {
		return total, nil
	}
	older := sort.Search(int(c.count), func(i int) bool {
		rows, cause := r.part(c, int64(i), int64(i)+1)
		err = cmp.Or(err, cause)
		return err != nil || rows[0].Timestamp > ts
	})
	return max(total, c.first+int64(older)), err
}

// Written is chunks that have been written to a run.
type Written struct {
	Run    *chunklist.Chunk // nil if there were none
	chunks map[uint64]Move  // by serial
}

// Write makes a run of the rows that are in memory, and of those that are in the given runs.
func (r Rows) Write(ctx context.Context, lease *blob.Lease, emptied map[guid.GUID]bool) (w Written, err error) {
	out := run.NewWriter(lease, false)
	w.chunks = map[uint64]Move{}
	var start []byte
	for _, t := range r.Clone().tablets {
		for _, c := range t.chunks {
			if c.rows == nil && !emptied[c.place.run] {
				continue
			}
			rows, err := r.part(c, 0, c.count)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return w, err
			}
			w.chunks[c.serial] = Move{Count: c.count, At: out.Len()}
			for _, stored := range rows {
				var trailer [trailerSize]byte
				binary.LittleEndian.PutUint64(trailer[:], uint64(stored.Timestamp))
				binary.LittleEndian.PutUint64(trailer[8:], uint64(stored.Weight))
				start = append(appendKey(start[:0], out.Len()), stored.Cells...)
				if err := out.Add(row.Freeze(start), trailer[:]); err != nil {
					return w, err
				}
			}
		}
	}
	w.Run, err = out.Finish()
	return w, err
}

// Change returns what makes m, which may have been changed since, read the written rows from their run.
func (w Written) Change(m *Memtable) *Change {
	m.mu.RLock()
	defer m.mu.RUnlock()
	change := &Change{Action: Store, Run: w.Run.ID}
	for i, t := range m.tablets {
		for _, c := range t.chunks {
			if move, written := w.chunks[c.serial]; written {
				move.Tablet, move.First = i, c.first
				change.Moves = append(change.Moves, move)
			}
		}
	}
	return change
}

// InRuns returns how many of its rows each run holds.
func (m *Memtable) InRuns() map[guid.GUID]int64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	rows := map[guid.GUID]int64{}
	for _, t := range m.tablets {
		for _, c := range t.chunks {
			if c.rows == nil {
				rows[c.place.run] += c.count
			}
		}
	}
	return rows
}

// Move says that the first Count rows of the chunk at row First of a tablet are in a run, from record At on.
type Move struct {
	Tablet           int
	First, Count, At int64
}

func (t *tablet) move(m Move, to guid.GUID) {
	i := t.search(m.First)
	if i == len(t.chunks) || t.chunks[i].first != m.First || m.Count <= 0 || m.Count > t.chunks[i].count {
		return // only a forged journal says so
	}
	c := t.chunks[i]
	if c.rows != nil && m.Count < c.count {
		// The copy lets the memory of the first rows go.
		t.chunks = slices.Insert(t.chunks, i+1, chunkOf(c.first+m.Count, slices.Clone(c.rows[m.Count:])))
		c = chunkOf(c.first, c.rows[:m.Count])
	} else if i == len(t.chunks)-1 {
		t.open = false
	}
	t.size -= c.size
	c.rows, c.size, c.place = nil, 0, place{to, m.At}
	t.chunks[i] = c
}
