package journal

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
)

// A sync that changes neither the size of a file nor its blocks is about a third faster, so small
// writes go over zeros laid down ahead of them. Large ones would lose more by writing twice.
const (
	smallWrite = 32 << 10
	maxPadding = 1 << 20
)

// zeros is a piece of padding. After one large write of it all, each small sync measures a tenth slower.
var zeros [32 << 10]byte

// segment is the file that takes new records.
type segment struct {
	file   vfs.File
	first  uint64 // the position of its first record
	end    int64  // of the records, all synced
	size   int64  // of the file
	sealed bool   // no record follows the last seal
}

func segmentPath(dir string, first uint64) string { return filepath.Join(dir, kind.Name(first)) }

// Create makes an empty segment, durably, whose first record will have the given position.
func Create(fsys vfs.FS, dir string, first uint64) error {
	return vfs.WriteAtomic(fsys, segmentPath(dir, first), func(w io.Writer) error {
		_, err := w.Write(kind.Header(first))
		return err
	})
}

func startSegment(fsys vfs.FS, dir string, first uint64) (*segment, error) {
	if err := Create(fsys, dir, first); err != nil {
		return nil, err
	}
	f, err := fsys.OpenWrite(segmentPath(dir, first))
	if err != nil {
		return nil, err
	}
	return &segment{file: f, first: first, end: disk.HeaderSize, size: disk.HeaderSize, sealed: true}, nil
}

// write appends records and syncs them.
func (s *segment) write(records []byte, makeRoom func(int64)) error {
	stampRecords(records, s.end)
	_, err := s.file.WriteAt(records, s.end)
	if vfs.IsFull(err) { // unlike a sync, a write can be repeated
		makeRoom(int64(len(records)))
		_, err = s.file.WriteAt(records, s.end)
	}
	if err != nil {
		return err
	}
	s.end += int64(len(records))
	s.sealed = false
	if s.end > s.size && len(records) < smallWrite {
		// The records need none of it, so a full disk may refuse it.
		if err := s.pad(min(4*s.end, maxPadding)); err != nil && !vfs.IsFull(err) {
			return err
		}
	}
	return s.file.Sync()
}

// pad lays zeros after the records.
func (s *segment) pad(n int64) error {
	for at, end := s.end, s.end+n; at < end; at += int64(len(zeros)) {
		if _, err := s.file.WriteAt(zeros[:min(end-at, int64(len(zeros)))], at); err != nil {
			return err
		}
	}
	s.size = s.end + n
	return nil
}

// seal vouches for every record, so that later damage to the last ones is not taken for a tear.
// It also gives the padding back.
func (s *segment) seal(last uint64) error {
	if s.sealed {
		return nil
	}
	seal := appendRecord(nil, last, nil)
	stampRecords(seal, s.end)
	_, err := s.file.WriteAt(seal, s.end)
	if err = errors.Join(err, s.file.Truncate(s.end+recordHeaderSize)); err != nil {
		return err
	}
	return s.file.Sync()
}
