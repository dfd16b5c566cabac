package sorted

import (
	"sync/atomic"
	"unsafe"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// Version is the whole of a row as one commit left it, or its deletion. Only its link to the
// older versions ever changes, and only in the memtable of its own generation.
//
// Its data (the key after its length, then the packed cells) follows it in the same allocation,
// which saves a cache miss on every read, and an object and 16 bytes on every row.
type Version struct {
	older      atomic.Pointer[Version]
	timestamp  store.Timestamp
	generation uint32
	size       uint8 // of the data that follows; 0 if this is the head of a boxed
	flags      versionFlags
}

type versionFlags uint8

// Checkpoints keep these bits.
const (
	flagDeleted     versionFlags = 1
	flagSharedWrite versionFlags = 2
)

// flagHeld marks a version that stays only for some reader. Those between it and the next newer one may
// be gone, so it is no part of the row's history, and is not saved.
const flagHeld versionFlags = 4

// flagOldest marks, in a run, a version whose history has been freed. Any older one of its key is only held.
const flagOldest versionFlags = 8

type inline[Data any] struct {
	Version
	_ Data
}

type boxed struct {
	Version
	data string
}

const (
	headerSize    = unsafe.Sizeof(Version{})
	maxInlineSize = 232
)

// allocate returns a version followed by at least size bytes. The steps are the allocator's.
func allocate(size int) *Version {
	switch {
	case size <= 24:
		return &new(inline[[24]byte]).Version
	case size <= 40:
		return &new(inline[[40]byte]).Version
	case size <= 56:
		return &new(inline[[56]byte]).Version
	case size <= 72:
		return &new(inline[[72]byte]).Version
	case size <= 104:
		return &new(inline[[104]byte]).Version
	case size <= 136:
		return &new(inline[[136]byte]).Version
	case size <= 184:
		return &new(inline[[184]byte]).Version
	default:
		return &new(inline[[maxInlineSize]byte]).Version
	}
}

// newVersion copies data, which is never empty, into a version that m owns.
func (m *Memtable) newVersion(ts store.Timestamp, flags versionFlags, data string) *Version {
	var v *Version
	if len(data) > maxInlineSize {
		v = &(&boxed{data: string([]byte(data))}).Version
	} else {
		v = allocate(len(data))
		v.size = uint8(len(data))
		copy(unsafe.Slice(v.tail(), len(data)), data)
	}
	v.timestamp, v.generation, v.flags = ts, m.generation, flags
	return v
}

// copyOf returns a version like v that m owns, with nothing older. Large data is shared.
func (m *Memtable) copyOf(v *Version, flags versionFlags) *Version {
	if v.size != 0 {
		return m.newVersion(v.timestamp, flags, v.data())
	}
	c := &(&boxed{data: v.data()}).Version
	c.timestamp, c.generation, c.flags = v.timestamp, m.generation, flags
	return c
}

func (v *Version) tail() *byte { return (*byte)(unsafe.Add(unsafe.Pointer(v), headerSize)) }

func (v *Version) data() string {
	if v.size == 0 {
		return (*boxed)(unsafe.Pointer(v)).data
	}
	return unsafe.String(v.tail(), v.size)
}

func (v *Version) lastByte() byte {
	data := v.data()
	return data[len(data)-1]
}

// Content returns the stored key and the packed cells of the value columns.
func (v *Version) Content() (key, cells string) { return packed.CutString(v.data()) }

// Key returns the stored key.
func (v *Version) Key() string {
	key, _ := v.Content()
	return key
}

// Timestamp returns the timestamp of the commit.
func (v *Version) Timestamp() store.Timestamp { return v.timestamp }

// Deleted reports whether the commit deleted the row.
func (v *Version) Deleted() bool { return v.flags&flagDeleted != 0 }

// SharedWrite reports whether the commit took shared write locks, not exclusive ones.
func (v *Version) SharedWrite() bool { return v.flags&flagSharedWrite != 0 }

// Older returns the next version that the memtable still has, or nil.
func (v *Version) Older() *Version { return v.older.Load() }

// Previous returns the version that v replaced, or nil if the row's history ends at v.
func (v *Version) Previous() *Version {
	if older := v.Older(); older != nil && !older.held() {
		return older
	}
	return nil
}

func (v *Version) held() bool { return v.flags&flagHeld != 0 }

// At returns the newest version, from v down, that is not after ts. Both v and the result may be nil.
func (v *Version) At(ts store.Timestamp) *Version {
	for v != nil && v.timestamp > ts {
		v = v.Older()
	}
	return v
}

// Live reports whether v, which may be nil, holds a row.
func (v *Version) Live() bool { return v != nil && !v.Deleted() }

// WrittenAt returns when a cell of v that is not absent got its value.
func (v *Version) WrittenAt(c packed.Cell) store.Timestamp {
	if c.Flags&packed.Inherited != 0 {
		return store.Timestamp(c.Timestamp)
	}
	return v.timestamp
}
