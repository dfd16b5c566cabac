package orc

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
)

// entryWeight is roughly the memory of an entry of a builder, besides its bytes.
const entryWeight = 8

// builder gathers the entries that a column has in a stripe.
type builder struct {
	*field.Field
	kind   kind
	column int
	parts  []*builder
	weight *int // of all builders

	nulls     []bool
	numbers   []uint64 // values, lengths or seconds
	secondary []uint64 // scales or fractions
	data      []byte

	stripe, file tally
}

// kindOf returns the first kind that is read as the type of f.
func kindOf(f *field.Field) (kind, bool) {
	k := slices.Index(fieldTypes, f.Type)
	return kind(k), k >= 0 && kind(k) != kindUnion && (f.Type != field.Decimal || f.Precision <= decimal.MaxDigits)
}

func (b *builder) encodeType() message {
	m := message{}.number(typeKind, uint64(b.kind))
	var parts []byte
	for _, part := range b.parts {
		parts = binary.AppendUvarint(parts, uint64(part.column))
	}
	if parts != nil {
		m = m.bytes(typeParts, parts)
	}
	switch b.kind {
	case kindStruct:
		for _, part := range b.parts {
			m = m.bytes(typeNames, []byte(part.Name))
		}
	case kindDecimal:
		m = m.number(typePrecision, uint64(b.Precision)).number(typeScale, uint64(b.Scale))
	}
	return m
}

// note counts an entry.
func (b *builder) note(v row.Value) {
	b.nulls = append(b.nulls, v.IsNull())
	b.stripe.add(v, b.kind)
	*b.weight += entryWeight
}

func (b *builder) add(v row.Value) error {
	b.note(v)
	if v.IsNull() {
		return nil
	}
	switch b.kind {
	case kindBoolean, kindByte:
		b.data = append(b.data, byte(v.Bits()))
	case kindFloat:
		b.data = binary.LittleEndian.AppendUint32(b.data, math.Float32bits(float32(v.Double())))
	case kindDouble:
		b.data = binary.LittleEndian.AppendUint64(b.data, v.Bits())
	case kindString, kindBinary:
		b.data, b.numbers = append(b.data, v.Bytes()...), append(b.numbers, uint64(len(v.Bytes())))
		*b.weight += len(v.Bytes())
	case kindDecimal:
		return b.addDecimal(decimal.Load(v.Bytes()))
	case kindTimestamp:
		return b.addTimestamp(v.Int64())
	case kindList, kindMap, kindStruct:
		return b.addComposite(v)
	default:
		b.numbers = append(b.numbers, v.Bits())
	}
	return nil
}

func (b *builder) addDecimal(x decimal.Int) error {
	if !x.Fits(b.Precision) {
		return errors.New("ORC has no decimal that is NaN or infinite")
	}
	sign := uint64(x.High >> 63)
	high, low := (uint64(x.High)<<1|x.Low>>63)^sign, x.Low<<1^sign
	for ; high != 0; high, low = high>>7, low>>7|high<<57 {
		b.data = append(b.data, byte(low)|0x80)
	}
	b.data, b.secondary = binary.AppendUvarint(b.data, low), append(b.secondary, uint64(b.Scale))
	return nil
}

func (b *builder) addTimestamp(micros int64) error {
	const base = 1420070400 // 2015-01-01
	second := epoch.FloorDiv(micros, epoch.Second)
	nanos := uint64(micros-second*epoch.Second) * nanosPerMicro
	if second < 0 && nanos >= nanosPerMilli { // readers take one off again
		second++
		if second == 0 {
			return errors.New("ORC cannot hold a moment from 1969-12-31 23:59:59.001 to the end of that second")
		}
	}
	if second-base < -maxSeconds || second-base > maxSeconds {
		return errors.New("the moment is too far from the present for ORC")
	}
	zeros := uint64(0)
	if nanos != 0 {
		for nanos, zeros = nanos/100, 1; nanos%10 == 0 && zeros < 7; zeros++ {
			nanos /= 10
		}
	}
	b.numbers, b.secondary = append(b.numbers, uint64(second-base)), append(b.secondary, nanos<<3|zeros)
	return nil
}

