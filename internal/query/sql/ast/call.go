package ast

import "github.com/miniyt/miniyt/internal/data/row"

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
			cast := p.castTo(c.Pos, operand)
			cast.Try = c.Name == "try_cast"
			return cast
		})
	}
	c.Args = parenthesised(p, func() []Expr { return p.arguments(c) })
	if c.Name == "percentile_cont" {
		p.withinGroup(c)
	}
	p.nullTreatment(c)
	if p.take("filter", "(") {
		p.need("where")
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

func (p *parser) arguments(c *Call) []Expr {
	c.Star = p.take("*")
	if c.Star || p.sees(")") {
		return nil
	}
	switch c.Name {
	case "extract":
		c.Name = "date_part"
		field := &Literal{Pos: p.pos(), Value: row.String(p.name().Name)}
		p.need("from")
		return []Expr{field, p.expr()}
	case "position":
		c.Name = "strpos"
		part := p.operand(levelOther)
		p.need("in")
		return []Expr{p.expr(), part}
	case "trim":
		return p.trimArguments(c)
	}
	c.Distinct = !p.take("all") && p.take("distinct")
	args := p.exprs()
	if c.Name == "substring" && len(args) == 1 && p.take("from") {
		args = append(args, separated(p, "for", p.expr)...)
	}
	c.OrderBy = p.orderBy()
	p.nullTreatment(c)
	return args
}

// nullTreatment parses IGNORE NULLS or RESPECT NULLS, which stand inside the parentheses or after them.
func (p *parser) nullTreatment(c *Call) {
	if !p.take("respect", "nulls") && p.take("ignore", "nulls") {
		c.IgnoreNulls = true
	}
}

// withinGroup turns percentile_cont(fraction) WITHIN GROUP (ORDER BY x) into quantile_cont(x, fraction).
func (p *parser) withinGroup(c *Call) {
	p.need("within")
	p.need("group")
	order := parenthesised(p, p.orderBy)
	if len(order) != 1 || len(c.Args) != 1 {
		p.failf("percentile_cont takes one fraction, and WITHIN GROUP (ORDER BY one key)")
		return
	}
	fraction := c.Args[0]
	if order[0].Descending {
		fraction = operation(c.Pos, "-", &Literal{Pos: c.Pos, Value: row.Int64(1)}, fraction)
	}
	c.Name, c.Args = "quantile_cont", []Expr{order[0].Expr, fraction}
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
