package blob

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"syscall"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

var errClosed = errors.New("blob: the instance or the lease is closed")

var errEvicted = fmt.Errorf("blob: commits needed the room of this upload: %w", syscall.ENOSPC)

// Lease keeps files from being deleted: those that any state read after its start names, and those
// that its writers make. It is safe for concurrent use. The nil Lease is that of an in-memory
// instance, which has no files to keep.
type Lease struct {
	dir   *Dir
	since uint64 // a commit that was visible at its start
	// readOnly makes its writers keep their blobs in memory: it belongs to a fork.
	readOnly bool
	// meter, if set, may refuse the bytes that its writers have kept in memory. Only then may dir be nil.
	meter func(bytes int64) error
	kept  atomic.Int64

	// Guarded by dir.mu.
	newest uint64             // files with a higher number are of no interest to it
	made   map[*file]vfs.File // with its handle while it is being written
}

// Create returns a writer of a new blob.
func (l *Lease) Create() *Writer {
	if l == nil || l.readOnly {
		return &Writer{metered: l}
	}
	return &Writer{lease: l}
}

// Metered returns l, which makes no files and may be nil, with a check of all that its writers have written.
func (l *Lease) Metered(check func(bytes int64) error) *Lease {
	if l == nil {
		l = &Lease{readOnly: true}
	}
	l.meter = check
	return l
}

// keep counts bytes that a writer keeps in memory.
func (l *Lease) keep(bytes int) error {
	if l == nil || l.meter == nil {
		return nil
	}
	return l.meter(l.kept.Add(int64(bytes)))
}

func (l *Lease) keepsFiles() bool { return l != nil && l.dir != nil }

// CreateFile is [Lease.Create] for a blob that gets a file however small it is, and so takes no memory.
func (l *Lease) CreateFile() *Writer {
	w := l.Create()
	w.neverInline = true
	return w
}

// Inherit returns a lease on the files that l keeps and that exist now, for a fork: its writers
// make no files, and it outlasts the closing of the directory.
func (l *Lease) Inherit() *Lease {
	if !l.keepsFiles() {
		return nil
	}
	d := l.dir
	d.mu.Lock()
	defer d.mu.Unlock()
	heir := &Lease{dir: d, since: l.since, readOnly: true, newest: min(l.newest, d.last)}
	d.leases[heir] = struct{}{}
	return heir
}

// Narrow says that the holder will read no newer state, so files made from now on need not wait for
// it. Without that, a reader that is never closed would keep all that is ever written.
func (l *Lease) Narrow() {
	if l.keepsFiles() {
		l.dir.mu.Lock()
		defer l.dir.mu.Unlock()
		l.newest = min(l.newest, l.dir.last)
	}
}

// Lease starts a lease.
func (d *Dir) Lease() *Lease {
	d.mu.Lock()
	defer d.mu.Unlock()
	l := &Lease{dir: d, since: d.visible.Load(), newest: math.MaxUint64}
	d.leases[l] = struct{}{}
	return l
}

// Close ends the lease and deletes the files that only it kept. It may be called again.
func (l *Lease) Close() {
	if !l.keepsFiles() {
		return
	}
	d := l.dir
	d.mu.Lock()
	delete(d.leases, l)
	made := l.made
	l.made = nil
	freed := len(made) > 0 || l.since < d.dropped.Load() || d.closed
	for f := range made {
		if f.refs == 0 {
			d.unnamed[f] = struct{}{}
		}
	}
	d.mu.Unlock()
	for _, out := range made {
		if out != nil {
			_ = out.Close() // the file is abandoned
		}
	}
	if freed {
		d.collect()
	}
}

func (l *Lease) keepsLocked(f *file) bool { return l.since < f.dropped && f.number <= l.newest }

// Evict gives back the space of the files that are being written, whose writers then fail.
func (d *Dir) Evict() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for l := range d.leases {
		for f, out := range l.made {
			if out != nil {
				f.evicted.Store(true)
				_ = out.Truncate(0) // the caller finds out whether there is room
			}
		}
	}
}

func (l *Lease) newFile() (*file, vfs.File, error) {
	d := l.dir
	// Creating under the lock keeps a closed instance from touching a directory that is no longer its own.
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, open := d.leases[l]; !open || d.closed {
		return nil, nil, errClosed
	}
	d.last++
	f := &file{dir: d, number: d.last}
	out, err := d.fs.Create(f.path())
	if err != nil {
		return nil, nil, err
	}
	if l.made == nil {
		l.made = map[*file]vfs.File{}
	}
	d.files[f.number], l.made[f] = f, out
	return f, out, nil
}

func (l *Lease) closeFile(f *file) error {
	l.dir.mu.Lock()
	out := l.made[f]
	if out != nil {
		l.made[f] = nil
	}
	l.dir.mu.Unlock()
	if out == nil {
		return errClosed
	}
	err := out.Close()
	if f.evicted.Load() {
		return errEvicted
	}
	return err
}
