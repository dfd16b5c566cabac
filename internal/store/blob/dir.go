package blob

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

// Dir is the directory of a durable instance's blob files. It is safe for concurrent use.
//
// A file is deleted when no chunk of the head state names it, the commit that dropped it is synced,
// and no lease started before that commit became visible. Deletions are not synced: a file that a
// crash brings back is unnamed, and Sweep removes it.
type Dir struct {
	fs     vfs.FS
	path   string
	failed func(error) // told when the directory cannot be synced

	dropped atomic.Uint64 // the last commit that left a file unnamed
	visible atomic.Uint64 // a commit that is synced and visible; not advanced once past dropped

	owned sync.RWMutex // held for reading around opens and deletions; taken before mu

	mu      sync.Mutex // guards the rest, and the counts in files and leases
	last    uint64     // the highest file number in use
	files   map[uint64]*file
	unnamed map[*file]struct{} // files waiting for deletion
	shared  map[*file]struct{} // files with a shared handle
	leases  map[*Lease]struct{}
	closed  bool
}

// NewDir returns the directory at path, without touching it. Recovery then decodes and retains the
// blobs that the state names, and calls Check and Sweep. A failed sync of it is reported to failed too.
func NewDir(fsys vfs.FS, path string, failed func(error)) *Dir {
	return &Dir{
		fs: fsys, path: path, failed: failed,
		files: map[uint64]*file{}, unnamed: map[*file]struct{}{}, shared: map[*file]struct{}{},
		leases: map[*Lease]struct{}{},
	}
}

// Number implements Catalog.
func (d *Dir) Number(b Blob) uint64 {
	if b.file == nil {
		return 0
	}
	return b.file.number
}

// Find implements Catalog. It does not look for the file; Check does.
func (d *Dir) Find(number uint64, size int64) Blob {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files[number] == nil {
		d.files[number] = &file{dir: d, number: number, size: size}
		d.last = max(d.last, number)
	}
	return Blob{file: d.files[number]}
}

// Collected reports whether b's file has been deleted, which means that its holder had no Lease.
func (b Blob) Collected() bool {
	if b.file == nil {
		return false
	}
	d := b.file.dir
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.files[b.file.number] != b.file
}

// Retain counts one more chunk that names b.
func (b Blob) Retain() {
	if f := b.file; f != nil {
		f.dir.mu.Lock()
		defer f.dir.mu.Unlock()
		f.refs++
		delete(f.dir.unnamed, f)
	}
}

// Release undoes a Retain, on behalf of a commit.
func (b Blob) Release(commit uint64) {
	if f := b.file; f != nil {
		f.dir.mu.Lock()
		defer f.dir.mu.Unlock()
		f.refs--
		if f.refs == 0 {
			f.dropped = commit
			f.dir.dropped.Store(commit)
			f.dir.unnamed[f] = struct{}{}
		}
	}
}

// Check ends the reading part of recovery: it forgets the files that nothing retains, and verifies
// the header and length of the others.
func (d *Dir) Check() error {
	maps.DeleteFunc(d.files, func(_ uint64, f *file) bool { return f.refs == 0 })
	for _, number := range slices.Sorted(maps.Keys(d.files)) {
		if err := d.files[number].check(); err != nil {
			return err
		}
	}
	return nil
}

// Sweep makes the directory if need be, and deletes the files that recovery found no name for.
func (d *Dir) Sweep() error {
	names, err := d.fs.List(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return vfs.MkdirAll(d.fs, d.path)
	}
	for _, number := range kind.Numbers(names) {
		d.last = max(d.last, number)
		if d.files[number] == nil {
			d.unnamed[&file{dir: d, number: number}] = struct{}{}
		}
	}
	d.collect()
	return err
}

// Advance notes that every commit up to this one is synced and visible, and deletes what they freed.
func (d *Dir) Advance(commit uint64) {
	if d.dropped.Load() <= d.visible.Load() {
		return
	}
	d.mu.Lock()
	d.visible.Store(max(d.visible.Load(), commit))
	d.mu.Unlock()
	d.collect()
}

// collect deletes the files that nothing needs any more.
func (d *Dir) collect() {
	d.owned.RLock()
	defer d.owned.RUnlock()
	for _, f := range d.takeGarbage() {
		_ = d.fs.Remove(f.path()) // what stays behind, the next open sweeps
	}
}

func (d *Dir) takeGarbage() (garbage []*file) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		d.releaseHeldLocked()
		return nil
	}
	visible := d.visible.Load()
	for f := range d.unnamed {
		if f.dropped <= visible && !d.keptLocked(f) {
			delete(d.unnamed, f)
			delete(d.files, f.number)
			f.unshareLocked()
			garbage = append(garbage, f)
		}
	}
	return garbage
}

func (d *Dir) keptLocked(f *file) bool {
	for l := range d.leases {
		if l.keepsLocked(f) {
			return true
		}
	}
	return false
}

// Close gives the directory up. Its next owner may delete any file, so those that forks may still
// read are opened now, and stay open until the last lease ends.
func (d *Dir) Close() error {
	d.collect()
	d.owned.Lock()
	defer d.owned.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	for f := range d.shared {
		f.unshareLocked()
	}
	var newest uint64
	for l := range d.leases {
		if l.readOnly {
			newest = max(newest, l.newest)
		}
	}
	for _, f := range d.files {
		if f.number <= newest {
			var err error
			if f.held, err = d.fs.Open(f.path()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Dir) releaseHeldLocked() {
	if len(d.leases) > 0 {
		return
	}
	for _, f := range d.files {
		if f.held != nil {
			f.unshareLocked()
			_ = f.held.Close() // it was only read
			f.held = nil
		}
	}
}
