package yson

import (
	"bytes"
	"io"
	"sync"
)

// maxPooledBuffer keeps one huge value from holding its buffer for good.
const maxPooledBuffer = 1 << 20

var writers = sync.Pool{New: func() any { return new(Writer) }}

// Marshal returns v as text YSON.
func Marshal(v any) ([]byte, error) { return Append(nil, v, FormatText) }

// MarshalFormat returns v as YSON of the given format.
func MarshalFormat(v any, format Format) ([]byte, error) { return Append(nil, v, format) }

// Append appends v to dst as YSON of the given format. With an error it returns dst as it was.
func Append(dst []byte, v any, format Format) ([]byte, error) {
	w := writers.Get().(*Writer)
	w.config.Format = format
	w.Reset()
	w.Any(v)
	err := w.Finish()
	if err == nil {
		dst = append(dst, w.buf...)
	}
	if cap(w.buf) <= maxPooledBuffer {
		writers.Put(w)
	}
	return dst, err
}

// Unmarshal decodes the one node in data into the value that v points to.
func Unmarshal(data []byte, v any) error {
	r := borrowReader(data)
	defer r.release()
	if err := r.Decode(v); err != nil {
		return err
	}
	return r.CheckFinish()
}

// Valid returns an error unless data is exactly one node.
func Valid(data []byte) error {
	r := borrowReader(data)
	defer r.release()
	if err := r.Skip(); err != nil {
		return err
	}
	return r.CheckFinish()
}

// Encoder writes Go values to a stream.
type Encoder struct {
	w *Writer
}

// NewEncoder returns an encoder of one text node.
func NewEncoder(w io.Writer) *Encoder { return NewEncoderWriter(NewWriter(w)) }

// NewEncoderWriter returns an encoder over w, whose format and stream kind it follows.
func NewEncoderWriter(w *Writer) *Encoder { return &Encoder{w: w} }

// Encode writes v as the next node, and flushes it.
func (e *Encoder) Encode(v any) error {
	e.w.Any(v)
	return e.w.Flush()
}

// Decoder reads Go values from a stream. For a fragment, set R to a reader of that kind.
type Decoder struct {
	R *Reader
}

// NewDecoder returns a decoder of one node.
func NewDecoder(r io.Reader) *Decoder { return &Decoder{R: NewReader(r)} }

// NewDecoderFromBytes returns a decoder of one node.
func NewDecoderFromBytes(data []byte) *Decoder { return &Decoder{R: NewReaderFromBytes(data)} }

// Decode reads the next node into the value that v points to. After the last it returns [io.EOF].
func (d *Decoder) Decode(v any) error { return d.R.Decode(v) }

// CheckFinish returns an error unless the stream ends here.
func (d *Decoder) CheckFinish() error { return d.R.CheckFinish() }

// MarshalYSON implements [Marshaler].
func (v RawValue) MarshalYSON() ([]byte, error) {
	if len(v) == 0 {
		return []byte{'#'}, nil
	}
	return v, nil
}

// UnmarshalYSON implements [Unmarshaler].
func (v *RawValue) UnmarshalYSON(node []byte) error {
	*v = bytes.Clone(node)
	return nil
}
