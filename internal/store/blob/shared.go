package blob

import (
	"errors"
	"io"
	"io/fs"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
)

// maxShared bounds the files that a directory keeps open for [Blob.ReadRaw].
const maxShared = 256

// ErrGone is what a reader with no [Lease] gets from a blob that has been deleted.
var ErrGone = errors.New("blob: the file has been deleted")

// ReadRaw fills p from an offset, for a format that has checksums of its own: it verifies none, and so
// takes one system call. With no Lease it may fail with [ErrGone], but never gives other bytes.
func (b Blob) ReadRaw(p []byte, off int64) error {
	if off < 0 || off > b.Size()-int64(len(p)) {
		return b.Corrupt(off, "a part lies outside the file")
	}
	if b.file == nil {
		copy(p, b.data[off:])
		return nil
	}
	for {
		handle, err := b.file.share()
		if err != nil {
			return err
		}
		n, err := (*handle).ReadAt(p, disk.HeaderSize+off)
		switch {
		case errors.Is(err, io.EOF):
			return b.Corrupt(off+int64(n), "the file ends early")
		case err == nil || b.file.shared.Load() == handle: // or else it was closed under the read
			return err
		}
	}
}

// Corrupt returns the error for damage at an offset of the blob.
func (b Blob) Corrupt(off int64, cause any) error {
	if b.file == nil {
		return disk.Corrupt("a blob in memory", off, cause)
	}
	return disk.Corrupt(b.file.path(), disk.HeaderSize+off, cause)
}

// share returns the handle that the file's readers share.
func (f *file) share() (*vfs.File, error) {
	if handle := f.shared.Load(); handle != nil {
		return handle, nil
	}
	opened, err := f.open()
	d := f.dir
	d.mu.Lock()
	defer d.mu.Unlock()
	gone := d.files[f.number] != f
	if err == nil && (gone || f.shared.Load() != nil || d.closed && f.held == nil) {
		_ = opened.Close() // it was not read
		err = errClosed
	}
	switch handle := f.shared.Load(); {
	case gone || errors.Is(err, fs.ErrNotExist) && f.refs == 0:
		return nil, ErrGone
	case handle != nil:
		return handle, nil
	case err != nil:
		return nil, err
	}
	for other := range d.shared {
		if len(d.shared) < maxShared {
			break
		}
		other.unshareLocked()
	}
	d.shared[f] = struct{}{}
	f.shared.Store(&opened)
	return &opened, nil
}

func (f *file) unshareLocked() {
	if handle := f.shared.Swap(nil); handle != nil {
		_ = (*handle).Close() // it was only read
	}
	delete(f.dir.shared, f)
}
