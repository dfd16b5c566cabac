package typecheck

import (
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

type sort uint8

const (
	sortScalar sort = iota // a primitive or a decimal
	sortOptional
	sortList
	sortStruct
	sortTuple
	sortVariant
	sortDict
)

// node is a compiled type. Tags are gone, since they do not change values.
type node struct {
	primitive
	logical  schema.ComplexType
	sort     sort
	simple   schema.Type    // of a primitive
	decimal  schema.Decimal // of a decimal, whose precision is never 0
	nullable bool
	plain    bool // any value of the kind and in the range is valid and stored as it is
	parts    []*node
	names    []string // of the parts of a struct or a named variant
}

func compileType(t schema.ComplexType) *node {
	t = schema.Untagged(t)
	n := &node{logical: t, nullable: schema.Nullable(t), primitive: primitive{kind: row.KindAny}}
	switch t := t.(type) {
	case schema.Type:
		n.simple = t
		n.primitive, _ = describe(t)
		n.plain = n.kind.Fixed() && t != schema.TypeFloat32 || t == schema.TypeBytes
		if t == schema.TypeBytes {
			n.span = math.MaxUint64
		}
	case schema.Decimal:
		n.decimal, n.kind = t, row.KindString
	case schema.Optional:
		n.sort = sortOptional
	case schema.List:
		n.sort = sortList
	case schema.Struct:
		n.sort = sortStruct
	case schema.Tuple:
		n.sort = sortTuple
	case schema.Variant:
		n.sort = sortVariant
	case schema.Dict:
		n.sort = sortDict
	}
	var inner []schema.ComplexType
	inner, n.names = Parts(t)
	for _, part := range inner {
		n.parts = append(n.parts, compileType(part))
	}
	return n
}

// isText reports whether the options spell this scalar as text.
func (n *node) isText(o *Options) bool {
	switch n.simple {
	case schema.TypeDate, schema.TypeDatetime, schema.TypeTimestamp:
		return o.TimeMode == Text
	case schema.TypeUUID:
		return o.UUIDMode == TextYT || o.UUIDMode == TextYQL
	}
	return n.decimal.Precision > 0 && o.DecimalMode == Text
}

// isMap reports whether the options spell this dict as a map.
func (n *node) isMap(o *Options) bool {
	return n.sort == sortDict && o.StringKeyedDictMode == Named &&
		(n.parts[0].simple == schema.TypeBytes || n.parts[0].simple == schema.TypeString)
}

// respelled reports whether the options spell any value of this type other than as it is stored.
func (n *node) respelled(o *Options) bool {
	if n.sort == sortScalar {
		return n.isText(o)
	}
	return (n.sort == sortStruct || n.names != nil) && o.ComplexTypeMode != Positional || n.isMap(o) ||
		slices.ContainsFunc(n.parts, func(part *node) bool { return part.respelled(o) })
}

// readScalar validates a scalar that is spelled as the options say, and returns its stored form.
func (n *node) readScalar(v row.Value, o *Options) (_ row.Value, err error) {
	if v.Kind() == row.KindString && n.isText(o) {
		switch {
		case n.decimal.Precision > 0:
			v, err = ParseDecimal(v.Bytes(), n.decimal)
		case n.simple == schema.TypeUUID:
			v, err = parseUUID(v.Bytes(), o.UUIDMode)
		default:
			v, err = parseTime(v.Bytes(), n.simple)
		}
	}
	switch {
	case err != nil:
		return v, err
	case v.Kind() != n.kind:
		return v, violation("Invalid type, expected type %q but got %q", n.kind, v.Kind())
	case n.decimal.Precision > 0:
		return v, checkDecimal(v.Bytes(), n.decimal)
	}
	return v, checkContent(n.simple, n.primitive, v)
}

// writeScalar spells a stored scalar as the options say.
func (n *node) writeScalar(v row.Value, o *Options) row.Value {
	switch {
	case !n.isText(o) || v.Kind() != n.kind:
		return v
	case n.decimal.Precision > 0:
		return row.String(decimal.StoredText(v.Bytes(), n.decimal.Scale))
	case n.simple == schema.TypeUUID:
		return row.String(uuidText(v.Bytes(), o.UUIDMode))
	}
	return row.String(timeText(v.Int64(), n.simple))
}
