package ast

import (
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

// The levels of precedence, loosest first. They are PostgreSQL's.
const (
	levelOr = iota + 1
	levelAnd
	levelNot
	levelIs
	levelComparison
	levelIn
	levelOther
	levelSum
	levelProduct
	levelPower
	levelZone
	levelSign
)

// maxParameters is the highest number that a parameter may have.
const maxParameters = 1 << 16

// level returns the precedence of the operator that comes next, or 0.
func (p *parser) level() int {
	key := p.peek(0).key
	if key == "not" {
		key = "not " + p.peek(1).key
	}
	switch key {
	case "or":
		return levelOr
	case "and":
		return levelAnd
	case "is", "isnull", "notnull", "not null":
		return levelIs
	case "=", "==", "!=", "<>", "<", "<=", ">", ">=":
		return levelComparison
	case "in", "between", "like", "ilike", "not in", "not between", "not like", "not ilike":
		return levelIn
	case "similar", "not similar", "glob", "not glob":
		return p.levelOfPattern()
	case "||", "&", "|", "<<", ">>", "->", "->>", "&&", "@>", "<@", "^@",
		"~", "!~", "~*", "!~*", "~~", "!~~", "~~*", "!~~*":
		return levelOther
	case "+", "-":
		return levelSum
	case "*", "/", "%", "//":
		return levelProduct
	case "^", "**":
		return levelPower
	}
	if p.sees("at", "time", "zone") {
		return levelZone
	}
	return 0
}

// levelOfPattern tells SIMILAR TO and GLOB from aliases.
func (p *parser) levelOfPattern() int {
	if endsAlias(p.peek(1), takesMore) {
		return 0
	}
	return levelIn
}

// operatorFunctions has the functions that operators stand for.
var operatorFunctions = map[string]string{
	"->": "json_extract", "->>": "json_extract_string", "&&": "list_has_any", "@>": "list_has_all",
	"^@": "starts_with", "~": "regexp_matches", "^": "pow", "**": "pow",
}

// binary returns what an operator between two operands stands for.
func binary(pos Pos, op string, left, right Expr) Expr {
	if name, ok := operatorFunctions[op]; ok {
		return call(pos, name, left, right)
	}
	switch op {
	case "~*":
		return call(pos, "regexp_matches", left, right, &Literal{Pos: pos, Value: row.String("i")})
	case "!~", "!~*", "!~~", "!~~*":
		return operation(pos, "NOT", binary(pos, op[1:], left, right))
	case "<@":
		return binary(pos, "@>", right, left)
	case "~~":
		op = "LIKE"
	case "~~*":
		op = "ILIKE"
	case "//":
		op = "/"
	}
	return operation(pos, op, left, right)
}

func call(pos Pos, name string, args ...Expr) *Call { return &Call{Pos: pos, Name: name, Args: args} }

func operation(pos Pos, op string, args ...Expr) *Operation {
	return &Operation{Pos: pos, Op: op, Args: args}
}

func (p *parser) expr() Expr { return p.operand(levelOr) }

// operand parses an expression whose operators are of the given level or tighter.
func (p *parser) operand(least int) Expr {
	defer p.ascendTo(p.depth)
	p.descend()
	left := p.prefixed()
	for level := p.level(); level >= least; level = p.level() {
		pos, key := p.pos(), p.peek(0).key
		p.descend()
		switch level {
		case levelOr, levelAnd:
			p.next()
			rest := separated(p, key, func() Expr { return p.operand(level + 1) })
			left = operation(pos, strings.ToUpper(key), append([]Expr{left}, rest...)...)
		case levelIs, levelIn:
			left = p.test(left)
		case levelComparison:
			left = p.comparison(left)
		case levelZone:
			p.take("at", "time", "zone")
			left = call(pos, "timezone", p.operand(level+1), left)
		default:
			p.next()
			left = binary(pos, key, left, p.operand(level+1))
		}
	}
	return left
}

// comparison parses a comparison with a value, or with ANY or ALL of the rows of a query.
func (p *parser) comparison(left Expr) Expr {
	pos, op := p.pos(), canonical(p.next().key)
	if !p.sees("any", "(") && !p.sees("some", "(") && !p.sees("all", "(") {
		return operation(pos, op, left, p.operand(levelComparison+1))
	}
	all := p.next().key == "all"
	e := &Subquery{Pos: pos, In: left, Op: op, Query: p.candidates()}
	if !all {
		return e
	}
	e.Op = map[string]string{"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}[op]
	return operation(pos, "NOT", e)
}

// candidates parses what ANY or ALL ranges over: a query, or the items of a list.
func (p *parser) candidates() *Query {
	if p.seesSubquery() {
		return parenthesised(p, p.query)
	}
	pos := p.pos()
	items := Item{Pos: pos, Expr: call(pos, "unnest", parenthesised(p, p.expr))}
	return &Query{Pos: pos, Body: &Select{Pos: pos, Items: []Item{items}}}
}

func canonical(op string) string {
	switch op {
	case "==":
		return "="
	case "<>":
		return "!="
	}
	return op
}

// test parses IS, IN, BETWEEN or LIKE, each of which may have a NOT, or else ISNULL, NOTNULL or NOT NULL.
func (p *parser) test(left Expr) (e Expr) {
	pos, is, negated := p.pos(), p.take("is"), p.take("not")
	switch {
	case p.take("null"), !is && p.take("isnull"):
		e = operation(pos, "IS NULL", left)
	case !is && p.take("notnull"):
		e, negated = operation(pos, "IS NULL", left), true
	case is && (p.sees("true") || p.sees("false")):
		e = operation(pos, "IS", left, p.primary())
	case is && p.take("distinct", "from"):
		e, negated = operation(pos, "IS", left, p.operand(levelComparison)), !negated
	case is && p.take("unknown"):
		e = operation(pos, "IS NULL", left)
	case is:
		p.want("NULL, TRUE, FALSE or DISTINCT FROM")
	case p.take("between"):
		low := p.operand(levelOther)
		p.need("and")
		e = operation(pos, "BETWEEN", left, low, p.operand(levelOther))
	case p.take("similar"):
		p.need("to")
		e = call(pos, "regexp_full_match", left, p.operand(levelOther))
	case p.take("glob"):
		e = call(pos, "glob", left, p.operand(levelOther))
	case !p.take("in"):
		like := operation(pos, strings.ToUpper(p.next().key), left, p.operand(levelOther))
		e = like
		if p.take("escape") {
			like.Args = append(like.Args, p.operand(levelOther))
		}
	case p.seesSubquery():
		e = &Subquery{Pos: pos, In: left, Op: "=", Query: parenthesised(p, p.query)}
	case p.sees("("):
		e = operation(pos, "IN", append([]Expr{left}, parenthesised(p, p.exprList)...)...)
	default:
		e = call(pos, "contains", p.operand(levelOther), left)
	}
	if negated {
		return operation(pos, "NOT", e)
	}
	return e
}

func (p *parser) prefixed() Expr {
	pos := p.pos()
	switch {
	case p.take("not"):
		return operation(pos, "NOT", p.operand(levelNot))
	case p.sees("-"), p.sees("+"), p.sees("~"):
		return operation(pos, p.next().key, p.operand(levelSign))
	}
	e := p.primary()
	for p.sees("::") || p.sees(".") || p.seesSubscript() {
		p.descend()
		switch pos := p.pos(); {
		case p.take("::"):
			e = &Cast{Pos: pos, Operand: e, Type: p.typeName()}
		case p.take("."):
			e = p.member(pos, e)
		default:
			e = p.subscript(e)
		}
	}
	return e
}

func (p *parser) primary() Expr {
	pos, t := p.pos(), p.peek(0)
	switch {
	case t.kind == literal:
		return &Literal{Pos: pos, Value: p.next().value, Digits: t.text}
	case t.key == "null":
		return &Literal{Pos: pos, Value: p.next().value}
	case t.key == "true", t.key == "false":
		return &Literal{Pos: pos, Value: row.Boolean(p.next().key == "true")}
	case t.kind == parameter:
		return p.parameter()
	case p.seesSubquery():
		return &Subquery{Pos: pos, Query: parenthesised(p, p.query)}
	case p.sees("("):
		items := parenthesised(p, p.exprList)
		if len(items) == 1 && p.err == nil && p.tokens[p.at-2].key != "," {
			return items[0]
		}
		return &Tuple{Pos: pos, Items: items}
	case p.sees("{"):
		return p.structLiteral()
	case p.take("map", "{"):
		return p.mapLiteral(pos)
	case p.seesArray():
		p.next()
		return inBrackets(p, false, p.list)
	case p.seesBrackets() && (p.peek(1).key != "." || p.peek(3).key == "("):
		return p.nameOrList()
	case p.take("case"):
		return p.caseExpr(pos)
	case t.kind == word && p.peek(1).key == "(" && (p.seesName() || t.key == "left" || t.key == "right" || t.key == "cast"):
		return p.call()
	case p.seesName():
		return p.named()
	}
	p.want("an expression")
	return &Literal{}
}

func (p *parser) parameter() Expr {
	e := &Param{Pos: p.pos(), Name: p.peek(0).text}
	switch n, err := strconv.Atoi(e.Name); {
	case e.Name == "":
		e.Index = p.anonymous
		p.anonymous++
	case digitCount(e.Name) == 0:
	case err != nil || n < 1 || n > maxParameters:
		p.failf("parameters are numbered from 1 to %d", maxParameters)
	default:
		e.Name, e.Index, p.numbered = "", n-1, max(p.numbered, n)
	}
	if p.anonymous > 0 && p.numbered > 0 {
		p.failf("a query cannot mix ? with numbered parameters")
	}
	p.next()
	return e
}

// literalTypes are the types that a constant may follow, as in DATE '2024-02-29'.
var literalTypes = strings.Fields(`date time timestamp timestamptz datetime json uuid decimal int integer bigint
	double float varchar text bool boolean blob timetz`)

// named parses what starts with a name and is no call: a column, or a literal of a named type.
func (p *parser) named() Expr {
	pos, key, following := p.pos(), p.peek(0).key, p.peek(1)
	constant := following.kind == literal || following.kind == parameter
	if constant && slices.Contains(literalTypes, key) || p.sees(key, "with", "time") || p.sees(key, "without", "time") {
		return &Cast{Pos: pos, Type: p.typeName(), Operand: p.primary()}
	}
	name := p.name()
	switch {
	case key == "current_date", key == "current_timestamp", key == "current_time", key == "localtimestamp":
		return call(pos, key)
	case constant && key == "interval":
		return p.interval(pos)
	case key != "" && following.value.Kind() == row.KindString && following.start == int(pos)+len(name.Name):
		p.failf("a string with the prefix %.20s is not supported", name.Name)
	case p.peek(2).key != "(" && p.take("."):
		return &Column{Pos: pos, Table: name, Name: p.anyName()}
	}
	return &Column{Pos: pos, Name: name}
}

func (p *parser) interval(pos Pos) Expr {
	e := &Interval{Pos: pos, Amount: p.primary()}
	switch strings.TrimSuffix(p.peek(0).key, "s") {
	case "millennium", "millennia", "century", "centurie", "decade", "year", "quarter", "month", "week", "day", "hour",
		"minute", "second", "millisecond", "microsecond":
		e.Unit = p.next().key
	}
	return e
}

func (p *parser) caseExpr(pos Pos) Expr {
	e := &Case{Pos: pos}
	if !p.sees("when") {
		e.Operand = p.expr()
	}
	for len(e.Whens) == 0 || p.sees("when") {
		p.need("when")
		e.Whens = append(e.Whens, p.expr())
		p.need("then")
		e.Thens = append(e.Thens, p.expr())
	}
	e.Else = p.clause("else")
	p.need("end")
	return e
}
