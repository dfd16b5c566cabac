package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
)

// Tree is an open directory that other programs use too. Names have slashes, and neither they nor a
// link lead out of it. What it creates, anybody may read whom the process's mask allows.
type Tree interface {
	io.Closer
	// Sub opens a directory in it.
	Sub(name string) (Tree, error)
	Stat(name string) (fs.FileInfo, error)
	// Lstat does not follow a last link.
	Lstat(name string) (fs.FileInfo, error)
	// ReadDir returns the entries of a directory, by name.
	ReadDir(name string) ([]fs.DirEntry, error)
	Open(name string) (File, error)
	// CreateNew opens a file for reading and writing, or fails with fs.ErrExist if the name is taken.
	CreateNew(name string) (File, error)
	Mkdir(name string) error
	Remove(name string) error
	// RemoveAll succeeds also if there is nothing to remove.
	RemoveAll(name string) error
	Rename(from, to string) error
	Link(from, to string) error
	SyncDir(name string) error
}

// OpenTree opens a directory of a file system.
func OpenTree(fsys FS, dir string) (Tree, error) {
	if _, host := fsys.(OS); host {
		return hostTreeOf(os.OpenRoot(dir))
	}
	return plainTree{fsys, dir}.Sub(".")
}

type hostTree struct{ *os.Root }

func hostTreeOf(root *os.Root, err error) (Tree, error) {
	if err != nil {
		return nil, err
	}
	return hostTree{root}, nil
}

func (t hostTree) Sub(name string) (Tree, error)              { return hostTreeOf(t.OpenRoot(name)) }
func (t hostTree) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(t.FS(), name) }
func (t hostTree) Mkdir(name string) error                    { return t.Root.Mkdir(name, 0o777) }
func (t hostTree) Open(name string) (File, error)             { return t.open(name, os.O_RDONLY) }

func (t hostTree) CreateNew(name string) (File, error) {
	return t.open(name, os.O_RDWR|os.O_CREATE|os.O_EXCL)
}

func (t hostTree) open(name string, flag int) (File, error) {
	f, err := t.OpenFile(name, flag, 0o666)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

// SyncDir does nothing on Windows, which has no call for it.
func (t hostTree) SyncDir(name string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := t.Root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
