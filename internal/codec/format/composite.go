package format

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// scalarType returns the [typecheck.ValueType] of t, and whether that is a primitive or a decimal.
func scalarType(t schema.ComplexType) (schema.ComplexType, bool) {
	switch t = typecheck.ValueType(t); t.(type) {
	case schema.Type, schema.Decimal:
		return t, true
	}
	return t, false
}

// pairOf returns the type of a dict's items.
func pairOf(t schema.Dict) schema.Tuple {
	return schema.Tuple{Elements: []schema.TupleElement{{Type: t.Key}, {Type: t.Value}}}
}

func partsOf(t schema.ComplexType) []schema.ComplexType {
	types, _ := typecheck.Parts(t)
	return types
}

// cursor walks a stored value whose type is known. After the first error it finds nothing more.
type cursor struct {
	in      *yson.Reader
	scratch *yson.Writer
	err     error
}

func (c *cursor) reset(v row.Value) {
	if c.in == nil {
		c.in, c.scratch = yson.NewReaderFromBytes(nil), yson.NewWriterFormat(nil, yson.FormatBinary)
	}
	node := v.YSON()
	c.err = nil
	if v.Kind() != row.KindAny {
		c.scratch.Reset()
		c.err = v.MarshalYSON(c.scratch)
		node = c.scratch.Buffer()
	}
	c.in.Reset(node)
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *cursor) next() yson.Event {
	if c.err != nil {
		return yson.EventEOF
	}
	event, err := c.in.Next(false)
	c.fail(err)
	return event
}

func (c *cursor) expect(want yson.Event) bool {
	if got := c.next(); got != want {
		c.fail(Unrepresentable("Value does not match its type: expected %s, got %s", want, got))
	}
	return c.err == nil
}

func (c *cursor) beginList() { c.expect(yson.EventBeginList) }
func (c *cursor) endList()   { c.expect(yson.EventEndList) }

// more reports whether the open list has another item.
func (c *cursor) more() bool {
	event := c.next()
	c.in.Undo(event)
	return event != yson.EventEndList && event != yson.EventEOF
}

// null reads the next value if it is null.
func (c *cursor) null() bool {
	event := c.next()
	if event == yson.EventLiteral && c.in.Type() == yson.TypeEntity {
		return true
	}
	c.in.Undo(event)
	return false
}

func (c *cursor) scalar() row.Value {
	if !c.expect(yson.EventLiteral) {
		return row.Value{}
	}
	return row.Literal(c.in)
}

func (c *cursor) raw() []byte {
	node, err := c.in.NextRawValue()
	c.fail(err)
	return node
}

// variant opens a variant of n alternatives, and returns which one follows.
func (c *cursor) variant(n int) (int, bool) {
	c.beginList()
	index := c.scalar()
	if index.Kind() != row.KindInt64 || index.Uint64() >= uint64(n) {
		c.fail(Unrepresentable("Variant has no such alternative"))
	}
	return int(index.Int64()), c.err == nil
}
