package format

import (
	"io"

	"github.com/miniyt/miniyt/internal/data/row"
)

// lenvalControls are the records whose markers -1, -2 and so on stand in place of a 32-bit length,
// each with the size of the index that follows.
var lenvalControls = [...]struct {
	record row.RecordType
	size   int
}{
	{row.RecordTableIndex, 4},
	{row.RecordKeySwitch, 0},
	{row.RecordRangeIndex, 4},
	{row.RecordRowIndex, 8},
	{row.RecordEndOfStream, 0},
	{row.RecordTabletIndex, 8},
}

// AppendLenvalControl appends a control record of a stream of lengths and values.
func AppendLenvalControl(dst []byte, record *row.Record) []byte {
	for i, c := range lenvalControls {
		if c.record == record.Type {
			dst = appendUnsigned(dst, uint64(-1-i), 4)
			return appendUnsigned(dst, uint64(record.Index), c.size)
		}
	}
	return dst
}

// lenval reads a value, or else makes record a control record.
func (r *binaryReader) lenval(record *row.Record) string {
	length := r.signed(4)
	if length >= 0 || length < -int64(len(lenvalControls)) {
		return r.bytes(uint64(uint32(length)))
	}
	control := lenvalControls[-1-length]
	record.Type, record.Index = control.record, r.signed(control.size)
	return ""
}

// LenvalReader reads values that each follow their length, and the control records between them.
type LenvalReader struct{ in *binaryReader }

// NewLenvalReader returns a reader of in.
func NewLenvalReader(in io.Reader) LenvalReader { return LenvalReader{newBinaryReader(in)} }

// Next returns a value, or else makes record a control record. It gives io.EOF only between them.
func (r LenvalReader) Next(record *row.Record) (string, error) {
	if err := r.in.beginRecord(); err != nil {
		return "", err
	}
	value := r.in.lenval(record)
	return value, r.in.err
}
