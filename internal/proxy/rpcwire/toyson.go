package rpcwire

import (
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
)

// ToYSON decodes a message into one node, as the options of wire.proto describe.
func ToYSON(shape protoreflect.MessageDescriptor, data []byte) (yson.RawValue, error) {
	m := dynamicpb.NewMessage(shape)
	if err := Unmarshal(data, m); err != nil {
		return nil, err
	}
	w := yson.NewWriterFormat(nil, yson.FormatBinary)
	err := writeMessage(w, m)
	return w.Buffer(), err
}

func writeMessage(w *yson.Writer, m protoreflect.Message) error {
	switch shape := m.Descriptor(); {
	case isGUID(shape):
		w.String(guidOf(m).String())
		return nil
	case shapeOf(shape) == pb.Shape_BARE:
		return writeField(w, m, shape.Fields().Get(0))
	}
	w.BeginMap()
	defer w.EndMap()
	return writeKeys(w, m)
}

func guidOf(m protoreflect.Message) guid.GUID {
	fields := m.Descriptor().Fields()
	return guid.FromHalves(m.Get(fields.Get(1)).Uint(), m.Get(fields.Get(0)).Uint())
}

func writeKeys(w *yson.Writer, m protoreflect.Message) error {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if !isGiven(m, field) {
			continue
		}
		if formOf(field) == pb.Form_REFUSED {
			if field.HasDefault() && m.Get(field).Equal(field.Default()) {
				continue
			}
			return Unsupported(string(field.Name()))
		}
		if isInline(field) {
			if err := writeKeys(w, m.Get(field).Message()); err != nil {
				return err
			}
			continue
		}
		w.MapKeyString(string(field.Name()))
		if err := writeField(w, m, field); err != nil {
			return errs.BadParameter(string(field.Name()), err)
		}
	}
	return nil
}

// Unsupported refuses a field that can change a result, and that no command takes.
func Unsupported(field string) error {
	return errs.Generic("miniyt does not support the parameter %q", field)
}

func isGiven(m protoreflect.Message, field protoreflect.FieldDescriptor) bool {
	if !m.Has(field) {
		return field.HasDefault()
	}
	if isGUID(field.Message()) && !field.IsList() && formOf(field) != pb.Form_ANY_ID {
		return !guidOf(m.Get(field).Message()).IsZero()
	}
	return true
}

func writeField(w *yson.Writer, m protoreflect.Message, field protoreflect.FieldDescriptor) error {
	if !field.IsList() {
		return writeValue(w, field, m.Get(field))
	}
	list := m.Get(field).List()
	if formOf(field) == pb.Form_ENTRIES {
		return writeEntries(w, list, field.Message().Fields())
	}
	w.BeginList()
	defer w.EndList()
	for i := range list.Len() {
		if err := writeValue(w, field, list.Get(i)); err != nil {
			return err
		}
	}
	return nil
}

func writeEntries(w *yson.Writer, entries protoreflect.List, fields protoreflect.FieldDescriptors) error {
	w.BeginMap()
	defer w.EndMap()
	keyField, valueField := fields.Get(0), fields.Get(1)
	for i := range entries.Len() {
		entry := entries.Get(i).Message()
		key, err := textOf(keyField, entry.Get(keyField))
		if err != nil {
			return err
		}
		w.MapKeyString(key)
		if err := writeField(w, entry, valueField); err != nil {
			return err
		}
	}
	return nil
}

func writeValue(w *yson.Writer, field protoreflect.FieldDescriptor, v protoreflect.Value) error {
	switch formOf(field) {
	case pb.Form_YSON:
		w.RawNode(v.Bytes())
		return w.Err()
	case pb.Form_DURATION:
		writeMilliseconds(w, v.Int())
		return nil
	case pb.Form_TIME:
		const lastMicrosecond = 253402300799_999999 // of the year 9999; clients send more for "never"
		w.Any(yson.Time(time.UnixMicro(int64(min(v.Uint(), lastMicrosecond)))))
		return w.Err()
	}
	switch field.Kind() {
	case protoreflect.MessageKind:
		return writeMessage(w, v.Message())
	case protoreflect.EnumKind, protoreflect.StringKind:
		text, err := textOf(field, v)
		w.String(text)
		return err
	case protoreflect.Uint64Kind:
		// Commands take counts as signed, and clients send the greatest number for "no limit".
		w.Uint64(min(v.Uint(), math.MaxInt64))
	default:
		w.Any(v.Interface())
	}
	return w.Err()
}

func writeMilliseconds(w *yson.Writer, microseconds int64) {
	if microseconds%1000 == 0 {
		w.Int64(microseconds / 1000)
	} else {
		w.Float64(float64(microseconds) / 1000)
	}
}

func textOf(field protoreflect.FieldDescriptor, v protoreflect.Value) (string, error) {
	if field.Enum() == nil {
		return v.String(), nil
	}
	value := field.Enum().Values().ByNumber(v.Enum())
	if value == nil {
		return "", fmt.Errorf("miniyt does not support the value %d", v.Enum())
	}
	return string(value.Name()), nil
}
