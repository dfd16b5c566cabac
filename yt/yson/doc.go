// Package yson reads and writes YSON, the data format of YTsaurus, in its text, pretty and binary
// forms. One parser reads all three.
//
// [Marshal] and [Unmarshal] convert Go values. [Writer] and [Reader] work token by token, on a
// single node or on a fragment: a list or map without its brackets.
//
// # Go values
//
// Signed integers are int64, unsigned ones uint64, floats double, string and []byte a string, other
// slices and arrays a list, maps and structs a map. A nil pointer or interface is the entity, #.
// Map keys are strings, integers, or text or binary marshalers, and are written in sorted order.
// A type overrides all this with, in order of precedence, [Marshaler], [StreamMarshaler],
// [encoding.TextMarshaler] or [encoding.BinaryMarshaler], and their inverses.
//
// Decoding into an empty interface gives int64, uint64, float64, bool, string, nil, []any,
// map[string]any, or *[ValueWithAttrs] for a node with attributes. Integers convert to any numeric
// type that holds them. The entity makes a pointer nil and a string empty, leaves a slice, map or
// struct alone, and is an error for a number or bool. Unknown keys, and attributes that the target
// has no place for, are dropped.
//
// # Struct tags
//
// A tag is `yson:"name,option,..."`. The name defaults to the field's, and matching is
// case-sensitive. The tag "-" skips the field. The options are:
//
//	omitempty  leave out false, 0, nil, and an empty string, slice or map
//	omitzero   leave out the type's zero value, that of a struct or array too
//	attr       the field is an attribute of the node
//	attrs      the field is a map of all attributes; unused if any field has attr
//	value      the field is the node's whole value; only attributes count beside it
//	key        a key column for schema inference; nothing here
//
// An embedded struct with no tag is flattened. The shallower of two equal names wins, and a tie
// drops both.
//
// # Limits
//
// A repeated map key is refused, and so is nesting deeper than [MaxDepth].
package yson
