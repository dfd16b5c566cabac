package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// maxSmallFile bounds the files that get a second name, which pass through memory.
const maxSmallFile = 256 << 20

// dir implements [storage.Dir].
type dir struct {
	Folder

	mu      sync.Mutex // guards the rest
	failure error      // the first request that failed for good
	visited object     // by a walk
	// written is the last small file, so that giving it its lasting name need not fetch it.
	written struct {
		name string
		data []byte
	}
}

func (f Folder) dir() *dir { return &dir{Folder: f} }

func (d *dir) Close() error { return nil }

func (d *dir) failed() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failure
}

// note remembers an error that leaves the state of the folder unknown, and returns it.
func (d *dir) note(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) || errors.Is(err, errUnconditional) {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failure = cmp.Or(d.failure, err)
	return err
}

// guard makes requests, unless an earlier one has failed.
func (d *dir) guard(requests func() error) error {
	if err := d.failed(); err != nil {
		return err
	}
	return d.note(requests())
}

// change is guard for requests that write.
func (d *dir) change(requests func() error) error {
	if d.ReadOnly() {
		return storage.ErrForeign
	}
	return d.guard(requests)
}

// run calls fn. A failed request comes before whatever fn has made of it.
func (d *dir) run(fn func(storage.Dir) error) error {
	err := fn(d)
	if failure := d.failed(); failure != nil && !errors.Is(err, failure) {
		return failure
	}
	return err
}

func (d *dir) key(name string) string { return d.prefix + name }

// inside returns what the keys in a directory start with.
func (d *dir) inside(name string) string {
	if name == "." {
		return d.prefix
	}
	return d.key(name) + "/"
}

func (d *dir) Has(name string) bool {
	_, err := d.Stat(name)
	return err == nil
}

func (d *dir) Stat(name string) (fs.FileInfo, error) {
	if name == "." {
		return object{key: "./"}, d.failed()
	}
	d.mu.Lock()
	found := d.visited
	d.mu.Unlock()
	err := d.guard(func() (err error) {
		if found.key != d.key(name) {
			found, err = d.bucket.stat(d.ctx, d.key(name))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// each visits a listing of a directory, and fails if there is no such directory.
func (d *dir) each(name string, shallow bool, visit func(o object) error) error {
	if err := d.failed(); err != nil {
		return err
	}
	exists := name == "."
	for o, err := range d.bucket.list(d.ctx, listing{prefix: d.inside(name), shallow: shallow}) {
		if err != nil {
			return d.note(err)
		}
		exists = true
		if err := visit(o); err != nil {
			return err
		}
	}
	if !exists {
		return &fs.PathError{Op: "list", Path: name, Err: fs.ErrNotExist}
	}
	return nil
}

func (d *dir) List(name string) (entries []fs.DirEntry, err error) {
	err = d.each(name, true, func(o object) error {
		switch strings.TrimPrefix(o.key, d.inside(name)) {
		case "": // some tools mark a directory by an object of its name
		case "/", ".", "./", "..", "../":
			return fmt.Errorf("%.256q is a name that a folder cannot hold", o.key)
		default:
			entries = append(entries, fs.FileInfoToDirEntry(o))
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	// Some servers list the object that marks a directory beside the directory.
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() && a.IsDir() == b.IsDir() }), err
}

// skipsWay reports whether a file, or a directory on the way down to it, is skipped. The way starts beneath the walk's own.
func skipsWay(way string, skip func(way string) bool) bool {
	var above string
	for part := range strings.SplitSeq(way, "/") {
		above += part
		if part != "" && skip(above) {
			return true
		}
		above += "/"
	}
	return false
}

// walk visits the files beneath a directory, but for those that have a skipped name in their way from it.
func (d *dir) walk(name string, skip func(way string) bool, visit func(name string, size int64) error) error {
	defer d.setVisited(object{})
	return d.each(name, false, func(o object) error {
		switch {
		case skipsWay(strings.TrimPrefix(o.key, d.inside(name)), skip) || o.IsDir():
			return nil
		case !confined(o.key):
			return fmt.Errorf("%.256q is a name that a folder cannot hold", o.key)
		}
		d.setVisited(o)
		return visit(strings.TrimPrefix(o.key, d.prefix), o.size)
	})
}

func (d *dir) setVisited(o object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.visited = o
}

func (d *dir) Walk(name string, visit func(name string, size int64) error) error {
	return d.walk(name, func(way string) bool { return storage.Hidden(path.Base(way)) }, storage.UnlessEmpty(visit))
}

func (d *dir) Survey(visit func(name string, size int64) error, hidden func(name string)) error {
	return d.walk(".", storage.NoteHidden(hidden), storage.UnlessEmpty(visit))
}

func (d *dir) WalkAll(visit func(name string, size int64) error) error {
	return d.walk(".", func(way string) bool { return strings.HasPrefix(path.Base(way), storage.StagePrefix) }, visit)
}

func (d *dir) OpenRegular(name string) (storage.File, int64, error) {
	var f *file
	err := d.guard(func() (err error) {
		f, err = d.bucket.open(d.ctx, d.key(name), d.note)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return f, f.size, nil
}

func (d *dir) readSmall(name string) ([]byte, error) {
	d.mu.Lock()
	written := d.written
	d.mu.Unlock()
	if written.name == name {
		return written.data, nil
	}
	f, size, err := d.OpenRegular(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if size > maxSmallFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxSmallFile>>20)
	}
	data := make([]byte, size)
	_, err = io.ReadFull(f, data)
	return data, err
}

func (d *dir) setWritten(name string, data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.written.name, d.written.data = name, slices.Clone(data)
}

func (d *dir) WriteNew(name string, data []byte) error {
	err := d.change(func() error {
		err := d.bucket.create(d.ctx, d.key(name), data)
		if doubt, ok := errors.AsType[uncertain](err); ok {
			return doubt.cause // nothing is committed by this file
		} else if hasStatus(err, http.StatusNotImplemented) {
			return errUnconditional
		}
		return err
	})
	if err == nil {
		d.setWritten(name, data)
	}
	return err
}

// SyncDir has nothing to do, since a write is durable once it is answered.
func (d *dir) SyncDir(string) error { return d.failed() }

func (d *dir) Link(from, to string) error {
	return d.change(func() error {
		data, err := d.readSmall(from)
		if err == nil {
			err = d.bucket.checkConditional(d.ctx, d.key(from), data)
		}
		if err != nil {
			return err
		}
		return d.bucket.create(d.ctx, d.key(to), data)
	})
}

// Rename leaves both names if it is cut short.
func (d *dir) Rename(from, to string) error {
	err := d.change(func() error {
		data, err := d.readSmall(from)
		if err != nil {
			return err
		}
		return d.bucket.put(d.ctx, d.key(to), payloadOfBytes(data))
	})
	if err != nil {
		return err
	}
	return d.Remove(from)
}

// Remove succeeds also if there is no such file, since a server does not tell.
func (d *dir) Remove(name string) error {
	d.setWritten("", nil)
	return d.change(func() error { return d.bucket.remove(d.ctx, d.key(name)) })
}
