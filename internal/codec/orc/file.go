// Package orc reads and writes ORC files as YT rows. Nothing that the root package imports may import it.
//
//	"ORC"  stripe…  statistics of the stripes  footer  postscript  length of the postscript
//
// A stripe has a row index, the streams of each column, and a footer that lists them. The index has
// an entry for each group of rows, usually 10,000: its statistics, and where it starts in each stream.
// All but the postscript is compressed in chunks.
package orc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/internal/codec/blocksum"
	"github.com/miniyt/miniyt/internal/codec/compress"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/sniff"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

const magic = "ORC"

// The limits, which docs/lake-formats.md states.
const (
	maxFooter     = 64 << 20 // of the file or a stripe, unpacked
	maxTypes      = 1 << 18
	maxStripes    = 1 << 20
	maxStripeRows = 1 << 32
	maxChunk      = 1 << 23 // the header of a chunk cannot state more
	maxValue      = 128 << 20
	maxHeld       = 1 << 30 // by one reader of one stripe
)

// File is an open ORC file: a [scan.Table] and a [field.File]. It is safe for concurrent use.
type File struct {
	in     io.ReaderAt
	unpack compress.Unpacker // nil if the file is not compressed
	postscript
	footer
	columns []*node
	fields  []field.Field
	fine    []int // the timestamp columns that [Survey] reads as text
	// stripeStats has the encoded statistics of each stripe, or none.
	stripeStats func() ([][]byte, error)
}

// Open reads the footer of a file. The caller keeps r open for as long as it reads rows.
func Open(r io.ReaderAt, size int64) (*File, error) {
	f := &File{in: r}
	end, err := f.readPostscript(size)
	if err != nil {
		return nil, err
	}
	if f.footerSize > uint64(end) || f.statsSize > uint64(end)-f.footerSize {
		return nil, damaged("its footer is longer than the file")
	}
	footerAt := extent{offset: end - int64(f.footerSize), size: int64(f.footerSize)}
	statsAt := extent{offset: footerAt.offset - int64(f.statsSize), size: int64(f.statsSize)}
	data, err := f.readFooter(footerAt)
	if err != nil {
		return nil, err
	}
	if f.footer, err = parseFooter(data, statsAt.offset); err != nil {
		return nil, err
	}
	if f.columns, err = parseSchema(f.types); err != nil {
		return nil, err
	}
	if len(f.columns) == 0 && f.rows > 0 {
		return nil, errors.New("the ORC file has rows, but no columns")
	}
	f.listFields()
	f.stripeStats = sync.OnceValues(func() ([][]byte, error) { return f.readStripeStats(statsAt) })
	return f, nil
}

var unpackers = []compress.Unpacker{
	nil, compress.UnpackDeflate, compress.UnpackSnappy, compress.UnpackLZO, compress.UnpackLZ4, compress.UnpackZstd,
}

// readPostscript returns the offset at which the postscript starts.
func (f *File) readPostscript(size int64) (int64, error) {
	head, tail := make([]byte, min(size, sniff.HeadSize)), make([]byte, min(size, 256))
	if err := errors.Join(readFull(f.in, head, 0), readFull(f.in, tail, size-int64(len(tail)))); err != nil {
		return 0, err
	}
	if !strings.HasPrefix(string(head), magic) {
		if name := sniff.FormatOf(string(head)).Name; name != "" {
			return 0, fmt.Errorf("it is %s, not an ORC file", name)
		}
		return 0, errors.New("it is not an ORC file")
	}
	last := len(tail) - 1
	length := int(tail[last])
	ok := length <= last
	if ok {
		f.postscript, ok = parsePostscript(tail[last-length : last])
	}
	switch {
	case !ok:
		return 0, damaged("it does not end as one; was it cut short?")
	case f.version != nil && !slices.Equal(f.version, []uint64{0, 11}) && !slices.Equal(f.version, []uint64{0, 12}):
		return 0, fmt.Errorf("ORC files of version %v cannot be read; 0.11 and 0.12 can", f.version)
	case f.compression == brotliCompression:
		return 0, errors.New("the ORC compression BROTLI cannot be read")
	case f.compression >= uint64(len(unpackers)):
		return 0, fmt.Errorf("the ORC compression number %d cannot be read", f.compression)
	case f.compression != 0 && f.chunkSize > maxChunk:
		return 0, damaged("its chunks claim %d bytes, and the limit is %d", f.chunkSize, maxChunk)
	}
	f.unpack = unpackers[f.compression]
	return size - 1 - int64(length), nil
}

