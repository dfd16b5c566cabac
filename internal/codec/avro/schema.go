package avro

import (
	"fmt"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/schema"
)

// dialect is the spelling of types that one family of readers needs.
type dialect struct {
	// hive has decimals as bytes, and records named by Hive's own count, since its readers match
	// them by name. Otherwise the spelling is Iceberg's, with field ids and records named after them.
	hive bool
	// millis has timestamps in milliseconds, which Hive takes them for, whatever the file says.
	millis bool
}

// A file in milliseconds may give a column a second field, which Hive passes over. It has the value
// again in microseconds, and is null where that would say no more.
const (
	exactPrefix   = "_micros_"
	exactProperty = "miniyt.exact"
)

type object = map[string]any

// speller writes schemas, and numbers the types that need a name.
type speller struct {
	dialect
	records, decimals int
}

func (s *speller) withID(o object, key string, f *field.Field) object {
	if !s.hive {
		o[key] = f.ID
	}
	return o
}

func (s *speller) members(members []field.Field) []object {
	fields := make([]object, len(members))
	for i := range members {
		f := &members[i]
		fields[i] = s.withID(object{"name": f.Name, "type": s.typeOf(f)}, "field-id", f)
		if f.Nullable {
			fields[i]["default"] = nil
		}
	}
	return fields
}

func (s *speller) record(f *field.Field) object {
	o := object{"type": "record", "name": fmt.Sprint("r", f.ID), "fields": s.members(f.Parts)}
	if s.hive {
		o["name"] = fmt.Sprint("record_", s.records)
		s.records++
	}
	return o
}

func (s *speller) typeOf(f *field.Field) any {
	if f.Nullable {
		return []any{"null", s.valueType(f)}
	}
	return s.valueType(f)
}

func (s *speller) mapType(f *field.Field) object {
	key, value := &f.Parts[0], &f.Parts[1]
	if key.Type != schema.TypeString {
		pair := s.record(f.Item())
		if !s.hive {
			pair["name"] = fmt.Sprintf("k%d_v%d", key.ID, value.ID)
		}
		return object{"type": "array", "logicalType": "map", "items": pair}
	}
	o := object{"type": "map", "values": s.typeOf(value)}
	return s.withID(s.withID(o, "key-id", key), "value-id", value)
}

func (s *speller) decimal(f *field.Field) object {
	o := object{"type": "bytes", "logicalType": "decimal", "precision": f.Precision, "scale": f.Scale}
	if !s.hive {
		s.decimals++
		o["type"], o["name"], o["size"] = "fixed", fmt.Sprint("decimal_", s.decimals), f.DecimalWidth()
	}
	return o
}

func (s *speller) valueType(f *field.Field) any {
	switch f.Type {
	case field.Struct:
		return s.record(f)
	case field.List:
		return s.withID(object{"type": "array", "items": s.typeOf(f.Item())}, "element-id", f.Item())
	case field.Map:
		return s.mapType(f)
	case field.Decimal:
		return s.decimal(f)
	case schema.TypeDate32:
		return object{"type": "int", "logicalType": "date"}
	case schema.TypeTimestamp64:
		if s.millis {
			return object{"type": "long", "logicalType": "timestamp-millis"}
		}
		return object{"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": false}
	case schema.TypeInt8, schema.TypeInt16, schema.TypeInt32:
		return "int"
	case schema.TypeInt64:
		return "long"
	case schema.TypeString:
		if s.hive && f.Precision > 0 { // Hive needs the length to read a CHAR or a VARCHAR
			return object{"type": "string", "logicalType": "varchar", "maxLength": f.Precision}
		}
		return "string"
	case schema.TypeBytes:
		return "bytes"
	}
	return string(f.Type) // float, double and boolean are spelt alike
}
