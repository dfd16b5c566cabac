package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/base/vfs"
)

// Dir implements [storage.Dir].
type Dir struct {
	tree vfs.Tree
	area *area
	path string // from the area

	mu sync.Mutex // guards linked
	// linked is the directory of a link that is not yet durable, or "".
	linked string
}

// Close closes the folder, but not the files that were opened in it.
func (d *Dir) Close() error { return d.tree.Close() }

// Stat describes a file or a directory.
func (d *Dir) Stat(name string) (fs.FileInfo, error) { return d.tree.Stat(name) }

// List returns the entries of a directory, by name.
func (d *Dir) List(name string) ([]fs.DirEntry, error) { return d.tree.ReadDir(name) }

// Has reports whether anything has this name, even a link that leads nowhere.
func (d *Dir) Has(name string) bool {
	_, err := d.tree.Lstat(name)
	return err == nil
}

// sizeOf refuses a file of a kind that could block.
func (d *Dir) sizeOf(name string) (int64, error) {
	info, err := d.Stat(name)
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is not a regular file", name)
	}
	return info.Size(), nil
}

type inputFile struct {
	*io.SectionReader
	io.Closer
}

// OpenRegular opens a regular file for reading, and returns its size.
func (d *Dir) OpenRegular(name string) (storage.File, int64, error) {
	if _, err := d.sizeOf(name); err != nil {
		return nil, 0, err
	}
	file, err := d.tree.Open(name)
	if err != nil {
		return nil, 0, err
	}
	size, err := file.Size() // the name may have passed to another file since
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return inputFile{io.NewSectionReader(file, 0, size), file}, size, nil
}

// Walk calls visit for each file beneath a directory that is not hidden or empty, in order of names.
// It follows links to files of the folder, and fails on any other link.
func (d *Dir) Walk(dir string, visit func(name string, size int64) error) error {
	return d.walk(dir, func(_ string, e fs.DirEntry) bool { return storage.Hidden(e.Name()) }, storage.UnlessEmpty(visit))
}

// Survey is [Dir.Walk] of the whole folder, and also tells of the hidden names that it passes over.
func (d *Dir) Survey(visit func(name string, size int64) error, hidden func(name string)) error {
	skip := storage.NoteHidden(hidden)
	return d.walk(".", func(name string, _ fs.DirEntry) bool { return skip(name) }, storage.UnlessEmpty(visit))
}

// WalkAll is [Dir.Walk] of the whole folder with its hidden and empty files, less the appends under way.
func (d *Dir) WalkAll(visit func(name string, size int64) error) error {
	isStage := func(_ string, e fs.DirEntry) bool {
		return e.IsDir() && strings.HasPrefix(e.Name(), storage.StagePrefix)
	}
	return d.walk(".", isStage, visit)
}

func (d *Dir) walk(dir string, skip func(name string, e fs.DirEntry) bool, visit func(name string, size int64) error) error {
	entries, err := d.List(dir)
	for i := 0; err == nil && i < len(entries); i++ {
		var size int64
		switch name := path.Join(dir, entries[i].Name()); {
		case skip(name, entries[i]):
		case entries[i].IsDir():
			err = d.walk(name, skip, visit)
		default:
			if size, err = d.sizeOf(name); err == nil {
				err = visit(name, size)
			}
		}
	}
	return err
}

// makeAll makes a directory and its missing parents, durably. That one exists does not show that it is
// durable: whoever made it may still be about to sync it, or have been killed before that.
func (d *Dir) makeAll(name string) error {
	info, err := d.Stat(name)
	exists, whole := err == nil && info.IsDir(), path.Join(d.path, name)
	if name == "." || exists && d.area.synced.has(whole) {
		return err
	}
	if err := d.makeAll(path.Dir(name)); err != nil {
		return err
	}
	if !exists {
		d.area.synced.forget(whole)
		if err := d.mkdir(name); err != nil {
			return err
		}
	}
	if err := d.SyncDir(path.Dir(name)); err != nil {
		return err
	}
	d.area.synced.add(whole)
	return nil
}

// mkdir succeeds also if another has just made the directory.
func (d *Dir) mkdir(name string) error {
	err := d.tree.Mkdir(name)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info, statErr := d.Stat(name); statErr != nil || info.IsDir() {
		return statErr
	}
	return err
}

// SyncDir makes the entries of a directory durable.
func (d *Dir) SyncDir(name string) error {
	if d.area.temp != nil {
		return nil
	}
	return d.tree.SyncDir(name)
}

// syncAll is SyncDir of a directory and of all beneath it.
func (d *Dir) syncAll(dir string) error {
	entries, err := d.List(dir)
	for _, e := range entries {
		if err == nil && e.IsDir() {
			err = d.syncAll(path.Join(dir, e.Name()))
		}
	}
	return errors.Join(err, d.SyncDir(dir))
}

// output implements [storage.Output].
type output struct {
	*io.OffsetWriter
	file    vfs.File
	durable bool
}

func (d *Dir) create(name string) (storage.Output, error) {
	file, err := d.tree.CreateNew(name)
	if err != nil {
		return nil, err
	}
	return output{io.NewOffsetWriter(file, 0), file, d.area.temp == nil}, nil
}

func (o output) ReadAt(p []byte, at int64) (int, error) { return o.file.ReadAt(p, at) }
func (o output) Close() error                           { return o.file.Close() }

func (o output) Finish() (err error) {
	if o.durable {
		err = o.file.Sync()
	}
	return errors.Join(err, o.Close())
}

// WriteNew creates a file and syncs it, but not its directory.
func (d *Dir) WriteNew(name string, data []byte) error {
	if err := d.makeAll(path.Dir(name)); err != nil {
		return err
	}
	file, err := d.create(name)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Finish())
}

// Link gives a file a second name, or fails with [fs.ErrExist] if that is taken.
func (d *Dir) Link(from, to string) error {
	if err := d.tree.Link(from, to); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.linked = path.Dir(to)
	return nil
}

// afterLink makes a change that may rest on the last link, and so must not outlast it in a power loss.
func (d *Dir) afterLink(change func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.linked != "" {
		if err := d.SyncDir(d.linked); err != nil {
			return err
		}
		d.linked = ""
	}
	return change()
}

// Rename puts a file in the place of any other.
func (d *Dir) Rename(from, to string) error {
	return d.afterLink(func() error { return d.tree.Rename(from, to) })
}

// Remove removes a file.
func (d *Dir) Remove(name string) error {
	return d.afterLink(func() error { return d.tree.Remove(name) })
}

func (d *Dir) erase(name string, keep []string) error {
	if !slices.ContainsFunc(keep, func(k string) bool { return strings.HasPrefix(k+"/", name+"/") }) {
		if err := d.tree.RemoveAll(name); err != nil {
			return err
		}
		return d.SyncDir(path.Dir(name))
	}
	if info, err := d.tree.Lstat(name); err != nil || !info.IsDir() || slices.Contains(keep, name) {
		return err
	}
	entries, err := d.List(name)
	for i := 0; err == nil && i < len(entries); i++ {
		err = d.erase(path.Join(name, entries[i].Name()), keep)
	}
	return err
}
