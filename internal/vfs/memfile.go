package vfs

import (
	"io"
	"io/fs"
	"slices"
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
		n.resize(max(len(n.data), int(off)+len(p)))
		written = copy(n.data[off:], p)
	})
	return written, err
}

func (f *memFile) Truncate(size int64) error {
	return f.use(true, func(n *memNode) { n.resize(int(size)) })
}

func (n *memNode) resize(size int) {
	n.data = append(n.data, make([]byte, max(0, size-len(n.data)))...)[:size]
}

func (f *memFile) Sync() error {
	return f.use(true, func(n *memNode) { n.syncedData = slices.Clone(n.data) })
}

func (f *memFile) Size() (size int64, err error) {
	err = f.use(false, func(n *memNode) { size = int64(len(n.data)) })
	return size, err
}

func (f *memFile) Close() error {
	return f.use(false, func(*memNode) { f.node = nil })
}
