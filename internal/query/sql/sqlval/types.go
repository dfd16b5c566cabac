// Package sqlval is the values of SQL's types: how columns hold them, and how they are taken apart,
// printed, ordered and converted.
package sqlval

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/yt/schema"
)

// declarations has the column type that holds each SQL type with no parameters. YTsaurus lacks three,
// so a tag marks them, and any other reader sees a timestamp or a plain text.
var declarations = map[expr.Type]schema.ComplexType{
	expr.Null: schema.TypeNull, expr.Any: schema.TypeAny,
	expr.Int64: schema.TypeInt64, expr.Uint64: schema.TypeUint64, expr.Double: schema.TypeFloat64,
	expr.Boolean: schema.TypeBoolean, expr.String: schema.TypeBytes, expr.JSON: schema.TypeJSON,
	expr.Date: schema.TypeDate32, expr.Timestamp: schema.TypeTimestamp64, expr.Interval: schema.TypeInterval64,
	expr.TimestampTZ:   schema.Tagged{Tag: typecheck.TagTimestampTZ, Item: schema.TypeTimestamp64},
	expr.Time:          schema.Tagged{Tag: typecheck.TagTime, Item: schema.TypeString},
	expr.MonthInterval: schema.Tagged{Tag: typecheck.TagInterval, Item: schema.TypeString},
}

// Declare returns the column type that holds null and every value of t.
func Declare(t expr.Type) schema.ComplexType {
	switch {
	case t.IsDecimal():
		return schema.Optional{Item: schema.Decimal{Precision: t.Precision(), Scale: t.Scale()}}
	case t.IsComposite():
		return typecheck.OrNull(t.Declared())
	}
	return typecheck.OrNull(declarations[t])
}

// TypeOf returns the SQL type of the values of a column type.
func TypeOf(declared schema.ComplexType) expr.Type {
	switch shape := typecheck.ValueType(declared).(type) {
	case schema.Decimal:
		return expr.Decimal(shape.Precision, shape.Scale)
	case schema.Type:
		tagged := schema.Tagged{Tag: typecheck.TagOf(declared), Item: shape}
		for _, t := range [...]expr.Type{expr.TimestampTZ, expr.Time, expr.MonthInterval} {
			if tagged.Tag != "" && declarations[t] == tagged {
				return t
			}
		}
		return primitiveType(shape)
	default:
		return expr.Composite(shape)
	}
}

func primitiveType(declared schema.Type) expr.Type {
	switch declared {
	case schema.TypeDate, schema.TypeDate32:
		return expr.Date
	case schema.TypeDatetime, schema.TypeDatetime64, schema.TypeTimestamp, schema.TypeTimestamp64:
		return expr.Timestamp
	case schema.TypeInterval, schema.TypeInterval64:
		return expr.Interval
	case schema.TypeUint8, schema.TypeUint16, schema.TypeUint32:
		return expr.Int64
	case schema.TypeJSON:
		return expr.JSON
	case schema.TypeNull, schema.TypeVoid:
		return expr.Null
	}
	return expr.Plain(typecheck.Kind(declared))
}

// InSeconds reports whether a column type counts seconds, where its SQL type counts microseconds.
func InSeconds(declared schema.ComplexType) bool {
	t, _ := typecheck.ValueType(declared).(schema.Type)
	return epoch.Unit(t) == epoch.Second
}

// SpeltAsText reports whether the values of t are their text in a result, in a row that is being
// written, and inside a composite value.
func SpeltAsText(t expr.Type) bool { return t.IsDecimal() || t == expr.Time || t == expr.MonthInterval }

// IsYSON reports whether values of t may be lists or maps.
func IsYSON(t expr.Type) bool { return t.Kind() == row.KindAny }

// ListOf returns the type of lists of an item.
func ListOf(item expr.Type) expr.Type { return expr.Composite(schema.List{Item: Declare(item)}) }

// MapOf returns the type of maps.
func MapOf(key, value expr.Type) expr.Type {
	return expr.Composite(schema.Dict{Key: required(Declare(key)), Value: Declare(value)})
}

func required(declared schema.ComplexType) schema.ComplexType {
	if optional, ok := declared.(schema.Optional); ok && !schema.Nullable(optional.Item) {
		return optional.Item
	}
	return declared
}

// StructOf returns the type of structs or, if there are no names, of tuples.
func StructOf(names []string, parts []expr.Type) expr.Type {
	var named schema.Struct
	var tuple schema.Tuple
	for i, part := range parts {
		if names == nil {
			tuple.Elements = append(tuple.Elements, schema.TupleElement{Type: Declare(part)})
		} else {
			named.Members = append(named.Members, schema.StructMember{Name: names[i], Type: Declare(part)})
		}
	}
	if names == nil {
		return expr.Composite(tuple)
	}
	return expr.Composite(named)
}

var typeNames = map[expr.Type]string{
	expr.Null: `"NULL"`, expr.Int64: "BIGINT", expr.Uint64: "UBIGINT", expr.String: "VARCHAR",
	expr.TimestampTZ: "TIMESTAMP WITH TIME ZONE",
}

// Name returns the type as SQL writes it.
func (s *Shape) Name() string {
	parts := make([]string, len(s.Parts))
	for i, part := range s.Parts {
		parts[i] = part.Name()
		if s.Form == Struct {
			parts[i] = quoteName(s.Names[i]) + " " + parts[i]
		}
	}
	switch s.Form {
	case Whole:
		return cmp.Or(typeNames[s.Type], strings.ToUpper(s.Type.String()))
	case List:
		return parts[0] + "[]"
	}
	return [...]string{Struct: "STRUCT", Tuple: "TUPLE", Map: "MAP"}[s.Form] + "(" + strings.Join(parts, ", ") + ")"
}

func quoteName(name string) string {
	isOdd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name != "" && !strings.ContainsFunc(name, isOdd) && !unicode.IsDigit(rune(name[0])) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
