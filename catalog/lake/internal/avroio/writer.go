// Package avroio reads and writes Avro container files as YT rows.
package avroio

import (
	"compress/flate"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/miniyt/miniyt/internal/field"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// maxBlock bounds a block that is read, and so a row that is written.
const maxBlock = 256 << 20

// Writer is a [field.RowWriter]. It deflates, which is the one codec that every reader has.
type Writer struct {
	file    *ocf.Writer
	columns []field.Field
	datum   []byte
}

// NewWriter starts a file of records of this name. The fields have the types of the catalog.
func NewWriter(out io.Writer, name string, columns []field.Field, header map[string][]byte) (*Writer, error) {
	s := speller{ids: slices.ContainsFunc(columns, func(f field.Field) bool { return f.ID != 0 })}
	text, err := json.Marshal(s.record(name, columns))
	if err != nil {
		return nil, err
	}
	parsed, err := avro.Parse(string(text))
	if err != nil {
		return nil, err
	}
	file, err := ocf.NewWriter(out, parsed, ocf.WithCodec(ocf.DeflateCodec(flate.BestSpeed)), ocf.WithMetadata(header))
	return &Writer{file: file, columns: columns}, err
}

type object = map[string]any

// speller writes schemas, and numbers the types that need a name.
type speller struct {
	names int
	ids   bool // the fields have ids, of which Iceberg's manifests use 0 too
}

func (s *speller) name(prefix string) string {
	s.names++
	return fmt.Sprint(prefix, s.names)
}

func (s *speller) withID(o object, key string, f *field.Field) object {
	if s.ids {
		o[key] = f.ID
	}
	return o
}

func (s *speller) record(name string, members []field.Field) object {
	fields := make([]object, len(members))
	for i := range members {
		f := &members[i]
		if fields[i] = s.withID(object{"name": f.Name, "type": s.typeOf(f)}, "field-id", f); f.Nullable {
			fields[i]["default"] = nil
		}
	}
	return object{"type": "record", "name": name, "fields": fields}
}

func (s *speller) typeOf(f *field.Field) any {
	if f.Nullable {
		return []any{"null", s.valueType(f)}
	}
	return s.valueType(f)
}

func stringKeyed(f *field.Field) bool {
	return f.Type == field.Map && f.Parts[0].Type == schema.TypeString
}

func (s *speller) valueType(f *field.Field) any {
	switch f.Type {
	case field.Struct:
		return s.record(s.name("record_"), f.Parts)
	case field.List:
		return s.withID(object{"type": "array", "items": s.typeOf(f.Item())}, "element-id", f.Item())
	case field.Map:
		if stringKeyed(f) {
			return s.withID(s.withID(object{"type": "map", "values": s.typeOf(&f.Parts[1])}, "key-id", &f.Parts[0]), "value-id", &f.Parts[1])
		}
		return object{"type": "array", "logicalType": "map", "items": s.typeOf(f.Item())}
	case field.Decimal:
		return object{"type": "fixed", "name": s.name("decimal_"), "size": f.DecimalWidth(), "logicalType": "decimal", "precision": f.Precision, "scale": f.Scale}
	case schema.TypeDate32:
		return object{"type": "int", "logicalType": "date"}
	case schema.TypeTimestamp64:
		return object{"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": false}
	case schema.TypeInt8, schema.TypeInt16, schema.TypeInt32:
		return "int"
	case schema.TypeInt64:
		return "long"
	case schema.TypeString:
		return "string"
	case schema.TypeBytes:
		return "bytes"
	}
	return string(f.Type) // float, double and boolean are spelt alike
}

// WriteRow implements [field.RowWriter]. It encodes the row itself, as the library would take a map
// only as a Go map, which has no order.
func (w *Writer) WriteRow(values []row.Value) (err error) {
	w.datum = w.datum[:0]
	for i := range w.columns {
		if w.datum, err = appendValue(w.datum, &w.columns[i], values[i]); err != nil {
			return fmt.Errorf("column %s: %w", w.columns[i].Name, err)
		}
	}
	if len(w.datum) > maxBlock/2 {
		return fmt.Errorf("a row of an Avro file may take at most %d MiB", maxBlock/2>>20)
	}
	_, err = w.file.Write(w.datum)
	return err
}

func appendValue(dst []byte, f *field.Field, v row.Value) ([]byte, error) {
	if f.Nullable && v.IsNull() {
		return append(dst, 0), nil
	}
	if f.Nullable {
		dst = binary.AppendVarint(dst, 1)
	}
	switch f.Type {
	case field.Struct, field.List, field.Map:
		return appendComposite(dst, f, v)
	case field.Decimal:
		unscaled, err := f.DecimalBytes(v)
		return append(dst, unscaled...), err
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

func appendComposite(dst []byte, f *field.Field, v row.Value) ([]byte, error) {
	items, err := f.Split(v)
	if f.Type != field.Struct && len(items) > 0 {
		dst = binary.AppendVarint(dst, int64(len(items)))
	}
	for i := 0; err == nil && i < len(items); i++ {
		dst, err = appendValue(dst, f.Part(i), items[i])
	}
	if f.Type != field.Struct {
		dst = append(dst, 0) // the empty block that ends the items
	}
	return dst, err
}

// Close implements [field.RowWriter].
func (w *Writer) Close() error { return w.file.Close() }
