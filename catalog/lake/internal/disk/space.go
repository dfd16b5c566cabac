// Package disk is the lake's storage in the host's file system. Every name is resolved by [os.Root], first
// inside an allowed directory, then a location, then a table's folder, so no name or link leads out.
package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/store"
)

// ErrOutside reports a place that the instance has not been given.
var ErrOutside = errors.New("it is not inside a directory that lake.Roots or --lake-root allows")

// Space is the directories that one instance may use. It is immutable.
type Space struct {
	areas   []area // the warehouse, the allowed roots, then the warehouses of forks, its own last
	dataDir string // of the instance itself, which no table may overlap
	forked  bool
	// restored is the warehouse in dataDir, where a restore puts all folders. It may be areas[0] too.
	restored area
}

// area is one such directory.
type area struct {
	path     string
	private  bool // a warehouse, whose files are reached only through their tables
	readOnly bool
	temp     *tempDir // nil unless it goes with its last user
}

// tempDir counts the instances that use a temporary warehouse: its own, and that one's forks.
type tempDir struct {
	mu    sync.Mutex // guards users, and making or removing the directory
	users int
}

// temporaryArea names a warehouse, which is made on the first write.
func temporaryArea() (area, error) {
	path, err := filepath.Abs(filepath.Join(os.TempDir(), warehouse.TempPrefix+rand.Text()))
	return area{path: path, private: true, temp: &tempDir{users: 1}}, err
}

// NewSpace returns the space of an instance. With no warehouse given, it lies in dataDir, or is
// temporary if that is empty too.
func NewSpace(warehouseDir, dataDir string, roots []string) (_ *Space, err error) {
	s := &Space{areas: []area{{private: true}}}
	if dataDir != "" {
		if s.dataDir, err = filepath.Abs(dataDir); err != nil {
			return nil, err
		}
		s.restored = area{path: filepath.Join(s.dataDir, store.WarehouseDir), private: true}
	}
	switch {
	case warehouseDir != "":
		s.areas[0].path, err = filepath.Abs(warehouseDir)
	case dataDir != "":
		s.areas[0] = s.restored
	default:
		s.areas[0], err = temporaryArea()
	}
	for i := 0; err == nil && i < len(roots); i++ {
		var root area
		if root.path, err = filepath.Abs(roots[i]); err == nil {
			s.areas = append(s.areas, root)
		}
		if info, statErr := os.Stat(roots[i]); statErr != nil || !info.IsDir() {
			err = fmt.Errorf("the lake root %q is not a directory", roots[i])
		}
	}
	return s, err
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

// make creates the directory of a warehouse, unless it has gone for good.
func (a *area) make() error {
	if a.temp == nil {
		return vfs.MkdirAll(vfs.OS{}, a.path)
	}
	a.temp.mu.Lock()
	defer a.temp.mu.Unlock()
	if a.temp.users == 0 {
		return os.ErrClosed
	}
	return os.MkdirAll(a.path, 0o700)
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

// HostPath returns the path that a file URI, or a plain absolute path, stands for. As in Hadoop, a
// URI has no escapes.
func HostPath(uri string) (string, bool) {
	path := strings.TrimPrefix(strings.TrimPrefix(uri, "file://"), "file:")
	if bare := strings.TrimPrefix(path, "/"); filepath.VolumeName(bare) != "" {
		path = bare
	}
	return filepath.Clean(path), filepath.IsAbs(path)
}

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
	if restored, ok := s.locateRestored(f); ok {
		return restored, nil
	}
	location, local := s.areas[0].path, true
	if f.Root != "" {
		location, local = HostPath(f.Root)
	}
	if !local {
		return folder, fmt.Errorf("%s is not on this machine, so %w", folder.uri, ErrOutside)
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
