package sorted

import (
	"encoding/binary"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// Bases is the versions that the updates of a [Change] build on if the memtable lacks their keys. They are
// looked up beforehand and journalled, so that applying the change reads no disk. Each is
//
//	timestamp (varint) | length (varint) | data
type Bases []byte

// AppendBases appends what the layers have at ts for those of the updates whose keys are not in a memtable.
func (l *Layers) AppendBases(dst Bases, writes Writes, above *Memtable, ts store.Timestamp) (Bases, error) {
	for w := range writes.All() {
		key, _ := w.Content()
		if w.Op&^SharedWrite != Update || above.Head(key) != nil {
			continue
		}
		v, err := l.Find(key, ts)
		if err != nil {
			return dst, err
		}
		if v.Live() {
			dst = packed.AppendString(binary.AppendUvarint(dst, uint64(v.timestamp)), v.data())
		}
	}
	return dst, nil
}

// byKey returns versions that share the memory of b.
func (b Bases) byKey() map[string]*Version {
	if len(b) == 0 {
		return nil
	}
	versions := map[string]*Version{}
	for rest := row.Freeze(b); rest != ""; {
		var ts uint64
		v := new(boxed)
		ts, rest = packed.CutUvarint(rest)
		v.data, rest = packed.CutString(rest)
		v.timestamp = store.Timestamp(ts)
		versions[v.Key()] = &v.Version
	}
	return versions
}
