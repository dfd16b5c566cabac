package vfs

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
)

// sectorSize is the unit in which unsynced writes survive a crash. It is smaller than a real
// disk's, so that short records tear too.
const sectorSize = 64

var errNotEmpty = errors.New("directory not empty")

// Mem is a file system in memory that knows what has been synced, so it can show what a power loss
// would leave. Relative and absolute names share one root.
type Mem struct {
	mu     sync.Mutex // guards every node
	root   *memNode
	locked map[*memNode]bool
}

// memNode is a directory if entries is not nil.
type memNode struct {
	data, syncedData       []byte
	dirty                  []span // the parts of data that the next sync will write
	entries, syncedEntries map[string]*memNode
	moves                  map[string]*move // the unsynced entries that a move has changed
}

// move is a rename from one directory to another. File systems log its two entries together, so a
// crash keeps both changes or neither, unless only one of the directories was synced.
type move struct{ _ byte } // its address is its identity

// fates decides what survives one crash.
type fates struct {
	survives func() bool
	moves    map[*move]bool
}

func (f fates) of(m *move) bool {
	if m == nil {
		return f.survives()
	}
	if _, known := f.moves[m]; !known {
		f.moves[m] = f.survives()
	}
	return f.moves[m]
}

type span struct{ from, to int }

func newMemDir() *memNode {
	return &memNode{entries: map[string]*memNode{}, moves: map[string]*move{}}
}

// NewMem returns an empty file system.
func NewMem() *Mem { return &Mem{root: newMemDir(), locked: map[*memNode]bool{}} }

// Crash returns what a power loss could leave now: all that was synced, and each other sector, file
// size and directory entry with probability keep. It does not change m.
func (m *Mem) Crash(rng *rand.Rand, keep float64) *Mem {
	m.mu.Lock()
	defer m.mu.Unlock()
	left := NewMem()
	left.root = m.root.crash(fates{func() bool { return rng.Float64() < keep }, map[*move]bool{}})
	return left
}

func (n *memNode) crash(f fates) *memNode {
	if n.entries == nil {
		data := n.crashData(f.survives)
		return &memNode{data: data, syncedData: slices.Clone(data)}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(n.entries)), maps.Keys(n.syncedEntries))
	slices.Sort(names)
	dir := newMemDir()
	for _, name := range slices.Compact(names) {
		child := n.syncedEntries[name]
		if child != n.entries[name] && f.of(n.moves[name]) {
			child = n.entries[name]
		}
		if child != nil {
			dir.entries[name] = child.crash(f)
		}
	}
	dir.syncedEntries = maps.Clone(dir.entries)
	return dir
}

func (n *memNode) crashData(survives func() bool) []byte {
	size := len(n.syncedData)
	if size != len(n.data) && survives() {
		size = len(n.data)
	}
	data := make([]byte, size)
	copy(data, n.syncedData)
	fate := map[int]bool{}
	for _, s := range n.dirty {
		for at, end := s.from-s.from%sectorSize, min(s.to, size, len(n.data)); at < end; at += sectorSize {
			if _, known := fate[at]; !known {
				fate[at] = survives()
			}
			if fate[at] {
				copy(data[at:], n.data[at:min(at+sectorSize, len(n.data))])
			}
		}
	}
	return data
}

// findLocked returns the node of a clean name, or nil.
func (m *Mem) findLocked(name string) *memNode {
	parent := filepath.Dir(name)
	if parent == name {
		return m.root
	}
	if dir := m.findLocked(parent); dir != nil {
		return dir.entries[filepath.Base(name)]
	}
	return nil
}

