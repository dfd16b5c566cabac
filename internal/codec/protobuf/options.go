// Package protobuf reads and writes rows as Protocol Buffers messages. Importing it adds the format "protobuf".
package protobuf

import (
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

func init() {
	format.Register("protobuf", func() format.Options { return new(options) })
}

// The limits of a format's description, with every use of a message type counted.
const (
	maxFields = 100_000
	maxDepth  = 64
)

type options struct {
	Tables       []tableConfig               `yson:"tables"`
	Enumerations map[string]map[string]int32 `yson:"enumerations"`

	// In place of those two, descriptors in text, or in the older binary form.
	DescriptorText *string  `yson:"file_descriptor_set_text"`
	TypeNames      []string `yson:"type_names"`
	Descriptors    string   `yson:"file_descriptor_set"`
	FileIndices    []int    `yson:"file_indices"`
	MessageIndices []int    `yson:"message_indices"`
	EnumsAsStrings bool     `yson:"enums_as_strings"`

	// Options say how other_columns spells its values.
	typecheck.Options

	enums  map[string]*enum
	fields int
}

type tableConfig struct {
	Columns []*fieldConfig `yson:"columns"`
}

type fieldConfig struct {
	Name            string           `yson:"name"`
	Number          protowire.Number `yson:"field_number"`
	Repeated        bool             `yson:"repeated"`
	Packed          bool             `yson:"packed"`
	EnumWritingMode string           `yson:"enum_writing_mode"`
	Type            *TypeConfig      `yson:"type"` // or else its keys are the field's own
	TypeConfig

	scalar *scalar // nil for a type that is not one
	enum   *enum
}

// TypeConfig is the type of a field. It is exported for package yson.
type TypeConfig struct {
	ProtoType   string         `yson:"proto_type"`
	Fields      []*fieldConfig `yson:"fields"`
	Enumeration string         `yson:"enumeration_name"`
}

// The types of field that are more than a [scalar].
const (
	typeEnumInt    = "enum_int"
	typeEnumString = "enum_string"
	typeAny        = "any"
	typeOther      = "other_columns"
	typeStructured = "structured_message"
	typeEmbedded   = "embedded_message"
	typeOneof      = "oneof"
)

const skipUnknown = "skip_unknown_values"

type enum struct {
	name    string
	numbers map[string]int32
	labels  map[int32]string
}

func (o *options) Spelling(asked typecheck.Options) typecheck.Options {
	return format.StoredSpelling(asked)
}

func (o *options) Check() error {
	given := 0
	for _, has := range []bool{len(o.Tables) > 0, o.Descriptors != "", o.DescriptorText != nil} {
		if has {
			given++
		}
	}
	if given != 1 {
		return errs.Generic(`Exactly one of "tables", "file_descriptor_set" and "file_descriptor_set_text" must be specified in protobuf format`)
	}
	if len(o.Tables) == 0 {
		if err := o.readDescriptors(); err != nil {
			return err
		}
	}
	if err := o.indexEnums(); err != nil {
		return err
	}
	for _, table := range o.Tables {
		if err := o.checkMessage(table.Columns, typeEmbedded, 0); err != nil {
			return err
		}
	}
	return nil
}

func (o *options) indexEnums() error {
	o.enums = map[string]*enum{}
	for name, numbers := range o.Enumerations {
		e := &enum{name: name, numbers: numbers, labels: map[int32]string{}}
		for label, number := range numbers {
			if _, taken := e.labels[number]; taken {
				return errs.Generic("Enumeration %q already has value %d", name, number)
			}
			e.labels[number] = label
		}
		o.enums[name] = e
	}
	return nil
}

func checkSize(fields, depth int) error {
	if fields > maxFields || depth > maxDepth {
		return errs.Generic("A protobuf format may have at most %d fields, nested at most %d deep", maxFields, maxDepth)
	}
	return nil
}

// checkMessage checks the fields of a type. A row counts as an embedded message.
func (o *options) checkMessage(fields []*fieldConfig, parent string, depth int) error {
	o.fields += len(fields)
	if err := checkSize(o.fields, depth); err != nil {
		return err
	}
	names := map[string]bool{}
	for _, f := range fields {
		if f == nil || f.Name == "" {
			return errs.Generic(`Every protobuf field needs a "name"`)
		}
		if names[f.Name] {
			return errs.Generic("Multiple fields with same name %q are forbidden in protobuf format", f.Name)
		}
		names[f.Name] = true
		if err := o.checkField(f, parent); err != nil {
			return errs.Generic("Invalid protobuf field %q: %w", f.Name, err)
		}
		if err := o.checkMessage(f.Fields, f.ProtoType, depth+1); err != nil {
			return err
		}
	}
	return checkNumbers(fields, map[protowire.Number]bool{})
}

func checkNumbers(fields []*fieldConfig, taken map[protowire.Number]bool) error {
	for _, f := range fields {
		if f.ProtoType == typeOneof {
			if err := checkNumbers(f.Fields, taken); err != nil {
				return err
			}
			continue
		}
		if !f.Number.IsValid() || taken[f.Number] {
			return errs.Generic(`Protobuf field %q has a missing, invalid or repeated "field_number" %d`, f.Name, f.Number)
		}
		taken[f.Number] = true
	}
	return nil
}

func (o *options) checkField(f *fieldConfig, parent string) error {
	if f.Type != nil {
		f.TypeConfig = *f.Type
	}
	f.scalar, f.enum = scalars[f.ProtoType], o.enums[f.Enumeration]
	ofRow := f.ProtoType == typeOther || f.ProtoType == typeEmbedded
	switch {
	case f.scalar == nil && !ofRow && f.ProtoType != typeStructured && f.ProtoType != typeOneof:
		return errs.Generic(`Unknown "proto_type" %.64q`, f.ProtoType)
	case f.enum == nil && (f.Enumeration != "" || f.ProtoType == typeEnumString):
		return errs.Generic(`Cannot find enumeration with name %q, given as "enumeration_name"`, f.Enumeration)
	case f.EnumWritingMode != "" && f.EnumWritingMode != "check_values" && f.EnumWritingMode != skipUnknown:
		return errs.Generic(`Unknown "enum_writing_mode" %.64q`, f.EnumWritingMode)
	case f.Packed && (!f.Repeated || f.wire() == protowire.BytesType):
		return errs.Generic("A packed field must be repeated and have a primitive numeric type")
	case f.Repeated && (ofRow || f.ProtoType == typeOneof):
		return errs.Generic("A field of type %q can not be repeated", f.ProtoType)
	case ofRow && parent != typeEmbedded:
		return errs.Generic("A field of type %q is not allowed inside of %q", f.ProtoType, parent)
	case parent == typeOneof && (f.Repeated || f.ProtoType == typeOneof):
		return errs.Generic("An alternative of a oneof can be neither repeated nor a oneof")
	}
	return nil
}

// wire returns the wire type of one value.
func (f *fieldConfig) wire() protowire.Type {
	if f.scalar == nil {
		return protowire.BytesType
	}
	return f.scalar.wire
}

func (o *options) NewEncoder(tables []*schema.Schema) (format.Encoder, error) {
	e := &encoder{options: o, schemas: tables, layouts: map[[2]int]*layout{}}
	for i := range min(len(tables), len(o.Tables)) { // so that a mismatch comes before any output
		if _, err := e.layout(i, i); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (o *options) NewDecoder(in io.Reader, to *format.Target) (format.Decoder, error) {
	return &decoder{options: o, target: to, in: format.NewLenvalReader(in), layouts: map[int]*layout{}}, nil
}
