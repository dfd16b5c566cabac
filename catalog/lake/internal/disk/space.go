// Package disk is the lake's storage in the host's file system. Every name is resolved by [os.Root], first
// inside an allowed directory, then a location, then a table's folder, so no name or link leads out.
package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/store"
)

// ErrOutside reports a place that the instance has not been given.
var ErrOutside = errors.New("it is not inside a directory that lake.Roots or --lake-root allows")

// Space is the directories that one instance may use. It does not change once it is in use.
type Space struct {
	areas   []area // the warehouse, the allowed roots, then the warehouses of forks, its own last
	dataDir string // of the instance itself, which no table may overlap
	forked  bool
	// restored is the warehouse in dataDir, where a restore puts all folders. It may be areas[0] too.
	restored area
}

// Elsewhere stands for a warehouse that is not on the disk. No folder is then meant to lie in the space's own.
const Elsewhere = "\x00"

// NewSpace returns the space of an instance. With no warehouse given, it lies in dataDir, or is
// temporary if that is empty too.
func NewSpace(warehouseDir, dataDir string, roots []string) (_ *Space, err error) {
	s := &Space{areas: make([]area, 1)}
	if dataDir != "" {
		if s.restored, err = newArea(filepath.Join(dataDir, store.WarehouseDir), true); err != nil {
			return nil, err
		}
		s.dataDir = filepath.Dir(s.restored.path)
	}
	switch {
	case warehouseDir == Elsewhere || warehouseDir == "" && dataDir == "":
		s.areas[0], err = temporaryArea()
	case warehouseDir != "":
		s.areas[0], err = newArea(warehouseDir, true)
	default:
		s.areas[0] = s.restored
	}
	for i := 0; err == nil && i < len(roots); i++ {
		var root area
		if root, err = newArea(roots[i], false); err == nil {
			s.areas = append(s.areas, root)
		}
		if info, statErr := os.Stat(roots[i]); statErr != nil || !info.IsDir() {
			err = fmt.Errorf("the lake root %q is not a directory", roots[i])
		}
	}
	return s, err
}

// UseFS says which file system the data directory lies in, and so the warehouse in that. Call it first.
func (s *Space) UseFS(fsys vfs.FS) {
	s.restored.fs = fsys
	if s.areas[0].path == s.restored.path {
		s.areas[0].fs = fsys
	}
}

// Fork returns a space that only reads what s has, and has a temporary warehouse of its own.
func (s *Space) Fork() (*Space, error) {
	own, err := temporaryArea()
	if err != nil {
		return nil, err
	}
	fork := &Space{areas: slices.Clone(s.areas), dataDir: s.dataDir, forked: true, restored: s.restored}
	fork.restored.readOnly = true
	for i, a := range fork.areas {
		fork.areas[i].readOnly = true
		if a.temp != nil {
			a.temp.mu.Lock()
			a.temp.users++
			a.temp.mu.Unlock()
		}
	}
	fork.areas = append(fork.areas, own)
	return fork, nil
}

// Close removes the temporary warehouses that no other space uses. Call it once.
func (s *Space) Close() (err error) {
	for _, a := range s.areas {
		if a.temp != nil {
			a.temp.mu.Lock()
			a.temp.users--
			if a.temp.users == 0 {
				err = errors.Join(err, os.RemoveAll(a.path))
			}
			a.temp.mu.Unlock()
		}
	}
	return err
}

// Site describes the space to the catalog.
func (s *Space) Site() warehouse.Site {
	site := warehouse.Site{URI: uriOf(s.areas[0].path)}
	if s.forked {
		site.Home = uriOf(s.areas[len(s.areas)-1].path)
	}
	return site
}

