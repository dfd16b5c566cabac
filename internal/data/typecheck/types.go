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

// unwrap strips tags and optionals from t, and counts the optionals.
func unwrap(t schema.ComplexType) (item schema.ComplexType, optionals int) {
	for {
		optional, ok := schema.Untagged(t).(schema.Optional)
		if !ok {
			return schema.Untagged(t), optionals
		}
		t = optional.Item
		optionals++
	}
}

// Parts returns the types directly inside t, and their names if they have any.
func Parts(t schema.ComplexType) (types []schema.ComplexType, names []string) {
	var members []schema.StructMember
	var elements []schema.TupleElement
	switch t := t.(type) {
	case schema.Optional:
		types = append(types, t.Item)
	case schema.List:
		types = append(types, t.Item)
	case schema.Tagged:
		types = append(types, t.Item)
	case schema.Dict:
		types = append(types, t.Key, t.Value)
	case schema.Struct:
		members = t.Members
	case schema.Tuple:
		elements = t.Elements
	case schema.Variant:
		members, elements = t.Members, t.Elements
	}
	for _, m := range members {
		types, names = append(types, m.Type), append(names, m.Name)
	}
	for _, e := range elements {
		types = append(types, e.Type)
	}
	return types, names
}

// The tags of the column types that stand for SQL's TIMESTAMPTZ, TIME and intervals with months.
const (
	TagTimestampTZ = "timestamptz"
	TagTime        = "time"
	TagInterval    = "interval"
)

// TagOf returns the outermost tag among the tags and optionals around a type, or "".
func TagOf(t schema.ComplexType) string {
	switch t := t.(type) {
	case schema.Tagged:
		return t.Tag
	case schema.Optional:
		return TagOf(t.Item)
	}
	return ""
}
