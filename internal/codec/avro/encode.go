package avro

import (
	"encoding/binary"
	"math"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// encoder encodes values itself, as the library would take a map only as a Go map, which has no order.
type encoder struct {
	dialect
	cut bool // a timestamp has lost its microseconds
}

func (e *encoder) value(dst []byte, f *field.Field, v row.Value) ([]byte, error) {
	if f.Nullable && v.IsNull() {
		return append(dst, 0), nil
	}
	if f.Nullable {
		dst = binary.AppendVarint(dst, 1)
	}
	switch f.Type {
	case field.Struct, field.List, field.Map:
		return e.composite(dst, f, v)
	case field.Decimal:
		unscaled, err := f.DecimalBytes(v)
		if e.hive {
			dst = binary.AppendVarint(dst, int64(len(unscaled)))
		}
		return append(dst, unscaled...), err
	case schema.TypeTimestamp64:
		if e.millis {
			e.cut = e.cut || v.Int64()%1000 != 0
			return binary.AppendVarint(dst, epoch.FloorDiv(v.Int64(), 1000)), nil
		}
	case schema.TypeString, schema.TypeBytes:
		return append(binary.AppendVarint(dst, int64(len(v.Bytes()))), v.Bytes()...), nil
	case schema.TypeFloat32:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Double()))), nil
	case schema.TypeFloat64:
		return binary.LittleEndian.AppendUint64(dst, v.Bits()), nil
	case schema.TypeBoolean:
		return append(dst, byte(v.Bits())), nil
	}
	return binary.AppendVarint(dst, v.Int64()), nil
}

func (e *encoder) composite(dst []byte, f *field.Field, v row.Value) ([]byte, error) {
	items, err := f.Split(v)
	if f.Type != field.Struct && len(items) > 0 {
		dst = binary.AppendVarint(dst, int64(len(items)))
	}
	for i := 0; err == nil && i < len(items); i++ {
		dst, err = e.value(dst, f.Part(i), items[i])
	}
	if f.Type != field.Struct {
		dst = append(dst, 0) // the empty block that ends the items
	}
	return dst, err
}
