package protobuf

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
)

// scalar is how a type puts one value on the wire.
type scalar struct {
	kind   row.Kind
	wire   protowire.Type
	narrow bool // it has 32 bits
	zigzag bool
}

var scalars = map[string]*scalar{
	"int64":        {kind: row.KindInt64, wire: protowire.VarintType},
	"sint64":       {kind: row.KindInt64, wire: protowire.VarintType, zigzag: true},
	"sfixed64":     {kind: row.KindInt64, wire: protowire.Fixed64Type},
	"int32":        {kind: row.KindInt64, wire: protowire.VarintType, narrow: true},
	"sint32":       {kind: row.KindInt64, wire: protowire.VarintType, narrow: true, zigzag: true},
	"sfixed32":     {kind: row.KindInt64, wire: protowire.Fixed32Type, narrow: true},
	"uint64":       {kind: row.KindUint64, wire: protowire.VarintType},
	"fixed64":      {kind: row.KindUint64, wire: protowire.Fixed64Type},
	"uint32":       {kind: row.KindUint64, wire: protowire.VarintType, narrow: true},
	"fixed32":      {kind: row.KindUint64, wire: protowire.Fixed32Type, narrow: true},
	"double":       {kind: row.KindDouble, wire: protowire.Fixed64Type},
	"float":        {kind: row.KindDouble, wire: protowire.Fixed32Type, narrow: true},
	"bool":         {kind: row.KindBoolean, wire: protowire.VarintType},
	"string":       {kind: row.KindString, wire: protowire.BytesType},
	"bytes":        {kind: row.KindString, wire: protowire.BytesType},
	"message":      {kind: row.KindString, wire: protowire.BytesType},
	typeEnumInt:    {kind: row.KindInt64, wire: protowire.VarintType, narrow: true},
	typeEnumString: {kind: row.KindInt64, wire: protowire.VarintType, narrow: true},
	typeAny:        {kind: row.KindAny, wire: protowire.BytesType},
}

// append appends a value of any kind but [row.KindAny], without a tag.
func (s *scalar) append(dst []byte, v row.Value) ([]byte, error) {
	if v.Kind() != s.kind {
		return dst, errs.Generic("Invalid protobuf storage type: expected %q, got %q", s.kind, v.Kind())
	}
	if s.wire == protowire.BytesType {
		return protowire.AppendString(dst, v.Bytes()), nil
	}
	bits := v.Bits()
	switch {
	case s.narrow && s.kind == row.KindDouble:
		bits = uint64(math.Float32bits(float32(v.Double())))
	case s.narrow && s.widen(bits) != bits:
		return dst, errs.Generic("Value %s is out of the range of a 32-bit field", row.Text(v))
	case s.zigzag:
		bits = protowire.EncodeZigZag(v.Int64())
	}
	switch s.wire {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(dst, uint32(bits)), nil
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(dst, bits), nil
	}
	return protowire.AppendVarint(dst, bits), nil
}

// widen extends the low 32 bits of an integer.
func (s *scalar) widen(bits uint64) uint64 {
	if s.kind == row.KindInt64 {
		return uint64(int32(bits))
	}
	return uint64(uint32(bits))
}

// number returns the value of a fixed kind that has these bits on the wire.
func (s *scalar) number(bits uint64) row.Value {
	if s.zigzag {
		bits = uint64(protowire.DecodeZigZag(bits))
	}
	switch {
	case s.kind == row.KindBoolean:
		return row.Boolean(bits != 0)
	case s.narrow && s.kind == row.KindDouble:
		return row.Double(float64(math.Float32frombits(uint32(bits))))
	case s.narrow:
		bits = s.widen(bits)
	}
	return row.FromBits(s.kind, bits)
}

// consume cuts one value off data: its bits, or if it has a length its bytes.
func consume(wire protowire.Type, data []byte) (bits uint64, bytes, rest []byte, _ error) {
	var n int
	switch wire {
	case protowire.VarintType:
		bits, n = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		bits, n = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		var low uint32
		low, n = protowire.ConsumeFixed32(data)
		bits = uint64(low)
	case protowire.BytesType:
		bytes, n = protowire.ConsumeBytes(data)
	default:
		return 0, nil, nil, errs.Generic("Unexpected wire type %d", wire)
	}
	if n < 0 {
		return 0, nil, nil, malformed(n)
	}
	return bits, bytes, data[n:], nil
}

func malformed(code int) error {
	return errs.Generic("Malformed protobuf message: %v", protowire.ParseError(code))
}
