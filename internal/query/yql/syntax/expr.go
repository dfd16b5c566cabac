package syntax

import (
	"slices"
	"strings"
)

// Operator returns the call of an operator. Its name has a sign or a space, so no text can spell it as a function.
func Operator(pos Pos, name string, operands ...Node) *Call {
	call := &Call{Pos: pos, Callee: &Function{Pos: pos, Name: name}}
	for _, operand := range operands {
		call.Args = append(call.Args, Item{Expr: operand})
	}
	return call
}

func (p *parser) expr() Node {
	defer p.descend()()
	return p.junction("or", func() Node { return p.junction("and", p.exclusive) })
}

// junction makes one call of a whole chain, which may be long.
func (p *parser) junction(key string, operand func() Node) Node {
	operands := []Node{operand()}
	pos := p.pos()
	for p.take(key) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return Operator(pos, "operator "+key, operands...)
}

func (p *parser) exclusive() Node {
	left := p.condition()
	for pos := p.pos(); p.take("xor"); pos = p.pos() {
		left = Operator(pos, "operator xor", left, p.condition())
	}
	return left
}

func (p *parser) condition() Node {
	left := p.binary(0)
	for {
		pos := p.pos()
		test, negated := p.test(pos, left)
		if test == nil {
			return left
		}
		left = test
		if negated {
			left = Operator(pos, "operator not", test)
		}
	}
}

// test parses what follows the left operand of an equality or its kin, or returns nil.
func (p *parser) test(pos Pos, left Node) (_ Node, negated bool) {
	switch {
	case p.takeAny("=", "==") != "":
		return Operator(pos, "=", left, p.binary(0)), false
	case p.takeAny("!=", "<>") != "":
		return Operator(pos, "!=", left, p.binary(0)), false
	case p.take("is", "null"), p.take("isnull"):
		return Operator(pos, "is null", left), false
	case p.take("is", "not", "null"), p.take("notnull"), p.take("not", "null"):
		return Operator(pos, "is null", left), true
	case p.take("is", "distinct", "from"):
		return Operator(pos, "is not distinct from", left, p.binary(0)), true
	case p.take("is", "not", "distinct", "from"):
		return Operator(pos, "is not distinct from", left, p.binary(0)), false
	}
	negated = p.take("not")
	switch key := p.takeAny("in", "between", "like", "ilike", "regexp", "rlike", "match"); key {
	case "":
		if negated {
			p.want("IN, BETWEEN or LIKE")
		}
		return nil, false
	case "in":
		return p.in(pos, left), negated
	case "between":
		return p.between(pos, left), negated
	case "like", "ilike":
		operands := []Node{left, p.binary(0)}
		if p.take("escape") {
			operands = append(operands, p.binary(0))
		}
		return Operator(pos, "operator "+key, operands...), negated
	case "match":
		return matching(pos, "Re2::Match", p.binary(0), left), negated
	}
	return matching(pos, "Re2::Grep", p.binary(0), left), negated
}

func matching(pos Pos, function string, pattern, tested Node) Node {
	return &Call{Pos: pos, Callee: Operator(pos, function, pattern), Args: []Item{{Expr: tested}}}
}

func (p *parser) between(pos Pos, tested Node) Node {
	symmetric := p.takeAny("symmetric", "asymmetric") == "symmetric"
	low := p.binary(0)
	p.need("and")
	high := p.binary(0)
	within := func(low, high Node) Node {
		return Operator(pos, "operator and", Operator(pos, ">=", tested, low), Operator(pos, "<=", tested, high))
	}
	if symmetric {
		return Operator(pos, "operator or", within(low, high), within(high, low))
	}
	return within(low, high)
}

func (p *parser) in(pos Pos, tested Node) Node {
	in := &In{Pos: pos, Tested: tested}
	p.take("compact")
	if !p.sees("(") || p.seesQuery(1) {
		in.Collection = p.binary(0)
		return in
	}
	p.next()
	in.Items = until(p, ")", p.expr)
	if len(in.Items) == 1 {
		if q, isQuery := Resolved(in.Items[0]).(*Query); isQuery {
			in.Collection, in.Items = q, nil
		}
	}
	return in
}

// levels has the binary operators that bind tighter than equality, the loosest first.
var levels = [][]string{{"<", "<=", ">", ">="}, {"<<", ">>", "&", "|", "^"}, {"??"}, {"+", "-"}, {"*", "/", "%"}, {"||"}}

func (p *parser) binary(level int) Node {
	if level == len(levels) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for {
		pos := p.pos()
		op, tokens := p.peek(0).key, 1
		if p.sees(">", ">") && p.peek(1).pos == p.peek(0).end {
			op, tokens = ">>", 2
		}
		if p.sees("|", "<<") || p.sees(">", ">", "|") {
			p.unsupported(pos, "A circular shift")
		}
		if !slices.Contains(levels[level], op) {
			return left
		}
		p.at += tokens
		if op == "??" { // it groups to the right
			defer p.descend()()
			return Operator(pos, op, left, p.binary(level))
		}
		left = Operator(pos, op, left, p.binary(level+1))
	}
}

func (p *parser) unary() Node {
	pos := p.pos()
	op := p.takeAny("-", "+", "~", "not")
	switch {
	case op == "":
		return p.postfix()
	case op == "-" && p.peek(0).kind == number:
		return p.number(pos, "-")
	case op == "not":
		op = "operator not"
	}
	defer p.descend()()
	return Operator(pos, op, p.unary())
}

func (p *parser) postfix() Node {
	e := p.primary()
	for {
		switch pos := p.pos(); {
		case p.sees(".") && p.peek(1).kind == number:
			p.next()
			e = &Member{Pos: pos, Of: e, Name: p.next().value}
		case p.take("."):
			e = &Member{Pos: e.Start(), Of: e, Name: p.name()}
		case p.take("["):
			e = Operator(pos, "[]", e, p.expr())
			p.need("]")
		case p.take("("):
			e = p.call(e)
		default:
			return e
		}
	}
}

// typeArguments has the functions that take types, and the position of the first.
var typeArguments = map[string]int{"nothing": 0, "listcreate": 0, "dictcreate": 0, "setcreate": 0, "yson::convertto": 1, "weakfield": 1}

func (p *parser) call(callee Node) *Call {
	call := &Call{Pos: callee.Start(), Callee: callee}
	firstType, takesType := 0, false
	if f, ok := callee.(*Function); ok {
		firstType, takesType = typeArguments[strings.ToLower(f.Name)]
	}
	call.Distinct = p.takeAny("distinct", "all") == "distinct"
	if call.Star = p.take("*", ")"); !call.Star {
		position := 0
		call.Args = until(p, ")", func() Item {
			position++
			if takesType && (position == firstType+1 || firstType == 0) {
				return Item{Expr: &TypeName{Pos: p.pos(), Type: p.typeName()}}
			}
			return p.item()
		})
	}
	call.IgnoreNulls = !p.take("respect", "nulls") && p.take("ignore", "nulls")
	p.refuse("filter (")
	switch {
	case !p.take("over"):
	case p.sees("("):
		call.Over = p.window()
	default:
		call.Over = &Window{Pos: p.pos(), Name: p.name()}
	}
	return call
}
