package parquet

import (
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"
)

// The limits of a page. Writers aim at a megabyte, and a few go to a hundred.
const (
	maxPageBytes  = 512 << 20
	maxPageValues = maxPageBytes / 8
	maxPageHeader = 16 << 20 // it may hold a minimum and a maximum
	// slack follows the data in a buffer, for decoders that work a vector at a time.
	slack = 64
)

// pages reads the pages of a column chunk. The library's reader would do, but it believes every size
// in a file, so one damaged byte can make it exhaust memory, which no recover survives.
type pages struct {
	in      io.ReaderAt
	chunk   *chunkMetadata
	at, end int64

	// The memory of the current page.
	header, stored, plain []byte
	defs, reps, values    []byte
	offsets               []uint32
}

var pagesPool = sync.Pool{New: func() any { return new(pages) }}

func (f *File) openPages(chunk *chunkMetadata) (*pages, error) {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	if start < 0 || start > f.size || chunk.TotalCompressedSize < 0 {
		return nil, damaged("a column starts outside the file")
	}
	p := pagesPool.Get().(*pages)
	p.in, p.chunk, p.at, p.end = f.in, chunk, start, start+min(chunk.TotalCompressedSize, f.size-start)
	return p, nil
}

func (p *pages) release() {
	p.in, p.chunk = nil, nil
	pagesPool.Put(p)
}

// read puts the next n bytes into a buffer, without moving on.
func (p *pages) read(buf *[]byte, n int) error {
	*buf = slices.Grow((*buf)[:0], n+slack)[:n]
	if got, err := p.in.ReadAt(*buf, p.at); got < n {
		return readFailure(err)
	}
	return nil
}

// next returns the header of the next page and its bytes as stored, or io.EOF.
func (p *pages) next() (*format.PageHeader, []byte, error) {
	if p.at == p.end {
		return nil, nil, io.EOF
	}
	h, err := p.readHeader()
	switch {
	case err != nil:
		return nil, nil, err
	case h.CompressedPageSize < 0 || int64(h.CompressedPageSize) > p.end-p.at:
		return nil, nil, damaged("a page runs past the end of its column")
	case h.UncompressedPageSize < 0 || max(h.UncompressedPageSize, h.CompressedPageSize) > maxPageBytes:
		return nil, nil, damaged("a page claims more than the limit of %d MiB", maxPageBytes>>20)
	}
	if err := p.read(&p.stored, int(h.CompressedPageSize)); err != nil {
		return nil, nil, err
	}
	p.at += int64(len(p.stored))
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(p.stored) {
		return nil, nil, damaged("a page does not match its checksum")
	}
	return h, p.stored, nil
}

// readHeader tries ever longer reads, since nothing states a header's length.
func (p *pages) readHeader() (*format.PageHeader, error) {
	limit := min(p.end-p.at, maxPageHeader)
	for size := int64(256); ; size *= 16 {
		if err := p.read(&p.header, int(min(size, limit))); err != nil {
			return nil, err
		}
		h := new(format.PageHeader)
		n, err := decodeThrift(p.header, h)
		if err == nil {
			p.at += int64(n)
			return h, nil
		}
		if size >= limit || !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, damaged("the header of a page: %v", err)
		}
	}
}

// inflate returns stored bytes as they were before compression, when they had the given size.
func (p *pages) inflate(stored []byte, size int) ([]byte, error) {
	if p.chunk.Codec == format.Uncompressed {
		return stored, nil
	}
	p.plain = slices.Grow(p.plain[:0], size+slack)[:size]
	if size == 0 {
		return p.plain, nil
	}
	return p.plain, decompress(p.chunk.Codec, p.plain, stored)
}

// checkCount refuses a number of entries that a page of this chunk cannot have.
func (p *pages) checkCount(n int32) error {
	if n < 0 || n > maxPageValues || int64(n) > p.chunk.NumValues {
		return damaged("a page claims %d values, in a column of %d and with a limit of %d", n, p.chunk.NumValues, maxPageValues)
	}
	return nil
}
