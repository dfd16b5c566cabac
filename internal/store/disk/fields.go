package disk

import (
	"encoding/binary"
	"errors"
)

var errShortField = errors.New("a field runs past the end of its record")

// AppendBytes appends p with its length in front.
func AppendBytes[T string | []byte](dst []byte, p T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(p))), p...)
}

// Fields reads the fields of a record in turn. After an error every read gives zero, so a caller
// checks Err once.
type Fields struct {
	rest []byte
	err  error
}

// NewFields returns a reader of record.
func NewFields(record []byte) *Fields { return &Fields{rest: record} }

// More reports whether there is more to read, and no error so far.
func (f *Fields) More() bool { return len(f.rest) > 0 }

// Err returns the first error.
func (f *Fields) Err() error { return f.err }

// Fail ends the reading with err, unless err is nil or an error came before.
func (f *Fields) Fail(err error) {
	if f.err == nil && err != nil {
		f.rest, f.err = nil, err
	}
}

// Uint reads an unsigned varint.
func (f *Fields) Uint() uint64 {
	v, n := binary.Uvarint(f.rest)
	if n <= 0 {
		f.Fail(errShortField)
		return 0
	}
	f.rest = f.rest[n:]
	return v
}

// Bytes reads what AppendBytes wrote. The result is a part of the record.
func (f *Fields) Bytes() []byte {
	n := f.Uint()
	if n > uint64(len(f.rest)) {
		f.Fail(errShortField)
		return nil
	}
	p := f.rest[:n:n]
	f.rest = f.rest[n:]
	return p
}
