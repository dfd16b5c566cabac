package run

import (
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/cache"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
)

// Run reads a run. It is safe for concurrent use. Unless a lease keeps its blob, any read may fail with
// [blob.ErrGone].
type Run struct {
	blob blob.Blob
	top  atomic.Pointer[index[partition]] // its first entry is no partition
}

type partition struct {
	index[block]
	filter string
}

// Of returns the reader of a chunk that a [Writer] made. It is the same one for every call.
func Of(c *chunklist.Chunk) *Run {
	r, _ := chunklist.Decoded(c, func(c *chunklist.Chunk) (*Run, error) { return &Run{blob: c.Blob}, nil })
	return r
}

// window is some stored bytes of a run.
type window struct {
	offset int64
	bytes  []byte
}

var windows = sync.Pool{New: func() any { return new(window) }}

func (w *window) release() {
	const maxPooled = 2 * maxAhead
	if cap(w.bytes) <= maxPooled {
		w.bytes = w.bytes[:0]
		windows.Put(w)
	}
}

// read returns the data of the frame at a place. If w lacks it, w gets it with so many bytes more.
func (r *Run) read(w *window, offset int64, size, ahead int) (string, error) {
	if offset < 0 || size < 0 || int64(size) > r.blob.Size()-offset {
		return "", r.blob.Corrupt(offset, "a part lies outside the run")
	}
	if offset < w.offset || offset+int64(size) > w.offset+int64(len(w.bytes)) {
		w.offset = offset
		w.bytes = row.Sized(w.bytes, int(min(int64(size+ahead), r.blob.Size()-offset)))
		if err := r.blob.ReadRaw(w.bytes, offset); err != nil {
			w.bytes = w.bytes[:0]
			return "", err
		}
	}
	data, err := unframe(w.bytes[offset-w.offset:][:size])
	if err != nil {
		return "", r.blob.Corrupt(offset, err)
	}
	return row.Freeze(data), nil
}

func (r *Run) topIndex() (*index[partition], error) {
	if top := r.top.Load(); top != nil {
		return top, nil
	}
	var last [endSize]byte
	end := r.blob.Size() - endSize
	if err := r.blob.ReadRaw(last[:], end); err != nil {
		return nil, err
	}
	size := int(binary.LittleEndian.Uint32(last[:]))
	data, err := r.read(new(window), end-int64(size), size, 0)
	if err != nil {
		return nil, err
	}
	top := new(index[partition])
	if err := top.parse(data); err != nil {
		return nil, r.blob.Corrupt(end-int64(size), err)
	}
	r.top.CompareAndSwap(nil, top)
	return r.top.Load(), nil
}

func (r *Run) partition(top *index[partition], i int, blocks *cache.Cache) (*partition, error) {
	if p := top.children[i].Get(blocks); p != nil {
		return p, nil
	}
	w := windows.Get().(*window)
	defer w.release()
	at, p := top.part(i), new(partition)
	data, err := r.read(w, at.offset, at.size, at.filter)
	if err == nil && at.filter > 0 {
		p.filter, err = r.read(w, at.offset+int64(at.size), at.filter, 0)
	}
	if err != nil {
		return nil, err
	}
	if len(p.filter)%lineSize != 0 {
		err = errors.New("a filter has an impossible size")
	}
	if err := errors.Join(err, p.parse(data)); err != nil {
		return nil, r.blob.Corrupt(at.offset, err)
	}
	top.children[i].Keep(blocks, p, p.size()+int64(len(p.filter)))
	return p, nil
}

// Uncache frees the memory of a run that will hardly be read again.
func (r *Run) Uncache() {
	top := r.top.Load()
	for i := 0; top != nil && i < top.count; i++ {
		if p := top.children[i].Get(nil); p != nil {
			for j := range p.children {
				p.children[j].Empty()
			}
		}
		top.children[i].Empty()
	}
}

// Rank estimates from the top index how many records have keys below key. It gives 0 if that cannot be read.
func (r *Run) Rank(key string) int64 {
	top, err := r.topIndex()
	if err != nil {
		return 0
	}
	at := top.find(key)
	switch at {
	case 0:
		return 0
	case top.count:
		return top.part(at - 1).records
	}
	return (top.part(at-1).records + top.part(at).records) / 2
}

// KeyAt returns a key of the top index near the record of a rank, or [row.KeyEnd] if it has none.
func (r *Run) KeyAt(rank int64) string {
	top, err := r.topIndex()
	if err != nil {
		return row.KeyEnd
	}
	at := top.findRank(rank)
	if at == top.count {
		return row.KeyEnd
	}
	return top.key(at - 1)
}
