package static

import (
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
)

// BlobLayout says how rows hold the parts of one long byte string.
type BlobLayout struct {
	IndexColumn, DataColumn string
	// PartSize is the length of every part but the last.
	PartSize int64
	// FirstIndex is the index that the first row must have, and Offset how much of it to skip.
	FirstIndex, Offset int64
}

// ReadBlob returns the joined parts. Close closes rows.
func ReadBlob(rows row.Stream, layout BlobLayout) io.ReadCloser {
	return &blobReader{Stream: rows, layout: layout, index: layout.FirstIndex, lastSize: layout.PartSize}
}

type blobReader struct {
	row.Stream
	layout   BlobLayout
	index    int64 // of the next part
	lastSize int64
	part     string // what is left of the current one
	err      error
}

func (r *blobReader) Read(p []byte) (n int, err error) {
	for n < len(p) && r.err == nil {
		if r.part == "" {
			r.err = r.nextPart()
		}
		copied := copy(p[n:], r.part)
		r.part, n = r.part[copied:], n+copied
	}
	if n > 0 {
		return n, nil
	}
	return 0, r.err
}

func (r *blobReader) nextPart() error {
	record, err := r.Next()
	if err != nil {
		return err
	}
	index, err := typedCell(record.Row, r.layout.IndexColumn, row.KindInt64)
	if err != nil {
		return err
	}
	data, err := typedCell(record.Row, r.layout.DataColumn, row.KindString)
	size := int64(len(data.Bytes()))
	switch {
	case err != nil:
		return err
	case index.Int64() != r.index:
		return errs.Generic("Values of column %q must be consecutive but value %d is found where %d is expected", r.layout.IndexColumn, index.Int64(), r.index)
	case size > r.layout.PartSize || r.lastSize != r.layout.PartSize:
		return errs.Generic("Inconsistent part size: part %d has %d bytes and follows one of %d, and part_size is %d", r.index, size, r.lastSize, r.layout.PartSize)
	case r.layout.Offset > size:
		return errs.Generic("Offset is out of bounds: %d, and the part has %d bytes", r.layout.Offset, size)
	}
	r.part, r.layout.Offset, r.lastSize = data.Bytes()[r.layout.Offset:], 0, size
	r.index++
	return nil
}

func typedCell(cells row.Row, name string, kind row.Kind) (row.Value, error) {
	v, found := cells.Get(name)
	switch {
	case !found:
		return v, errs.Generic("Column %q not found", name)
	case v.Kind() != kind:
		return v, errs.Generic("Column %q must be of type %q but has type %q", name, kind, v.Kind())
	}
	return v, nil
}
