package chunk

import (
	"bytes"
	"io"
	"sort"

	"github.com/klauspost/compress/s2"

	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// minKept is the size of blob below which an index is parsed anew for each read: kept, it would
// outweigh the rows.
const minKept = 4 << 10

// file is an open chunk, for one goroutine.
type file struct {
	cache  *Cache
	chunk  *chunklist.Chunk
	blocks []block
	reader *blob.Reader // nil until the first read
}

// open closes the chunk that f had, and reads the index of c.
func (f *file) open(c *chunklist.Chunk) (err error) {
	if err := f.close(); err != nil {
		return err
	}
	if f.chunk = c; c.Blob.Size() < minKept {
		f.blocks, err = f.readIndex(c)
	} else {
		f.blocks, err = chunklist.Decoded(c, f.readIndex)
	}
	return err
}

func (f *file) readIndex(c *chunklist.Chunk) ([]block, error) {
	meta, err := MetaOf(c)
	if err != nil {
		return nil, err
	}
	data, err := f.read(meta.indexAt, int(c.Blob.Size())-meta.indexAt)
	if err != nil {
		return nil, err
	}
	if !c.Blob.InMemory() {
		data = bytes.Clone(data) // its names would pin the whole buffer of the read
	}
	return parseIndex(data)
}

func (f *file) read(offset, size int) (data []byte, err error) {
	if f.reader == nil {
		f.reader, err = f.chunk.Blob.Open()
	}
	if err == nil {
		data, err = f.reader.Slice(int64(offset), size, nil)
	}
	if err != nil {
		return nil, yterrors.Errorf(yterrors.CodeGeneric, "Error reading chunk %v: %w", f.chunk.ID, err)
	}
	return data, nil
}

// load returns the segment of a column of the open chunk.
func (f *file) load(c *column) (*segment, error) {
	if s := c.loaded.Load(); s != nil {
		c.used.Store(true)
		return s, nil
	}
	data, err := f.read(c.offset, c.size)
	lent := f.chunk.Blob.InMemory() && !c.compressed
	switch {
	case err != nil || lent:
	case c.compressed:
		data, err = s2.Decode(nil, data)
	case len(data) < 256<<10:
		data = bytes.Clone(data) // the read's buffer is rounded to whole checksum blocks
	}
	if err != nil {
		return nil, err
	}
	s, err := parseSegment(data)
	switch {
	case err != nil:
	case lent:
		c.loaded.Store(s)
	case f.chunk.Blob.Size() >= minKept:
		size := len(data) + 256
		if s.dict != nil {
			size += 16 * len(s.dict.Strs)
		}
		f.cache.keep(c, s, int64(size))
	}
	return s, err
}

func (f *file) close() error {
	reader := f.reader
	if f.chunk, f.blocks, f.reader = nil, nil, nil; reader != nil {
		return reader.Close()
	}
	return nil
}

// Span is the rows of a list with an index in [From, To).
type Span struct{ From, To int64 }

// cursor walks the blocks of a span.
type cursor struct {
	file
	list  chunklist.List
	left  Span
	start int64 // the index of the open chunk's first row
}

// At returns chunk i of a list, or nil past its end, with the totals of the chunks before it.
func At(list chunklist.List, i int64) (chunklist.Stats, *chunklist.Chunk) {
	for before, c := range list.From(i) {
		return before, c
	}
	return list.Stats(), nil
}

// next returns the next block and the part of it that the span takes, or io.EOF.
func (c *cursor) next() (b *block, from, to int, err error) {
	if c.left.From >= min(c.left.To, c.list.Stats().Rows) {
		return nil, 0, 0, io.EOF
	}
	if c.blocks == nil || c.left.From < c.start || c.left.From >= c.start+c.chunk.Rows {
		before, next := At(c.list, c.list.SeekRow(c.left.From))
		c.start = before.Rows
		if err := c.open(next); err != nil {
			c.blocks = nil
			return nil, 0, 0, err
		}
	}
	at := int(c.left.From - c.start)
	b = &c.blocks[sort.Search(len(c.blocks), func(i int) bool { return c.blocks[i].first > at })-1]
	from = at - b.first
	to = from + int(min(int64(b.rows-from), c.left.To-c.left.From))
	c.left.From += int64(to - from)
	return b, from, to, nil
}

// Close releases the open file. It may be called again.
func (c *cursor) Close() error {
	c.left = Span{}
	return c.close()
}
