package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// decode returns the values of a leaf from position from up to position to of a page that has no
// dictionary. The result is in the memory of buf, or of the page where that needs no change.
func (n *node) decode(page encoding.Values, from, to int, kind row.Kind, buf *row.Vector) (row.Vector, error) {
	unchanged := n.multiplier|n.divisor == 0 && !n.calendar.Julian()
	if (n.physical == format.Int64 || n.physical == format.Double) && kind.Fixed() && unchanged && n.Type != field.Decimal {
		data, _ := page.Data()
		data = data[8*from : 8*to : len(data)]
		return row.Vector{Kind: kind, Bits: unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(data))), to-from)}, nil
	}
	var err error
	buf.Resize(kind, to-from)
	switch {
	case n.Type == field.Decimal && kind == row.KindInt64:
		err = n.decodeDigits(page, from, buf)
	case n.Type == field.Decimal:
		err = n.decodeDecimals(page, from, buf.Strs)
	case n.Type == field.FineTimestamp:
		err = n.decodeFineTimestamps(page, from, buf.Strs)
	case kind == row.KindString && n.interval:
		err = decodeIntervalTexts(page, from, buf.Strs)
	case kind == row.KindString:
		decodeStrings(page, from, buf.Strs)
	case kind.Fixed():
		err = n.decodeNumbers(page, from, buf)
		if err == nil {
			err = n.rebase(row.As[int64](buf.Bits))
		}
	default:
		clear(buf.Values)
	}
	return *buf, err
}

func (n *node) decodeNumbers(page encoding.Values, from int, buf *row.Vector) error {
	out, ints := buf.Bits, row.As[int64](buf.Bits)
	switch to := from + len(out); n.physical {
	case format.Boolean:
		bits := page.Boolean()
		for i := range out {
			out[i] = uint64(bits[(from+i)/8] >> ((from + i) % 8) & 1)
		}
	case format.Int32:
		if buf.Kind == row.KindUint64 {
			widen(out, page.Uint32()[from:to])
		} else {
			widen(ints, page.Int32()[from:to])
		}
	case format.Int64:
		copy(ints, page.Int64()[from:to])
	case format.Int96:
		return n.decodeInt96(page.Int96()[from:to], ints)
	case format.Float:
		widen(row.As[float64](out), page.Float()[from:to])
	case format.FixedLenByteArray:
		if n.interval {
			return decodeIntervals(page, from, ints)
		}
		data, _ := page.FixedLenByteArray()
		for i := range out {
			out[i] = math.Float64bits(halfFloat(binary.LittleEndian.Uint16(data[2*(from+i):])))
		}
	}
	return n.rescale(ints)
}

// halfFloat decodes a FLOAT16: a sign, 5 bits of exponent and 10 of fraction.
func halfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	var size float64
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		size = math.Ldexp(1<<10+fraction, exponent-25)
	case fraction == 0:
		size = math.Inf(1)
	default:
		return math.NaN()
	}
	if bits>>15 != 0 {
		return -size
	}
	return size
}

func widen[Wide row.Number, Narrow int32 | uint32 | float32](out []Wide, in []Narrow) {
	for i, v := range in {
		out[i] = Wide(v)
	}
}

// byteArrays returns the bytes of a page of byte arrays, and a function that says where one starts.
func byteArrays(page encoding.Values) ([]byte, func(i int) int) {
	if page.Kind() == encoding.FixedLenByteArray {
		data, size := page.FixedLenByteArray()
		return data, func(i int) int { return i * size }
	}
	data, offsets := page.ByteArray()
	return data, func(i int) int { return int(offsets[i]) }
}

func decodeStrings(page encoding.Values, from int, out []string) {
	if len(out) == 0 {
		return
	}
	data, start := byteArrays(page)
	at := start(from)
	text := string(data[at:start(from+len(out))])
	for i := range out {
		size := start(from+i+1) - at
		out[i], text, at = text[:size], text[size:], at+size
	}
}

// decodeDigits gives decimals as the integers that the file has for them.
func (n *node) decodeDigits(page encoding.Values, from int, buf *row.Vector) error {
	if err := n.decodeNumbers(page, from, buf); err != nil || len(buf.Bits) == 0 {
		return err
	}
	low, high := simd.Bounds(row.As[int64](buf.Bits))
	if !decimal.FromInt64(low).Fits(n.Precision) || !decimal.FromInt64(high).Fits(n.Precision) {
		return damaged("a value of column %q has more digits than its type", n.Name)
	}
	return nil
}

func (n *node) decodeDecimals(page encoding.Values, from int, out []string) (err error) {
	size := decimal.StoredSize(n.Precision)
	stored := make([]byte, 0, size*len(out))
	switch n.physical {
	case format.Int32:
		stored, err = appendDecimals(stored, n, page.Int32()[from:][:len(out)])
	case format.Int64:
		stored, err = appendDecimals(stored, n, page.Int64()[from:][:len(out)])
	default:
		data, start := byteArrays(page)
		for i := from; i < from+len(out) && err == nil; i++ {
			stored, err = n.AppendDecimal(stored, data[start(i):start(i+1)])
		}
	}
	for i := 0; i < len(out) && err == nil; i++ {
		out[i] = unsafe.String(&stored[i*size], size) // nothing writes to these bytes again
	}
	return err
}

func appendDecimals[T int32 | int64](stored []byte, n *node, values []T) (_ []byte, err error) {
	for _, x := range values {
		if digits := decimal.FromInt64(int64(x)); n.Precision <= decimal.MaxDigits && digits.Fits(n.Precision) {
			stored = digits.AppendStored(stored, n.Precision)
		} else if stored, err = n.AppendDecimal(stored, binary.BigEndian.AppendUint64(nil, uint64(x))); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// stats returns what the footer says of a top-level leaf in one row group. A count of 0 nulls
// cannot be told from no count, so only a required column is known to have none.
func (n *node) stats(chunk *chunkMetadata) scan.Stats {
	s := &chunk.Statistics
	stats := scan.Stats{NoNulls: !n.Nullable, AllNulls: s.NullCount > 0 && s.NullCount == chunk.NumValues}
	stats.Min, stats.Max = n.bound(s.MinValue), n.bound(s.MaxValue)
	if n.Kind() == row.KindDouble { // Parquet's bounds leave out NaN, which sorts last here
		stats.Max = (row.Value{})
		if math.IsNaN(stats.Min.Double()) {
			stats.Min = row.Value{}
		}
	}
	return stats
}

// bound decodes a minimum or maximum, or returns null.
func (n *node) bound(plain []byte) row.Value {
	var page encoding.Values
	switch size := len(plain); {
	case n.physical == format.Int32 && size == 4:
		page = encoding.Int32Values([]int32{int32(binary.LittleEndian.Uint32(plain))})
	case n.physical == format.Float && size == 4:
		page = encoding.FloatValues([]float32{math.Float32frombits(binary.LittleEndian.Uint32(plain))})
	case (n.physical == format.Int64 || n.physical == format.Double) && size == 8:
		page = encoding.Int64Values([]int64{int64(binary.LittleEndian.Uint64(plain))})
	case n.physical == format.Int96 && size == 12 && n.ordered:
		page = encoding.Int96ValuesFromBytes(bytes.Clone(plain))
	case n.Type == schema.TypeString && !n.interval && size > 0:
		return row.String(string(plain))
	default:
		return row.Value{}
	}
	v, err := n.decode(page, 0, 1, n.Kind(), new(row.Vector))
	if err != nil {
		return row.Value{}
	}
	return v.Value(0)
}
