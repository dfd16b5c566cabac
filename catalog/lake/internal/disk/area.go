package disk

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/command/warehouse"
)

// area is one of the directories of a [Space].
type area struct {
	fs       vfs.FS
	path     string
	private  bool // a warehouse, whose files are reached only through their tables
	readOnly bool
	temp     *tempDir // nil unless it goes with its last user
	synced   *nameSet // the directories in it that are known to be durable
}

func newArea(path string, private bool) (area, error) {
	path, err := filepath.Abs(path)
	return area{fs: vfs.OS{}, path: path, private: private, synced: new(nameSet)}, err
}

// tempDir counts the instances that use a temporary warehouse: its own, and that one's forks.
type tempDir struct {
	mu    sync.Mutex // guards users, and making or removing the directory
	users int
}

// temporaryArea names a warehouse, which is made on the first write.
func temporaryArea() (area, error) {
	a, err := newArea(filepath.Join(os.TempDir(), warehouse.TempPrefix+rand.Text()), true)
	a.temp = &tempDir{users: 1}
	return a, err
}

// make creates the directory of a warehouse, unless it has gone for good.
func (a *area) make() error {
	if a.temp == nil {
		return a.makeDurable()
	}
	a.temp.mu.Lock()
	defer a.temp.mu.Unlock()
	if a.temp.users == 0 {
		return os.ErrClosed
	}
	return os.MkdirAll(a.path, 0o700)
}

func (a *area) makeDurable() error {
	if err := vfs.MkdirAll(a.fs, a.path); err != nil || a.synced.has(".") {
		return err
	}
	// A run that was killed may have made it. If its parent may not be read, the operator did.
	if err := a.fs.SyncDir(filepath.Dir(a.path)); err != nil && !os.IsPermission(err) {
		return err
	}
	a.synced.add(".")
	return nil
}

// nameSet forgets all its names when it is full. It is safe for concurrent use.
type nameSet struct {
	mu    sync.Mutex
	names map[string]bool
}

const maxNames = 1 << 14

func (s *nameSet) has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.names[name]
}

func (s *nameSet) add(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil || len(s.names) == maxNames {
		s.names = map[string]bool{}
	}
	s.names[name] = true
}

func (s *nameSet) forget(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.names, name)
}
