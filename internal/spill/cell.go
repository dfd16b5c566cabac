package spill

import (
	"encoding/binary"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/tables/packed"
)

// A packed row is a run of cells. It holds no pointer and takes a cache line or two, which is what
// a sort wants. The form never outlives the process.
//
//	null     kind
//	boolean  kind, 0 or 1
//	number   kind, 8 bytes
//	bytes    kind, uvarint length, the bytes

// AppendValue appends a cell.
func AppendValue(dst []byte, v row.Value) []byte {
	dst = append(dst, byte(v.Kind()))
	switch v.Kind() {
	case row.KindNull:
		return dst
	case row.KindBoolean:
		return append(dst, byte(v.Bits()))
	case row.KindString, row.KindAny:
		return packed.AppendString(dst, v.Bytes())
	default:
		return binary.LittleEndian.AppendUint64(dst, v.Bits())
	}
}

// CutValue decodes the first cell of s. A string shares the memory of s.
func CutValue(s string) (v row.Value, rest string) {
	switch kind := row.Kind(s[0]); kind {
	case row.KindNull:
		return v, s[1:]
	case row.KindBoolean:
		return row.Boolean(s[1] != 0), s[2:]
	case row.KindString, row.KindAny:
		bytes, rest := packed.CutString(s[1:])
		return row.FromBytes(kind, bytes), rest
	default:
		return row.FromBits(kind, binary.LittleEndian.Uint64([]byte(s[1:9]))), s[9:]
	}
}

// AppendRow appends the cells of row i of the columns.
func AppendRow(dst []byte, columns []row.Vector, i int) []byte {
	for c := range columns {
		switch v := &columns[c]; {
		case v.IsNull(i):
			dst = append(dst, byte(row.KindNull))
		case v.Kind == row.KindString:
			dst = packed.AppendString(append(dst, byte(row.KindString)), v.Str(i))
		case v.Kind == row.KindBoolean:
			dst = append(dst, byte(row.KindBoolean), byte(v.Bits[i]))
		case v.Kind.Fixed():
			dst = binary.LittleEndian.AppendUint64(append(dst, byte(v.Kind)), v.Bits[i])
		default:
			dst = AppendValue(dst, v.Values[i])
		}
	}
	return dst
}

// Unpack fills b with packed rows whose columns have these kinds. It uses up the slice.
func Unpack(b *row.Batch, kinds []row.Kind, rows []string) {
	b.Len, b.Cols = len(rows), row.Sized(b.Cols, len(kinds))
	for c, kind := range kinds {
		v := &b.Cols[c]
		v.Resize(kind, len(rows))
		wide := kind.Fixed() && kind != row.KindBoolean
		for i, s := range rows {
			switch cell := row.Kind(s[0]); {
			case wide && cell == kind:
				v.Bits[i], rows[i] = binary.LittleEndian.Uint64([]byte(s[1:9])), s[9:]
			case kind == row.KindString && cell == kind:
				v.Strs[i], rows[i] = packed.CutString(s[1:])
			default:
				var value row.Value
				value, rows[i] = CutValue(s)
				v.Set(i, value)
			}
		}
	}
}
