package disk

import (
	"context"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/base/vfs"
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

// Unreachable returns a folder that has an address, and cannot be opened.
func Unreachable(uri string) Folder { return Folder{uri: uri} }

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
func (f Folder) Open() (storage.Dir, error) { return f.open() }

func (f Folder) open() (*Dir, error) { return f.descend(false, f.location, f.path) }

// Above yields the folders around it, as far up as its root or warehouse, only to look into them. Each
// comes after the name in it that leads here.
func (f Folder) Above(yield func(string, storage.Folder) bool) {
	for way := path.Join(f.location, f.path); way != "."; way = path.Dir(way) {
		outer := Folder{uri: uriOf(path.Join(f.area.path, path.Dir(way))), area: f.area, location: ".", path: path.Dir(way)}
		if !yield(path.Base(way), outer) {
			return
		}
	}
}

// OpenHost opens a root that [Space.Loose] gave, for a caller that needs the host's own files.
func (f Folder) OpenHost() (*os.Root, error) { return os.OpenRoot(f.area.path) }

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
	tree, err := vfs.OpenTree(f.area.fs, f.area.path)
	d := &Dir{tree: tree, area: f.area, path: "."}
	for i := 0; err == nil && i < len(names); i++ {
		outer := d.tree
		if create {
			err = d.makeAll(names[i])
		}
		if err == nil {
			d.tree, err = outer.Sub(names[i])
			d.path = path.Join(d.path, names[i])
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
	d, err := f.open()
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
