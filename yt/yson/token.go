package yson

// Event is the kind of a token.
type Event int

// The kinds of token.
const (
	EventBeginList Event = iota
	EventEndList
	EventBeginAttrs
	EventEndAttrs
	EventBeginMap
	EventEndMap
	EventKey
	EventLiteral
	EventEOF
)

var eventNames = [...]string{
	"list", "end of list", "attributes", "end of attributes", "map", "end of map",
	"key", "literal", "end of stream",
}

// String names the token for a message.
func (e Event) String() string {
	if e < 0 || int(e) >= len(eventNames) {
		return "unknown event"
	}
	return eventNames[e]
}

// nesting returns how the token changes the depth.
func (e Event) nesting() int {
	switch e {
	case EventBeginList, EventBeginAttrs, EventBeginMap:
		return 1
	case EventEndList, EventEndAttrs, EventEndMap:
		return -1
	}
	return 0
}

func (e Event) opensNode() bool { return e == EventLiteral || e.nesting() > 0 }

// Type is the type of a literal.
type Type int

// The types of literal.
const (
	TypeEntity Type = iota
	TypeBool
	TypeString
	TypeInt64
	TypeUint64
	TypeFloat64
)

var typeNames = [...]string{"entity", "boolean", "string", "int64", "uint64", "double"}

// String gives the name that a cluster uses.
func (t Type) String() string {
	if t < 0 || int(t) >= len(typeNames) {
		return "unknown type"
	}
	return typeNames[t]
}
