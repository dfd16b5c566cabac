package iceberg

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/schema"
)

// This file gives fields the types that the metadata has for them, whatever the catalog calls them.

const (
	typeDate = schema.TypeDate32
	// typeOpaque is that of a field whose values are not understood, so that nothing converts to it.
	typeOpaque schema.Type = "a type that miniyt lacks"
)

// nativeField returns a nullable field of a primitive type. Those that the catalog lacks are opaque.
func nativeField(m member) field.Field {
	f := field.Field{ID: m.ID, Name: m.Name, Type: typeOpaque, Nullable: true}
	for t, name := range primitiveNames {
		if name == strings.TrimSuffix(m.Type.name, "tz") {
			f.Type = t
		}
	}
	n, _ := fmt.Sscanf(m.Type.name, "decimal(%d,%d)", &f.Precision, &f.Scale)
	if n == 2 && f.Precision >= 1 && f.Precision <= field.MaxPrecision && f.Scale >= 0 && f.Scale <= f.Precision {
		f.Type = field.Decimal
	}
	if strings.HasPrefix(m.Type.name, "fixed") {
		f.Type = schema.TypeBytes
	}
	return f
}

// pathTo returns the field of an id, after the structs that hold it. If the field has been dropped, that is as
// the last schema with it had them. It returns nil if none had, or if the field is in a list or a map.
func (m *metadata) pathTo(id int) []member {
	path := pathIn(m.fields(), id)
	for i := len(m.Schemas) - 1; path == nil && i >= 0; i-- {
		path = pathIn(m.Schemas[i].Fields, id)
	}
	return path
}

func pathIn(members []member, id int) []member {
	for _, m := range members {
		if m.ID == id {
			return []member{m}
		}
		if m.Type.nested == nil {
			continue
		}
		if rest := pathIn(m.Type.nested.Fields, id); rest != nil {
			return slices.Insert(rest, 0, m)
		}
	}
	return nil
}

// resultOf returns the field of the values of a partition field.
func (m *metadata) resultOf(sf specField) field.Field {
	source := field.Field{Type: typeOpaque}
	if path := m.pathTo(sf.SourceID); path != nil {
		source = nativeField(path[len(path)-1])
	}
	result := sf.Transform.result(source)
	if !slices.Contains([]string{"identity", "bucket", "truncate", "year", "month", "day", "hour", "void"}, sf.Transform.Name) {
		result.Type = typeOpaque
	}
	result.ID, result.Name = sf.FieldID, avroName(sf.Name)
	return result
}

// tupleFields returns the fields of the partitions of a spec.
func (m *metadata) tupleFields(spec []specField) []field.Field {
	fields := make([]field.Field, len(spec))
	for i, sf := range spec {
		fields[i] = m.resultOf(sf)
	}
	return fields
}

var notInAvroNames = regexp.MustCompile(`^[0-9]|\W`)

// avroName escapes a name as other writers do.
func avroName(name string) string {
	return notInAvroNames.ReplaceAllStringFunc(name, func(bad string) string {
		if bad[0] >= '0' && bad[0] <= '9' {
			return "_" + bad
		}
		return fmt.Sprintf("_x%X", []rune(bad)[0])
	})
}
