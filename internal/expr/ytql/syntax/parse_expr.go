package syntax

import (
	"strings"

	"github.com/miniyt/miniyt/internal/row"
)

// The levels of precedence, loosest first.
const (
	levelOr = iota + 1
	levelAnd
	levelNot
	levelEquality
	levelRelation
	levelBitOr
	levelBitAnd
	levelShift
	levelSum
	levelProduct
	levelUnary
)

// operator returns the current token's spelling and level as a binary operator; 0 if it is none.
func (p *parser) operator() (op string, level int) {
	if p.token.kind != tokenKeyword && p.token.kind != tokenSymbol {
		return "", 0
	}
	switch op = p.token.text; op {
	case "or":
		return "OR", levelOr
	case "and":
		return "AND", levelAnd
	case "=", "!=":
		return op, levelEquality
	case "<>":
		return "!=", levelEquality
	case "<", "<=", ">", ">=":
		return op, levelRelation
	case "|":
		return op, levelBitOr
	case "&":
		return op, levelBitAnd
	case "<<", ">>":
		return op, levelShift
	case "+", "-", "||":
		return op, levelSum
	case "*", "/", "%":
		return op, levelProduct
	}
	return "", 0
}

func (p *parser) expr() Expr { return p.binary(levelOr) }

func (p *parser) aliased() Expr {
	e := p.expr()
	if p.accept("as") {
		return p.declare(p.name("an alias"), e)
	}
	return e
}

// binary parses the operators of the given level and tighter ones.
func (p *parser) binary(level int) Expr {
	var left Expr
	switch level {
	case levelUnary:
		return p.unary()
	case levelNot:
		return p.negation()
	case levelRelation:
		left = p.membership()
	default:
		left = p.binary(level + 1)
	}
	for chain := 0; ; chain++ {
		op, found := p.operator()
		if found != level {
			return left
		}
		if chain == maxChain {
			p.tooDeep()
		}
		p.advance()
		left = &Binary{Op: op, Left: left, Right: p.binary(level + 1)}
	}
}

func not(e Expr) Expr { return &Unary{Op: "NOT", Operand: e} }

func (p *parser) negation() Expr {
	if p.accept("not") {
		return not(p.nullTest())
	}
	return p.nullTest()
}

func (p *parser) nullTest() Expr {
	e := p.binary(levelEquality)
	if !p.accept("is") {
		return e
	}
	negated := p.accept("not")
	p.expect("null")
	e = &Call{Name: "is_null", Args: []Expr{e}}
	if negated {
		return not(e)
	}
	return e
}

// membership parses an operand with the IN, BETWEEN or LIKE that may follow it.
func (p *parser) membership() Expr {
	left := p.binary(levelBitOr)
	if p.token.kind != tokenKeyword {
		return left
	}
	negated := p.accept("not")
	var e Expr
	switch word := p.token.text; {
	case p.is("in"):
		p.checkTested(left)
		e = &In{Operand: left, Values: p.constantsList()}
	case p.is("between") && !negated:
		p.checkTested(left)
		e = &Between{Operand: left, Ranges: p.ranges()}
	case p.is("like"), p.is("ilike"), p.is("rlike"), p.is("regexp"):
		p.checkTested(left)
		e = p.like(word, left)
	case negated:
		p.unexpected(`"IN" or "LIKE"`)
	default:
		return left
	}
	if negated {
		return not(e)
	}
	return e
}

// checkTested refuses a bare bitwise operation before the current IN, BETWEEN or LIKE, and steps over it.
func (p *parser) checkTested(left Expr) {
	if b, ok := left.(*Binary); ok && b != p.lastGrouped {
		switch b.Op {
		case "|", "&", "<<", ">>":
			p.fail("syntax error, put the operands of %s in parentheses before %s", b.Op, strings.ToUpper(p.token.text))
		}
	}
	p.advance()
}

func (p *parser) like(word string, text Expr) Expr {
	e := &Like{Op: strings.ToUpper(word), Text: text, Pattern: p.binary(levelSum)}
	if word == "rlike" {
		e.Op = "REGEXP"
	}
	if p.accept("escape") {
		e.Escape = p.binary(levelSum)
	}
	return e
}

func (p *parser) unary() Expr {
	p.enter()
	defer p.leave()
	if op := p.token.text; p.accept("+") || p.accept("-") || p.accept("~") {
		return &Unary{Op: op, Operand: p.unary()}
	}
	e := p.atom()
	for chain := 0; p.accept("["); chain++ {
		if chain == maxChain {
			p.tooDeep()
		}
		e = &Index{Operand: e, Key: p.expr()}
		p.expect("]")
	}
	return e
}

