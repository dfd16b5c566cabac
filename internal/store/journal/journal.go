// Package journal is the write-ahead log of a durable store: checksummed records in a series of
// segment files, with group commit and with recovery that tells a torn tail from corruption.
package journal

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
)

const (
	// maxSegment bounds the memory that recovery needs, since it reads a segment at a time.
	maxSegment = 64 << 20
	// maxSpare is the largest buffer that is kept for the next group.
	maxSpare = 4 << 20
)

var errClosed = errors.New("the journal is closed")

// Journal takes records and syncs them in groups. A caller who finds it idle writes its own group,
// while later records gather in the next. A goroutine writes those, for as long as more keep coming:
// waking a waiter for each would leave the disk idle meanwhile. It is safe for concurrent use.
//
// After any failure it takes no more. A retried sync can succeed without having written anything,
// and a record after a partial one would be lost at recovery.
type Journal struct {
	// MakeRoom, if set before the first Append, is called when the disk has no room for so many bytes, before a last try.
	MakeRoom func(bytes int64)

	fs        vfs.FS
	dir       string
	synced    atomic.Uint64  // the last durable position
	unwritten atomic.Int64   // the bytes of the records after it
	tail      *segment       // belongs to whoever set busy
	drain     sync.WaitGroup // the goroutine, if any

	mu      sync.Mutex // guards the fields below; never held during I/O
	last    uint64     // the position of the last record appended
	pending *group
	writing *group // the last group to have started; nil before the first
	busy    bool   // a group is being written, and pending will be next if it is wanted
	spare   []byte
	err     error
}

// group is the records that one sync serves.
type group struct {
	records []byte
	last    uint64        // set when it stops taking records
	rotate  bool          // start a new segment after it
	wanted  bool          // someone waits for it
	done    chan struct{} // closed once err is set
	err     error
}

func newGroup(buf []byte) *group { return &group{records: buf, done: make(chan struct{})} }

// Append queues a record, which must not be empty, and returns its position. It does no I/O.
func (j *Journal) Append(payload []byte) (position uint64, err error) {
	if len(payload) > MaxPayload {
		return 0, fmt.Errorf("a commit of %d bytes is over the limit of %d", len(payload), MaxPayload)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return 0, j.err
	}
	j.last++
	j.pending.records = appendRecord(j.pending.records, j.last, payload)
	j.unwritten.Add(int64(recordHeaderSize + len(payload)))
	return j.last, nil
}

// Unwritten returns the bytes of the records that are not yet durable.
func (j *Journal) Unwritten() int64 { return j.unwritten.Load() }

// Wait returns once every record up to position is durable. After an error, those that were not
// durable before may or may not be.
func (j *Journal) Wait(position uint64) error {
	if j.synced.Load() >= position {
		return nil
	}
	j.mu.Lock()
	g := j.pending
	if j.writing != nil && j.writing.last >= position {
		g = j.writing
	}
	if err := j.finishAndUnlock(g); j.synced.Load() < position {
		return err
	}
	return nil
}

// Rotate syncs what has been appended, and makes later records go to a new segment.
func (j *Journal) Rotate() error {
	j.mu.Lock()
	j.pending.rotate = true
	return j.finishAndUnlock(j.pending)
}

// finishAndUnlock waits for g, and writes it if the journal is idle.
func (j *Journal) finishAndUnlock(g *group) error {
	lead := !j.busy && g == j.pending
	g.wanted, j.busy = true, j.busy || lead
	j.mu.Unlock()
	if lead && j.writePending() {
		j.drain.Go(func() {
			for j.writePending() {
				continue
			}
		})
	}
	<-g.done
	return g.err
}

// writePending writes a group, and reports whether the caller has to write the next too.
func (j *Journal) writePending() (more bool) {
	j.mu.Lock()
	g := j.pending
	g.last, g.err = j.last, j.err
	j.writing, j.pending, j.spare = g, newGroup(j.spare), nil
	j.mu.Unlock()

	if g.err == nil {
		g.err = j.write(g)
	}

	j.mu.Lock()
	if j.err == nil {
		j.err = g.err
	}
	if cap(g.records) <= maxSpare {
		j.spare = g.records[:0]
	}
	more = j.pending.wanted
	g.records, j.busy = nil, more
	j.mu.Unlock()
	close(g.done)
	return more
}

func (j *Journal) write(g *group) error {
	if len(g.records) > 0 {
		if err := j.tail.write(g.records, j.makeRoom); err != nil {
			return err
		}
		j.synced.Store(g.last)
		j.unwritten.Add(-int64(len(g.records)))
	}
	if j.tail.first > g.last || !g.rotate && j.tail.end < maxSegment {
		return nil
	}
	next, err := startSegment(j.fs, j.dir, g.last+1)
	if vfs.IsFull(err) {
		j.makeRoom(disk.HeaderSize)
		next, err = startSegment(j.fs, j.dir, g.last+1)
	}
	if err != nil {
		return err
	}
	old := j.tail
	j.tail = next
	return old.file.Close()
}

func (j *Journal) makeRoom(bytes int64) {
	if j.MakeRoom != nil {
		j.MakeRoom(bytes)
	}
}

// Fail stops the journal, as a failure of its own would.
func (j *Journal) Fail(cause error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err == nil {
		j.err = cause
	}
}

// Err returns the reason why the journal has stopped, or nil.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

// Failure is [Journal.Err], except that a closed journal has not failed.
func (j *Journal) Failure() error {
	if err := j.Err(); !errors.Is(err, errClosed) {
		return err
	}
	return nil
}

// Trim deletes the segments that hold nothing after position.
func (j *Journal) Trim(position uint64) error {
	names, err := j.fs.List(j.dir)
	if err != nil {
		return err
	}
	segments := kind.Numbers(names)
	for _, first := range segments[:firstNeeded(segments, position)] {
		if err := j.fs.Remove(segmentPath(j.dir, first)); err != nil {
			return err
		}
	}
	return nil
}

// Close syncs and seals the journal. Call it once, with no Append or Rotate under way or to come.
func (j *Journal) Close() error {
	j.mu.Lock()
	err := j.finishAndUnlock(j.pending)
	j.drain.Wait()
	j.Fail(errClosed)
	if err == nil {
		err = j.tail.seal(j.synced.Load())
	}
	return errors.Join(err, j.tail.file.Close())
}
