package typecheck

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// The modes that [Options] name.
const (
	Named      = "named"
	Positional = "positional"
	Binary     = "binary"
	Text       = "text"
	TextYT     = "text_yt"
	TextYQL    = "text_yql"
)

// Options says how a stream spells its values, and which conversions its writer asks for. They are
// attributes of a format. The zero value has upstream's defaults.
type Options struct {
	// AllConversions turns on the four conversions below.
	AllConversions   bool  `yson:"enable_type_conversion"`
	Integral         *bool `yson:"enable_integral_type_conversion"` // nil means true
	IntegralToDouble bool  `yson:"enable_integral_to_double_conversion"`
	StringToAll      bool  `yson:"enable_string_to_all_conversion"`
	AllToString      bool  `yson:"enable_all_to_string_conversion"`
	// NullToEntity matters to dynamic tables only, which apply it themselves. Nil means true.
	NullToEntity *bool `yson:"enable_null_to_yson_entity_conversion"`

	// ComplexTypeMode is Named or Positional. Left empty, it writes the first and reads both.
	ComplexTypeMode     string `yson:"complex_type_mode"`
	StringKeyedDictMode string `yson:"string_keyed_dict_mode"` // Positional or Named
	DecimalMode         string `yson:"decimal_mode"`           // Binary or Text
	TimeMode            string `yson:"time_mode"`              // Binary or Text
	UUIDMode            string `yson:"uuid_mode"`              // Binary, TextYT or TextYQL
	// SkipNullValues leaves null members out of named structs on output.
	SkipNullValues bool `yson:"skip_null_values"`
	// MapsAsDicts takes a map, as well as a list of pairs, for a dict with string keys. No format can ask for it.
	MapsAsDicts bool `yson:"-"`
	// PairsIfRepeated leaves a dict that has a key twice as a list of pairs, since no map can hold it.
	PairsIfRepeated bool `yson:"-"`
}

// Stored returns the options of values in the stored form.
func Stored() Options { return Options{ComplexTypeMode: Positional} }

// Sent returns the options of rows that a client sends in a format with no attributes.
func Sent() Options { return Options{ComplexTypeMode: Named} }

// OptionsOf returns what the method TypeOptions of src gives, or the defaults if it has none.
func OptionsOf(src row.Source) Options {
	if typed, ok := src.(interface{ TypeOptions() Options }); ok {
		return typed.TypeOptions()
	}
	return Options{}
}

// Validate refuses an unknown mode.
func (o Options) Validate() error {
	for name, modes := range map[string][]string{
		"complex_type_mode":      {o.ComplexTypeMode, Named, Positional},
		"string_keyed_dict_mode": {o.StringKeyedDictMode, Named, Positional},
		"decimal_mode":           {o.DecimalMode, Binary, Text},
		"time_mode":              {o.TimeMode, Binary, Text},
		"uuid_mode":              {o.UUIDMode, Binary, TextYT, TextYQL},
	} {
		if modes[0] != "" && !slices.Contains(modes[1:], modes[0]) {
			return errs.Generic("Unknown %s %q: expected one of %q", name, modes[0], modes[1:])
		}
	}
	return nil
}

// convert returns v as the given kind if the options ask for that conversion, and else as it is.
func (o *Options) convert(v row.Value, to row.Kind) (row.Value, error) {
	from := v.Kind()
	integer := from == row.KindInt64 || from == row.KindUint64
	switch {
	case integer && (to == row.KindInt64 || to == row.KindUint64) && (o.AllConversions || o.Integral == nil || *o.Integral):
		if v.Int64() < 0 {
			return v, violation("Unable to perform conversion of %s value %s to %s", from, row.Text(v), to)
		}
		return row.FromBits(to, v.Bits()), nil
	case integer && to == row.KindDouble && (o.AllConversions || o.IntegralToDouble):
		if from == row.KindInt64 {
			return row.Double(float64(v.Int64())), nil
		}
		return row.Double(float64(v.Uint64())), nil
	case from.Fixed() && to == row.KindString && (o.AllConversions || o.AllToString):
		return row.String(row.Text(v)), nil
	case from == row.KindString && to.Fixed() && (o.AllConversions || o.StringToAll):
		return parseScalar(v.Bytes(), to)
	}
	return v, nil
}

// parseScalar reads a value of a fixed kind from its text, plain or as YSON has it.
func parseScalar(text string, kind row.Kind) (row.Value, error) {
	plain := strings.TrimPrefix(text, "%")
	if kind == row.KindInt64 || kind == row.KindUint64 {
		plain = strings.TrimSuffix(text, "u")
	}
	v, ok := row.ParseText(kind, plain)
	if !ok {
		return v, violation("Unable to perform conversion of string value %.64q to %s", text, kind)
	}
	return v, nil
}

// Bind tells src the schema of the table that its rows are meant for, if it has a method BindSchema.
// A table's writer calls it before the first row: Skiff cannot be parsed without the types.
func Bind(src row.Source, s *schema.Schema) {
	if typed, ok := src.(interface{ BindSchema(*schema.Schema) }); ok {
		typed.BindSchema(s)
	}
}
