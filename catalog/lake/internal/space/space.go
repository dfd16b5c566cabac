// Package space is the places that one instance may keep files in, on the disk and in object storage.
// It turns the folder that a table is defined to have into one of those, or refuses it.
package space

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/command/warehouse"
)

// Config is what the operator allows.
type Config struct {
	// Warehouse and Roots are directories, or addresses in object storage.
	Warehouse string
	Roots     []string
	// S3 is nil for the settings of the environment.
	S3 *s3.Config

	// DataDir is the instance's own directory, if it has one, and FS is nil if that is the host's.
	DataDir string
	FS      vfs.FS
	// ReadMemory bounds what the open files of object storage hold.
	ReadMemory int64
}

// Folder is the place of a table, with what only the lake's own upkeep needs.
type Folder interface {
	storage.Folder
	// InWarehouse reports whether it lies in a place of the instance's own.
	InWarehouse() bool
	// Erase removes it, except for the subfolders in keep.
	Erase(keep []string) error
}

// Remote reports whether a folder is in object storage.
func Remote(f storage.Folder) bool {
	_, remote := f.(s3.Folder)
	return remote
}

// Space is immutable.
type Space struct {
	*disk.Space

	store        *s3.Store // nil if nothing is in object storage
	roots        []s3.Address
	warehouse    s3.Address // or "", if it is on the disk
	warehouseURI string
	forked       bool
}

// New returns the space of an instance. It sends no request.
func New(c Config) (_ *Space, err error) {
	s := new(Space)
	var localRoots []string
	for _, root := range c.Roots {
		address, err := parseGiven(root)
		switch {
		case err != nil:
			return nil, fmt.Errorf("a lake root: %w", err)
		case address == "":
			localRoots = append(localRoots, root)
		default:
			s.roots = append(s.roots, address)
		}
	}
	if s.warehouse, err = parseGiven(c.Warehouse); err != nil {
		return nil, fmt.Errorf("the warehouse: %w", err)
	}
	localWarehouse := c.Warehouse
	if s.warehouse != "" {
		scheme, _, _ := strings.Cut(c.Warehouse, "://")
		s.warehouseURI, localWarehouse = strings.ToLower(scheme)+"://"+string(s.warehouse), disk.Elsewhere
	}
	if s.warehouse != "" || len(s.roots) > 0 {
		if s.store, err = openStore(c); err != nil {
			return nil, err
		}
	}
	if s.Space, err = disk.NewSpace(localWarehouse, c.DataDir, localRoots); err == nil && c.FS != nil {
		s.UseFS(c.FS)
	}
	return s, err
}

// parseGiven returns "" for a directory. It refuses another kind of URI, which would become a directory's name.
func parseGiven(place string) (s3.Address, error) {
	if isObject(place) {
		return s3.Parse(place)
	}
	if datafile.IsURL(place) {
		scheme, _, _ := strings.Cut(place, "://")
		return "", fmt.Errorf("%.16s:// is no kind of storage; give a directory, or an address that starts with s3://, s3a:// or bos://", scheme)
	}
	return "", nil
}

func isObject(uri string) bool {
	_, ok := storage.ObjectPath(uri)
	return ok
}

func openStore(c Config) (*s3.Store, error) {
	if c.S3 == nil {
		found, err := s3.FromEnvironment(os.Getenv)
		if err != nil {
			return nil, err
		}
		c.S3 = &found
	}
	isBOS := func(uri string) bool { return strings.HasPrefix(strings.ToLower(uri), "bos://") }
	if c.S3.Endpoint == "" && (isBOS(c.Warehouse) || slices.ContainsFunc(c.Roots, isBOS)) {
		return nil, errors.New("a bos:// address needs an endpoint: set AWS_ENDPOINT_URL, or use lake.S3")
	}
	return s3.New(*c.S3, c.ReadMemory)
}

// Fork returns a space that only reads what s has, and has a temporary warehouse of its own.
func (s *Space) Fork() (_ *Space, err error) {
	fork := *s
	fork.forked = true
	fork.Space, err = s.Space.Fork()
	return &fork, err
}

// Close lets go of temporary warehouses and connections. Call it once.
func (s *Space) Close() error {
	if s.store != nil {
		s.store.Close()
	}
	return s.Space.Close()
}

