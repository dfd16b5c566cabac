package iceberg

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/internal/hivetype"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/schema"
)

// tableSchema is a schema as metadata spells it.
type tableSchema struct {
	Type          string   `json:"type"`
	ID            int      `json:"schema-id"`
	Fields        []member `json:"fields"`
	IdentifierIDs []int    `json:"identifier-field-ids,omitempty"`
}

type member struct {
	ID       int      `json:"id"`
	Name     string   `json:"name"`
	Required bool     `json:"required"`
	Type     dataType `json:"type"`
	Doc      string   `json:"doc,omitempty"`
	// InitialDefault is its value in files that lack it, and WriteDefault in new rows that do.
	InitialDefault json.RawMessage `json:"initial-default,omitempty"`
	WriteDefault   json.RawMessage `json:"write-default,omitempty"`

	rest item // the keys that are not known here
}

// plainMember is a member without its methods.
type plainMember member

func (m *member) UnmarshalJSON(data []byte) error {
	if err := cmp.Or(json.Unmarshal(data, (*plainMember)(m)), json.Unmarshal(data, &m.rest)); err != nil {
		return err
	}
	maps.DeleteFunc(m.rest, func(key string, _ json.RawMessage) bool { return slices.Contains(memberKeys, strings.ToLower(key)) })
	return nil
}

var memberKeys = []string{"id", "name", "required", "type", "doc", "initial-default", "write-default"}

func (m member) MarshalJSON() ([]byte, error) {
	known, err := json.Marshal(plainMember(m))
	if err != nil || len(m.rest) == 0 {
		return known, err
	}
	known[len(known)-1] = ','
	return append(known, toJSON(m.rest)[1:]...), nil
}

// eachMember visits members and all their parts.
func eachMember(members []member, visit func(member)) {
	for _, m := range members {
		visit(m)
		eachMember(m.Type.parts(), visit)
	}
}

// dataType is the name of a primitive type, or else a nested one.
type dataType struct {
	name   string
	nested *nestedType
}

type nestedType struct {
	Type            string    `json:"type"`
	Fields          []member  `json:"fields,omitempty"`
	ElementID       int       `json:"element-id,omitempty"`
	Element         *dataType `json:"element,omitempty"`
	ElementRequired *bool     `json:"element-required,omitempty"`
	KeyID           int       `json:"key-id,omitempty"`
	Key             *dataType `json:"key,omitempty"`
	ValueID         int       `json:"value-id,omitempty"`
	Value           *dataType `json:"value,omitempty"`
	ValueRequired   *bool     `json:"value-required,omitempty"`
}

func (t dataType) MarshalJSON() ([]byte, error) {
	if t.nested != nil {
		return json.Marshal(t.nested)
	}
	return json.Marshal(t.name)
}

func (t *dataType) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, &t.name)
	}
	// Every level reads all beneath it again, and takes up to three of JSON's.
	depth, tokens := 0, json.NewDecoder(bytes.NewReader(data))
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		if token == json.Delim('}') || token == json.Delim(']') {
			depth--
		} else if _, opens := token.(json.Delim); opens {
			depth++
		}
		if depth > 3*field.MaxDepth {
			return fmt.Errorf("a type nests deeper than %d", field.MaxDepth)
		}
	}
	return json.Unmarshal(data, &t.nested)
}

var primitiveNames = map[schema.Type]string{
	schema.TypeInt32: "int", schema.TypeInt64: "long", schema.TypeFloat32: "float", schema.TypeFloat64: "double", schema.TypeBoolean: "boolean",
	schema.TypeString: "string", schema.TypeBytes: "binary", schema.TypeDate32: "date", schema.TypeTimestamp64: "timestamp",
}

func membersOf(fields []field.Field) []member {
	members := make([]member, len(fields))
	for i, f := range fields {
		members[i] = member{ID: f.ID, Name: f.Name, Required: !f.Nullable, Type: *typeOf(f)}
	}
	return members
}

