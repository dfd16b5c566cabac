package syntax

import (
	"maps"
	"slices"
)

// maxExpansion bounds the tokens and names that the calls of templates go through.
const maxExpansion = 1 << 20

// template is an action or a subquery with parameters. Each call parses its body anew, so that a parameter
// can stand wherever a named expression can.
type template struct {
	Pos
	kind   string // "action" or "subquery"
	params []string
	body   []token
	names  map[string]Node // those in scope at the definition
}

// defineTemplate parses what follows DEFINE.
func (p *parser) defineTemplate(pos Pos) {
	t := &template{Pos: pos, kind: p.takeAny("action", "subquery")}
	if t.kind == "" {
		p.want("ACTION or SUBQUERY")
	}
	name := p.variableName()
	p.need("(")
	t.params = until(p, ")", func() string {
		param := p.variableName()
		if p.sees("?") {
			p.unsupported(p.pos(), "An optional parameter")
		}
		return param
	})
	p.need("as")
	start, end := p.at, p.at
	for open := 1; open > 0; {
		end = p.at
		switch {
		case p.take("end", "define"):
			open--
		case p.take("define"):
			open++
		case p.next().kind == endOfText:
			p.want("END DEFINE")
		}
	}
	t.body = append(slices.Clone(p.tokens[start:end]), token{pos: p.tokens[end].pos})
	p.spend(pos, len(t.body)+len(p.names))
	t.names = maps.Clone(p.names)
	p.define(name, t)
}

func (p *parser) spend(pos Pos, amount int) {
	p.expansion += amount
	if p.expansion > maxExpansion {
		p.failAt(pos, "The query is too complex: its actions and subqueries expand to over %d words", maxExpansion)
	}
}

// seesTemplate reports whether the name of a template of some kind comes next.
func (p *parser) seesTemplate(kind string) bool {
	t, ok := p.names[p.peek(0).value].(*template)
	return ok && p.peek(0).kind == variable && t.kind == kind
}

// expand parses the call of a template, and returns the statements that it stands for.
func (p *parser) expand() []Node {
	defer p.descend()()
	pos := p.pos()
	t := p.names[p.next().value].(*template)
	p.need("(")
	args := until(p, ")", p.expr)
	if len(args) != len(t.params) {
		p.failAt(pos, "The %s takes %d arguments, not %d", t.kind, len(t.params), len(args))
	}
	p.spend(pos, len(t.body)+len(t.names))
	body := &parser{text: p.text, tokens: t.body, names: maps.Clone(t.names), depth: p.depth, expansion: p.expansion}
	for i, param := range t.params {
		body.define(param, Resolved(args[i]))
	}
	statements := body.statements()
	p.expansion = body.expansion
	return statements
}

// subqueryCall returns the one query that a subquery with parameters is.
func (p *parser) subqueryCall() Node {
	pos := p.pos()
	statements := p.expand()
	if len(statements) == 1 {
		if q, isQuery := statements[0].(*Query); isQuery {
			return q
		}
	}
	p.unsupported(pos, "A subquery with any statement but named expressions and one SELECT")
	return nil
}

// do parses what follows DO.
func (p *parser) do() []Node {
	p.refuse("begin")
	if p.take("empty_action", "(", ")") {
		return nil
	}
	if !p.seesTemplate("action") {
		p.want("the name of an action")
	}
	statements := p.expand()
	for _, statement := range statements {
		if _, isPragma := statement.(*Pragma); isPragma { // some would end with the action, and some would not
			p.unsupported(statement.Start(), "A pragma inside an action")
		}
	}
	return statements
}