func (b *builder) addComposite(v row.Value) error {
	items, err := b.Split(v)
	if err != nil {
		return err
	}
	if b.kind == kindStruct {
		return b.addParts(items)
	}
	b.numbers = append(b.numbers, uint64(len(items)))
	for i, item := range items {
		parts := items[i : i+1]
		if b.kind == kindMap {
			if parts, err = b.Item().Split(item); err != nil {
				return err
			}
		}
		if err := b.addParts(parts); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) addParts(values []row.Value) error {
	for i, part := range b.parts {
		if err := part.add(values[i]); err != nil {
			return err
		}
	}
	return nil
}

type encodedStream struct {
	kind uint64
	data []byte
}

// encode returns the streams of the stripe.
func (b *builder) encode() (streams []encodedStream, e encoding) {
	add := func(kind uint64, data []byte) { streams = append(streams, encodedStream{kind, data}) }
	if b.stripe.hasNull {
		add(presentStream, encodeBooleans(row.BytesOf(b.nulls), 1))
	}
	e.kind = byRunsV2
	switch b.kind {
	case kindStruct:
		e.kind = 0
	case kindBoolean:
		e.kind = 0
		add(dataStream, encodeBooleans(b.data, 0))
	case kindByte:
		e.kind = 0
		add(dataStream, encodeBytes(b.data))
	case kindFloat, kindDouble:
		e.kind = 0
		add(dataStream, b.data)
	case kindString, kindBinary:
		values := dataStream
		if codes := b.toDictionary(); codes != nil {
			e = encoding{kind: byRunsV2 | byDictionary, dictionarySize: uint64(len(b.numbers))}
			values = dictionaryStream
			add(dataStream, unsigned.encode(codes))
		}
		add(uint64(values), b.data)
		add(lengthStream, unsigned.encode(b.numbers))
	case kindDecimal:
		add(dataStream, b.data)
		add(secondaryStream, signed.encode(b.secondary))
	case kindTimestamp:
		add(dataStream, signed.encode(b.numbers))
		add(secondaryStream, unsigned.encode(b.secondary))
	case kindList, kindMap:
		add(lengthStream, unsigned.encode(b.numbers))
	default:
		add(dataStream, signed.encode(b.numbers))
	}
	return streams, e
}

// toDictionary replaces the strings by the distinct ones, in order, and returns the place of each among
// those. It returns nil, and changes nothing, if over half are distinct.
func (b *builder) toDictionary() []uint64 {
	if b.kind != kindString || len(b.numbers) == 0 {
		return nil
	}
	firstSeen, codes, rest := map[string]uint64{}, make([]uint64, len(b.numbers)), b.data
	for i, size := range b.numbers {
		code, seen := firstSeen[string(rest[:size])]
		if !seen {
			code = uint64(len(firstSeen))
			firstSeen[string(rest[:size])] = code
		}
		if len(firstSeen) > len(codes)/2 {
			return nil
		}
		codes[i], rest = code, rest[size:]
	}
	places := make([]uint64, len(firstSeen))
	b.data, b.numbers = b.data[:0], b.numbers[:0]
	for place, s := range slices.Sorted(maps.Keys(firstSeen)) {
		places[firstSeen[s]] = uint64(place)
		b.data, b.numbers = append(b.data, s...), append(b.numbers, uint64(len(s)))
	}
	for i, code := range codes {
		codes[i] = places[code]
	}
	return codes
}

// reset starts the next stripe.
func (b *builder) reset() {
	b.nulls, b.numbers, b.secondary, b.data = b.nulls[:0], b.numbers[:0], b.secondary[:0], b.data[:0]
	b.file.merge(&b.stripe)
	b.stripe = tally{}
}