// Site describes the space to the catalog.
func (s *Space) Site() warehouse.Site {
	site := s.Space.Site()
	site.URI = cmp.Or(s.warehouseURI, site.URI)
	return site
}

// objectPath returns the "bucket/key" of a folder, if that is defined to lie in object storage.
func (s *Space) objectPath(f warehouse.Folder) (string, bool) {
	return storage.ObjectPath(f.URI(s.warehouseURI))
}

// Locate returns the folder of a table, which need not exist. One that is refused has only its URI.
func (s *Space) Locate(f warehouse.Folder) (Folder, error) {
	return s.LocateFor(context.Background(), f, s3.User{})
}

// LocateFor is [Space.Locate] for one use of a table.
func (s *Space) LocateFor(ctx context.Context, f warehouse.Folder, user s3.User) (Folder, error) {
	if _, remote := s.objectPath(f); !remote {
		return s.Space.Locate(f)
	}
	uri := f.URI(s.warehouseURI)
	refused := disk.Unreachable(uri)
	private := s.IsWarehouse(f.Root)
	address, err := s3.Parse(uri)
	if err == nil && (!fs.ValidPath(f.Path) || f.Path == "." || private && f.Path[0] == '.') { // no database has such a name
		err = disk.ErrOutside
	}
	if err != nil {
		return refused, fmt.Errorf("the table's folder cannot be used: %w", err)
	}
	if restored, ok := s.Restored(f); ok {
		return restored, nil
	}
	if location, _ := s3.Parse(f.Root); !private && (s.rootOf(location) == "" || s.overlapsWarehouse(address)) {
		return refused, fmt.Errorf("%s cannot be used: %w", uri, disk.ErrOutside)
	}
	return s.store.Folder(ctx, s3.Place{URI: uri, Address: address, ReadOnly: s.forked, Private: private}, user), nil
}

// rootOf returns the first root that holds an address, or "".
func (s *Space) rootOf(a s3.Address) s3.Address {
	for _, root := range s.roots {
		if _, ok := root.Below(a); ok {
			return root
		}
	}
	return ""
}

func (s *Space) overlapsWarehouse(a s3.Address) bool {
	_, inside := s.warehouse.Below(a)
	_, around := a.Below(s.warehouse)
	return s.warehouse != "" && (inside || around)
}

// IsWarehouse reports whether the root of a folder is a warehouse, and not a registered location.
func (s *Space) IsWarehouse(root string) bool {
	if !isObject(root) {
		return s.Space.IsWarehouse(root)
	}
	address, err := s3.Parse(root)
	return err == nil && address == s.warehouse
}

// Key returns a text that starts with the key of each folder that holds f.
func (s *Space) Key(f warehouse.Folder) string {
	if object, remote := s.objectPath(f); remote {
		return path.Join("s3:", object) + "/"
	}
	return s.Space.Key(f)
}

// Within returns the way down from outer to a folder that overlaps it, if that lies deeper.
func (s *Space) Within(outer, f warehouse.Folder) (string, bool) {
	if _, remote := s.objectPath(outer); !remote {
		return s.Space.Within(outer, f)
	}
	below := strings.TrimPrefix(s.Key(f), s.Key(outer))
	return strings.TrimSuffix(below, "/"), below != "" && below != s.Key(f)
}

// LooseObjects returns the root in object storage that holds a URI, which may have wildcards, and the way from there.
func (s *Space) LooseObjects(ctx context.Context, uri string) (root s3.Folder, rel string, err error) {
	address, err := s3.Parse(uri)
	if err != nil {
		return root, "", err
	}
	found := s.rootOf(address)
	if found == "" {
		return root, "", disk.ErrOutside
	}
	rel, _ = found.Below(address)
	return s.store.Folder(ctx, s3.Place{URI: "s3://" + string(found), Address: found, ReadOnly: true}, s3.User{}), rel, nil
}

// PrivateObject reports whether a name in a root that LooseObjects gave belongs to the warehouse.
func (s *Space) PrivateObject(root s3.Folder, rel string) bool {
	key := s.Key(warehouse.Folder{Root: root.URI(), Path: rel})
	return s.warehouse != "" && strings.HasPrefix(key, s.Key(warehouse.Folder{}))
}
