package parquet

import (
	"errors"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// node is a field of a file, with what it takes to assemble its values from those of its leaves.
type node struct {
	field.Field
	def        byte // the definition level from which it is not null
	rep        byte // of a List or Map: the repetition level at which it goes on
	first, end int  // its leaves, by their numbers in the file
	// parts are the members of a Struct, or the one item of a List or Map.
	parts []*node

	// Of a leaf.
	physical format.Type
	bits     int64 // of a value, unless they vary
	// multiplier and divisor bring a count of time to the unit of the type. They are 0 where there is no need.
	multiplier, divisor int64
	calendar            field.Calendar
	ordered             bool // its INT96 bounds are in order of time, which the format does not promise
	exact               bool // a value finer than that unit is an error, and is not rounded down
	interval            bool // it is an INTERVAL

	variant bool // it is a VARIANT, whose members are its binary encoding
}

// appendLeaves appends the leaves beneath n, in the order of the file.
func (n *node) appendLeaves(dst []*node) []*node {
	if !n.Composite() {
		return append(dst, n)
	}
	for _, part := range n.parts {
		dst = part.appendLeaves(dst)
	}
	return dst
}

// describe returns the field of n, with the types that its leaves have.
func (n *node) describe() field.Field {
	f, parts := n.Field, n.parts
	if f.Type == field.Map {
		parts = parts[0].parts
	}
	f.Parts = nil
	for _, part := range parts {
		f.Parts = append(f.Parts, part.describe())
	}
	return f
}

// element is an entry of the footer's schema, with its children.
type element struct {
	*format.SchemaElement
	children []element
}

func (e element) repeated() bool { return e.RepetitionType.V == format.Repeated }

func (e element) annotated(converted ...deprecated.ConvertedType) bool {
	for _, c := range converted {
		if e.ConvertedType.Valid && e.ConvertedType.V == c {
			return true
		}
	}
	return false
}

// nest makes a tree of the first element and its descendants, and returns the elements after them.
func nest(flat []format.SchemaElement, depth int) (e element, rest []format.SchemaElement, err error) {
	if len(flat) == 0 || depth > 2*field.MaxDepth {
		return e, nil, errors.New("the schema of the Parquet file is cut short or nested too deeply")
	}
	e, rest = element{SchemaElement: &flat[0]}, flat[1:]
	for range e.NumChildren.V {
		var child element
		if child, rest, err = nest(rest, depth+1); err != nil {
			return e, nil, err
		}
		e.children = append(e.children, child)
	}
	return e, rest, nil
}

// schemaParser numbers the leaves as it meets them, and keeps the first error.
type schemaParser struct {
	leaves int
	err    error
}

func parseSchema(flat []format.SchemaElement) ([]*node, error) {
	root, _, err := nest(flat, 0)
	if err != nil {
		return nil, err
	}
	var p schemaParser
	columns := p.group(root, &node{}).parts
	return columns, p.err
}

// field parses an element whose parent has the given levels.
func (p *schemaParser) field(e element, def, rep byte) *node {
	if e.repeated() { // outside a LIST it is a list of its own
		return p.list(e, field.List, def, rep, func() *node { return p.value(e, def+1, rep+1) })
	}
	optional := e.RepetitionType.V == format.Optional
	if optional {
		def++
	}
	n := p.value(e, def, rep)
	n.Nullable = optional
	return n
}

// value parses an element whose own repetition is already counted in the levels.
func (p *schemaParser) value(e element, def, rep byte) *node {
	n := &node{Field: field.Field{Name: e.Name, ID: int(e.FieldID)}, def: def, rep: rep, first: p.leaves}
	if len(e.children) == 0 {
		p.leaves++
		n.end, n.physical = p.leaves, e.Type.V
		if err := n.setPrimitive(e); err != nil && p.err == nil {
			p.err = fmt.Errorf("column %.64q: %w", e.Name, err)
		}
		return n
	}
	_, n.variant = e.LogicalType.Value.(*format.VariantType)
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	isList, isMap = isList || e.annotated(deprecated.List), isMap || e.annotated(deprecated.Map, deprecated.MapKeyValue)
	inner := e.children[0]
	switch {
	case len(e.children) != 1 || !inner.repeated() || !isList && !isMap:
		return p.group(e, n)
	case isMap && len(inner.children) == 2:
		return p.list(e, field.Map, def, rep, func() *node { return p.group(inner, &node{def: def + 1, rep: rep + 1, first: p.leaves}) })
	case len(inner.children) == 1 && !inner.children[0].repeated() && inner.Name != "array" && inner.Name != e.Name+"_tuple":
		return p.list(e, field.List, def, rep, func() *node { return p.field(inner.children[0], def+1, rep+1) })
	}
	// Older writers repeat the element itself.
	return p.list(e, field.List, def, rep, func() *node { return p.value(inner, def+1, rep+1) })
}

func (p *schemaParser) group(e element, n *node) *node {
	n.Type = field.Struct
	seen := make(map[string]bool, len(e.children))
	for _, child := range e.children {
		if seen[child.Name] && p.err == nil {
			p.err = fmt.Errorf("the Parquet file has two fields named %.64q", child.Name)
		}
		seen[child.Name] = true
		member := p.field(child, n.def, n.rep)
		n.parts = append(n.parts, member)
	}
	n.end = p.leaves
	return n
}

func (p *schemaParser) list(e element, typ schema.Type, def, rep byte, parseItem func() *node) *node {
	item := parseItem()
	n := &node{def: def, rep: rep + 1, first: item.first, end: item.end, parts: []*node{item}}
	n.Field = field.Field{Name: e.Name, ID: int(e.FieldID), Type: typ}
	return n
}

var (
	physicalTypes = map[format.Type]schema.Type{
		format.Boolean: schema.TypeBoolean, format.Int32: schema.TypeInt32, format.Int64: schema.TypeInt64,
		format.Int96: schema.TypeTimestamp64, format.Float: schema.TypeFloat32, format.Double: schema.TypeFloat64,
		format.ByteArray: schema.TypeBytes, format.FixedLenByteArray: schema.TypeBytes,
	}
	physicalBits = map[format.Type]int64{
		format.Boolean: 1, format.Int32: 32, format.Int64: 64, format.Int96: 96, format.Float: 32, format.Double: 64,
	}
	convertedTypes = map[deprecated.ConvertedType]schema.Type{
		deprecated.UTF8: schema.TypeString, deprecated.Enum: schema.TypeString, deprecated.Json: schema.TypeJSON,
		deprecated.Decimal: field.Decimal, deprecated.Date: schema.TypeDate32,
		deprecated.Int8: schema.TypeInt8, deprecated.Int16: schema.TypeInt16,
		deprecated.Uint8: schema.TypeUint8, deprecated.Uint16: schema.TypeUint16,
		deprecated.Uint32: schema.TypeUint32, deprecated.Uint64: schema.TypeUint64,
	}
)

// setPrimitive gives a leaf its type. Old writers have only the converted type.
func (n *node) setPrimitive(e element) error {
	if !e.Type.Valid {
		return errors.New("it is a group with no members")
	}
	n.Type, n.bits = physicalTypes[e.Type.V], physicalBits[e.Type.V]
	if e.Type.V == format.FixedLenByteArray {
		n.bits = 8 * int64(e.TypeLength.V)
	}
	if n.bits <= 0 && e.Type.V != format.ByteArray {
		return fmt.Errorf("physical type %d is unknown or has no length", e.Type.V)
	}
	plain := n.Kind()
	if t, ok := convertedTypes[e.ConvertedType.V]; ok && e.ConvertedType.Valid {
		n.Type = t
	}
	switch {
	case e.annotated(deprecated.Decimal):
		n.Precision, n.Scale = int(e.Precision.V), int(e.Scale.V)
	case e.annotated(deprecated.TimestampMillis):
		n.setTime(schema.TypeTimestamp64, time.Millisecond)
	case e.annotated(deprecated.TimestampMicros):
		n.setTime(schema.TypeTimestamp64, time.Microsecond)
	case e.annotated(deprecated.TimeMillis):
		n.setTime(field.Time, time.Millisecond)
	case e.annotated(deprecated.TimeMicros):
		n.setTime(field.Time, time.Microsecond)
	}
	n.setLogical(e.LogicalType.Value)
	_, half := e.LogicalType.Value.(*format.Float16Type)
	fixed := e.Type.V == format.FixedLenByteArray
	switch {
	case half && fixed && n.bits == 16:
		n.Type = schema.TypeFloat32
	case e.annotated(deprecated.Interval) && fixed && n.bits == 96:
		n.Type, n.interval = schema.TypeInterval64, true
	case n.Type == field.Decimal && (n.Precision < 1 || n.Precision > field.MaxPrecision || n.Scale < 0 || n.Scale > n.Precision):
		return fmt.Errorf("%v is not a valid type", &n.Field)
	case n.Type != field.Decimal && n.Type != schema.TypeNull && n.Kind() != plain && (n.Kind() != row.KindUint64 || plain != row.KindInt64),
		n.Type == field.Decimal && plain != row.KindString && e.Type.V != format.Int32 && e.Type.V != format.Int64,
		n.Type == field.UUID && n.bits != 128:
		return fmt.Errorf("%v cannot be stored as %v", &n.Field, e.Type.V)
	}
	return nil
}

func (n *node) setLogical(logical format.LogicalTypeValue) {
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType:
		n.Type = schema.TypeString
	case *format.JsonType:
		n.Type = schema.TypeJSON
	case *format.UUIDType:
		n.Type = field.UUID
	case *format.NullType:
		n.Type = schema.TypeNull
	case *format.DateType:
		n.Type = schema.TypeDate32
	case *format.DecimalType:
		n.Type, n.Precision, n.Scale = field.Decimal, int(t.Precision), int(t.Scale)
	case *format.TimestampType:
		n.setTime(schema.TypeTimestamp64, lengthOf(t.Unit))
	case *format.TimeType:
		n.setTime(field.Time, lengthOf(t.Unit))
	case *format.IntType:
		n.Type = schema.Type(fmt.Sprint("int", t.BitWidth))
		if !t.IsSigned {
			n.Type = "u" + n.Type
		}
	}
}

// setTime gives a leaf that counts in unit a type of time.
func (n *node) setTime(t schema.Type, unit time.Duration) {
	n.Type, n.multiplier, n.divisor = t, 0, 0
	target := time.Microsecond
	if t == field.Time {
		target = time.Nanosecond
	}
	if unit > target {
		n.multiplier = int64(unit / target)
	} else if unit < target {
		n.divisor = int64(target / unit)
	}
}

func lengthOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.NanoSeconds:
		return time.Nanosecond
	}
	return time.Microsecond
}
