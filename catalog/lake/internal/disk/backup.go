package disk

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/store"
)

// RestoredName returns where in the data directory a restore puts a folder. One from a registered
// location goes there too, since the original may still be in use, or be newer than the backup.
func RestoredName(f warehouse.Folder) string { return path.Join(store.WarehouseDir, restoredPath(f)) }

func restoredPath(f warehouse.Folder) string {
	if f.Root == "" {
		return f.Path
	}
	sum := sha256.Sum256([]byte(f.URI("")))
	return path.Join(".locations", hex.EncodeToString(sum[:8]))
}

// Restored returns the place where a restore has put a folder, if that is not its usual one.
func (s *Space) Restored(f warehouse.Folder) (Folder, bool) {
	if s.dataDir == "" || f.Root == "" && s.areas[0].path == s.restored.path || !filepath.IsLocal(f.Path) {
		return Folder{}, false
	}
	name := restoredPath(f)
	host := filepath.Join(s.restored.path, name)
	if _, err := os.Lstat(host); err != nil {
		return Folder{}, false
	}
	return Folder{uri: uriOf(host), area: &s.restored, location: ".", path: name}, true
}

const pinsPrefix = ".miniyt-backup-"

// Pins keep files readable, by hard links, while their tables are changed or erased. The zero value
// holds none.
type Pins struct {
	name  string
	areas map[*area]*os.Root // each with a directory of that name, or nil if it takes none
	count int
}

// Pin returns a way to open a file of a folder later. Where no link can be made, as on a full disk, it
// opens the file in place, and fails if that has gone.
func (p *Pins) Pin(f Folder, name string) (open func() (io.ReadCloser, error)) {
	inPlace := func() (io.ReadCloser, error) {
		file, _, err := f.OpenFile(name)
		return file, err
	}
	root := p.in(f.area)
	p.count++
	link := path.Join(p.name, strconv.Itoa(p.count))
	if root == nil || !pin(root, path.Join(f.location, f.path, name), link) {
		return inPlace
	}
	return func() (io.ReadCloser, error) {
		if file, err := root.Open(link); err == nil {
			return file, nil
		}
		return inPlace()
	}
}

// pin links only a regular file, since a symbolic link would mean something else in its new place.
func pin(root *os.Root, name, link string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.Mode().IsRegular() && root.Link(name, link) == nil
}

func (p *Pins) in(a *area) *os.Root {
	if p.areas == nil {
		p.name, p.areas = pinsPrefix+rand.Text(), map[*area]*os.Root{}
	}
	root, known := p.areas[a]
	if !known && !a.readOnly {
		root, _ = os.OpenRoot(a.path) // nil if it fails
		if root != nil {
			_ = root.Mkdir(p.name, 0o700) // then no link can be made either
		}
		p.areas[a] = root
	}
	return root
}

// Close lets the files go.
func (p *Pins) Close() {
	for _, root := range p.areas {
		if root != nil {
			_ = root.RemoveAll(p.name) // the next start removes what resists
			_ = root.Close()
		}
	}
	p.areas = nil
}

// DropPins removes the links of the backups that a crash cut short.
func (s *Space) DropPins() {
	for _, a := range append(slices.Clone(s.areas), s.restored) {
		entries, _ := os.ReadDir(a.path) // a warehouse is made on the first write
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), pinsPrefix) {
				_ = os.RemoveAll(filepath.Join(a.path, entry.Name())) // they only take space
			}
		}
	}
}
