// Package blob keeps immutable byte strings: the data of files and of table chunks. An in-memory
// instance keeps them in memory. A durable one gives each large blob a checksummed file, and
// deletes it once no record names it and no Lease can see it.
package blob

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
)

const (
	// MaxInline is the size up to which a durable blob has no file: it travels in the record that
	// names it, which spares two syncs, and stays in memory.
	MaxInline = 16 << 10

	// A file is a header, the data, and then a CRC-32C for each block of the data.
	blockSize = 16 << 10
	sumSize   = 4

	// copySize is the unit of writing and of streaming: a whole number of blocks.
	copySize = 64 * blockSize
)

var kind = disk.Kind{Magic: "miniytBL", Suffix: ".blob"}

// Blob is an immutable byte string. The zero value is empty.
type Blob struct {
	data []byte
	file *file
}

// FromBytes returns a blob in memory. Nobody may change p afterwards.
func FromBytes(p []byte) Blob { return Blob{data: p} }

// Size returns the length of the blob.
func (b Blob) Size() int64 {
	if b.file != nil {
		return b.file.size
	}
	return int64(len(b.data))
}

// InMemory reports whether reading the blob lends its bytes, and costs no I/O.
func (b Blob) InMemory() bool { return b.file == nil }

// Open returns a reader of the blob. The caller holds a Lease that covers it.
func (b Blob) Open() (*Reader, error) {
	if b.file == nil {
		return &Reader{blob: b}, nil
	}
	f, err := b.file.open()
	if err != nil {
		return nil, err
	}
	return &Reader{blob: b, file: f}, nil
}

// WriteTo writes the whole blob to w, which verifies every checksum.
func (b Blob) WriteTo(w io.Writer) (written int64, err error) {
	r, err := b.Open()
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	var buf []byte
	for written < b.Size() {
		if buf, err = r.Slice(written, int(min(copySize, b.Size()-written)), buf); err != nil {
			return written, err
		}
		n, err := w.Write(buf)
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// Reader reads an open blob. It is safe for concurrent use.
type Reader struct {
	blob Blob
	file vfs.File // nil for a blob in memory
}

// ReadRoom returns the capacity of a buffer into which [Reader.Slice] can read any n bytes.
func ReadRoom(n int) int { return int(blockCount(int64(n))+1) * (blockSize + sumSize) }

// Slice returns the n bytes at off, which the caller must not change. A blob in memory lends its
// own bytes; one on disk reads into buf if that has room. So buf is nil, a buffer of the caller's,
// or an earlier result of this Reader.
func (r *Reader) Slice(off int64, n int, buf []byte) ([]byte, error) {
	size := r.blob.Size()
	if off < 0 || n < 0 || off > size-int64(n) {
		return nil, fmt.Errorf("blob: %d bytes at offset %d are outside a blob of %d", n, off, size)
	}
	if r.file == nil {
		return r.blob.data[off:][:n:n], nil
	}
	first, end := off/blockSize, blockCount(off+int64(n))
	start := first * blockSize
	length := int(min(end*blockSize, size) - start)
	total := length + int(end-first)*sumSize
	buf = slices.Grow(buf[:0], total)[:total]
	data, sums := buf[:length], buf[length:]
	if err := errors.Join(r.fill(data, start), r.fill(sums, size+first*sumSize)); err != nil {
		return nil, err
	}
	for at := 0; at < length; at, sums = at+blockSize, sums[sumSize:] {
		if disk.Checksum(0, data[at:min(at+blockSize, length)]) != binary.LittleEndian.Uint32(sums) {
			return nil, disk.Corrupt(r.blob.file.path(), disk.HeaderSize+start+int64(at), "checksum mismatch")
		}
	}
	return data[off-start:][:n], nil
}

// fill reads p from an offset past the header.
func (r *Reader) fill(p []byte, off int64) error {
	n, err := r.file.ReadAt(p, disk.HeaderSize+off)
	if errors.Is(err, io.EOF) {
		return disk.Corrupt(r.blob.file.path(), disk.HeaderSize+off+int64(n), "the file ends early")
	}
	return err
}

// ReadAt implements io.ReaderAt. It copies, which Slice avoids.
func (r *Reader) ReadAt(p []byte, off int64) (int, error) {
	if off >= r.blob.Size() {
		return 0, io.EOF
	}
	data, err := r.Slice(off, int(min(int64(len(p)), r.blob.Size()-off)), nil)
	n := copy(p, data)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// Close releases the reader's file. Slices that it returned stay valid.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

func blockCount(size int64) int64 { return (size + blockSize - 1) / blockSize }
