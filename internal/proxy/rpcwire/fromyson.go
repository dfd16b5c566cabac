package rpcwire

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// FromYSON is the inverse of [ToYSON]. It drops the keys that the message has no field for, and gives
// a required field that the node lacks its zero value, since Java and Go refuse a message without it.
func FromYSON(shape protoreflect.MessageDescriptor, node yson.RawValue) (proto.Message, error) {
	m := dynamicpb.NewMessage(shape)
	return m, readMessage(m, node)
}

// FromValue is [FromYSON] for the node that a Go value marshals as.
func FromValue(shape protoreflect.MessageDescriptor, value any) (proto.Message, error) {
	node, err := yson.MarshalFormat(value, yson.FormatBinary)
	if err != nil {
		return nil, err
	}
	return FromYSON(shape, node)
}

func isAbsent(node yson.RawValue) bool { return len(node) == 0 || string(node) == "#" }

// decode gives the zero value for a node that is absent.
func decode[T any](node yson.RawValue) (value T, err error) {
	if !isAbsent(node) {
		err = yson.Unmarshal(node, &value)
	}
	return value, err
}

func readMessage(m protoreflect.Message, node yson.RawValue) error {
	fields := m.Descriptor().Fields()
	switch shape := m.Descriptor(); {
	case isGUID(shape):
		id, err := decode[guid.GUID](node)
		high, low := id.Halves()
		m.Set(fields.Get(0), protoreflect.ValueOfUint64(low))
		m.Set(fields.Get(1), protoreflect.ValueOfUint64(high))
		return err
	case shapeOf(shape) == pb.Shape_BARE:
		return readField(m, fields.Get(0), node)
	case fields.Len() == 0:
		return nil
	}
	keys, err := decode[map[string]yson.RawValue](node)
	if err != nil {
		return err
	}
	return readKeys(m, keys)
}

func readKeys(m protoreflect.Message, keys map[string]yson.RawValue) (err error) {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if isInline(field) {
			err = readKeys(m.Mutable(field).Message(), keys)
		} else {
			err = readField(m, field, keys[string(field.Name())])
		}
		if err != nil {
			return fmt.Errorf("/%s: %w", field.Name(), err)
		}
	}
	return nil
}

func readField(m protoreflect.Message, field protoreflect.FieldDescriptor, node yson.RawValue) error {
	if isAbsent(node) && field.Cardinality() != protoreflect.Required {
		return nil
	}
	if !field.IsList() {
		v, err := readValue(field, node)
		if err == nil {
			m.Set(field, v)
		}
		return err
	}
	list := m.Mutable(field).List()
	if formOf(field) == pb.Form_ENTRIES {
		return readEntries(list, field.Message().Fields(), node)
	}
	items, err := decode[[]yson.RawValue](node)
	if err != nil {
		return err
	}
	for _, item := range items {
		v, err := readValue(field, item)
		if err != nil {
			return err
		}
		list.Append(v)
	}
	return nil
}

func readEntries(list protoreflect.List, fields protoreflect.FieldDescriptors, node yson.RawValue) error {
	entries, err := decode[map[string]yson.RawValue](node)
	if err != nil {
		return err
	}
	for _, text := range slices.Sorted(maps.Keys(entries)) {
		key, err := valueOfText(fields.Get(0), text)
		if err != nil {
			return err
		}
		entry := list.AppendMutable().Message()
		entry.Set(fields.Get(0), key)
		if err := readField(entry, fields.Get(1), entries[text]); err != nil {
			return err
		}
	}
	return nil
}

func readValue(field protoreflect.FieldDescriptor, node yson.RawValue) (protoreflect.Value, error) {
	switch formOf(field) {
	case pb.Form_YSON:
		if len(node) == 0 {
			node = yson.RawValue("#")
		}
		return protoreflect.ValueOfBytes(node), nil
	case pb.Form_PATH:
		path, err := decode[ypath.Rich](node)
		return protoreflect.ValueOfString(path.String()), err
	case pb.Form_DURATION:
		d, err := decode[yson.Duration](node)
		return protoreflect.ValueOfInt64(time.Duration(d).Microseconds()), err
	case pb.Form_TIME:
		t, err := decode[yson.Time](node)
		return protoreflect.ValueOfUint64(uint64(max(time.Time(t).UnixMicro(), 0))), err
	case pb.Form_SCHEMA:
		s, err := decode[schema.Schema](node)
		return protoreflect.ValueOfBytes(Marshal(TableSchema(&s))), err
	}
	return readPlain(field, node)
}

func readPlain(field protoreflect.FieldDescriptor, node yson.RawValue) (protoreflect.Value, error) {
	switch field.Kind() {
	case protoreflect.MessageKind:
		m := dynamicpb.NewMessage(field.Message())
		return protoreflect.ValueOfMessage(m), readMessage(m, node)
	case protoreflect.EnumKind, protoreflect.StringKind:
		text, err := decode[string](node)
		if err != nil {
			return protoreflect.Value{}, err
		}
		return valueOfText(field, text)
	case protoreflect.BoolKind:
		return scalar[bool](node)
	case protoreflect.Int32Kind:
		return scalar[int32](node)
	case protoreflect.Int64Kind:
		return scalar[int64](node)
	case protoreflect.Uint32Kind:
		return scalar[uint32](node)
	case protoreflect.Uint64Kind:
		return scalar[uint64](node)
	case protoreflect.DoubleKind:
		return scalar[float64](node)
	default:
		return scalar[[]byte](node)
	}
}

func scalar[T any](node yson.RawValue) (protoreflect.Value, error) {
	value, err := decode[T](node)
	return protoreflect.ValueOf(value), err
}

// valueOfText takes no text for an enum's default.
func valueOfText(field protoreflect.FieldDescriptor, text string) (protoreflect.Value, error) {
	switch {
	case field.Enum() == nil:
		return protoreflect.ValueOfString(text), nil
	case text == "":
		return field.Default(), nil
	}
	value := field.Enum().Values().ByName(protoreflect.Name(text))
	if value == nil {
		return protoreflect.Value{}, fmt.Errorf("the protocol has no number for %.64q", text)
	}
	return protoreflect.ValueOfEnum(value.Number()), nil
}