// inParent calls do, under the lock, with the directory that holds name.
func (m *Mem) inParent(op, name string, do func(dir *memNode, base string) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	name = filepath.Clean(name)
	err := fs.ErrNotExist
	if dir := m.findLocked(filepath.Dir(name)); dir != nil && dir.entries != nil {
		err = do(dir, filepath.Base(name))
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

// inDir calls do, under the lock, with the named directory.
func (m *Mem) inDir(op, name string, do func(dir *memNode)) error {
	return m.inParent(op, filepath.Join(name, "*"), func(dir *memNode, _ string) error {
		do(dir)
		return nil
	})
}

// Create implements FS.
func (m *Mem) Create(name string) (f File, err error) {
	err = m.inParent("create", name, func(dir *memNode, base string) error {
		dir.entries[base] = &memNode{}
		f = &memFile{mu: &m.mu, node: dir.entries[base], writable: true}
		return nil
	})
	return f, err
}

// Open implements FS.
func (m *Mem) Open(name string) (File, error) { return m.open(name, false) }

// OpenWrite implements FS.
func (m *Mem) OpenWrite(name string) (File, error) { return m.open(name, true) }

func (m *Mem) open(name string, writable bool) (f File, err error) {
	err = m.inParent("open", name, func(dir *memNode, base string) error {
		n := dir.entries[base]
		if n == nil || n.entries != nil {
			return fs.ErrNotExist
		}
		f = &memFile{mu: &m.mu, node: n, writable: writable}
		return nil
	})
	return f, err
}

// Remove implements FS.
func (m *Mem) Remove(name string) error {
	return m.inParent("remove", name, func(dir *memNode, base string) error {
		switch n := dir.entries[base]; {
		case n == nil:
			return fs.ErrNotExist
		case len(n.entries) > 0:
			return errNotEmpty
		}
		delete(dir.entries, base)
		return nil
	})
}

// Rename implements FS.
func (m *Mem) Rename(from, to string) error {
	return m.inParent("rename", from, func(dir *memNode, base string) error {
		n, target := dir.entries[base], m.findLocked(filepath.Dir(to))
		if n == nil || target == nil || target.entries == nil {
			return fs.ErrNotExist
		}
		delete(dir.entries, base)
		target.entries[filepath.Base(to)] = n
		if target != dir {
			dir.moves[base] = new(move)
			target.moves[filepath.Base(to)] = dir.moves[base]
		}
		return nil
	})
}

// Link implements FS.
func (m *Mem) Link(from, to string) error {
	return m.inParent("link", to, func(dir *memNode, base string) error {
		n := m.findLocked(filepath.Clean(from))
		switch {
		case n == nil || n.entries != nil:
			return fs.ErrNotExist
		case dir.entries[base] != nil:
			return fs.ErrExist
		}
		dir.entries[base] = n
		return nil
	})
}

// Mkdir implements FS.
func (m *Mem) Mkdir(name string) error {
	return m.inParent("mkdir", name, func(dir *memNode, base string) error {
		if dir.entries[base] != nil {
			return fs.ErrExist
		}
		dir.entries[base] = newMemDir()
		return nil
	})
}

// List implements FS.
func (m *Mem) List(dir string) (names []string, err error) {
	err = m.inDir("list", dir, func(n *memNode) { names = slices.Sorted(maps.Keys(n.entries)) })
	return names, err
}

// SyncDir implements FS.
func (m *Mem) SyncDir(dir string) error {
	return m.inDir("sync", dir, func(n *memNode) {
		n.syncedEntries = maps.Clone(n.entries)
		clear(n.moves)
	})
}

// Lock implements FS.
func (m *Mem) Lock(name string) (lock io.Closer, err error) {
	err = m.inParent("lock", name, func(dir *memNode, base string) error {
		if dir.entries[base] == nil {
			dir.entries[base] = &memNode{}
		}
		n := dir.entries[base]
		if m.locked[n] {
			return ErrLocked
		}
		m.locked[n] = true
		lock = memLock{m, n}
		return nil
	})
	return lock, err
}

type memLock struct {
	fs   *Mem
	node *memNode
}

func (l memLock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	delete(l.fs.locked, l.node)
	return nil
}