func uriOf(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

// HostPath is [storage.HostPath].
func HostPath(uri string) (string, bool) { return storage.HostPath(uri) }

// Below returns the way from dir down to path, with slashes, if there is one.
func Below(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

func holds(dir, path string) bool {
	_, ok := Below(dir, path)
	return dir != "" && ok
}

// Locate returns the folder of a table, which need not exist.
func (s *Space) Locate(f warehouse.Folder) (Folder, error) {
	folder := Folder{uri: f.URI(s.Site().URI), path: f.Path}
	if s.IsWarehouse(f.Root) && strings.HasPrefix(filepath.Clean(f.Path), ".") { // no database has such a name
		return folder, fmt.Errorf("%s cannot be used: %w", folder.uri, ErrOutside)
	}
	if restored, ok := s.Restored(f); ok {
		return restored, nil
	}
	location, local := s.areas[0].path, true
	if f.Root != "" {
		location, local = HostPath(f.Root)
	}
	if !local {
		return folder, fmt.Errorf("%s cannot be used: it is neither on this machine nor in object storage, so %w", folder.uri, ErrOutside)
	}
	// A warehouse wins over a root that holds it.
	i := slices.IndexFunc(s.areas, func(a area) bool { return a.private && a.path == location })
	if i < 0 {
		i = slices.IndexFunc(s.areas, func(a area) bool { return !a.private && holds(a.path, location) })
	}
	whole := filepath.Join(location, f.Path)
	if i < 0 || !filepath.IsLocal(f.Path) || whole == location || s.overlapsData(s.areas[i], whole) {
		return folder, fmt.Errorf("%s cannot be used: %w", folder.uri, ErrOutside)
	}
	folder.area = &s.areas[i]
	folder.location, _ = Below(folder.area.path, location)
	return folder, nil
}

// OutOfReach reports whether a folder that the space may not use is on this machine, and not empty.
func (s *Space) OutOfReach(f warehouse.Folder) bool {
	root, local := HostPath(f.Root)
	if _, err := s.Locate(f); err == nil || !local {
		return false
	}
	entries, _ := os.ReadDir(filepath.Join(root, f.Path)) // one that cannot be listed has none
	return len(entries) > 0
}

// IsWarehouse reports whether the root of a folder is a warehouse, and not a registered location.
func (s *Space) IsWarehouse(root string) bool {
	path, _ := HostPath(root)
	return root == "" || slices.ContainsFunc(s.areas, func(a area) bool { return a.private && a.path == path })
}

// address returns the one spelling of where a folder is defined to lie, with slashes.
func (s *Space) address(f warehouse.Folder) string {
	root, local := s.areas[0].path, true
	if f.Root != "" {
		root, local = HostPath(f.Root)
	}
	if !local {
		root = f.Root
	}
	return strings.TrimSuffix(filepath.ToSlash(filepath.Join(root, f.Path)), "/")
}

// Key returns a text that starts with the key of each folder that holds f.
func (s *Space) Key(f warehouse.Folder) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" { // their file systems mostly ignore case
		return strings.ToLower(s.address(f)) + "/"
	}
	return s.address(f) + "/"
}

// Within returns the way down from outer to a folder that overlaps it, if that lies deeper.
func (s *Space) Within(outer, f warehouse.Folder) (string, bool) {
	depth := strings.Count(s.address(outer), "/") + 1
	names := strings.Split(s.address(f), "/")
	if len(names) <= depth {
		return "", false
	}
	return strings.Join(names[depth:], "/"), true
}

func (s *Space) overlapsData(a area, path string) bool {
	ownWarehouse := a.private && a.path != s.dataDir && holds(s.dataDir, a.path)
	return s.dataDir != "" && !ownWarehouse && (holds(s.dataDir, path) || holds(path, s.dataDir))
}

// Loose returns the allowed root that holds a path, and the way from there.
func (s *Space) Loose(path string) (root Folder, rel string, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return root, "", err
	}
	for i, a := range s.areas {
		if rel, ok := Below(a.path, path); ok && !a.private {
			return Folder{uri: uriOf(a.path), area: &s.areas[i], location: ".", path: "."}, rel, nil
		}
	}
	return root, "", ErrOutside
}

// Private reports whether a file of a root that Loose gave belongs to a warehouse or the instance.
func (s *Space) Private(root Folder, rel string) bool {
	path := filepath.Join(root.area.path, rel)
	return holds(s.dataDir, path) || slices.ContainsFunc(s.areas, func(a area) bool { return a.private && holds(a.path, path) })
}
