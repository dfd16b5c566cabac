package protobuf

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/miniyt/miniyt/internal/base/errs"
)

// maxDescriptors bounds a set of descriptors in bytes, since it takes a hundred times that when parsed.
const maxDescriptors = 2 << 20

// messageType is a message and the file that declares it.
type messageType struct {
	*descriptorpb.DescriptorProto
	file *descriptorpb.FileDescriptorProto
}

// pool turns descriptors into the tables and enumerations of the options. It does not link them with
// package protodesc, because clients prune from a set whatever their messages do not use.
type pool struct {
	*options
	messages map[string]messageType // by full name, which starts with a dot
	enums    map[string]*descriptorpb.EnumDescriptorProto
	path     []messageType // those being converted
	count    int           // of the fields so far
}

func (o *options) readDescriptors() error {
	set, err := o.parseDescriptors()
	if err != nil {
		return errs.Generic("Error parsing the file descriptor set in protobuf config: %v", err)
	}
	p := &pool{options: o, messages: map[string]messageType{}, enums: map[string]*descriptorpb.EnumDescriptorProto{}}
	for _, file := range set.File {
		p.declare(file, strings.TrimSuffix("."+file.GetPackage(), "."), file.MessageType, file.EnumType)
	}
	rows, err := p.rowTypes(set)
	if err != nil {
		return err
	}
	o.Enumerations = map[string]map[string]int32{}
	for _, m := range rows {
		columns, err := p.fieldsOf(m, m.defaults())
		if err != nil {
			return err
		}
		o.Tables = append(o.Tables, tableConfig{columns})
	}
	return nil
}

func (o *options) parseDescriptors() (*descriptorpb.FileDescriptorSet, error) {
	resolver, err := extensions()
	if err != nil {
		return nil, err
	}
	data := o.Descriptors
	unmarshal := proto.UnmarshalOptions{Resolver: resolver, RecursionLimit: maxDepth}.Unmarshal
	if o.DescriptorText != nil {
		data, o.EnumsAsStrings = *o.DescriptorText, true
		unmarshal = prototext.UnmarshalOptions{Resolver: resolver, RecursionLimit: maxDepth}.Unmarshal
	}
	if len(data) > maxDescriptors {
		return nil, errs.Generic("it is longer than %d bytes", maxDescriptors)
	}
	set := new(descriptorpb.FileDescriptorSet)
	return set, unmarshal([]byte(data), set)
}

func (p *pool) declare(file *descriptorpb.FileDescriptorProto, scope string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto) {
	const maxName = 1 << 10 // a longer scope would be copied for each name in it
	if len(scope) > maxName {
		return
	}
	for _, e := range enums {
		p.enums[scope+"."+e.GetName()] = e
	}
	for _, m := range messages {
		name := scope + "." + m.GetName()
		p.messages[name] = messageType{m, file}
		p.declare(file, name, m.NestedType, m.EnumType)
	}
}

// rowTypes returns the message of each table.
func (p *pool) rowTypes(set *descriptorpb.FileDescriptorSet) (rows []messageType, _ error) {
	if p.DescriptorText != nil {
		for _, name := range p.TypeNames {
			m, err := p.find("." + name)
			if err != nil {
				return nil, err
			}
			rows = append(rows, m)
		}
	} else if len(p.FileIndices) == len(p.MessageIndices) {
		for i, f := range p.FileIndices {
			m := p.MessageIndices[i]
			if f < 0 || f >= len(set.File) || m < 0 || m >= len(set.File[f].MessageType) {
				return nil, errs.Generic("File index %d or message index %d is out of bound", f, m)
			}
			rows = append(rows, messageType{set.File[f].MessageType[m], set.File[f]})
		}
	}
	if len(rows) == 0 {
		return nil, errs.Generic(`"file_descriptor_set_text" needs "type_names", and "file_descriptor_set" as many "file_indices" as "message_indices"`)
	}
	return rows, nil
}

func (p *pool) find(name string) (messageType, error) {
	m, found := p.messages[name]
	if !found {
		return m, errs.Generic("Message type %.256q not found in file descriptor set", strings.TrimPrefix(name, "."))
	}
	return m, nil
}

// flags are the field flags in force.
type flags struct {
	special       string // a proto_type
	serialization string
	typedMaps     bool // the values of a map are structured too
	enumMode      string
}

const (
	asBytes    = ""
	asColumns  = "EMBEDDED"
	asYTValues = "SERIALIZATION_YT"
)

func (f flags) with(names []string) flags {
	for _, name := range names {
		switch name {
		case "ANY", "OTHER_COLUMNS", "ENUM_INT", "ENUM_STRING":
			f.special = strings.ToLower(name)
		case asYTValues, asColumns:
			f.serialization = name
		case "SERIALIZATION_PROTOBUF":
			f.serialization = asBytes
		case "MAP_AS_LIST_OF_STRUCTS_LEGACY":
			f.typedMaps = false
		case "MAP_AS_LIST_OF_STRUCTS", "MAP_AS_DICT", "MAP_AS_OPTIONAL_DICT":
			f.typedMaps = true
		case "ENUM_SKIP_UNKNOWN_VALUES":
			f.enumMode = skipUnknown
		case "ENUM_CHECK_VALUES":
			f.enumMode = ""
		}
	}
	return f
}

