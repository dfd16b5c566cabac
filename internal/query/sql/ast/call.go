package ast

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

// call parses a word that a parenthesis follows. The standard's own spellings, such as
// EXTRACT(year FROM d), become ordinary calls.
func (p *parser) call() Expr {
	c := &Call{Pos: p.pos(), Name: p.next().key}
	switch c.Name {
	case "exists":
		return &Subquery{Pos: c.Pos, Exists: true, Query: parenthesised(p, p.query)}
	case "columns":
		return p.columns(c)
	case "interval":
		return p.interval(c.Pos)
	case "cast", "try_cast":
		return parenthesised(p, func() Expr {
			operand := p.expr()
			p.need("as")
			return &Cast{Pos: c.Pos, Operand: operand, Type: p.typeName(), Try: c.Name == "try_cast"}
		})
	case "array":
		return arrayOf(c.Pos, parenthesised(p, p.query))
	}
	return p.finishCall(c)
}

// finishCall parses the parentheses of a call, and what follows them.
func (p *parser) finishCall(c *Call) Expr {
	p.need("(")
	p.arguments(c)
	p.need(")")
	if p.sees("within", "group") || strings.HasPrefix(c.Name, "percentile_") {
		p.withinGroup(c)
	}
	p.nullTreatment(c)
	if p.take("filter", "(") {
		p.take("where")
		c.Filter = p.expr()
		p.need(")")
	}
	if p.take("over") {
		if p.sees("(") {
			c.Over = parenthesised(p, p.window)
		} else {
			c.Over = &Window{Pos: p.pos(), Base: p.name()}
		}
	}
	return c
}

// arguments adds to those that a call has.
func (p *parser) arguments(c *Call) {
	c.Star = c.Args == nil && p.take("*")
	if c.Star || p.sees(")") {
		return
	}
	if c.Args == nil && p.standardArguments(c) {
		return
	}
	c.Distinct = !p.take("all") && p.take("distinct")
	for more := true; more; more = p.take(",") && !p.sees(")") {
		p.argument(c)
	}
	switch {
	case c.Name == "substring" && len(c.Args) == 1 && p.take("for"):
		c.Args = append(c.Args, integer(c.Pos, 1), p.expr())
	case c.Name == "overlay" && len(c.Args) == 1 && p.take("placing"):
		c.Args = append(c.Args, p.expr())
		p.need("from")
		c.Args = append(c.Args, separated(p, "for", p.expr)...)
	case c.Name == "substring" && len(c.Args) == 1 && p.take("from"):
		c.Args = append(c.Args, separated(p, "for", p.expr)...)
	}
	c.OrderBy = p.orderBy()
	p.nullTreatment(c)
}

// standardArguments parses those of the functions that have keywords between them, and reports whether c is one.
func (p *parser) standardArguments(c *Call) bool {
	switch c.Name {
	case "extract":
		field := &Literal{Pos: p.pos(), Value: row.String(p.nameOrText())}
		p.need("from")
		c.Name, c.Args = "date_part", []Expr{field, p.expr()}
	case "position":
		part := p.operand(levelOther)
		p.need("in")
		c.Args = []Expr{p.expr(), part}
	case "trim":
		c.Args = p.trimArguments(c)
	}
	return c.Args != nil
}

func (p *parser) argument(c *Call) {
	if p.seesLambda(c) {
		c.Args = append(c.Args, p.lambda())
		return
	}
	if key := p.peek(1).key; key == ":=" || key == "=>" {
		if c.Names == nil {
			c.Names = map[int]string{}
		}
		c.Names[len(c.Args)] = p.anyName().Name
		p.next()
	}
	c.Args = append(c.Args, p.expr())
}

// nullTreatment parses IGNORE NULLS or RESPECT NULLS, which stand inside the parentheses or after them.
func (p *parser) nullTreatment(c *Call) {
	if !p.take("respect", "nulls") && p.take("ignore", "nulls") {
		c.IgnoreNulls = true
	}
}

// withinGroup turns f(...) WITHIN GROUP (ORDER BY x) into the ordinary call that does the same.
func (p *parser) withinGroup(c *Call) {
	p.need("within")
	p.need("group")
	order := parenthesised(p, p.orderBy)
	kind, isPercentile := strings.CutPrefix(c.Name, "percentile_")
	switch {
	case c.Name == "mode" && len(order) == 1 && c.Args == nil:
		c.Args, c.OrderBy = []Expr{order[0].Expr}, order
	case !isPercentile:
		c.OrderBy = order
	case len(order) != 1 || len(c.Args) != 1:
		p.failf("%s takes one fraction, and WITHIN GROUP (ORDER BY one key)", c.Name)
	default:
		c.Name, c.Args, c.OrderBy = "quantile_"+kind, []Expr{order[0].Expr, c.Args[0]}, order
	}
}

// trimArguments parses "s [, characters]" or "[BOTH | LEADING | TRAILING] [characters] FROM s".
func (p *parser) trimArguments(c *Call) []Expr {
	switch {
	case p.take("leading"):
		c.Name = "ltrim"
	case p.take("trailing"):
		c.Name = "rtrim"
	default:
		p.take("both")
	}
	if p.take("from") {
		return []Expr{p.expr()}
	}
	args := p.exprs()
	if p.take("from") {
		return append([]Expr{p.expr()}, args...)
	}
	return args
}
