package delta

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/foreign"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/schema"
)

var primitives = map[string]schema.Type{
	"byte": schema.TypeInt8, "short": schema.TypeInt16, "integer": schema.TypeInt32, "long": schema.TypeInt64,
	"float": schema.TypeFloat32, "double": schema.TypeFloat64, "boolean": schema.TypeBoolean,
	"string": schema.TypeString, "char": schema.TypeString, "varchar": schema.TypeString, "binary": schema.TypeBytes,
	"date": schema.TypeDate32, "timestamp": schema.TypeTimestamp64, "timestamp_ntz": schema.TypeTimestamp64,
	"void": schema.TypeNull,
}

// mapping is the mode of column mapping: how the fields of data files are found.
type mapping string

const (
	byName         mapping = "none"
	byPhysicalName mapping = "name"
	byID           mapping = "id"
)

// columns returns the schema.
func (m *metadata) columns() ([]foreign.Column, error) {
	mode := mapping(strings.ToLower(cmp.Or(m.Configuration["delta.columnMapping.mode"], string(byName))))
	if mode != byName && mode != byPhysicalName && mode != byID {
		return nil, fmt.Errorf("Delta Lake's column mapping by %.64q cannot be read", mode)
	}
	var decoded any
	var root foreign.Column
	err := json.Unmarshal([]byte(m.Schema), &decoded)
	if err == nil {
		root, err = mode.parseType(decoded, 0)
	}
	if err == nil && root.Stored.Type != field.Struct {
		err = errors.New("it is not a struct")
	}
	if err != nil {
		return nil, fmt.Errorf("the schema of the Delta Lake table: %w", err)
	}
	return root.Parts, nil
}

func (mode mapping) parseType(decoded any, depth int) (c foreign.Column, err error) {
	if depth > field.MaxDepth {
		return c, fmt.Errorf("it is nested deeper than the limit of %d", field.MaxDepth)
	}
	if name, ok := decoded.(string); ok {
		return parsePrimitive(name), nil
	}
	object, _ := decoded.(map[string]any)
	var parts []any
	switch object["type"] {
	case "struct":
		c.Stored.Type = field.Struct
		members, _ := object["fields"].([]any)
		c.Parts, err = mode.parseMembers(members, depth+1)
		return c, err
	case "udt": // a class of Spark's, which is stored as its SQL type
		return mode.parseType(object["sqlType"], depth+1)
	case "array":
		c.Stored.Type, parts = field.List, []any{object["elementType"]}
	case "map":
		c.Stored.Type, parts = field.Map, []any{object["keyType"], object["valueType"]}
	default:
		return c, errors.New("a type is neither a name, a struct, an array nor a map")
	}
	c.Parts = make([]foreign.Column, len(parts))
	for i := 0; err == nil && i < len(parts); i++ {
		c.Parts[i], err = mode.parseType(parts[i], depth+1)
	}
	return c, err
}

func parsePrimitive(name string) foreign.Column {
	f := field.Field{Type: field.Decimal}
	_, err := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "decimal(%d,%d)", &f.Precision, &f.Scale)
	if err == nil && f.Precision >= 1 && f.Precision <= field.MaxPrecision && f.Scale >= 0 && f.Scale <= f.Precision {
		return foreign.Column{Stored: f}
	}
	bare, _, _ := strings.Cut(name, "(")
	if t, known := primitives[bare]; known {
		return foreign.Column{Stored: field.Field{Type: t}}
	}
	return foreign.Column{Unreadable: cmp.Or(name, `""`)}
}

func (mode mapping) parseMembers(members []any, depth int) ([]foreign.Column, error) {
	columns, keys := make([]foreign.Column, len(members)), map[string]bool{}
	for i, decoded := range members {
		object, _ := decoded.(map[string]any)
		c, err := mode.parseType(object["type"], depth)
		if err != nil {
			return nil, err
		}
		c.Name, _ = object["name"].(string)
		notes, _ := object["metadata"].(map[string]any)
		if err := mode.locate(&c, notes); err != nil {
			return nil, err
		}
		if keys[c.Key] {
			return nil, fmt.Errorf("two fields are stored as %.64q", c.Key)
		}
		columns[i], keys[c.Key] = c, true
	}
	return columns, nil
}

// locate says how files name a field.
func (mode mapping) locate(c *foreign.Column, notes map[string]any) error {
	c.Stored.Name = c.Name
	if mode != byName {
		c.Stored.Name, _ = notes["delta.columnMapping.physicalName"].(string)
	}
	if c.Stored.Name == "" {
		return fmt.Errorf("field %.64q has no physical name", c.Name)
	}
	c.Key = c.Stored.Name
	if mode == byID {
		id, ok := notes["delta.columnMapping.id"].(float64)
		if !ok || id < 0 || id > math.MaxInt32 {
			return fmt.Errorf("field %.64q has no id", c.Name)
		}
		c.Stored.ID = int(id)
	}
	return nil
}