func (m messageType) defaults() flags {
	ofFile := flags{}.with(option(m.file.Options, "file_default_field_flags"))
	return ofFile.with(option(m.Options, "default_field_flags"))
}

// variant returns the field that a oneof is, or nil if its alternatives are fields of the message.
func (m messageType) variant(oneof *descriptorpb.OneofDescriptorProto) *fieldConfig {
	modes := slices.Concat([]string{"VARIANT"}, option(m.file.Options, "file_default_oneof_flags"), option(m.Options, "default_oneof_flags"))
	if m.defaults().serialization == asBytes {
		modes = []string{"SEPARATE_FIELDS"}
	}
	modes = append(modes, option(oneof.Options, "oneof_flags")...)
	if modes[len(modes)-1] != "VARIANT" {
		return nil
	}
	name := cmp.Or(append(option(oneof.Options, "variant_field_name"), oneof.GetName())...)
	return &fieldConfig{Name: name, TypeConfig: TypeConfig{ProtoType: typeOneof}}
}

func (p *pool) fieldsOf(m messageType, defaults flags) (configs []*fieldConfig, _ error) {
	if slices.Contains(p.path, m) {
		return nil, errs.Generic("Cyclic reference found for protobuf message %q; consider removing a flag %s", m.GetName(), asYTValues)
	}
	p.path = append(p.path, m)
	defer func() { p.path = p.path[:len(p.path)-1] }()
	p.count += 1 + len(m.Field) + len(m.OneofDecl)
	if err := checkSize(p.count, len(p.path)); err != nil {
		return nil, err
	}
	variants := map[int32]*fieldConfig{}
	for i, oneof := range m.OneofDecl {
		variants[int32(i)] = m.variant(oneof)
	}
	for _, f := range m.Field {
		config, err := p.fieldOf(m, f, defaults.with(option(f.Options, "flags")))
		if err != nil {
			return nil, err
		}
		variant := variants[f.GetOneofIndex()]
		if variant == nil || f.OneofIndex == nil || f.GetProto3Optional() {
			configs = append(configs, config)
			continue
		}
		if len(variant.Fields) == 0 {
			configs = append(configs, variant)
		}
		variant.Fields = append(variant.Fields, config)
	}
	return configs, nil
}

func (p *pool) fieldOf(m messageType, f *descriptorpb.FieldDescriptorProto, flags flags) (*fieldConfig, error) {
	names := slices.Concat(option(f.Options, "column_name"), option(f.Options, "key_column_name"), []string{f.GetName()})
	config := &fieldConfig{
		Name: cmp.Or(names...), Number: protowire.Number(f.GetNumber()), EnumWritingMode: flags.enumMode,
		Repeated: f.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED,
	}
	if config.Repeated && flags.serialization != asYTValues {
		return nil, errs.Generic("Repeated field %q must have flag %q", f.GetName(), asYTValues)
	}
	err := p.setType(config, f, flags)
	if s := scalars[config.ProtoType]; s != nil && s.wire != protowire.BytesType && config.Repeated {
		config.Packed = m.file.GetSyntax() == "proto3"
		if f.Options != nil && f.Options.Packed != nil {
			config.Packed = *f.Options.Packed
		}
	}
	return config, err
}

func (p *pool) setType(config *fieldConfig, f *descriptorpb.FieldDescriptorProto, flags flags) error {
	own := strings.ToLower(strings.TrimPrefix(f.GetType().String(), "TYPE_"))
	isEnumFlag := flags.special == typeEnumInt || flags.special == typeEnumString
	switch {
	case own == "message" && flags.serialization != asBytes:
		return p.setMessage(config, f.GetTypeName(), flags)
	case own == "enum" && (isEnumFlag || flags.special == ""):
		return p.setEnum(config, f.GetTypeName(), flags)
	case flags.special == "":
		config.ProtoType = own
	case own == "bytes" && !isEnumFlag:
		config.ProtoType = flags.special
	default:
		return errs.Generic("Field %q of type %q cannot have flag %s", f.GetName(), own, strings.ToUpper(flags.special))
	}
	return nil
}

func (p *pool) setMessage(config *fieldConfig, name string, of flags) error {
	m, err := p.find(name)
	if err != nil {
		return err
	}
	config.ProtoType = typeStructured
	if of.serialization == asColumns {
		config.ProtoType = typeEmbedded
	}
	defaults := m.defaults()
	if m.Options.GetMapEntry() && of.typedMaps {
		defaults = flags{serialization: asYTValues}
	}
	config.Fields, err = p.fieldsOf(m, defaults)
	return err
}

func (p *pool) setEnum(config *fieldConfig, name string, flags flags) error {
	e := p.enums[name]
	if e == nil {
		return errs.Generic("Enum type %.256q not found in file descriptor set", name)
	}
	config.ProtoType, config.Enumeration = cmp.Or(flags.special, typeEnumInt), name[1:]
	if flags.special == "" && p.EnumsAsStrings {
		config.ProtoType = typeEnumString
	}
	if p.Enumerations[config.Enumeration] != nil {
		return nil
	}
	numbers := map[string]int32{}
	for _, v := range e.Value {
		numbers[v.GetName()] = v.GetNumber()
	}
	p.Enumerations[config.Enumeration] = numbers
	return nil
}
