package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/data/row"
)

var errShortPage = damaged("a page holds fewer values than it claims")

// page is a decoded page, in the memory of its [pages]. It has an entry for each value and each
// null; only the values are in data.
type page struct {
	defs, reps  []byte
	data        encoding.Values
	coded       bool // data holds positions in the dictionary
	size, count int  // of entries, and of values
}

// dictionaryPage returns the entries of a dictionary, in memory of their own.
func (p *pages) dictionaryPage(n *node, kind row.Kind, h *format.PageHeader, stored []byte) (row.Vector, error) {
	count := int(h.DictionaryPageHeader.V.NumValues)
	if count < 0 || count > maxPageValues {
		return row.Vector{}, damaged("a dictionary claims %d values", count)
	}
	data, err := p.inflate(stored, int(h.UncompressedPageSize))
	if err != nil {
		return row.Vector{}, err
	}
	values, err := p.decodeValues(n, format.Plain, bytes.Clone(data), count)
	if err != nil {
		return row.Vector{}, err
	}
	return n.decode(values, 0, count, kind, new(row.Vector))
}

// pageV1 decodes a page that is compressed whole, and whose levels follow their lengths.
func (p *pages) pageV1(n *node, h *format.PageHeader, stored []byte) (page, error) {
	info := &h.DataPageHeader.V
	if n.rep > 0 && info.RepetitionLevelEncoding != format.RLE || n.def > 0 && info.DefinitionLevelEncoding != format.RLE {
		return page{}, fmt.Errorf("Parquet levels in an encoding other than RLE cannot be read")
	}
	data, err := p.inflate(stored, int(h.UncompressedPageSize))
	var reps, defs []byte
	if err == nil && n.rep > 0 {
		reps, data, err = cutSized(data)
	}
	if err == nil && n.def > 0 {
		defs, data, err = cutSized(data)
	}
	if err != nil {
		return page{}, err
	}
	return p.decodePage(n, info.NumValues, info.Encoding, reps, defs, data)
}

func cutSized(data []byte) (part, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errShortPage
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[4:end], data[end:], nil
}

// pageV2 decodes a page whose levels are not compressed, and whose header has their lengths.
func (p *pages) pageV2(n *node, h *format.PageHeader, stored []byte) (_ page, err error) {
	info := &h.DataPageHeaderV2.V
	reps, defs := int64(info.RepetitionLevelsByteLength), int64(info.DefinitionLevelsByteLength)
	if reps < 0 || defs < 0 || reps+defs > int64(min(h.CompressedPageSize, h.UncompressedPageSize)) {
		return page{}, errShortPage
	}
	data := stored[reps+defs:]
	if !info.IsCompressed.Valid || info.IsCompressed.V {
		if data, err = p.inflate(data, int(h.UncompressedPageSize)-int(reps+defs)); err != nil {
			return page{}, err
		}
	}
	return p.decodePage(n, info.NumValues, info.Encoding, stored[:reps], stored[reps:reps+defs], data)
}

func (p *pages) decodePage(n *node, entries int32, e format.Encoding, reps, defs, data []byte) (out page, err error) {
	if err := p.checkCount(entries); err != nil {
		return out, err
	}
	coded := e == format.RLEDictionary || e == format.PlainDictionary //nolint:staticcheck // Older writers use it.
	out = page{size: int(entries), count: int(entries), coded: coded}
	if out.reps, err = decodeLevels(&p.reps, reps, n.rep, out.size); err != nil {
		return out, err
	}
	if out.defs, err = decodeLevels(&p.defs, defs, n.def, out.size); err != nil {
		return out, err
	}
	if n.def > 0 {
		out.count = bytes.Count(out.defs, []byte{n.def})
	}
	switch {
	case out.count == 0:
	case out.coded:
		out.data, err = p.decodeCodes(data, out.count)
	default:
		out.data, err = p.decodeValues(n, e, data, out.count)
	}
	return out, err
}

func decodeLevels(buf *[]byte, data []byte, highest byte, count int) (_ []byte, err error) {
	if highest == 0 {
		return nil, nil
	}
	levels := rle.Encoding{BitWidth: bits.Len8(highest)}
	if data, err = firstRuns(data, levels.BitWidth, count); err != nil {
		return nil, err
	}
	if *buf, err = levels.DecodeLevels(slices.Grow((*buf)[:0], count+slack), data); err != nil {
		return nil, damaged("%v", err)
	}
	return (*buf)[:count], nil
}

func (p *pages) decodeCodes(data []byte, count int) (encoding.Values, error) {
	if len(data) == 0 {
		return encoding.Values{}, errShortPage
	}
	runs, err := firstRuns(data[1:], int(data[0]), count)
	if err != nil {
		return encoding.Values{}, err
	}
	p.values = slices.Grow(p.values[:0], 4*count+slack)
	codes, err := encoding.DecodeInt32(encoding.Int32ValuesFromBytes(p.values), runs, &rle.Encoding{BitWidth: int(data[0])})
	if err != nil {
		return codes, damaged("%v", err)
	}
	return codes, nil
}

// decodeValues may overwrite data, and return a view of it.
func (p *pages) decodeValues(n *node, e format.Encoding, data []byte, count int) (values encoding.Values, err error) {
	t, codec := n.libraryType(), parquet.LookupEncoding(e)
	if data, err = checkEncoded(e, n.physical, data, count); err != nil {
		return values, err
	}
	buf := data
	if !codec.CanDecodeInPlace() {
		p.values = slices.Grow(p.values[:0], min(t.EstimateDecodeSize(count, data, codec), maxPageBytes)+slack)
		buf = p.values
	}
	if n.physical == format.ByteArray {
		p.offsets = slices.Grow(p.offsets[:0], count+1)
	}
	if values, err = t.Decode(t.NewValues(buf, p.offsets), data, codec); err != nil {
		return values, damaged("%v", err)
	}
	decoded, offsets := values.Data()
	if n.physical == format.ByteArray && len(offsets) <= count || int64(len(decoded))*8 < int64(count)*n.bits {
		return values, errShortPage
	}
	return values, nil
}

func (n *node) libraryType() parquet.Type {
	if n.physical == format.FixedLenByteArray {
		return parquet.FixedLenByteArrayType(int(n.bits / 8))
	}
	return [...]parquet.Type{
		format.Boolean: parquet.BooleanType, format.Int32: parquet.Int32Type, format.Int64: parquet.Int64Type, format.Int96: parquet.Int96Type,
		format.Float: parquet.FloatType, format.Double: parquet.DoubleType, format.ByteArray: parquet.ByteArrayType,
	}[n.physical]
}
