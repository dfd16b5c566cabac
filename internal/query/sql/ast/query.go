package ast

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

// seesQuery reports whether a query, perhaps in parentheses, starts so many tokens ahead.
func (p *parser) seesQuery(ahead int) bool {
	for limit := ahead + MaxDepth; ahead < limit && p.peek(ahead).key == "("; {
		ahead++
	}
	switch p.peek(ahead).key {
	case "select", "with", "values", "from":
		return true
	case "table", "pivot", "unpivot":
		return p.startsSource(ahead + 1)
	}
	return false
}

// seesSubquery tells "(" query ")" from parentheses around an expression or a join, which may start
// with a subquery too: ((SELECT 1) + 2) from ((SELECT 1) UNION SELECT 2).
func (p *parser) seesSubquery() bool {
	if !p.sees("(") || !p.seesQuery(1) {
		return false
	}
	for ahead := 1; p.peek(ahead).key == "("; ahead++ {
		switch p.peek(p.peek(ahead).span + ahead + 1).key {
		case ")":
		case "union", "intersect", "except", "order", "limit", "offset":
			return true
		default:
			return false
		}
	}
	return true
}

func (p *parser) query() *Query {
	defer p.ascendTo(p.depth)
	p.descend()
	defer func(outer *Item) { p.columnsOf = outer }(p.columnsOf)
	p.columnsOf = nil
	q := &Query{Pos: p.pos()}
	p.with(q)
	q.Body = p.compound(false)
	if p.take("order", "by", "all") || p.take("order", "by", "*") {
		q.OrderBy = []Order{p.direction(nil)}
	} else {
		q.OrderBy = p.orderBy()
	}
	p.limit(q)
	q.Offset = p.clause("offset")
	if q.Offset != nil {
		p.takeRows()
	}
	if q.Limit == nil {
		p.limit(q)
	}
	return q
}

func (p *parser) with(q *Query) {
	if p.take("with") {
		q.Recursive = p.peek(1).key != "as" && p.take("recursive")
		q.With = separated(p, ",", p.commonTable)
	}
}

func (p *parser) takeRows() bool { return p.take("rows") || p.take("row") }

func (p *parser) seesFetch() bool { return p.sees("fetch", "first") || p.sees("fetch", "next") }

// limit parses LIMIT, or the standard's FETCH FIRST [n] ROWS ONLY, if one comes next.
func (p *parser) limit(q *Query) {
	switch pos := p.pos(); {
	case p.take("limit", "all"):
	case p.sees("limit") && p.peek(2).key == "%" && endsList(p.peek(3)):
		p.next()
		q.Limit = p.primary()
		q.Percent = p.take("%")
	case p.take("limit"):
		q.Limit = p.expr()
		q.Percent = p.take("percent")
		if p.sees(",") {
			p.failf("LIMIT offset, count is not supported: write LIMIT count OFFSET offset")
		}
	case p.take("fetch", "first"), p.take("fetch", "next"):
		q.Limit = &Literal{Pos: pos, Value: row.Int64(1)}
		if !p.takeRows() {
			q.Limit = p.expr()
			q.Percent = p.take("percent")
			if !p.takeRows() {
				p.want("ROWS")
			}
		}
		p.refuse("WITH TIES", "with", "ties")
		p.need("only")
	}
}

// refuse fails with the name of some syntax, if its keywords come next.
func (p *parser) refuse(syntax string, keys ...string) {
	if p.sees(keys...) {
		p.failf("%s is not supported", syntax)
	}
}

func (p *parser) commonTable() *Derived {
	d := &Derived{Pos: p.pos(), Alias: p.aliasNamed(p.name())}
	p.refuse("USING KEY", "using", "key")
	p.need("as")
	if !p.take("not", "materialized") {
		p.take("materialized") // a hint that changes no result
	}
	d.Query = parenthesised(p, p.query)
	p.refuse("SEARCH", "search")
	p.refuse("CYCLE", "cycle")
	return d
}

// compound parses a chain of INTERSECT, or else of UNION and EXCEPT, which bind less tightly.
func (p *parser) compound(intersections bool) Body {
	defer p.ascendTo(p.depth)
	operand := p.body
	if !intersections {
		operand = func() Body { return p.compound(true) }
	}
	left := operand()
	var chain *Compound
	for intersections && p.sees("intersect") || !intersections && (p.sees("union") || p.sees("except")) {
		pos := p.pos()
		op := Operator{Op: strings.ToUpper(p.next().key)}
		op.All = !p.take("distinct") && p.take("all")
		op.ByName = op.Op == "UNION" && p.take("by", "name")
		if chain == nil || chain.Operator != op {
			p.descend()
			chain = &Compound{Pos: pos, Operator: op, Parts: []Body{left}}
			left = chain
		}
		chain.Parts = append(chain.Parts, operand())
	}
	return left
}

func (p *parser) body() Body {
	switch pos := p.pos(); {
	case p.sees("("):
		return parenthesised(p, p.query)
	case p.sees("values"):
		return p.values()
	case p.take("table"):
		return everything(p.tableName())
	case p.take("pivot"):
		return everything(p.pivotStatement(pos))
	case p.take("unpivot"):
		return everything(p.unpivotStatement(pos))
	}
	return p.selection()
}

func (p *parser) values() *Values {
	v := &Values{Pos: p.pos()}
	p.need("values")
	for more := true; more; more = p.take(",") && p.sees("(") {
		v.Rows = append(v.Rows, &Tuple{Pos: p.pos(), Items: parenthesised(p, p.exprList)})
	}
	return v
}

func (p *parser) orderBy() []Order {
	if !p.take("order") {
		return nil
	}
	p.need("by")
	return listed(p, func() Order { return p.direction(p.expr()) })
}

func (p *parser) direction(key Expr) Order {
	o := Order{Expr: key, Descending: !p.take("asc") && p.take("desc")}
	// Null is the least value, as it is in the key of a table.
	o.NullsLast = p.take("nulls", "last") || !p.take("nulls", "first") && o.Descending
	return o
}

// listed parses items with commas between them, and perhaps one after the last.
func listed[T any](p *parser, parse func() T) (items []T) {
	for more := true; more; more = p.take(",") && !endsList(p.peek(0)) {
		items = append(items, parse())
	}
	return items
}

func (p *parser) exprList() []Expr { return listed(p, p.expr) }

func endsList(next *token) bool {
	switch next.key {
	case ")", "}", ";", "from", "where", "group", "having", "window", "qualify", "order", "limit", "offset",
		"union", "intersect", "except", "using":
		return true
	}
	return next.kind == endOfText
}
