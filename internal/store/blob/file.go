package blob

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
)

// file is a blob on disk.
type file struct {
	dir    *Dir
	number uint64
	size   int64 // of the data; fixed once its Writer has finished

	evicted atomic.Bool              // it has been emptied while it was being written
	shared  atomic.Pointer[vfs.File] // open for ReadRaw; it changes under dir.mu

	// Guarded by dir.mu.
	refs    int      // chunks in the head state that name it
	dropped uint64   // the last commit that took refs to zero
	held    vfs.File // kept open for leases that outlast the directory
}

func (f *file) path() string { return filepath.Join(f.dir.path, kind.Name(f.number)) }

// borrowed is a handle that its reader does not own.
type borrowed struct{ vfs.File }

func (borrowed) Close() error { return nil }

func (f *file) open() (vfs.File, error) {
	// The read lock keeps Close from handing the directory over between the test and the open.
	f.dir.owned.RLock()
	defer f.dir.owned.RUnlock()
	f.dir.mu.Lock()
	held, closed := f.held, f.dir.closed
	f.dir.mu.Unlock()
	switch {
	case held != nil:
		return borrowed{held}, nil
	case closed:
		return nil, errClosed
	}
	return f.dir.fs.Open(f.path())
}

// check verifies the header and the length of the file, without reading its data.
func (f *file) check() (err error) {
	in, err := f.open()
	if errors.Is(err, fs.ErrNotExist) {
		return disk.Corrupt(f.path(), 0, "the file is missing")
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	header := make([]byte, disk.HeaderSize)
	n, err := in.ReadAt(header, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := kind.CheckHeader(f.path(), header[:n], f.number); err != nil {
		return err
	}
	size, err := in.Size()
	if want := disk.HeaderSize + f.size + blockCount(f.size)*sumSize; err == nil && size != want {
		return disk.Corrupt(f.path(), min(size, want), "the file has the wrong length")
	}
	return err
}

// Verify reads the whole of a blob's file, if it has one, and reports any damage.
func (b Blob) Verify() error {
	if b.file == nil {
		return nil
	}
	if err := b.file.check(); err != nil {
		return err
	}
	_, err := b.WriteTo(io.Discard)
	return err
}
