// Package packed lays the values of a dynamic table's row out as bytes, the same in memory and on disk.
//
// A row is a run of cells, by storage position; cells past its end are absent. A cell is a tag
// (the kind in the low three bits, and flags), then its value:
//
//	int64          zigzag varint
//	uint64         varint
//	double         8 bytes, little-endian
//	boolean        1 byte
//	string, any    varint length, bytes
//
// An inherited cell goes on with the timestamp of the write that made it (8 bytes), and a folded
// one with its delta, as one more cell.
//
// This package is miniyt's own, and may change in any release.
package packed

import (
	"encoding/binary"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Flags tell how a cell came by its value.
type Flags uint8

// The flags of a cell. With none, the row's own write set it.
const (
	Absent    Flags = 0x08 // nothing wrote it; it reads as null
	Inherited Flags = 0x10 // an older write set it, at Cell.Timestamp
	Folded    Flags = 0x20 // it is an aggregate, of an older value and Cell.Delta

	kindMask = 7
)

// Cell is one decoded cell.
type Cell struct {
	Value     row.Value
	Flags     Flags
	Timestamp uint64
	Delta     row.Value
}

// AppendValue appends a cell with no flags.
func AppendValue(dst []byte, v row.Value) []byte { return appendTagged(dst, v, 0) }

// AppendCell appends any cell.
func AppendCell(dst []byte, c Cell) []byte {
	dst = appendTagged(dst, c.Value, c.Flags)
	if c.Flags&Inherited != 0 {
		dst = binary.LittleEndian.AppendUint64(dst, c.Timestamp)
	}
	if c.Flags&Folded != 0 {
		dst = appendTagged(dst, c.Delta, 0)
	}
	return dst
}

func appendTagged(dst []byte, v row.Value, flags Flags) []byte {
	dst = append(dst, byte(v.Kind())|byte(flags))
	switch v.Kind() {
	case row.KindInt64:
		return binary.AppendVarint(dst, v.Int64())
	case row.KindUint64, row.KindBoolean:
		return binary.AppendUvarint(dst, v.Bits())
	case row.KindDouble:
		return binary.LittleEndian.AppendUint64(dst, v.Bits())
	case row.KindString, row.KindAny:
		return AppendString(dst, v.Bytes())
	default:
		return dst
	}
}

// CutValue returns the value of the first cell, and the other cells. Strings share their memory.
func CutValue(cells string) (v row.Value, rest string) {
	if cells == "" {
		return v, ""
	}
	if Flags(cells[0])&(Inherited|Folded) == 0 {
		return cutTagged(cells)
	}
	c, rest := CutCell(cells)
	return c.Value, rest
}

// CutCell returns the first cell, and the others.
func CutCell(cells string) (c Cell, rest string) {
	if cells == "" {
		return Cell{Flags: Absent}, ""
	}
	c.Flags = Flags(cells[0]) &^ kindMask
	c.Value, rest = cutTagged(cells)
	if c.Flags&Inherited != 0 {
		c.Timestamp, rest = fixed64(rest), rest[8:]
	}
	if c.Flags&Folded != 0 {
		c.Delta, rest = cutTagged(rest)
	}
	return c, rest
}

// Unpack fills values with those of the first cells.
func Unpack(values []row.Value, cells string) {
	for i := range values {
		values[i], cells = CutValue(cells)
	}
}

// Weight returns the data weight of the values of cells.
func Weight(cells string) (weight int64) {
	for cells != "" {
		var v row.Value
		v, cells = CutValue(cells)
		weight += v.Weight()
	}
	return weight
}

func cutTagged(s string) (row.Value, string) {
	switch kind := row.Kind(s[0] & kindMask); {
	case kind.Fixed():
		bits, rest := cutBits(kind, s[1:])
		return row.FromBits(kind, bits), rest
	case kind == row.KindNull:
		return row.Value{}, s[1:]
	default:
		bytes, rest := CutString(s[1:])
		return row.FromBytes(kind, bytes), rest
	}
}

// cutBits decodes the value of a fixed kind.
func cutBits(kind row.Kind, s string) (bits uint64, rest string) {
	if kind == row.KindDouble {
		return fixed64(s), s[8:]
	}
	bits, rest = CutUvarint(s)
	if kind == row.KindInt64 {
		bits = bits>>1 ^ -(bits & 1)
	}
	return bits, rest
}

// AppendString appends s after its length.
func AppendString[S string | []byte](dst []byte, s S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// CutString undoes [AppendString].
func CutString(s string) (head, rest string) {
	n, s := CutUvarint(s)
	return s[:n], s[n:]
}

// CutUvarint decodes the number at the start of s.
func CutUvarint(s string) (n uint64, rest string) {
	for i, shift := 0, 0; ; i, shift = i+1, shift+7 {
		n |= uint64(s[i]&0x7f) << (shift & 63)
		if s[i] < 0x80 {
			return n, s[i+1:]
		}
	}
}

func fixed64(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// CutBytes is [CutString] for a buffer.
func CutBytes(b []byte) (head, rest []byte) {
	n, size := binary.Uvarint(b)
	return b[size:][:n], b[size:][n:]
}
