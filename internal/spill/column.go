package spill

import (
	"encoding/binary"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
)

// column is a growing copy of values. It holds no pointer, so the garbage collector passes over it,
// and keeps nothing of the batches that it saw. Its kind is a fixed one or string.
type column struct {
	nulls []bool   // empty, or as long as words
	words []uint64 // the bits of each value, or where its bytes end
	bytes []byte
}

// add copies some rows of v.
func (c *column) add(v *row.Vector, rows []uint32) {
	from := len(c.words)
	c.words = row.Roomy(c.words, len(rows))[:from+len(rows)]
	words := c.words[from:][:len(rows)]
	if len(v.Nulls)+len(c.nulls) > 0 {
		c.nulls = append(c.nulls, make([]bool, len(c.words)-len(c.nulls))...)
	}
	if len(v.Nulls) > 0 {
		for i, at := range rows {
			c.nulls[from+i] = v.Nulls[at]
		}
	}
	if v.Kind.Fixed() {
		for i, at := range rows {
			words[i] = v.Bits[at]
		}
		return
	}
	bytes := c.bytes
	for i, at := range rows {
		if !v.IsNull(int(at)) {
			s := v.Str(int(at))
			bytes = append(row.Roomy(bytes, len(s)), s...)
		}
		words[i] = uint64(len(bytes))
	}
	c.bytes = bytes
}

// text returns value i of a column of strings.
func (c *column) text(i uint32) string {
	var start uint64
	if i > 0 {
		start = c.words[i-1]
	}
	return row.Freeze(c.bytes[start:c.words[i]])
}

// read fills out with the values from position from up to position to. Strings share the column's memory.
func (c *column) read(out *row.Vector, kind row.Kind, from, to int) {
	out.Resize(kind, to-from)
	if len(c.nulls) > 0 && slices.Contains(c.nulls[from:to], true) {
		out.Nulls = append(out.Nulls, c.nulls[from:to]...)
	}
	copy(out.Bits, c.words[from:to])
	for i := range out.Strs {
		out.Strs[i] = c.text(uint32(from + i))
	}
}

// encodedSize returns the length of what [column.encode] appends.
func (c *column) encodedSize() int { return 16 + 8*len(c.words) + padded(len(c.nulls)+len(c.bytes)) }

func padded(size int) int { return (size + 7) &^ 7 }

// encode appends the column. The form never outlives the process.
//
//	length of nulls (8) | length of bytes (8) | words | nulls | bytes | padding to 8
func (c *column) encode(dst []byte) []byte {
	dst = binary.NativeEndian.AppendUint64(dst, uint64(len(c.nulls)))
	dst = binary.NativeEndian.AppendUint64(dst, uint64(len(c.bytes)))
	dst = append(dst, row.BytesOf(c.words)...)
	dst = append(dst, row.BytesOf(c.nulls)...)
	dst = append(dst, c.bytes...)
	return append(dst, make([]byte, padded(len(dst))-len(dst))...)
}

// cutColumn views the column of so many rows at the start of aligned data.
func cutColumn(data []byte, rows int) (c column, rest []byte) {
	lengths := row.View[uint64](data[:16])
	c.words = row.View[uint64](data[16:][:8*rows])
	tail := data[16+8*rows:]
	c.nulls = row.View[bool](tail[:lengths[0]])
	c.bytes = tail[lengths[0]:][:lengths[1]]
	return c, data[c.encodedSize():]
}
