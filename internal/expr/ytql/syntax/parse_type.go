package syntax

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// simpleTypes has the types that take no arguments, by their names in lower case.
var simpleTypes = map[string]schema.Type{
	"int8": schema.TypeInt8, "int16": schema.TypeInt16, "int32": schema.TypeInt32, "int64": schema.TypeInt64,
	"uint8": schema.TypeUint8, "uint16": schema.TypeUint16, "uint32": schema.TypeUint32, "uint64": schema.TypeUint64,
	"float": schema.TypeFloat32, "double": schema.TypeFloat64, "bool": schema.TypeBoolean,
	"string": schema.TypeBytes, "utf8": schema.TypeString, "json": schema.TypeJSON, "uuid": schema.TypeUUID, "yson": schema.TypeAny,
	"date": schema.TypeDate, "datetime": schema.TypeDatetime, "timestamp": schema.TypeTimestamp, "interval": schema.TypeInterval,
	"date32": schema.TypeDate32, "datetime64": schema.TypeDatetime64,
	"timestamp64": schema.TypeTimestamp64, "interval64": schema.TypeInterval64,
}

// ParseType parses the type of a CAST, such as Struct<id:Int64, tags:List<String?>>. The limits are those of a query.
func ParseType(text string) (schema.ComplexType, error) {
	return parse(text, Options{ofType: true}, (*parser).complexType)
}

func (p *parser) complexType() schema.ComplexType {
	p.enter()
	defer p.leave()
	t := p.namedType()
	for marks := 0; p.accept("?"); marks++ {
		if marks == MaxDepth {
			p.tooDeep()
		}
		t = schema.Optional{Item: t}
	}
	return t
}

func (p *parser) namedType() schema.ComplexType {
	name := p.name("a type")
	lower := strings.ToLower(name)
	if t, found := simpleTypes[lower]; found {
		return t
	}
	if lower == "decimal" {
		return p.decimalType()
	}
	if !p.accept("<") {
		p.fail("Unknown type %.64q", name)
	}
	defer p.expect(">")
	switch lower {
	case "optional":
		return schema.Optional{Item: p.complexType()}
	case "list":
		return schema.List{Item: p.complexType()}
	case "dict":
		key := p.complexType()
		p.expect(",")
		return schema.Dict{Key: key, Value: p.complexType()}
	case "tuple":
		return schema.Tuple{Elements: list(p, func() schema.TupleElement { return schema.TupleElement{Type: p.complexType()} })}
	case "struct":
		return schema.Struct{Members: list(p, p.structMember)}
	}
	p.fail("Unknown type %.64q", name)
	return nil
}

func (p *parser) decimalType() schema.Decimal {
	p.expect("(")
	precision := p.count("Decimal(").Value.Int64()
	p.expect(",")
	scale := p.count("the precision").Value.Int64()
	p.expect(")")
	return schema.Decimal{Precision: int(precision), Scale: int(scale)}
}

func (p *parser) structMember() schema.StructMember {
	name := p.token.value.Bytes()
	if p.token.value.Kind() == row.KindString {
		p.advance()
	} else {
		name = p.name("the name of a member")
	}
	p.expect(":")
	return schema.StructMember{Name: name, Type: p.complexType()}
}

// typeToken scans what the text of a type has and a query has not: it has no keywords, and ">>" is two symbols.
func (l *lexer) typeToken() (t token, found bool) {
	start := l.pos
	switch c := l.text[start]; {
	case isNameStart(c):
		l.pos = l.skip(start, isNamePart)
		return token{kind: tokenName, text: l.text[start:l.pos]}, true
	case strings.IndexByte("<>?:", c) >= 0:
		l.pos++
		return token{kind: tokenSymbol, text: l.text[start:l.pos]}, true
	}
	return t, false
}
