package format

import (
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// MaxRecordSize is how many bytes of input one record may take, before and after decoding.
const MaxRecordSize = 256 << 20

// readSize is how much input a decoder asks for at once.
const readSize = 32 << 10

// Decoder parses one format.
type Decoder interface {
	// Decode returns the next record. It gives io.EOF only between records.
	Decode() (*row.Record, error)
}

// Reader is a [row.Source] of the rows and control records that a user or a job sent.
type Reader struct {
	format  *Format
	in      *boundedReader
	target  Target
	decoder Decoder
	rows    int64
	err     error
}

// Target is where a decoder's rows go.
type Target struct {
	// Index and Schema are those of the table. They are set before the first record is read, and
	// change only after a table index record.
	Index  int
	Schema *schema.Schema
	// Hold accounts for the memory that a decoder is about to take beyond its input.
	Hold func(bytes int) error
}

// NewReader returns a reader of tabular data.
func (f *Format) NewReader(in io.Reader) (*Reader, error) {
	input, ok := f.options.(tableInput)
	if !ok {
		return nil, errs.Generic("Unsupported input format %q", f.name)
	}
	r := &Reader{format: f, in: newBoundedReader(in, MaxRecordSize, errLongRecord)}
	r.target.Hold = r.in.hold
	var err error
	if r.decoder, err = input.NewDecoder(r.in, &r.target); err != nil {
		return nil, err
	}
	r.in.grower, _ = r.decoder.(grower)
	return r, nil
}

// BindSchema gives the schema of the table that the next rows are meant for.
func (r *Reader) BindSchema(s *schema.Schema) { r.target.Schema = s }

// BindOutput says which of a job's outputs the next rows are meant for.
func (r *Reader) BindOutput(index int) { r.target.Index = index }

// Next implements [row.Source]. The first error ends the stream.
func (r *Reader) Next() (*row.Record, error) {
	if r.err != nil {
		return nil, r.err
	}
	r.in.used = 0
	record, err := r.decoder.Decode()
	if err == nil {
		err = record.CheckInput()
	}
	if err != nil {
		r.err = err
		if err != io.EOF {
			r.err = r.format.parseError(err).With("row_index", r.rows)
		}
		return nil, r.err
	}
	if record.Type == row.RecordRow {
		r.rows++
	}
	return record, nil
}

// TypeOptions tells a table's writer how the values are spelled, and which conversions to make.
func (r *Reader) TypeOptions() typecheck.Options { return r.format.types }

// NewResponseReader returns a source of the YSON rows that a cluster sent. Unlike a [Reader], it
// takes missing rows and rows with attributes.
func NewResponseReader(in io.Reader) row.Source {
	return &ysonDecoder{in: yson.NewReaderKind(in, yson.StreamListFragment)}
}

// Meter is an input that accounts for the memory that its records take.
type Meter interface {
	// Holding says how many bytes the record under way has taken so far. An error ends the input.
	Holding(bytes int) error
}

// grower is a decoder whose values can take much more room than their input.
type grower interface {
	// decoded returns the size of the composite values of the record under way.
	decoded() int
}

// boundedReader stops a record from growing without end. It also keeps the input's first error,
// since some inputs report being cut short only once.
type boundedReader struct {
	in      io.Reader
	meter   Meter  // may be nil
	grower  grower // may be nil
	limit   int
	tooLong func() error
	used    int // bytes read since the record began
	err     error
}

func newBoundedReader(in io.Reader, limit int, tooLong func() error) *boundedReader {
	meter, _ := in.(Meter)
	return &boundedReader{in: in, meter: meter, limit: limit, tooLong: tooLong}
}

func errLongRecord() error {
	return errs.Generic("Memory limit exceeded: a record is longer than %d bytes", MaxRecordSize)
}

// maxRead bounds one read, because the meter is told of what a read brought only before the next.
const maxRead = 256 << 10

func (b *boundedReader) Read(p []byte) (n int, err error) {
	if b.err == nil {
		b.err = b.check()
	}
	if b.err == nil {
		n, b.err = b.in.Read(p[:min(len(p), maxRead, b.limit+1-b.used)])
		b.used += n
	}
	return n, b.err
}

func (b *boundedReader) check() error {
	size := b.used
	if b.grower != nil {
		size = max(size, b.grower.decoded())
	}
	return b.hold(size)
}

func (b *boundedReader) hold(size int) error {
	if size > b.limit {
		return b.tooLong()
	}
	if b.meter == nil {
		return nil
	}
	return b.meter.Holding(size)
}
