package disk

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// Folder implements [storage.Folder].
type Folder struct {
	uri      string
	area     *area
	location string // from the area
	path     string // from the location
}

// folderLocks order the commits to a folder with its listings and its erasure. They belong to the
// process, so that they also hold between an instance and its forks. Nobody takes two.
var folderLocks [64]sync.RWMutex

// URI returns the folder's address.
func (f Folder) URI() string { return f.uri }

// WithContext returns the folder as it is, since no call of a file system can be cut short.
func (f Folder) WithContext(context.Context) storage.Folder { return f }

// Lock returns the folder's lock.
func (f Folder) Lock() *sync.RWMutex {
	return &folderLocks[crc32.ChecksumIEEE([]byte(f.uri))%uint32(len(folderLocks))]
}

// ReadOnly reports whether the folder is that of a fork's parent.
func (f Folder) ReadOnly() bool { return f.area.readOnly }

// InWarehouse reports whether the folder lies in a directory of the instance's own.
func (f Folder) InWarehouse() bool { return f.area.private }

// Open opens the folder. It fails with [fs.ErrNotExist] if there is none.
func (f Folder) Open() (storage.Dir, error) { return f.OpenLocal() }

// OpenLocal is [Folder.Open] for a caller that needs the host's own files.
func (f Folder) OpenLocal() (*Dir, error) { return f.descend(false, f.location, f.path) }

// Make opens the folder for writing, and creates it if need be.
func (f Folder) Make() (storage.Dir, error) {
	if f.ReadOnly() {
		return nil, storage.ErrForeign
	}
	if f.area.private {
		if err := f.area.make(); err != nil {
			return nil, err
		}
	}
	return f.descend(true, f.location, f.path)
}

// descend opens each of the names inside the one before it.
func (f Folder) descend(create bool, names ...string) (*Dir, error) {
	root, err := os.OpenRoot(f.area.path)
	d := &Dir{Root: root, durable: f.area.temp == nil}
	for i := 0; err == nil && i < len(names); i++ {
		outer := d.Root
		if create {
			err = d.makeAll(names[i])
		}
		if err == nil {
			d.Root, err = outer.OpenRoot(names[i])
		}
		_ = outer.Close() // it was only a way in
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// OpenFile opens a regular file of the folder for reading, and returns its size.
func (f Folder) OpenFile(name string) (storage.File, int64, error) {
	d, err := f.OpenLocal()
	if err != nil {
		return nil, 0, err
	}
	defer d.Close()
	return d.OpenRegular(name)
}

// Erase removes the folder, except for the subfolders in keep. It follows no link.
func (f Folder) Erase(keep []string) error {
	if f.ReadOnly() {
		return storage.ErrForeign
	}
	f.Lock().Lock()
	defer f.Lock().Unlock()
	location, err := f.descend(false, f.location)
	if err == nil {
		defer location.Close()
		spared := make([]string, len(keep))
		for i := range keep {
			spared[i] = path.Join(f.path, keep[i])
		}
		err = location.erase(f.path, spared)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Dir implements [storage.Dir].
type Dir struct {
	*os.Root
	durable bool // changes are synced
}

func (d *Dir) erase(name string, keep []string) error {
	if !slices.ContainsFunc(keep, func(k string) bool { return strings.HasPrefix(k+"/", name+"/") }) {
		if err := d.RemoveAll(name); err != nil {
			return err
		}
		return d.SyncDir(path.Dir(name))
	}
	if info, err := d.Lstat(name); err != nil || !info.IsDir() || slices.Contains(keep, name) {
		return err
	}
	entries, err := d.List(name)
	for i := 0; err == nil && i < len(entries); i++ {
		err = d.erase(path.Join(name, entries[i].Name()), keep)
	}
	return err
}

// List returns the entries of a directory, by name.
func (d *Dir) List(name string) ([]fs.DirEntry, error) { return fs.ReadDir(d.FS(), name) }

// OpenRegular opens a file for reading, unless it is of a kind that could block, and returns its size.
func (d *Dir) OpenRegular(name string) (storage.File, int64, error) {
	info, err := d.Stat(name)
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", name)
	}
	if err != nil {
		return nil, 0, err
	}
	file, err := d.Open(name)
	return file, info.Size(), err
}

// Has reports whether anything has this name, even a link that leads nowhere.
func (d *Dir) Has(name string) bool {
	_, err := d.Lstat(name)
	return err == nil
}

// Walk calls visit for each file beneath a directory that is not hidden or empty, in order of names.
// It follows links to files of the folder, and fails on any other link.
func (d *Dir) Walk(dir string, visit func(name string, size int64) error) error {
	entries, err := d.List(dir)
	for i := 0; err == nil && i < len(entries); i++ {
		var info fs.FileInfo
		switch name := path.Join(dir, entries[i].Name()); {
		case storage.Hidden(entries[i].Name()):
		case entries[i].IsDir():
			err = d.Walk(name, visit)
		default:
			info, err = d.Stat(name)
			if err == nil && !info.Mode().IsRegular() {
				err = fmt.Errorf("%s is not a regular file", name)
			} else if err == nil && info.Size() > 0 {
				err = visit(name, info.Size())
			}
		}
	}
	return err
}

// makeAll makes a directory and its missing parents, durably.
func (d *Dir) makeAll(name string) error {
	if info, err := d.Stat(name); err == nil && info.IsDir() {
		return nil
	} else if name == "." {
		return err
	}
	if err := d.makeAll(path.Dir(name)); err != nil {
		return err
	}
	if err := d.MkdirAll(name, 0o777); err != nil {
		return err
	}
	return d.SyncDir(path.Dir(name))
}

// SyncDir makes the entries of a directory durable. Windows has no call for that.
func (d *Dir) SyncDir(name string) error {
	if !d.durable || runtime.GOOS == "windows" {
		return nil
	}
	dir, err := d.Open(name)
	if err != nil {
		return err
	}
	return d.finish(dir)
}

// finish syncs and closes a file of the folder.
func (d *Dir) finish(file *os.File) (err error) {
	if d.durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// createNew opens a file for writing and reading, which must not exist.
func (d *Dir) createNew(name string) (*os.File, error) {
	return d.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
}

// WriteNew creates a file and syncs it, but not its directory.
func (d *Dir) WriteNew(name string, data []byte) error {
	if err := d.makeAll(path.Dir(name)); err != nil {
		return err
	}
	file, err := d.createNew(name)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, d.finish(file))
}
