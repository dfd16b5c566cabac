package vfs

import (
	"io"
	"io/fs"
	"sync"
)

type memFile struct {
	writable bool

	mu   *sync.Mutex // the file system's; guards node
	node *memNode    // nil once closed
}

// use calls do under the lock, if the file is open in the needed mode.
func (f *memFile) use(write bool, do func(n *memNode)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.node == nil:
		return fs.ErrClosed
	case write && !f.writable:
		return fs.ErrPermission
	}
	do(f.node)
	return nil
}

func (f *memFile) ReadAt(p []byte, off int64) (read int, err error) {
	err = f.use(false, func(n *memNode) { read = copy(p, n.data[min(int(off), len(n.data)):]) })
	if err == nil && read < len(p) {
		err = io.EOF
	}
	return read, err
}

func (f *memFile) WriteAt(p []byte, off int64) (written int, err error) {
	err = f.use(true, func(n *memNode) {
		n.data = resized(n.data, max(len(n.data), int(off)+len(p)))
		written = copy(n.data[off:], p)
		n.dirty = append(n.dirty, span{int(off), int(off) + written})
	})
	return written, err
}

func (f *memFile) Truncate(size int64) error {
	return f.use(true, func(n *memNode) {
		n.dirty = append(n.dirty, span{int(size), len(n.data)})
		n.data = resized(n.data, int(size))
	})
}

func resized(data []byte, size int) []byte {
	return append(data, make([]byte, max(0, size-len(data)))...)[:size]
}

func (f *memFile) Sync() error {
	return f.use(true, func(n *memNode) {
		n.syncedData = resized(n.syncedData, len(n.data))
		for _, s := range n.dirty {
			if end := min(s.to, len(n.data)); s.from < end {
				copy(n.syncedData[s.from:], n.data[s.from:end])
			}
		}
		n.dirty = nil
	})
}

// failSync does what Linux does after a failed sync: reads still see the data, but no later sync
// will write it.
func (f *memFile) failSync() error {
	return f.use(true, func(n *memNode) { n.dirty = nil })
}

func (f *memFile) Size() (size int64, err error) {
	err = f.use(false, func(n *memNode) { size = int64(len(n.data)) })
	return size, err
}

func (f *memFile) Close() error {
	return f.use(false, func(*memNode) { f.node = nil })
}
