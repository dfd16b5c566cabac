package chunklist

import (
	"io"

	"github.com/miniyt/miniyt/internal/store/blob"
)

// readSize is the most that a Reader takes from a blob at once.
const readSize = 512 << 10

// Reader streams a range of the bytes of a list whose chunks are not compressed, such as a file's.
// One goroutine uses it at a time, under a lease that covers the list.
type Reader struct {
	list        List
	offset, end int64 // of the bytes not yet taken from the blobs

	blob             *blob.Reader
	blobFrom, blobTo int64 // its place in the list
	buf              []byte
	data             []byte // taken and not yet given out
}

// NewReader returns a reader of the bytes in [offset, offset+length) that exist.
func (l List) NewReader(offset, length int64) *Reader {
	if offset < 0 {
		offset, length = 0, offset+max(length, 0)
	}
	return &Reader{list: l, offset: offset, end: offset + min(length, l.Stats().Uncompressed-offset)}
}

// Read implements io.Reader. It fills p from as many chunks as it takes, since they may be tiny.
func (r *Reader) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		if len(r.data) == 0 {
			err = r.fill()
		}
		copied := copy(p[n:], r.data)
		n, r.data = n+copied, r.data[copied:]
	}
	if n > 0 {
		return n, nil // the next call meets the error again
	}
	return 0, err
}

func (r *Reader) fill() (err error) {
	if r.offset >= r.end {
		return io.EOF
	}
	if r.blob == nil || r.offset == r.blobTo {
		if err := r.closeBlob(); err != nil {
			return err
		}
		before, c := r.list.seek(func(through Stats) bool { return through.Uncompressed > r.offset })
		if r.blob, err = c.Blob.Open(); err != nil {
			return err
		}
		r.blobFrom, r.blobTo = before.Uncompressed, before.Uncompressed+c.Uncompressed
	}
	r.data, err = r.blob.Slice(r.offset-r.blobFrom, int(min(readSize, min(r.end, r.blobTo)-r.offset)), r.buf)
	r.buf = r.data
	r.offset += int64(len(r.data))
	return err
}

func (r *Reader) closeBlob() error {
	open := r.blob
	r.blob, r.buf = nil, nil
	if open == nil {
		return nil
	}
	return open.Close()
}

// Close releases the open blob, if any.
func (r *Reader) Close() error {
	r.offset, r.data = r.end, nil
	return r.closeBlob()
}
