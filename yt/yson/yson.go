package yson

import (
	"fmt"
	"reflect"
)

// MaxDepth is how deep lists, maps and attributes may nest, in reading and in writing.
const MaxDepth = 256

// Format is one of the forms of YSON.
type Format int

// The forms of YSON.
const (
	FormatBinary Format = iota
	FormatText
	FormatPretty
)

// StreamKind says what a stream holds.
type StreamKind int

// The kinds of stream.
const (
	StreamNode         StreamKind = iota // one node
	StreamListFragment                   // a;b;
	StreamMapFragment                    // k=a;l=b;
)

// Marshaler is a type that encodes itself as one node, in any format.
type Marshaler interface {
	MarshalYSON() ([]byte, error)
}

// Unmarshaler is a type that decodes itself from one node. It must copy the bytes to keep them.
type Unmarshaler interface {
	UnmarshalYSON([]byte) error
}

// StreamMarshaler is a type that writes itself as exactly one node.
type StreamMarshaler interface {
	MarshalYSON(*Writer) error
}

// StreamUnmarshaler is a type that reads itself from exactly one node.
type StreamUnmarshaler interface {
	UnmarshalYSON(*Reader) error
}

// RawValue is one encoded node with its attributes. Decoding keeps the input's bytes; encoding
// checks them and converts them to the output's format. An empty RawValue encodes as the entity.
type RawValue []byte

// ValueWithAttrs is a node with attributes.
type ValueWithAttrs struct {
	Attrs map[string]any `yson:",attrs"`
	Value any            `yson:",value"`
}

// ValueOf returns v without its attributes.
func ValueOf(v any) any {
	if node, ok := v.(*ValueWithAttrs); ok && node != nil {
		return node.Value
	}
	return v
}

// AttrsOf returns the attributes of v, or nil if it has none.
func AttrsOf(v any) map[string]any {
	if node, ok := v.(*ValueWithAttrs); ok && node != nil {
		return node.Attrs
	}
	return nil
}

// SyntaxError reports input that is not YSON, or is past a limit.
type SyntaxError struct {
	Message string
	Offset  int64 // of the offending token, in bytes from the start of the input
}

// Error implements the error interface.
func (e *SyntaxError) Error() string {
	return fmt.Sprintf("yson: %s at offset %d", e.Message, e.Offset)
}

// TypeError reports a node that does not fit the Go value it is decoded into.
type TypeError struct {
	UserType reflect.Type
	YSONType string // the node's type, and its value if that overflows
	Field    string // the keys of the struct fields that lead to the node, joined by slashes
	Offset   int64
}

// Error implements the error interface.
func (e *TypeError) Error() string {
	field := ""
	if e.Field != "" {
		field = fmt.Sprintf(" in field %q", e.Field)
	}
	return fmt.Sprintf("yson: cannot unmarshal %s into %s%s at offset %d", e.YSONType, e.UserType, field, e.Offset)
}

// UnsupportedTypeError reports a Go type that has no YSON form, such as a channel.
type UnsupportedTypeError struct {
	UserType reflect.Type
}

// Error implements the error interface.
func (e *UnsupportedTypeError) Error() string {
	return fmt.Sprintf("yson: unsupported type %v", e.UserType)
}