func (p *parser) atom() Expr {
	switch t := p.token; {
	case t.kind == tokenLiteral, p.is("null"):
		p.advance()
		return &Literal{Value: t.value, Param: t.param}
	case t.kind == tokenName:
		p.advance()
		if p.accept("(") {
			return p.call(t.text)
		}
		return p.reference(t.text)
	case p.accept("("):
		return p.grouped()
	case p.accept("case"):
		return p.caseExpr()
	case p.accept("transform"):
		return p.transform()
	}
	p.unexpected("an expression")
	return &Literal{}
}

// grouped parses what follows an opening parenthesis.
func (p *parser) grouped() Expr {
	items := list(p, p.aliased)
	p.expect(")")
	if len(items) > 1 {
		return &Tuple{Items: items}
	}
	p.lastGrouped = items[0]
	return items[0]
}

func (p *parser) reference(first string) *Reference {
	if !p.accept(".") {
		return &Reference{Name: first}
	}
	if p.is("*") {
		p.fail("syntax error, there is no %s.*; list the columns instead", first)
	}
	return &Reference{Table: first, Name: p.name("a column")}
}

func (p *parser) call(name string) Expr {
	call := &Call{Name: name}
	if p.is("*") {
		p.fail("syntax error, there is no %s(*); count rows with sum(1) ... GROUP BY 1", name)
	}
	if !p.is(")") {
		call.Args = list(p, p.aliased)
	}
	p.expect(")")
	return call
}

func (p *parser) caseExpr() Expr {
	e := &Case{}
	if !p.is("when") {
		e.Operand = p.expr()
	}
	for first := true; first || p.is("when"); first = false {
		p.expect("when")
		condition := p.expr()
		p.expect("then")
		e.Whens = append(e.Whens, When{Condition: condition, Result: p.expr()})
	}
	if p.accept("else") {
		e.Else = p.expr()
	}
	p.expect("end")
	return e
}

func (p *parser) transform() Expr {
	p.expect("(")
	e := &Transform{Operand: p.aliased()}
	p.expect(",")
	e.From = p.constantsList()
	p.expect(",")
	e.To = p.constantsList()
	if p.accept(",") {
		e.Default = p.aliased()
	}
	p.expect(")")
	return e
}

const onlyConstants = "a literal (IN, BETWEEN and TRANSFORM take only constants; use comparisons for anything else)"

// constantsList parses (c, ...), where each c is a constant or a tuple of them.
func (p *parser) constantsList() []Constants {
	p.expect("(")
	values := list(p, p.constants)
	p.expect(")")
	return values
}

func (p *parser) constants() Constants {
	if !p.accept("(") {
		return Constants{p.constant()}
	}
	values := list(p, p.constant)
	p.expect(")")
	return values
}

func (p *parser) constant() Literal {
	p.enter()
	defer p.leave()
	t := p.token
	if p.accept("+") || p.accept("-") || p.accept("~") {
		operand := p.constant()
		v, ok := ApplyUnary(t.text, operand.Value)
		if !ok {
			p.fail("syntax error, %s does not apply to a constant of type %s", t.text, operand.Value.Kind())
		}
		p.derived = p.derived || operand.Param != 0
		return Literal{Value: v}
	}
	if t.kind != tokenLiteral && !p.is("null") {
		p.unexpected(onlyConstants)
	}
	p.advance()
	return Literal{Value: t.value, Param: t.param}
}

// ApplyUnary applies "+", "-" or "~" to a number, and reports whether it applies.
func ApplyUnary(op string, v row.Value) (row.Value, bool) {
	switch kind := v.Kind(); {
	case kind == row.KindDouble && op == "-":
		return row.Double(-v.Double()), true
	case kind != row.KindInt64 && kind != row.KindUint64:
		return v, kind == row.KindDouble && op == "+"
	case op == "-":
		return row.FromBits(kind, -v.Bits()), true
	case op == "~":
		return row.FromBits(kind, ^v.Bits()), true
	}
	return v, true
}

// ranges parses "a AND b" or "(a AND b, c AND d)". Both may start with a parenthesis, since a
// bound may be a tuple; what follows the first constant tells them apart.
func (p *parser) ranges() []Range {
	if !p.accept("(") {
		return []Range{p.rangeFrom(p.constants())}
	}
	wasTuple := p.is("(")
	first := p.constants()
	if !wasTuple && !p.is("and") {
		for p.accept(",") {
			first = append(first, p.constant())
		}
		p.expect(")")
		return []Range{p.rangeFrom(first)}
	}
	ranges := []Range{p.rangeFrom(first)}
	for p.accept(",") {
		ranges = append(ranges, p.rangeFrom(p.constants()))
	}
	p.expect(")")
	return ranges
}

func (p *parser) rangeFrom(lower Constants) Range {
	p.expect("and")
	return Range{Lower: lower, Upper: p.constants()}
}
