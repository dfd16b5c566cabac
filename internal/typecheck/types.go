package typecheck

import "github.com/miniyt/miniyt/yt/schema"

// ValueType returns t without its tags, and without the optional that only lets a value be null. An
// optional of what is itself nullable stays, since its values are lists.
func ValueType(t schema.ComplexType) schema.ComplexType {
	t = schema.Untagged(t)
	if optional, ok := t.(schema.Optional); ok && !schema.Nullable(optional.Item) {
		return schema.Untagged(optional.Item)
	}
	return t
}

// OrNull returns t if it takes null, and else its optional.
func OrNull(t schema.ComplexType) schema.ComplexType {
	if schema.Nullable(t) {
		return t
	}
	return schema.Optional{Item: t}
}
