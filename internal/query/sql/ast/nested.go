package ast

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

// The literals of lists, structs and maps become calls of the functions that make them.

// nameOrList parses brackets that start a value. Only the binder can tell whether a column has that name.
func (p *parser) nameOrList() Expr {
	pos, text := p.pos(), p.peek(0).text
	if strings.TrimSpace(text) == "" || strings.ContainsAny(text[:1], "'[{") {
		return inBrackets(p, false, p.list)
	}
	before := *p
	list := inBrackets(p, false, p.list)
	if p.err != nil && before.err == nil {
		*p, list = before, nil
		p.next()
	}
	if list != nil && p.literals > 0 {
		return list
	}
	return &Column{Pos: pos, Name: Ident{Pos: pos, Name: text, Quoted: true}, List: list}
}

// seesArray reports whether ARRAY[...] comes next.
func (p *parser) seesArray() bool {
	next := p.peek(1)
	return p.sees("array") && next.kind == quotedName && p.text[next.start] == '['
}

// list parses the inside of [a, b], or of [f(x) FOR x IN list IF condition].
func (p *parser) list(pos Pos) Expr {
	defer p.inLiteral()()
	if p.ended() {
		return call(pos, "list_value")
	}
	items := p.exprList()
	if len(items) > 1 || !p.take("for") {
		return call(pos, "list_value", items...)
	}
	params := separated(p, ",", p.name)
	p.need("in")
	list := p.expr()
	if p.take("if") {
		if len(params) > 1 {
			p.failf("IF with the position of an item is not supported: use list_filter")
		}
		list = call(pos, "list_filter", list, &Lambda{Pos: pos, Params: params, Body: p.expr()})
	}
	return call(pos, "list_transform", list, &Lambda{Pos: pos, Params: params, Body: items[0]})
}

// inLiteral starts a part of the text in which brackets are a list wherever they can be, and returns what ends it.
func (p *parser) inLiteral() func() {
	p.literals++
	return func() { p.literals-- }
}

func (p *parser) structLiteral() Expr {
	defer p.inLiteral()()
	c := &Call{Pos: p.pos(), Name: "struct_pack", Names: map[int]string{}}
	p.need("{")
	c.Args = listed(p, func() Expr {
		c.Names[len(c.Names)] = p.nameOrText()
		p.need(":")
		return p.expr()
	})
	p.need("}")
	return c
}

// nameOrText parses a name, which may be written as a string.
func (p *parser) nameOrText() string {
	if p.peek(0).value.Kind() == row.KindString {
		return p.next().value.Bytes()
	}
	return p.anyName().Name
}

// mapLiteral parses what follows "MAP {".
func (p *parser) mapLiteral(pos Pos) Expr {
	defer p.inLiteral()()
	var keys, values []Expr
	for more := true; more && !p.sees("}"); more = p.take(",") {
		keys = append(keys, p.expr())
		p.need(":")
		values = append(values, p.expr())
	}
	p.need("}")
	return call(pos, "map", call(pos, "list_value", keys...), call(pos, "list_value", values...))
}

// member parses what follows a dot: the name of a member, or a call whose first argument stands before the dot.
func (p *parser) member(pos Pos, whole Expr) Expr {
	if p.peek(0).kind == word && p.peek(1).key == "(" {
		return p.finishCall(call(p.pos(), p.next().key, whole))
	}
	return Member(pos, whole, p.anyName().Name)
}

// Member returns whole.name.
func Member(pos Pos, whole Expr, name string) Expr {
	return call(pos, "struct_extract", whole, &Literal{Pos: pos, Value: row.String(name)})
}

// arrayOf returns ARRAY(query): the list of its values, in its order.
func arrayOf(pos Pos, q *Query) Expr {
	name := Ident{Pos: pos, Name: "array item"}
	items := call(pos, "coalesce", call(pos, "array_agg", &Column{Pos: pos, Name: name}), call(pos, "list_value"))
	from := &Derived{Pos: pos, Query: q, Alias: Alias{Name: name, Columns: []Ident{name}}, OneColumn: true}
	s := &Select{Pos: pos, Items: []Item{{Pos: pos, Expr: items}}, From: from}
	return &Subquery{Pos: pos, Query: &Query{Pos: pos, Body: s}}
}

// seesLambda reports whether an argument of a call is a lambda. An arrow also reaches into JSON.
func (p *parser) seesLambda(c *Call) bool {
	if p.sees("lambda") && (p.peek(2).key == ":" || p.peek(2).key == ",") && p.peek(1).kind != symbol {
		return true
	}
	switch strings.TrimPrefix(strings.TrimPrefix(c.Name, "list_"), "array_") {
	case "transform", "apply", "filter", "reduce":
		return len(c.Args) == 1 && p.peek(p.peek(0).span+1).key == "->"
	}
	return false
}

func (p *parser) lambda() Expr {
	defer p.inLiteral()()
	l := &Lambda{Pos: p.pos()}
	if p.peek(1).key != "->" && p.take("lambda") {
		l.Params = separated(p, ",", p.name)
		p.need(":")
	} else {
		l.Params = oneOrList(p, p.name)
		p.need("->")
	}
	l.Body = p.expr()
	return l
}