// readFooter returns the whole of a footer, or another part of the same limit.
func (f *File) readFooter(at extent) ([]byte, error) {
	s := f.openStream(at, new(account))
	defer s.close()
	data, err := s.peek(maxFooter + 1)
	if err != nil {
		return nil, err
	}
	if len(data) > maxFooter {
		return nil, errLargeFooter
	}
	if err := blocksum.Check(data); err != nil {
		return nil, damaged("a footer: %v", err)
	}
	return slices.Clone(data), nil
}

var errLargeFooter = fmt.Errorf("a footer of the ORC file is over the limit of %d MiB", maxFooter>>20)

func damaged(format string, args ...any) error {
	return fmt.Errorf("the ORC file is damaged: "+format, args...)
}

// readFull keeps the end of the file from passing for the end of the rows.
func readFull(in io.ReaderAt, data []byte, offset int64) error {
	if len(data) == 0 {
		return nil
	}
	n, err := in.ReadAt(data, offset)
	switch {
	case n == len(data):
		return nil
	case err == io.EOF:
		return damaged("it is cut short")
	}
	return err
}

func (f *File) listFields() {
	f.fields = make([]field.Field, len(f.columns))
	for i, c := range f.columns {
		f.fields[i] = c.describe()
	}
}

// Fields implements [field.File].
func (f *File) Fields() []field.Field { return f.fields }

// Columns returns the columns of a table that holds just this file: they go by name, and have YT's types.
func (f *File) Columns() []field.Field { return field.Alone(f.fields) }

// Schema implements [scan.Table].
func (f *File) Schema() *schema.Schema { return field.Schema(f.Columns()) }

// EstimateRows implements [scan.Table], exactly.
func (f *File) EstimateRows() int64 { return f.rows }

// Scan implements [scan.Table].
func (f *File) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	return field.Scan(ctx, f, f.Columns(), nil, req)
}

// Read implements [field.File]. It returns at least one split, and each is a [field.Positioned].
func (f *File) Read(ctx context.Context, columns []int, req *scan.Request) []row.BatchStream {
	var splits []row.BatchStream
	start, wanted := int64(0), int64(max(req.Splits, 1))
	for i := int64(1); i <= wanted; i++ {
		end := f.rows
		if i < wanted {
			end = f.cutNear(f.rows / wanted * i)
		}
		if end > start || i == wanted && splits == nil {
			splits = append(splits, &split{ctx: ctx, file: f, columns: columns, request: req, at: start, end: end})
			start = end
		}
	}
	return splits
}

// cutNear returns a row near the given one at which a split can start.
func (f *File) cutNear(target int64) int64 {
	const mostParts = 8 // of a stripe, since each reads its index and dictionaries anew
	if target >= f.rows {
		return f.rows
	}
	s := &f.stripes[f.stripeOf(target)]
	step := s.rows
	if f.indexed(s) {
		step = f.groupRows * (1 + s.rows/f.groupRows/mostParts)
	}
	return s.first + min((target-s.first+step/2)/step*step, s.rows)
}

// stripeOf returns the number of the stripe that has a row of the file.
func (f *File) stripeOf(position int64) int {
	i, _ := slices.BinarySearchFunc(f.stripes, position, func(s stripe, position int64) int {
		if s.first+s.rows <= position {
			return -1
		}
		return 1
	})
	return i
}

func (f *File) indexed(s *stripe) bool { return f.groupRows > 0 && s.indexSize > 0 }
