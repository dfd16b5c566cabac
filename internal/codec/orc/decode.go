package orc

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

// newDecoder opens the streams of a column's values.
func (c *column) newDecoder() (decoder, error) {
	encoding := c.stripe.encodings[c.column].kind
	coded := encoding&byDictionary != 0
	if encoding > byDictionary|byRunsV2 || coded && (c.Kind() != row.KindString || c.kind == kindDecimal) {
		return nil, fmt.Errorf("column %.64q has the ORC encoding number %d, which cannot be read", c.Name, encoding)
	}
	switch c.kind {
	case kindBoolean:
		return c.booleanDecoder(), nil
	case kindByte:
		return c.byteDecoder(), nil
	case kindShort, kindInt, kindLong, kindDate:
		return c.integerDecoder(), nil
	case kindFloat:
		return c.floatDecoder(), nil
	case kindDouble:
		return c.doubleDecoder(), nil
	case kindDecimal:
		return c.decimalDecoder(), nil
	case kindTimestamp, kindInstant:
		return c.timestampDecoder()
	case kindList, kindMap, kindStruct:
		return c.compositeDecoder(), nil
	}
	if coded {
		return c.dictionaryDecoder(), nil
	}
	return c.stringDecoder(c.stream(dataStream), c.integers(lengthStream, unsigned)), nil
}

func (c *column) booleanDecoder() decoder {
	in := &booleans{bytes: runs[byte]{in: c.stripe.stream(c.column, dataStream), decode: byteRun}}
	c.seekers = append(c.seekers, in)
	var out row.Vector
	return func(n int) (row.Vector, error) {
		values, err := in.read(n)
		out.Resize(c.form, len(values))
		simd.Widen(out.Bits, row.BytesOf(values), 0)
		return out, err
	}
}

func (c *column) byteDecoder() decoder {
	in := &runs[byte]{in: c.stripe.stream(c.column, dataStream), decode: byteRun}
	c.seekers = append(c.seekers, in)
	var out row.Vector
	return func(n int) (row.Vector, error) {
		values, err := in.read(n)
		out.Resize(c.form, len(values))
		for i, b := range values {
			out.Bits[i] = uint64(int8(b))
		}
		return out, err
	}
}

func (c *column) integerDecoder() decoder {
	in, calendar := c.integers(dataStream, signed), c.stripe.file.calendarOf(c.node)
	largest := map[kind]int64{kindShort: math.MaxInt16, kindInt: math.MaxInt32, kindDate: math.MaxInt32}[c.kind]
	if c.Type == field.Time {
		largest = math.MaxInt64/nanosPerMicro - 1
	}
	return func(n int) (row.Vector, error) {
		bits, err := in.read(n)
		if err != nil {
			return row.Vector{}, err
		}
		values := row.As[int64](bits)
		if largest != 0 {
			if low, high := simd.Bounds(values); low < -largest-1 || high > largest {
				return row.Vector{}, c.outOfRange()
			}
		}
		if c.Type == field.Time {
			for i := range values {
				values[i] *= nanosPerMicro
			}
		}
		if c.kind == kindDate {
			rebaseDays(calendar, values)
		}
		return row.Vector{Kind: c.form, Bits: bits}, nil
	}
}

func (c *column) floatDecoder() decoder {
	in := c.stream(dataStream)
	var out row.Vector
	return func(n int) (row.Vector, error) {
		data, err := in.take(4 * n)
		out.Resize(c.form, len(data)/4)
		for i := range out.Bits {
			out.Bits[i] = math.Float64bits(float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))))
		}
		return out, err
	}
}

func (c *column) doubleDecoder() decoder {
	in := c.stream(dataStream)
	var out row.Vector
	return func(n int) (row.Vector, error) {
		data, err := in.take(8 * n)
		out.Resize(c.form, len(data)/8)
		copy(row.BytesOf(out.Bits), data) // little-endian, as the Parquet reader and packed vectors assume too
		return out, err
	}
}
