package store

import (
	"path/filepath"
	"reflect"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

// Holding describes a collection or a kind of memtable in one state, for the tests that hold the stored
// format still.
type Holding struct {
	Name        string
	Count       int
	Key, Record reflect.Type // nil for memtables, which have codecs of their own
}

// Census describes all that is declared.
func Census(r Reader) []Holding {
	all := make([]Holding, len(declared))
	for i, d := range declared {
		all[i] = d.(interface{ holding(Reader) Holding }).holding(r)
	}
	return all
}

func (c *Collection[K, V]) holding(r Reader) Holding {
	return Holding{c.name, c.Len(r), reflect.TypeFor[K](), reflect.TypeFor[V]()}
}

func (m *Memtables[M, C]) holding(r Reader) Holding {
	return Holding{Name: m.Name(), Count: m.slots.Len(r)}
}

// DiskBytes returns the size of the journal, the checkpoints and the blobs.
func (s *Store) DiskBytes() (total int64, _ error) {
	if s.log == nil {
		return 0, nil
	}
	for _, dir := range []string{s.log.dir, filepath.Join(s.log.dir, blobsDir)} {
		names, err := s.log.fs.List(dir)
		if err != nil {
			return 0, err
		}
		for _, name := range names {
			if filepath.Ext(name) != "" {
				total += sizeOf(s.log.fs, filepath.Join(dir, name))
			}
		}
	}
	return total, nil
}

// sizeOf returns 0 for a file that has gone.
func sizeOf(fsys vfs.FS, name string) int64 {
	f, err := fsys.Open(name)
	if err != nil {
		return 0
	}
	defer f.Close()
	size, _ := f.Size()
	return size
}
