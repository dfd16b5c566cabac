package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
)

// subtype is [Options.primitive] for a field that has a [field.Subtype].
func subtype(f *field.Field) (parquet.Node, encoder) {
	switch f.Subtype {
	case field.Zoned:
		return parquet.TimestampAdjusted(parquet.Microsecond, true), encodeInt64
	case field.Nanos, field.ZonedNanos:
		// A row that is written again would lose its nanoseconds.
		return parquet.TimestampAdjusted(parquet.Nanosecond, f.Subtype == field.ZonedNanos), func(row.Value) (parquet.Value, error) {
			return parquet.Value{}, fmt.Errorf("values of the type %s cannot be written", f.Subtype)
		}
	case field.TimeOfDay:
		return parquet.TimeAdjusted(parquet.Microsecond, false), encodeTimeOfDay
	}
	length := f.Subtype.Length()
	n := parquet.Leaf(parquet.FixedLenByteArrayType(length))
	if f.Subtype == field.UUIDBytes {
		n = parquet.UUID()
	}
	return n, func(v row.Value) (parquet.Value, error) {
		if len(v.Bytes()) != length {
			return parquet.Value{}, fmt.Errorf("a value of the type %s has %d bytes, not %d", f.Subtype, length, len(v.Bytes()))
		}
		return parquet.FixedLenByteArrayValue(v.YSON()), nil
	}
}

func encodeTimeOfDay(v row.Value) (parquet.Value, error) {
	if v.Int64() < 0 || v.Int64() >= epoch.Day {
		return parquet.Value{}, fmt.Errorf("%d is not a time of day, in microseconds", v.Int64())
	}
	return encodeInt64(v)
}
