package vfs

import (
	"errors"
	"io"
)

// Op names a kind of call on a file system or a file.
type Op string

// The calls that a Hook sees.
const (
	OpCreate   Op = "create"
	OpOpen     Op = "open"
	OpRemove   Op = "remove"
	OpRename   Op = "rename"
	OpLink     Op = "link"
	OpMkdir    Op = "mkdir"
	OpList     Op = "list"
	OpSyncDir  Op = "syncdir"
	OpLock     Op = "lock"
	OpRead     Op = "read"
	OpWrite    Op = "write"
	OpSync     Op = "sync"
	OpTruncate Op = "truncate"
	OpSize     Op = "size"
	OpClose    Op = "close"
)

// ErrSkip makes a sync report success and do nothing, when a Hook returns it.
var ErrSkip = errors.New("vfs: skip this sync")

// Hook runs before each call, and fails it by returning an error. A failed write still stores half
// of its bytes, as on a full disk, a failed sync on a Mem loses its data for good, and a failed
// close still closes.
type Hook func(op Op, name string) error

// WithHook returns fsys with hook before every call, those of its files included.
func WithHook(fsys FS, hook Hook) FS { return hookFS{fsys, hook} }

func (h Hook) run(op Op, name string, call func() error) error {
	switch err := h(op, name); {
	case err == nil:
		return call()
	case errors.Is(err, ErrSkip):
		return nil
	default:
		return err
	}
}

func hooked[T any](h Hook, op Op, name string, call func(name string) (T, error)) (T, error) {
	if err := h(op, name); err != nil {
		var zero T
		return zero, err
	}
	return call(name)
}

type hookFS struct {
	fs   FS
	hook Hook
}

func (h hookFS) open(op Op, name string, open func(string) (File, error)) (File, error) {
	f, err := hooked(h.hook, op, name, open)
	if err != nil {
		return nil, err
	}
	return hookFile{f, name, h.hook}, nil
}

func (h hookFS) Create(name string) (File, error)    { return h.open(OpCreate, name, h.fs.Create) }
func (h hookFS) Open(name string) (File, error)      { return h.open(OpOpen, name, h.fs.Open) }
func (h hookFS) OpenWrite(name string) (File, error) { return h.open(OpOpen, name, h.fs.OpenWrite) }
func (h hookFS) List(dir string) ([]string, error)   { return hooked(h.hook, OpList, dir, h.fs.List) }
func (h hookFS) Lock(name string) (io.Closer, error) { return hooked(h.hook, OpLock, name, h.fs.Lock) }

func (h hookFS) Remove(name string) error {
	return h.hook.run(OpRemove, name, func() error { return h.fs.Remove(name) })
}

func (h hookFS) Rename(from, to string) error {
	return h.hook.run(OpRename, to, func() error { return h.fs.Rename(from, to) })
}

func (h hookFS) Link(from, to string) error {
	return h.hook.run(OpLink, to, func() error { return h.fs.Link(from, to) })
}

func (h hookFS) Mkdir(name string) error {
	return h.hook.run(OpMkdir, name, func() error { return h.fs.Mkdir(name) })
}

func (h hookFS) SyncDir(dir string) error {
	return h.hook.run(OpSyncDir, dir, func() error { return h.fs.SyncDir(dir) })
}

type hookFile struct {
	file File
	name string
	hook Hook
}

func (f hookFile) ReadAt(p []byte, off int64) (int, error) {
	return hooked(f.hook, OpRead, f.name, func(string) (int, error) { return f.file.ReadAt(p, off) })
}

func (f hookFile) WriteAt(p []byte, off int64) (int, error) {
	fault := f.hook(OpWrite, f.name)
	if fault != nil {
		p = p[:len(p)/2]
	}
	n, err := f.file.WriteAt(p, off)
	return n, errors.Join(fault, err)
}

func (f hookFile) Sync() error {
	err := f.hook.run(OpSync, f.name, f.file.Sync)
	if mem, ok := f.file.(*memFile); ok && err != nil {
		return errors.Join(err, mem.failSync())
	}
	return err
}

func (f hookFile) Truncate(size int64) error {
	return f.hook.run(OpTruncate, f.name, func() error { return f.file.Truncate(size) })
}

func (f hookFile) Size() (int64, error) {
	return hooked(f.hook, OpSize, f.name, func(string) (int64, error) { return f.file.Size() })
}

func (f hookFile) Close() error { return errors.Join(f.hook(OpClose, f.name), f.file.Close()) }
