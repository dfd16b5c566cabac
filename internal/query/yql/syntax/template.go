package syntax

import (
	"maps"
	"slices"

	"github.com/miniyt/miniyt/yt/schema"
)

// maxExpansion bounds the tokens and names that the calls of templates go through.
const maxExpansion = 1 << 20

// template is an action or a subquery with parameters. Each call parses its body anew, so that a parameter
// can stand wherever a named expression can.
type template struct {
	Pos
	kind     string // "action" or "subquery"
	params   []string
	required int // how many of params a call must give
	body     []token
	names    map[string]Node // those in scope at the definition
}

// defineTemplate parses what follows DEFINE.
func (p *parser) defineTemplate(pos Pos) {
	t := &template{Pos: pos, kind: p.takeAny("action", "subquery")}
	if t.kind == "" {
		p.want("ACTION or SUBQUERY")
	}
	name := p.variableName()
	t.params, t.required = p.parameters()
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

// parameters parses "($a, $b?)", and also returns how many have no question mark.
func (p *parser) parameters() (names []string, required int) {
	p.need("(")
	optional := false
	names = until(p, ")", func() string {
		name := p.variableName()
		switch {
		case p.take("?"):
			optional = true
		case optional:
			p.failAt(p.pos(), "Only the last parameters can be optional")
		default:
			required++
		}
		return name
	})
	return names, required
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
	if len(args) < t.required || len(args) > len(t.params) {
		p.failAt(pos, "The %s takes %d arguments, not %d", t.kind, len(t.params), len(args))
	}
	p.spend(pos, len(t.body)+len(t.names))
	body := &parser{text: p.text, tokens: t.body, names: maps.Clone(t.names), depth: p.depth, expansion: p.expansion}
	body.mark, body.inSubquery = p.mark, t.kind == "subquery"
	for len(args) < len(t.params) {
		args = append(args, &Literal{Pos: pos, Type: schema.TypeNull})
	}
	for i, param := range t.params {
		body.define(param, Resolved(args[i]))
	}
	statements := body.script()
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
func (p *parser) do() (statements []Node) {
	switch {
	case p.take("empty_action", "(", ")"):
	case p.take("begin"):
		defer p.descend()()
		defer p.forget(len(p.hidden))
		statements = p.statements()
		p.need("end", "do")
	case p.seesTemplate("action"):
		statements = p.expand()
	default:
		p.want("BEGIN, or the name of an action")
	}
	for _, statement := range statements {
		if _, isPragma := statement.(*Pragma); isPragma { // some would end with the action, and some would not
			p.unsupported(statement.Start(), "A pragma inside an action")
		}
	}
	return statements
}
