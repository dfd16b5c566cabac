package journal

import (
	"errors"
	"fmt"
	"slices"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
)

// Exists reports whether a directory listing holds a journal.
func Exists(names []string) bool { return len(kind.Numbers(names)) > 0 }

// Recovery reads a journal without changing it, and can then resume it.
type Recovery struct {
	FS  vfs.FS
	Dir string
	// After is the position up to which a checkpoint stands in for the records.
	After uint64
	// Until, if not zero, is where to stop in a journal that is in use.
	Until uint64
	// Apply takes each later record in turn, and must not keep it.
	Apply func(payload []byte) error

	last     uint64 // the position of the last record read
	tail     segment
	unproven []byte // the end of tail, for which no record vouches
	outdated bool   // tail is of an older format version
}

// firstNeeded returns the index of the segment that holds what follows position.
func firstNeeded(segments []uint64, position uint64) int {
	after, _ := slices.BinarySearch(segments, position+2)
	return max(after-1, 0)
}

// Read applies the records and returns the last position. It passes over a torn tail, and refuses
// any other damage.
func (r *Recovery) Read() (last uint64, err error) {
	names, err := r.FS.List(r.Dir)
	if err != nil {
		return 0, err
	}
	segments := kind.Numbers(names)
	segments = segments[firstNeeded(segments, r.After):]
	if len(segments) == 0 || segments[0] > r.After+1 {
		return 0, disk.Corrupt(segmentPath(r.Dir, r.After+1), 0,
			"neither this file nor a later checkpoint exists; was a copy or a restore cut short?")
	}
	for i, first := range segments {
		if r.done() {
			break
		}
		if i > 0 && first != r.last+1 {
			return 0, r.corrupt(fmt.Sprintf("record %d is unreadable, and the next segment starts at %d", r.last+1, first))
		}
		if err := r.readSegment(first); err != nil {
			return 0, err
		}
	}
	if need := max(r.After, r.Until); r.last < need {
		return 0, r.corrupt(fmt.Sprintf("the journal ends at record %d, but was synced up to %d", r.last, need))
	}
	return r.last, nil
}

func (r *Recovery) done() bool { return r.Until > 0 && r.last >= r.Until }

func (r *Recovery) corrupt(cause any) error {
	return disk.Corrupt(segmentPath(r.Dir, r.tail.first), r.tail.end, cause)
}

func (r *Recovery) readSegment(first uint64) error {
	path := segmentPath(r.Dir, first)
	data, err := vfs.ReadFile(r.FS, path)
	if err != nil {
		return err
	}
	if err := kind.CheckHeader(path, data, first); err != nil {
		return err
	}
	r.last, r.unproven = first-1, nil
	r.outdated = disk.VersionOf(data) < disk.Version
	r.tail = segment{first: first, end: disk.HeaderSize, sealed: true}
	for !r.done() {
		rec, ok := parseRecord(data, int(r.tail.end))
		if !ok {
			return r.checkTorn(data)
		}
		if err := r.take(rec); err != nil {
			return err
		}
		r.tail.end += recordHeaderSize + int64(len(rec.payload))
		r.unproven = data[rec.synced:r.tail.end]
	}
	return nil
}

func (r *Recovery) take(rec record) error {
	r.tail.sealed = len(rec.payload) == 0
	if !r.tail.sealed {
		r.last++
	}
	if rec.position != r.last {
		return r.corrupt(fmt.Sprintf("record %d stands in the place of %d", rec.position, r.last))
	}
	if r.tail.sealed || rec.position <= r.After {
		return nil
	}
	if err := r.Apply(rec.payload); err != nil {
		return disk.Locate(segmentPath(r.Dir, r.tail.first), r.tail.end, err)
	}
	return nil
}

// checkTorn looks past the last good record for one that says more had been synced. Any other
// proves nothing, since unsynced blocks reach the disk in any order.
func (r *Recovery) checkTorn(data []byte) error {
	for at := int(r.tail.end) + 1; at < len(data); at++ {
		if rec, ok := parseRecord(data, at); ok && rec.synced > r.tail.end {
			return r.corrupt(fmt.Sprintf("record %d is unreadable, though it had been synced", r.last+1))
		}
	}
	return nil
}

// Resume cuts off a torn tail and opens the journal for appending. It follows a successful Read.
func (r *Recovery) Resume() (*Journal, error) {
	tail := r.tail
	f, err := r.FS.OpenWrite(segmentPath(r.Dir, tail.first))
	if err != nil {
		return nil, err
	}
	// After a failed sync the cache may hold bytes that the disk lacks, and count them as written.
	// Only the last group can be such, so it is written again.
	_, err = f.WriteAt(r.unproven, tail.end-int64(len(r.unproven)))
	if err == nil {
		err = f.Truncate(tail.end)
	}
	if err == nil {
		err = f.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	tail.file, tail.size = f, tail.end
	if r.outdated {
		// The release that wrote it refuses a directory with a newer segment, and so misreads no new record.
		if err := f.Close(); err != nil {
			return nil, err
		}
		next, err := startSegment(r.FS, r.Dir, r.last+1)
		if err != nil {
			return nil, err
		}
		tail = *next
	}
	j := &Journal{fs: r.FS, dir: r.Dir, tail: &tail, last: r.last, pending: newGroup(nil)}
	j.synced.Store(r.last)
	return j, nil
}
