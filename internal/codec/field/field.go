// Package field describes the columns of data files, in the terms that Parquet, Avro, Hive and
// Iceberg share, and converts values between two descriptions. Values are in YT's stored form.
package field

import (
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// The types of field besides the primitive ones of package schema.
const (
	Decimal schema.Type = "decimal"
	List    schema.Type = "list"
	Map     schema.Type = "dict"
	Struct  schema.Type = "struct"
	// UUID has its bytes in the order of its text, as files do, and unlike a [schema.TypeUUID].
	UUID schema.Type = "standard uuid"
	// Time is a time of day, in nanoseconds. YT has no such type, so it becomes text, or a count of microseconds.
	Time schema.Type = "time"
	// YSON is an any that a file holds as [YSONText].
	YSON schema.Type = "yson text"
	// FineTimestamp is a moment that a timestamp would cut short. It is text, as [FineText] spells it.
	FineTimestamp schema.Type = "fine timestamp"
)

// MaxDepth bounds the nesting of a file's fields.
const MaxDepth = 32

// Field is a column, or a part of one.
type Field struct {
	Name     string
	ID       int // Iceberg's field id, or 0
	Type     schema.Type
	Nullable bool
	// Precision and Scale are those of a Decimal. The Precision of a utf8 is its most characters, or 0.
	Precision, Scale int
	// Subtype, if any, is how a file is to be marked. It changes no value.
	Subtype Subtype
	// Parts are the element of a List, the key and the value of a Map, or the members of a Struct.
	Parts []Field
	// Default is its value in a file that lacks it.
	Default row.Value
}

// Composite reports whether the values of f are lists, which [Split] takes apart.
func (f *Field) Composite() bool { return f.Type == List || f.Type == Map || f.Type == Struct }

// Kind returns the physical type of the values of f.
func (f *Field) Kind() row.Kind {
	if f.Composite() {
		return row.KindAny
	}
	return typecheck.Kind(f.valueType())
}

// Item returns the field of each item of a List or Map, whose items are pairs.
func (f *Field) Item() *Field {
	if f.Type == Map {
		return &Field{Name: "key_value", Type: Struct, Parts: f.Parts}
	}
	return &f.Parts[0]
}

// String returns the type for a message.
func (f *Field) String() string { return f.valueType().String() }

func (f *Field) logicalType() schema.ComplexType {
	if f.Nullable && f.Type != schema.TypeNull || f.Type == schema.TypeAny {
		return schema.Optional{Item: f.valueType()}
	}
	return f.valueType()
}

func (f *Field) valueType() schema.ComplexType {
	switch f.Type {
	case UUID:
		return schema.TypeUUID
	case Time:
		return schema.TypeInterval64
	case FineTimestamp, YSON:
		return schema.TypeString
	case Decimal:
		return schema.Decimal{Precision: f.Precision, Scale: f.Scale}
	case List:
		return schema.List{Item: f.Parts[0].logicalType()}
	case Map:
		return schema.Dict{Key: f.Parts[0].logicalType(), Value: f.Parts[1].logicalType()}
	case Struct:
		members := make([]schema.StructMember, len(f.Parts))
		for i := range f.Parts {
			members[i] = schema.StructMember{Name: f.Parts[i].Name, Type: f.Parts[i].logicalType()}
		}
		return schema.Struct{Members: members}
	}
	return f.Type
}

// Schema returns the strict YT schema of these columns.
func Schema(columns []Field) *schema.Schema {
	s := &schema.Schema{Strict: new(true), Columns: make([]schema.Column, len(columns))}
	for i := range columns {
		s.Columns[i] = schema.Column{Name: columns[i].Name, ComplexType: columns[i].logicalType()}.Normalize()
	}
	return s
}

// Of returns the columns of a YT schema. A tuple becomes a struct with members _1, _2 and so on;
// what files have no type for, such as a variant, becomes an any.
func Of(s *schema.Schema) []Field {
	columns := make([]Field, len(s.Columns))
	for i, c := range s.Columns {
		columns[i] = of(c.Name, c.LogicalType())
	}
	return columns
}

func of(name string, t schema.ComplexType) Field {
	f := Field{Name: name, Type: schema.TypeAny, Nullable: schema.Nullable(t)}
	switch t := typecheck.ValueType(t).(type) {
	case schema.Type:
		f.Type = t
		if t == schema.TypeVoid {
			f.Type = schema.TypeNull
		}
	case schema.Decimal:
		f.Type, f.Precision, f.Scale = Decimal, t.Precision, t.Scale
	case schema.List:
		f.Type, f.Parts = List, []Field{of("element", t.Item)}
	case schema.Dict:
		if key := of("key", t.Key); !key.Nullable {
			f.Type, f.Parts = Map, []Field{key, of("value", t.Value)}
		}
	case schema.Struct:
		for _, m := range t.Members {
			f.Type, f.Parts = Struct, append(f.Parts, of(m.Name, m.Type))
		}
	case schema.Tuple:
		for i, e := range t.Elements {
			f.Type, f.Parts = Struct, append(f.Parts, of("_"+strconv.Itoa(i+1), e.Type))
		}
	}
	f.Nullable = f.Nullable || f.Type == schema.TypeAny
	return f
}

// Find returns the position of the field that holds the values of want, or -1. Fields match by id
// where both sides have ids, and else by name, in any case if none is spelt the same.
func Find(fields []Field, want *Field) int {
	if want.ID != 0 && slices.ContainsFunc(fields, func(f Field) bool { return f.ID != 0 }) {
		return slices.IndexFunc(fields, func(f Field) bool { return f.ID == want.ID })
	}
	if i := Index(fields, want.Name); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, want.Name) })
}

// Index returns the position of the field of this name, or -1.
func Index(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
}

// Rewrite returns a copy of the fields in which edit has changed each, parts first.
func Rewrite(fields []Field, edit func(*Field)) []Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Parts = Rewrite(fields[i].Parts, edit)
		edit(&fields[i])
	}
	return fields
}

// Optional returns the same columns, all nullable.
func Optional(columns []Field) []Field {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Nullable = true
	}
	return columns
}

// Columns returns the names and kinds of the fields.
func Columns(fields []Field) []row.Column {
	columns := make([]row.Column, len(fields))
	for i := range fields {
		columns[i] = row.Column{Name: fields[i].Name, Kind: fields[i].Kind()}
	}
	return columns
}

// Alone returns the columns of a table that holds just a file with these fields: they go by name, and have YT's types.
func Alone(fields []Field) []Field {
	return Rewrite(fields, func(f *Field) {
		f.ID = 0
		switch f.Type {
		case UUID:
			f.Type = schema.TypeUUID
		case YSON:
			f.Type = schema.TypeAny
		case Time:
			f.Type = schema.TypeString
		}
	})
}
