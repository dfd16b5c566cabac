package disk

import (
	"encoding/binary"
	"errors"

	"github.com/miniyt/miniyt/yt/guid"
)

var errShortField = errors.New("a field runs past the end of its record")

// AppendBytes appends p with its length in front.
func AppendBytes[T string | []byte](dst []byte, p T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(p))), p...)
}

// AppendID appends an id.
func AppendID(dst []byte, id guid.GUID) []byte {
	hi, lo := id.Halves()
	return binary.AppendUvarint(binary.AppendUvarint(dst, hi), lo)
}

// Fields reads the fields of a record in turn. After an error every read gives zero, so a caller
// checks Err once.
type Fields struct {
	rest []byte
	err  error
}

// NewFields returns a reader of record.
func NewFields(record []byte) *Fields { return &Fields{rest: record} }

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

// ID reads what AppendID wrote.
func (f *Fields) ID() guid.GUID { return guid.FromHalves(f.Uint(), f.Uint()) }

// Rest reads all that is left.
func (f *Fields) Rest() []byte {
	p := f.rest
	f.rest = nil
	return p
}

// Len returns how many bytes are left.
func (f *Fields) Len() int { return len(f.rest) }

// Bytes reads what AppendBytes wrote. The result is a part of the record.
func (f *Fields) Bytes() []byte { return f.Take(f.Uint()) }

// Take reads n bytes. The result is a part of the record.
func (f *Fields) Take(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.Fail(errShortField)
		return nil
	}
	p := f.rest[:n:n]
	f.rest = f.rest[n:]
	return p
}
