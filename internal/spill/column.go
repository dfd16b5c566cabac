package spill

import (
	"encoding/binary"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Column is a growing copy of values. It holds no pointer, so the garbage collector passes over it,
// and keeps nothing of the batches that it saw. Its kind is a fixed one or string.
type Column struct {
	Nulls []bool   // empty, or as long as Words
	Words []uint64 // the bits of each value, or where its bytes end
	Bytes []byte
}

// Append adds some rows of v.
func (c *Column) Append(v *row.Vector, rows []uint32) {
	from := len(c.Words)
	c.Words = row.Roomy(c.Words, len(rows))[:from+len(rows)]
	words := c.Words[from:][:len(rows)]
	if len(v.Nulls)+len(c.Nulls) > 0 {
		c.Nulls = append(c.Nulls, make([]bool, len(c.Words)-len(c.Nulls))...)
	}
	if len(v.Nulls) > 0 {
		for i, at := range rows {
			c.Nulls[from+i] = v.Nulls[at]
		}
	}
	if v.Kind.Fixed() {
		for i, at := range rows {
			words[i] = v.Bits[at]
		}
		return
	}
	bytes := c.Bytes
	for i, at := range rows {
		if !v.IsNull(int(at)) {
			s := v.Str(int(at))
			bytes = append(row.Roomy(bytes, len(s)), s...)
		}
		words[i] = uint64(len(bytes))
	}
	c.Bytes = bytes
}

// IsNull reports whether value i is null.
func (c *Column) IsNull(i uint32) bool { return len(c.Nulls) > 0 && c.Nulls[i] }

// Str returns value i of a column of strings.
func (c *Column) Str(i uint32) string {
	var start uint64
	if i > 0 {
		start = c.Words[i-1]
	}
	return row.Freeze(c.Bytes[start:c.Words[i]])
}

// Size returns the bytes that the column takes.
func (c *Column) Size() int64 { return int64(cap(c.Nulls) + 8*cap(c.Words) + cap(c.Bytes)) }

// Truncate drops the values from n on. No string of theirs may be in use.
func (c *Column) Truncate(n int) {
	c.Words = c.Words[:n]
	c.Nulls = c.Nulls[:min(n, len(c.Nulls))]
	if n == 0 {
		c.Bytes = c.Bytes[:0]
	} else if len(c.Bytes) > 0 {
		c.Bytes = c.Bytes[:c.Words[n-1]]
	}
}

// Read fills out with the values from position from up to position to. Strings share the column's memory.
func (c *Column) Read(out *row.Vector, kind row.Kind, from, to int) {
	out.Resize(kind, to-from)
	if len(c.Nulls) > 0 && slices.Contains(c.Nulls[from:to], true) {
		out.Nulls = append(out.Nulls, c.Nulls[from:to]...)
	}
	copy(out.Bits, c.Words[from:to])
	for i := range out.Strs {
		out.Strs[i] = c.Str(uint32(from + i))
	}
}

// encodedSize returns the length of what [Column.encode] appends.
func (c *Column) encodedSize() int { return 16 + 8*len(c.Words) + padded(len(c.Nulls)+len(c.Bytes)) }

func padded(size int) int { return (size + 7) &^ 7 }

// encode appends the column. The form never outlives the process.
//
//	length of nulls (8) | length of bytes (8) | words | nulls | bytes | padding to 8
func (c *Column) encode(dst []byte) []byte {
	dst = binary.NativeEndian.AppendUint64(dst, uint64(len(c.Nulls)))
	dst = binary.NativeEndian.AppendUint64(dst, uint64(len(c.Bytes)))
	dst = append(dst, row.BytesOf(c.Words)...)
	dst = append(dst, row.BytesOf(c.Nulls)...)
	dst = append(dst, c.Bytes...)
	return append(dst, make([]byte, padded(len(dst))-len(dst))...)
}

// cutColumn views the column of so many rows at the start of aligned data.
func cutColumn(data []byte, rows int) (c Column, rest []byte) {
	lengths := row.View[uint64](data[:16])
	c.Words = row.View[uint64](data[16:][:8*rows])
	tail := data[16+8*rows:]
	c.Nulls = row.View[bool](tail[:lengths[0]])
	c.Bytes = tail[lengths[0]:][:lengths[1]]
	return c, data[c.encodedSize():]
}
