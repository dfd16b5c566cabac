package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// Place describes a folder.
type Place struct {
	URI      string
	Address  Address
	ReadOnly bool
	// Private says that it lies in the warehouse.
	Private bool
}

// User is the table on whose behalf a folder is used.
type User struct {
	// Table is its id. It marks the table's appends, so that the recovery of another instance that has
	// the same folder leaves them alone.
	Table string
	// Keys, if there are any, take the place of the store's.
	Keys Keys
}

// Folder implements [storage.Folder].
type Folder struct {
	place  Place
	ctx    context.Context
	bucket bucket
	prefix string
	owner  string
}

// Folder returns a folder, and sends no request.
func (s *Store) Folder(ctx context.Context, place Place, user User) Folder {
	name, prefix := place.Address.split()
	return Folder{
		place: place, ctx: ctx, bucket: bucket{s, name, cmp.Or(user.Keys, s.config.Keys)}, prefix: prefix,
		owner: fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(user.Table))),
	}
}

// URI returns the folder's address.
func (f Folder) URI() string { return f.place.URI }

// WithContext returns the folder with requests that end with ctx.
func (f Folder) WithContext(ctx context.Context) storage.Folder {
	f.ctx = ctx
	return f
}

// ReadOnly reports whether the folder is that of a fork's parent.
func (f Folder) ReadOnly() bool { return f.place.ReadOnly }

// InWarehouse reports whether the folder lies in the instance's own part of a bucket.
func (f Folder) InWarehouse() bool { return f.place.Private }

// Lock returns the folder's lock. No folder on the disk shares it, so none waits for the network.
func (f Folder) Lock() *sync.RWMutex {
	locks := &f.bucket.store.locks
	return &locks[crc32.ChecksumIEEE([]byte(f.place.Address))%uint32(len(locks))]
}

// Open opens the folder. It fails with [fs.ErrNotExist] if no key lies in it.
func (f Folder) Open() (storage.Dir, error) {
	// SeaweedFS ends a deep listing early, and as if it were whole, when emptied directories fill a page.
	for _, err := range f.bucket.list(f.ctx, listing{prefix: f.prefix, shallow: true, pageSize: 1}) {
		if err != nil {
			return nil, err
		}
		return f.dir(), nil
	}
	return nil, &fs.PathError{Op: "open", Path: f.URI(), Err: fs.ErrNotExist}
}

// Make opens the folder for writing. It will exist once it has a file.
func (f Folder) Make() (storage.Dir, error) {
	if f.ReadOnly() {
		return nil, storage.ErrForeign
	}
	return f.dir(), nil
}

// OpenFile opens a file of the folder for reading, and returns its size.
func (f Folder) OpenFile(name string) (storage.File, int64, error) { return f.dir().OpenRegular(name) }

// View calls fn on the open folder, in which every append is whole and no commit is under way. It
// does nothing if there is no folder.
func (f Folder) View(fn func(storage.Dir) error) error {
	return storage.ViewWhole(f, func() (bool, error) { return f.view(fn) }, func() error { return f.completeAndView(fn) })
}

func (f Folder) completeAndView(fn func(storage.Dir) error) error {
	d := f.dir()
	if err := d.completeAll(); err != nil {
		return err
	}
	return d.run(fn)
}

func (f Folder) view(fn func(storage.Dir) error) (incomplete bool, err error) {
	if _, err := f.Open(); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	d := f.dir()
	sealed, err := d.stages(sealedSuffix)
	if len(sealed) > 0 || err != nil {
		return err == nil, err
	}
	return false, d.run(fn)
}

// Erase removes the folder, except for the subfolders in keep.
func (f Folder) Erase(keep []string) error {
	if f.ReadOnly() {
		return storage.ErrForeign
	}
	f.Lock().Lock()
	defer f.Lock().Unlock()
	return f.erase(f.ctx, f.prefix, func(key string) bool {
		return !slices.ContainsFunc(keep, func(k string) bool { return strings.HasPrefix(key, f.prefix+k+"/") })
	})
}

// erase removes the objects and the unfinished uploads that have a prefix and pass a test.
func (f Folder) erase(ctx context.Context, prefix string, doomed func(key string) bool) error {
	var keys []string
	for o, err := range f.bucket.list(ctx, listing{prefix: prefix}) {
		if err != nil {
			return err
		}
		if doomed(o.key) && confined(o.key) { // no table can read any other
			keys = append(keys, o.key)
		}
	}
	f.bucket.abortUploads(ctx, prefix, func(key string) bool { return strings.HasPrefix(key, prefix) && doomed(key) })
	return f.bucket.removeAll(ctx, keys)
}
