package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/yt/schema"
)

// Primitives has the types with no parameters, by their names in YQL.
var Primitives = map[string]schema.Type{
	"Bool": schema.TypeBoolean, "Float": schema.TypeFloat32, "Double": schema.TypeFloat64,
	"Int8": schema.TypeInt8, "Int16": schema.TypeInt16, "Int32": schema.TypeInt32, "Int64": schema.TypeInt64,
	"Uint8": schema.TypeUint8, "Uint16": schema.TypeUint16, "Uint32": schema.TypeUint32, "Uint64": schema.TypeUint64,
	"String": schema.TypeBytes, "Utf8": schema.TypeString, "Json": schema.TypeJSON, "Yson": schema.TypeAny,
	"Date": schema.TypeDate, "Datetime": schema.TypeDatetime, "Timestamp": schema.TypeTimestamp, "Interval": schema.TypeInterval,
	"Date32": schema.TypeDate32, "Datetime64": schema.TypeDatetime64, "Timestamp64": schema.TypeTimestamp64,
	"Interval64": schema.TypeInterval64, "Uuid": schema.TypeUUID,
}

var typeSynonyms = map[string]string{
	"tinyint": "Int8", "smallint": "Int16", "int": "Int32", "integer": "Int32", "bigint": "Int64",
	"text": "Utf8", "bytes": "String", "varchar": "String",
}

// MaxDecimalDigits is the greatest precision of a Decimal.
const MaxDecimalDigits = 35

func (p *parser) typeName() schema.ComplexType {
	defer p.descend()()
	t := p.bareType()
	for marks := p.takeAny("?", "??"); marks != ""; marks = p.takeAny("?", "??") {
		for range marks {
			defer p.descend()()
			t = schema.Optional{Item: t}
		}
	}
	return t
}

func (p *parser) bareType() schema.ComplexType {
	pos, name := p.pos(), p.nameOrText()
	key := strings.ToLower(name)
	for known, t := range Primitives {
		if strings.EqualFold(known, name) || typeSynonyms[key] == known {
			return t
		}
	}
	parts := func(count int) []schema.ComplexType {
		p.need("<")
		types := until(p, ">", p.typeName)
		if count > 0 && len(types) != count {
			p.failAt(pos, "%s takes %d types", name, count)
		}
		return types
	}
	switch key {
	case "decimal":
		return p.decimalType(pos)
	case "optional":
		return schema.Optional{Item: parts(1)[0]}
	case "list":
		return schema.List{Item: parts(1)[0]}
	case "set":
		return schema.Dict{Key: parts(1)[0], Value: schema.TypeVoid}
	case "dict":
		types := parts(2)
		return schema.Dict{Key: types[0], Value: types[1]}
	case "tuple":
		var tuple schema.Tuple
		for _, t := range parts(0) {
			tuple.Elements = append(tuple.Elements, schema.TupleElement{Type: t})
		}
		return tuple
	case "struct":
		return p.structType()
	}
	p.unsupported(pos, "The type "+name)
	return nil
}

func (p *parser) decimalType(pos Pos) schema.Decimal {
	p.need("(")
	sizes := until(p, ")", func() int {
		n, err := strconv.Atoi(p.next().value)
		if err != nil {
			return -1
		}
		return n
	})
	if len(sizes) != 2 || sizes[0] < 1 || sizes[0] > MaxDecimalDigits || sizes[1] < 0 || sizes[1] > sizes[0] {
		p.failAt(pos, "Decimal takes a precision from 1 to %d, and a scale no greater", MaxDecimalDigits)
	}
	return schema.Decimal{Precision: sizes[0], Scale: sizes[1]}
}

func (p *parser) structType() schema.Struct {
	p.need("<")
	members := until(p, ">", func() schema.StructMember {
		name := p.next().value
		p.need(":")
		return schema.StructMember{Name: name, Type: p.typeName()}
	})
	slices.SortFunc(members, func(a, b schema.StructMember) int { return strings.Compare(a.Name, b.Name) })
	return schema.Struct{Members: members}
}
