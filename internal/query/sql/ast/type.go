package ast

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

// ParseType parses the name of a type.
func ParseType(text string) (*Type, error) { return parseAll(text, (*parser).typeName) }

func (p *parser) typeName() *Type {
	defer p.ascendTo(p.depth)
	p.descend()
	t := &Type{Pos: p.pos(), Name: strings.ToLower(p.name().Name)}
	switch t.Name {
	case "struct", "row":
		t.Name = "struct"
		t.Parts = parenthesised(p, func() []*Type {
			return listed(p, func() *Type {
				t.Members = append(t.Members, p.anyName().Name)
				return p.typeName()
			})
		})
	case "map", "tuple":
		t.Parts = parenthesised(p, func() []*Type { return listed(p, p.typeName) })
	case "enum", "union":
		p.failf("the type %s is not supported", strings.ToUpper(t.Name))
	default:
		p.typeModifiers(t)
	}
	for p.seesBrackets() && strings.Trim(p.peek(0).text, " "+digits) == "" {
		p.descend()
		p.next()
		t = &Type{Pos: t.Pos, Name: "list", Parts: []*Type{t}}
	}
	return t
}

// typeModifiers parses the sizes and the further words of a type that has no parts.
func (p *parser) typeModifiers(t *Type) {
	switch t.Name {
	case "double":
		p.take("precision")
	case "char", "character":
		p.take("varying")
	case "interval":
		if p.take("month") {
			t.Name += " month"
		}
	}
	if p.sees("(") {
		t.Sizes = parenthesised(p, func() []int64 { return separated(p, ",", p.size) })
	}
	if !p.take("without", "time", "zone") && p.take("with", "time", "zone") {
		t.Name += "tz"
	}
}

func (p *parser) size() int64 {
	if p.peek(0).value.Kind() != row.KindInt64 {
		p.want("a size, such as 10")
	}
	return p.next().value.Int64()
}
