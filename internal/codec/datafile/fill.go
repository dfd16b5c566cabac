package datafile

import (
	"math"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/data/row"
)

// cellSource is a run of records. Its methods take a column with its position in the batch.
type cellSource interface {
	// texts returns, perhaps in buf, the text of a column in each record. It may give an empty one for any.
	texts(buf []string, at int, c *column) []string
	// value reads one cell, however it is spelled.
	value(record, at int, c *column) (row.Value, error)
}

// filler makes batches of records, a column at a time.
type filler struct {
	texts  []string
	digits []simd.Digits
	rest   []uint32
}

func digitsOf(buf []simd.Digits, texts []string) []simd.Digits {
	buf = row.Sized(buf, len(texts))
	simd.ReadDigits(buf, texts)
	return buf
}

// fill gives b the records that start at these offsets. Of their errors it returns the first in the file.
func (f *filler) fill(b *row.Batch, columns []*column, offsets []int64, source cellSource) (err error) {
	b.Len = len(offsets)
	failed := b.Len
	for at, c := range columns {
		v := &b.Cols[at]
		if c == nil {
			v.Fill(v.Kind, row.Value{}, b.Len)
			continue
		}
		v.Resize(v.Kind, b.Len)
		f.texts = source.texts(f.texts, at, c)
		for _, i := range f.readPlain(v, c) {
			value, cause := source.value(int(i), at, c)
			if cause != nil && int(i) < failed {
				failed, err = int(i), problemAt(offsets[i], "%v", cause)
			}
			if cause != nil {
				break
			}
			v.Set(int(i), value)
		}
	}
	for at := 0; at < len(columns) && err == nil; at++ {
		b.Cols[at].CopyStrings() // out of the window
	}
	return err
}

// readPlain sets the values whose texts are spelled as programs do, and returns the positions of the rest.
func (f *filler) readPlain(v *row.Vector, c *column) []uint32 {
	kind := c.check.Kind
	if v.Kind != kind || c.decimal || kind == row.KindString && !c.text {
		return row.All(len(f.texts))
	}
	if kind == row.KindInt64 || kind == row.KindDouble {
		f.digits = digitsOf(f.digits, f.texts)
	}
	f.rest = f.rest[:0]
	for i, text := range f.texts {
		ok := false
		switch kind {
		case row.KindString:
			v.Strs[i], ok = text, text != ""
		case row.KindBoolean:
			v.Bits[i], ok = simd.Bit(len(text) == len("true")), text == "true" || text == "false"
		case row.KindInt64, row.KindDouble:
			v.Bits[i], ok = c.plainBits(text, &f.digits[i])
		}
		if !ok || c.declared && !c.check.Fits(v.Value(i)) {
			f.rest = append(f.rest, uint32(i))
		}
	}
	return f.rest
}

// plainBits reads a moment, an integer or a double.
func (c *column) plainBits(text string, digits *simd.Digits) (bits uint64, ok bool) {
	if c.unit != 0 {
		micros, _, ok := literal.QuickTime(text, digits)
		return uint64(micros / c.unit), ok && micros%c.unit == 0
	}
	n, ok := literal.QuickNumber(text, digits)
	if c.check.Kind == row.KindInt64 || !ok {
		return uint64(n.Int()), ok && n.Scale == 0
	}
	f, ok := n.Float()
	return math.Float64bits(f), ok && (c.mark != ',' || n.Scale == 0)
}
