// Package vfs is the file system under the store and the lake. Besides the real one it has a version in
// memory that can lose power, and a wrapper that fails chosen calls, so tests reach every I/O step of
// both. Users' files and shell jobs do not go through it.
package vfs

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
)

// ErrLocked is returned by Lock when another holder, in any process, has the lock.
var ErrLocked = errors.New("locked by another instance")

// IsFull reports whether err is a lack of space, on the disk or in the user's quota.
func IsFull(err error) bool {
	return slices.ContainsFunc(fullErrors, func(full error) bool { return errors.Is(err, full) })
}

// FS is a file system. Names are host paths. Creating, renaming and removing survive a power loss
// only once the parent directory is synced. It is safe for concurrent use.
type FS interface {
	// Create opens a new empty file for reading and writing, in place of any old one.
	Create(name string) (File, error)
	// Open opens a file for reading.
	Open(name string) (File, error)
	// OpenWrite opens an existing file for reading and writing.
	OpenWrite(name string) (File, error)
	Remove(name string) error
	Rename(from, to string) error
	// Link gives a file a second name. It fails with fs.ErrExist if that is taken.
	Link(from, to string) error
	// Mkdir makes one directory. It fails with fs.ErrExist if the name is taken.
	Mkdir(name string) error
	// List returns the names in a directory, sorted.
	List(dir string) ([]string, error)
	SyncDir(dir string) error
	// Lock takes an exclusive lock on the named file, creating it if need be. It does not wait.
	Lock(name string) (io.Closer, error)
}

// File is an open file. It has no cursor, so it is safe for concurrent use.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	// Sync makes the content and size durable. After it fails, a retry proves nothing.
	Sync() error
	Truncate(size int64) error
	Size() (int64, error)
}

// MkdirAll makes dir and its missing parents, durably.
func MkdirAll(fsys FS, dir string) error {
	dir = filepath.Clean(dir)
	parent := filepath.Dir(dir)
	if parent == dir {
		return nil
	}
	err := fsys.Mkdir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = MkdirAll(fsys, parent); err == nil {
			err = fsys.Mkdir(dir)
		}
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return err
	}
	return fsys.SyncDir(parent)
}

// TempSuffix ends the name of a file that WriteAtomic has not finished.
const TempSuffix = ".tmp"

// WriteAtomic makes a durable file of what fill writes. After a crash the name holds all of it or
// does not exist.
func WriteAtomic(fsys FS, name string, fill func(io.Writer) error) error {
	temp := name + TempSuffix
	err := WriteFile(fsys, temp, fill)
	if err == nil {
		err = fsys.Rename(temp, name)
	}
	if err != nil {
		_ = fsys.Remove(temp) // only to free the space early: nothing reads a temporary file
		return err
	}
	return fsys.SyncDir(filepath.Dir(name))
}

// WriteFile creates a file of what fill writes and syncs it, but not its directory.
func WriteFile(fsys FS, name string, fill func(io.Writer) error) error {
	f, err := fsys.Create(name)
	if err != nil {
		return err
	}
	if err = fill(io.NewOffsetWriter(f, 0)); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// ReadFile returns the content of a file.
func ReadFile(fsys FS, name string) (data []byte, err error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	data = make([]byte, size)
	_, err = io.ReadFull(io.NewSectionReader(f, 0, size), data)
	return data, err
}
