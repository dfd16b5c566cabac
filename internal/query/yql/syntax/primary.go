package syntax

import (
	"math"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

func (p *parser) primary() Node {
	p.refuse("json_value", "json_query", "json_exists")
	switch t, pos := p.peek(0), p.pos(); {
	case t.kind == number:
		return p.number(pos, "")
	case t.kind == text:
		return p.string()
	case t.kind == variable:
		return p.variable()
	case p.take("null"):
		return &Literal{Pos: pos, Type: schema.TypeNull}
	case p.take("true"), p.take("false"):
		return &Literal{Pos: pos, Type: schema.TypeBoolean, Value: row.Boolean(t.key == "true")}
	case p.take("cast", "("), p.take("bitcast", "("):
		operand := p.expr()
		p.need("as")
		target := &TypeName{Pos: p.pos(), Type: p.typeName()}
		p.need(")")
		return Operator(pos, "operator "+t.key, operand, target)
	case p.take("case"):
		return p.choice(pos)
	case p.take("exists"):
		return &Exists{Pos: pos, Query: p.part()}
	case p.sees("("):
		return p.parenthesised()
	case p.take("["):
		return Operator(pos, "AsList", until(p, "]", p.expr)...)
	case p.take("<|"):
		return &Call{Pos: pos, Callee: &Function{Pos: pos, Name: "AsStruct"}, Args: until(p, "|>", p.member)}
	case p.take("{"):
		return p.dictionary(pos)
	case t.kind == word && p.peek(1).key == "::":
		module := p.name()
		p.next()
		return &Function{Pos: pos, Name: module + "::" + p.name()}
	case !p.seesName():
		p.want("an expression")
	case t.kind == word && p.peek(1).key == "(":
		return &Function{Pos: pos, Name: p.name()}
	}
	return &Name{Pos: p.pos(), Name: p.name()}
}

func (p *parser) variable() Node {
	if p.seesTemplate("subquery") && p.peek(1).key == "(" {
		return p.subqueryCall()
	}
	t := p.next()
	definition := p.names[t.value]
	if definition == nil || t.value == "$_" {
		p.failAt(t.pos, "Unknown name: %.100s", t.value)
	}
	return &Named{Pos: t.pos, Definition: Resolved(definition)}
}

var textSuffixes = map[string]string{"u": "Utf8", "y": "Yson", "j": "Json", "s": "String"}

func (p *parser) string() Node {
	t := p.next()
	literal := Text(t.pos, t.value)
	if t.suffix == "" {
		return literal
	}
	if textSuffixes[t.suffix] == "" {
		p.unsupported(t.pos, "The suffix "+t.suffix)
	}
	return Operator(t.pos, textSuffixes[t.suffix], literal)
}

var integerSuffixes = map[string]struct {
	t    schema.Type
	bits int
}{
	"": {schema.TypeInt32, 32}, "l": {schema.TypeInt64, 64}, "s": {schema.TypeInt16, 16}, "t": {schema.TypeInt8, 8},
	"u": {schema.TypeUint32, 32}, "ul": {schema.TypeUint64, 64}, "us": {schema.TypeUint16, 16}, "ut": {schema.TypeUint8, 8},
}

func (p *parser) number(pos Pos, sign string) *Literal {
	spelt := p.next().value
	if !strings.HasPrefix(spelt, "0x") && strings.ContainsAny(spelt, ".e") {
		return p.fraction(pos, sign+spelt)
	}
	digits := strings.TrimRight(spelt, "ulst")
	suffix := spelt[len(digits):]
	kind, known := integerSuffixes[suffix]
	base := 10
	if strings.ContainsAny(digits, "xob") {
		base = 0
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil || !known {
		p.failAt(pos, "The number is not valid")
	}
	signed := !strings.HasPrefix(suffix, "u")
	most := uint64(math.MaxUint64) >> (64 - kind.bits)
	if signed {
		most = most/2 + uint64(len(sign))
	}
	switch {
	case n <= most:
	case suffix == "" && n <= math.MaxInt64+uint64(len(sign)):
		kind.t = schema.TypeInt64
	case suffix == "" || suffix == "u":
		kind.t, signed = schema.TypeUint64, false
	default:
		p.failAt(pos, "The number is out of the range of its type")
	}
	if !signed && sign != "" {
		p.failAt(pos, "An unsigned number cannot be negative")
	}
	if !signed {
		return &Literal{Pos: pos, Type: kind.t, Value: row.Uint64(n)}
	}
	if sign != "" {
		n = -n
	}
	return &Literal{Pos: pos, Type: kind.t, Value: row.Int64(int64(n))}
}

func (p *parser) fraction(pos Pos, spelt string) *Literal {
	t, bits := schema.TypeFloat64, 64
	spelt, short := strings.CutSuffix(spelt, "f")
	if short {
		t, bits = schema.TypeFloat32, 32
	}
	d, err := strconv.ParseFloat(spelt, bits)
	if err != nil {
		p.failAt(pos, "The number is not valid")
	}
	return &Literal{Pos: pos, Type: t, Value: row.Double(d)}
}

// choice parses CASE into a call with the arguments when, then, ..., else.
func (p *parser) choice(pos Pos) Node {
	var operand Node
	if !p.sees("when") {
		operand = p.expr()
	}
	var args []Node
	p.need("when")
	for more := true; more; more = p.take("when") {
		when := p.expr()
		if operand != nil {
			when = Operator(when.Start(), "=", operand, when)
		}
		p.need("then")
		args = append(args, when, p.expr())
	}
	p.need("else")
	args = append(args, p.expr())
	p.need("end")
	return Operator(pos, "operator case", args...)
}

// parenthesised parses a query, a lambda, a tuple, a struct or one expression.
func (p *parser) parenthesised() Node {
	pos := p.pos()
	if p.seesQuery(1) {
		return p.part()
	}
	if p.seesLambda() {
		return p.lambda()
	}
	p.next()
	items := until(p, ")", func() Item {
		item := p.item()
		if _, isQuery := item.Expr.(*Query); isQuery && p.sees("union") {
			item.Expr = p.queryAfter(item.Expr)
		}
		return item
	})
	switch {
	case len(items) > 0 && items[0].Name != "":
		return &Call{Pos: pos, Callee: &Function{Pos: pos, Name: "AsStruct"}, Args: items}
	case len(items) == 1 && p.peek(-2).key != ",":
		return items[0].Expr
	}
	return &Call{Pos: pos, Callee: &Function{Pos: pos, Name: "AsTuple"}, Args: items}
}

func (p *parser) seesLambda() bool {
	ahead := 1
	for t := p.peek(ahead); t.kind == variable || t.key == "," || t.key == "?"; t = p.peek(ahead) {
		ahead++
	}
	return p.peek(ahead).key == ")" && p.peek(ahead+1).key == "->"
}

func (p *parser) lambda() *Lambda {
	defer p.forget(len(p.hidden))
	l := &Lambda{Pos: p.pos()}
	var names []string
	names, l.Required = p.parameters()
	for _, name := range names {
		param := &Param{Pos: l.Pos}
		p.define(name, param)
		l.Params = append(l.Params, param)
	}
	p.need("->")
	if !p.take("{") {
		l.Body = p.expr()
		return l
	}
	for !p.take("return") {
		p.definition()
		p.need(";")
	}
	l.Body = p.expr()
	p.take(";")
	p.need("}")
	return l
}

func (p *parser) nameOrText() string {
	if p.peek(0).kind == text {
		return p.next().value
	}
	return p.name()
}

func (p *parser) member() Item {
	name := p.nameOrText()
	p.need(":")
	return Item{Name: name, Expr: p.expr()}
}

// dictionary parses the rest of "{k: v}" or of the set "{k}".
func (p *parser) dictionary(pos Pos) Node {
	function := "AsSet"
	items := until(p, "}", func() Node {
		key := p.expr()
		if !p.take(":") {
			return key
		}
		function = "AsDict"
		return Operator(key.Start(), "AsTuple", key, p.expr())
	})
	return Operator(pos, function, items...)
}
