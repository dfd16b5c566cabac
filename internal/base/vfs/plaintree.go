package vfs

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"time"
)

// plainTree is a [Tree] in a file system that has no symbolic links and no other users, such as a [Mem].
type plainTree struct {
	fs  FS
	dir string
}

// host returns the name in the file system. One that would lead out stays inside, where it is not found.
func (t plainTree) host(name string) string {
	return filepath.Join(t.dir, filepath.FromSlash(path.Join("/", name)))
}

func (t plainTree) Close() error                           { return nil }
func (t plainTree) Lstat(name string) (fs.FileInfo, error) { return t.Stat(name) }
func (t plainTree) Open(name string) (File, error)         { return t.fs.Open(t.host(name)) }
func (t plainTree) Mkdir(name string) error                { return t.fs.Mkdir(t.host(name)) }
func (t plainTree) Remove(name string) error               { return t.fs.Remove(t.host(name)) }
func (t plainTree) Rename(from, to string) error           { return t.fs.Rename(t.host(from), t.host(to)) }
func (t plainTree) Link(from, to string) error             { return t.fs.Link(t.host(from), t.host(to)) }
func (t plainTree) SyncDir(name string) error              { return t.fs.SyncDir(t.host(name)) }

func (t plainTree) Sub(name string) (Tree, error) {
	if _, err := t.fs.List(t.host(name)); err != nil {
		return nil, err
	}
	return plainTree{t.fs, t.host(name)}, nil
}

func (t plainTree) Stat(name string) (fs.FileInfo, error) {
	info := plainInfo{name: path.Base(name), dir: true}
	if _, err := t.fs.List(t.host(name)); !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	f, err := t.Open(name)
	if err != nil {
		return nil, err
	}
	info.dir = false
	info.size, err = f.Size()
	return info, errors.Join(err, f.Close())
}

func (t plainTree) ReadDir(name string) (entries []fs.DirEntry, _ error) {
	names, err := t.fs.List(t.host(name))
	for _, child := range names {
		info, err := t.Stat(path.Join(name, child))
		if errors.Is(err, fs.ErrNotExist) {
			continue // it was removed meanwhile
		} else if err != nil {
			return nil, err
		}
		entries = append(entries, fs.FileInfoToDirEntry(info))
	}
	return entries, err
}

func (t plainTree) CreateNew(name string) (File, error) {
	if _, err := t.Stat(name); err == nil {
		return nil, &fs.PathError{Op: "create", Path: name, Err: fs.ErrExist}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return t.fs.Create(t.host(name))
}

func (t plainTree) RemoveAll(name string) error {
	children, _ := t.fs.List(t.host(name)) // a file has none, and Remove reports any that stay
	for _, child := range children {
		if err := t.RemoveAll(path.Join(name, child)); err != nil {
			return err
		}
	}
	if err := t.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// plainInfo has no time, since an [FS] keeps none.
type plainInfo struct {
	name string
	size int64
	dir  bool
}

func (i plainInfo) Name() string       { return i.name }
func (i plainInfo) Size() int64        { return i.size }
func (i plainInfo) IsDir() bool        { return i.dir }
func (i plainInfo) ModTime() time.Time { return time.Time{} }
func (i plainInfo) Sys() any           { return nil }

func (i plainInfo) Mode() fs.FileMode {
	if i.dir {
		return fs.ModeDir | dirMode
	}
	return fileMode
}