func typeOf(f field.Field) *dataType {
	switch f.Type {
	case field.Struct:
		return &dataType{nested: &nestedType{Type: "struct", Fields: membersOf(f.Parts)}}
	case field.List:
		e := f.Parts[0]
		return &dataType{nested: &nestedType{Type: "list", ElementID: e.ID, Element: typeOf(e), ElementRequired: new(!e.Nullable)}}
	case field.Map:
		k, v := f.Parts[0], f.Parts[1]
		return &dataType{nested: &nestedType{Type: "map", KeyID: k.ID, Key: typeOf(k), ValueID: v.ID, Value: typeOf(v), ValueRequired: new(!v.Nullable)}}
	case field.Decimal:
		return &dataType{name: fmt.Sprintf("decimal(%d, %d)", f.Precision, f.Scale)}
	}
	return &dataType{name: cmp.Or(string(f.Subtype), primitiveNames[f.Type])}
}

// subtypes gives the types that the catalog lacks those of its own that have the same values.
var subtypes = map[field.Subtype]schema.Type{
	field.Zoned: schema.TypeTimestamp64, field.Nanos: schema.TypeTimestamp64, field.ZonedNanos: schema.TypeTimestamp64,
	field.TimeOfDay: schema.TypeInt64, field.UUIDBytes: schema.TypeBytes,
}

// primitive returns the field that holds the values of a type with no parts, if there is one.
func (t *dataType) primitive() (f field.Field, ok bool) {
	for ours, name := range primitiveNames {
		if name == t.name {
			return field.Field{Type: ours}, true
		}
	}
	subtype := field.Subtype(t.name)
	if subtype.Length() > 0 {
		return field.Field{Type: schema.TypeBytes, Subtype: subtype}, true
	}
	if ours, known := subtypes[subtype]; known {
		return field.Field{Type: ours, Subtype: subtype}, true
	}
	_, err := fmt.Sscanf(strings.ReplaceAll(t.name, " ", ""), "decimal(%d,%d)", &f.Precision, &f.Scale)
	f.Type = field.Decimal
	return f, err == nil && f.Precision >= 1 && f.Precision <= hivetype.MaxPrecision && f.Scale >= 0 && f.Scale <= f.Precision
}

// parts returns the parts of a type as members, under the names that the catalog gives them.
func (t *dataType) parts() []member {
	switch n := t.nested; {
	case n == nil:
		return nil
	case n.Element != nil:
		return []member{{ID: n.ElementID, Name: "element", Required: ptr.Value(n.ElementRequired), Type: *n.Element}}
	case n.Key != nil && n.Value != nil:
		return []member{
			{ID: n.KeyID, Name: "key", Required: true, Type: *n.Key},
			{ID: n.ValueID, Name: "value", Required: ptr.Value(n.ValueRequired), Type: *n.Value},
		}
	default:
		return n.Fields
	}
}

// withParts returns a nested type with parts in the place of its own, whose ids they keep.
func (t *dataType) withParts(parts []member) dataType {
	n := *t.nested
	switch {
	case n.Element != nil:
		element := withID(parts, n.ElementID)
		n.Element, n.ElementRequired = &element.Type, &element.Required
	case n.Key != nil && n.Value != nil:
		key, value := withID(parts, n.KeyID), withID(parts, n.ValueID)
		n.Key, n.Value, n.ValueRequired = &key.Type, &value.Type, &value.Required
	default:
		n.Fields = parts
	}
	return dataType{nested: &n}
}

// promotes reports whether a field of type t may become one of type to, leaving their parts aside.
func (t *dataType) promotes(to *dataType) bool {
	if t.nested != nil || to.nested != nil {
		return t.nested != nil && to.nested != nil && t.nested.Type == to.nested.Type
	}
	var from, into [2]int
	n, _ := fmt.Sscanf(t.name, "decimal(%d,%d)", &from[0], &from[1])
	m, _ := fmt.Sscanf(to.name, "decimal(%d,%d)", &into[0], &into[1])
	return t.name == to.name || t.name == "int" && to.name == "long" || t.name == "float" && to.name == "double" ||
		n == 2 && m == 2 && from[0] <= into[0] && from[1] == into[1]
}

// stored returns a field as Iceberg has it, which has no integer narrower than 32 bits.
func stored(f field.Field) field.Field {
	return field.Rewrite([]field.Field{f}, func(f *field.Field) {
		if f.Type == schema.TypeInt8 || f.Type == schema.TypeInt16 {
			f.Type = schema.TypeInt32
		}
	})[0]
}
