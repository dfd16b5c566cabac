package store

import (
	"errors"
	"io/fs"
	"sync"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

// reserveName is a file that holds disk space for the journal. Its content means nothing.
const reserveName = "RESERVE"

// reserve makes sure, before a commit takes effect, that the journal will find room for it. A commit cannot be
// taken back, so otherwise a full disk would stop the store.
type reserve struct {
	fs    vfs.FS
	path  string
	floor int64 // is kept for the commits that remove data

	mu   sync.Mutex // guards the rest; no other lock is taken under it
	file vfs.File   // nil until it is needed
	size int64
}

// cover makes the reserve large enough for so many bytes of records, with its floor on top unless they remove data.
func (r *reserve) cover(records int64, removal bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.openLocked(); err != nil {
		return err
	}
	if r.size >= records+r.floor {
		return nil
	}
	wanted := records + r.floor + max(records, r.floor)/4 // so that it seldom grows
	err := vfs.Allocate(r.file, r.size, wanted-r.size)
	if err == nil {
		r.size = wanted
		return nil
	}
	_ = r.file.Truncate(r.size) // a part of the room may have been taken
	if removal && r.size >= records {
		return nil
	}
	return err
}

func (r *reserve) openLocked() (err error) {
	if r.file != nil {
		return nil
	}
	file, err := r.fs.OpenWrite(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = r.fs.Create(r.path)
	}
	if err != nil {
		return err
	}
	if r.size, err = file.Size(); err != nil {
		return errors.Join(err, file.Close())
	}
	r.file = file
	return nil
}

// release gives the disk back about so many bytes.
func (r *reserve) release(bytes int64) {
	const block = 4 << 10 // a file system frees whole ones
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shrinkLocked(max(r.size-bytes-2*block, 0))
}

func (r *reserve) shrinkLocked(size int64) {
	if size < r.size && r.file.Truncate(size) == nil {
		r.size = size
	}
}

// close leaves the floor, for a store that is opened again on a full disk.
func (r *reserve) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		return nil
	}
	r.shrinkLocked(2 * r.floor)
	return r.file.Close()
}
