package rpcwire

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
)

// Two bytes of a message can decode to hundreds, so its fields are counted first. A nested message counts as several.
const (
	maxFields     = 1 << 20
	messageWeight = 4
	maxDepth      = 64
)

// Unmarshal decodes a message, which may lack required fields.
func Unmarshal(data []byte, m proto.Message) error {
	shape := m.ProtoReflect().Descriptor()
	if len(data) > maxFields/messageWeight && countFields(data, shape, maxDepth) > maxFields {
		return Malformed("Message %s has over %d fields", shape.Name(), maxFields)
	}
	options := proto.UnmarshalOptions{AllowPartial: true, DiscardUnknown: true, RecursionLimit: maxDepth}
	if err := options.Unmarshal(data, m); err != nil {
		return Malformed("Cannot parse message %s: %w", shape.Name(), err)
	}
	return nil
}

// countFields stops at what is malformed, as the decoder will.
func countFields(data []byte, shape protoreflect.MessageDescriptor, depth int) (count int) {
	for len(data) > 0 && depth > 0 && count <= maxFields {
		number, typ, size := protowire.ConsumeField(data)
		if size < 0 {
			break
		}
		count++
		if field := shape.Fields().ByNumber(number); field != nil && typ == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(data)
			content, _ := protowire.ConsumeBytes(data[tagSize:])
			switch field.Kind() {
			case protoreflect.MessageKind:
				count += messageWeight - 1 + countFields(content, field.Message(), depth-1)
			case protoreflect.StringKind, protoreflect.BytesKind:
			default: // packed numbers
				count += len(content)
			}
		}
		data = data[size:]
	}
	return count
}

// Marshal encodes a message. The result is never nil.
func Marshal(m proto.Message) []byte { return appendMessage([]byte{}, m) }

func appendMessage(dst []byte, m proto.Message) []byte {
	// A message of proto2 can fail only for a missing field, which this does not look for.
	dst, _ = proto.MarshalOptions{AllowPartial: true, Deterministic: true}.MarshalAppend(dst, m)
	return dst
}

func shapeOf(m protoreflect.MessageDescriptor) pb.Shape {
	return proto.GetExtension(m.Options(), pb.E_Shape).(pb.Shape)
}

func formOf(field protoreflect.FieldDescriptor) pb.Form {
	return proto.GetExtension(field.Options(), pb.E_Form).(pb.Form)
}

func isGUID(m protoreflect.MessageDescriptor) bool { return m != nil && m.Name() == "Guid" }

// isInline reports whether the fields of a field's message count as those of its own.
func isInline(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && !field.IsList() && shapeOf(field.Message()) == pb.Shape_INLINE
}

// Keys returns the keys that a message may have as YSON.
func Keys(m protoreflect.MessageDescriptor) (keys []string) {
	for i := range m.Fields().Len() {
		if field := m.Fields().Get(i); isInline(field) {
			keys = append(keys, Keys(field.Message())...)
		} else if formOf(field) != pb.Form_REFUSED {
			keys = append(keys, string(field.Name()))
		}
	}
	return keys
}
