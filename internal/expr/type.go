package expr

import (
	"fmt"
	"unique"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Type is the type of an expression: the kind that carries its values, and what they mean. Types
// are comparable with ==. The zero value is [Null].
type Type struct {
	kind             row.Kind
	meaning          meaning
	precision, scale uint8
	// declared is a composite type as the YSON of a column, since a schema's types cannot be compared.
	declared unique.Handle[string]
}

type meaning uint8

const (
	plain meaning = iota
	date
	timestamp
	timestampTZ
	timeOfDay
	interval
	monthInterval
	jsonText
	exact
	composite
)

// The types that have no parameters.
var (
	Null    = Type{}
	Int64   = Type{kind: row.KindInt64}
	Uint64  = Type{kind: row.KindUint64}
	Double  = Type{kind: row.KindDouble}
	Boolean = Type{kind: row.KindBoolean}
	String  = Type{kind: row.KindString}
	// Any has values of every kind.
	Any = Type{kind: row.KindAny}
	// Date counts days since 1970.
	Date = Type{kind: row.KindInt64, meaning: date}
	// Timestamp counts microseconds since 1970, in UTC.
	Timestamp = Type{kind: row.KindInt64, meaning: timestamp}
	// TimestampTZ counts as Timestamp does. It is an instant, where that may be the reading of any clock.
	TimestampTZ = Type{kind: row.KindInt64, meaning: timestampTZ}
	// Time counts microseconds since midnight.
	Time = Type{kind: row.KindInt64, meaning: timeOfDay}
	// Interval counts microseconds.
	Interval = Type{kind: row.KindInt64, meaning: interval}
	// MonthInterval counts months and microseconds, in a string that sorts by their total length.
	MonthInterval = Type{kind: row.KindString, meaning: monthInterval}
	// JSON is text that holds one JSON value.
	JSON = Type{kind: row.KindString, meaning: jsonText}
)

// Plain returns the type whose values are those of a kind, and mean nothing more.
func Plain(kind row.Kind) Type { return Type{kind: kind} }

// Decimal returns the type of exact numbers with so many digits, of which scale are after the point.
// Up to 18 digits a value is the integer of its digits. A longer one is the string that a table
// stores. Either way, values of one type compare, sort and hash as their kind does.
func Decimal(precision, scale int) Type {
	t := Type{kind: row.KindString, meaning: exact, precision: uint8(precision), scale: uint8(scale)}
	if precision <= decimal.NarrowDigits {
		t.kind = row.KindInt64
	}
	return t
}

// Composite returns the type of the lists, structs or the like that a column declares. Their values
// are YSON, as those of [Any] are.
func Composite(declared schema.ComplexType) Type {
	text, err := schema.Column{ComplexType: declared}.MarshalYSON()
	if err != nil {
		return Any
	}
	return Type{kind: row.KindAny, meaning: composite, declared: unique.Make(string(text))}
}

// Kind returns the kind that carries values of the type.
func (t Type) Kind() row.Kind { return t.kind }

// IsPlain reports whether t is [Plain] of its kind.
func (t Type) IsPlain() bool { return t.meaning == plain }

// IsMoment reports whether t is Date, Timestamp or TimestampTZ.
func (t Type) IsMoment() bool { return t == Date || t == Timestamp || t == TimestampTZ }

// IsInterval reports whether t is Interval or MonthInterval.
func (t Type) IsInterval() bool { return t == Interval || t == MonthInterval }

// IsTemporal reports whether t is a moment, Time or Interval: one count of days or microseconds.
func (t Type) IsTemporal() bool { return t.IsMoment() || t == Time || t == Interval }

// IsInteger reports whether t is Int64 or Uint64.
func (t Type) IsInteger() bool { return t == Int64 || t == Uint64 }

// IsDecimal reports whether [Decimal] made t.
func (t Type) IsDecimal() bool { return t.meaning == exact }

// IsNumber reports whether t is an integer, a double or a decimal.
func (t Type) IsNumber() bool { return t.IsInteger() || t == Double || t.IsDecimal() }

// IsComposite reports whether [Composite] made t.
func (t Type) IsComposite() bool { return t.meaning == composite }

// Precision returns the digits of a decimal, and 0 for other types.
func (t Type) Precision() int { return int(t.precision) }

// Scale returns the digits that a decimal has after the point, and 0 for other types.
func (t Type) Scale() int { return int(t.scale) }

// Declared returns what [Composite] was given, and nil for other types.
func (t Type) Declared() schema.ComplexType {
	var c schema.Column
	if !t.IsComposite() || c.UnmarshalYSON([]byte(t.declared.Value())) != nil {
		return nil
	}
	return c.LogicalType()
}

// String returns the type's name.
func (t Type) String() string {
	switch t.meaning {
	case date:
		return "date"
	case timestamp:
		return "timestamp"
	case timestampTZ:
		return "timestamptz"
	case timeOfDay:
		return "time"
	case interval:
		return "interval"
	case monthInterval:
		return "interval month"
	case jsonText:
		return "json"
	case exact:
		return fmt.Sprintf("decimal(%d,%d)", t.precision, t.scale)
	case composite:
		return fmt.Sprintf("%.100v", fmt.Sprint(t.Declared()))
	}
	return t.kind.String()
}
