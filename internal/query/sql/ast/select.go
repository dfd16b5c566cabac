package ast

import "strings"

// everything returns SELECT * FROM from.
func everything(from Source) *Select {
	pos := from.Start()
	return &Select{Pos: pos, From: from, Items: []Item{{Pos: pos, Star: &Star{Pos: pos}}}}
}

func (p *parser) selection() *Select {
	s := &Select{Pos: p.pos()}
	if p.take("from") {
		s = everything(p.sources())
	}
	if s.From == nil || p.sees("select") {
		p.selectList(s)
	}
	if s.From == nil && p.take("from") {
		s.From = p.sources()
	}
	s.Where = p.clause("where")
	if p.take("group") {
		p.groupBy(s)
	}
	s.Having = p.clause("having")
	if p.take("window") {
		s.Windows = listed(p, func() NamedWindow {
			name := p.name()
			p.need("as")
			return NamedWindow{name, parenthesised(p, p.window)}
		})
	}
	s.Qualify = p.clause("qualify")
	p.refuse("USING SAMPLE", "using", "sample")
	return s
}

func (p *parser) selectList(s *Select) {
	p.need("select")
	if p.take("distinct", "on") {
		s.DistinctOn = parenthesised(p, p.exprList)
	} else {
		s.Distinct = !p.take("all") && p.take("distinct")
	}
	if count := p.peek(1); p.sees("top") && (count.kind == literal || count.kind == parameter || count.key == "(") {
		p.failf("TOP is not supported: use LIMIT")
	}
	s.Items = listed(p, p.item)
}

func (p *parser) item() Item {
	if p.seesName() && p.peek(1).key == ":" {
		alias := p.name()
		p.next()
		item := p.unaliasedItem()
		item.Alias = alias
		return item
	}
	item := p.unaliasedItem()
	if item.Expr != nil {
		p.itemAlias(&item)
	}
	return item
}

func (p *parser) unaliasedItem() Item {
	item := Item{Pos: p.pos()}
	if p.seesStar() {
		item.Star = p.star()
		return item
	}
	outer := p.columnsOf
	p.columnsOf = &item
	item.Expr = p.expr()
	p.columnsOf = outer
	if p.err == nil {
		item.Text = p.text[item.Pos:p.tokens[p.at-1].end]
	}
	return item
}

func (p *parser) seesStar() bool { return p.sees("*") || p.peek(1).key == "." && p.peek(2).key == "*" }

func (p *parser) star() *Star {
	s := &Star{Pos: p.pos()}
	if !p.sees("*") {
		s.Table = p.name()
		p.need(".")
	}
	p.need("*")
	if p.take("exclude") {
		s.Exclude = oneOrList(p, p.columnName)
	}
	if p.take("replace") {
		s.Replace = oneOrList(p, func() Item { return p.renaming(p.expr()) })
	}
	if p.take("rename") {
		s.Rename = oneOrList(p, func() Item { return p.renaming(p.columnName()) })
	}
	for _, op := range [][]string{{"like"}, {"ilike"}, {"not", "like"}, {"not", "ilike"}} {
		if s.Choice == nil && p.take(op...) {
			s.Like, s.Choice = strings.ToUpper(strings.Join(op, " ")), p.primary()
		}
	}
	return s
}

// oneOrList parses a list in parentheses, or one item without them.
func oneOrList[T any](p *parser, parse func() T) []T {
	if !p.sees("(") {
		return []T{parse()}
	}
	return parenthesised(p, func() []T { return listed(p, parse) })
}

func (p *parser) columnName() *Column {
	c := &Column{Pos: p.pos(), Name: p.name()}
	if p.take(".") {
		c.Table, c.Name = c.Name, p.anyName()
	}
	return c
}

func (p *parser) renaming(e Expr) Item {
	p.need("as")
	return Item{Pos: e.Start(), Expr: e, Alias: p.anyName()}
}

// columns parses the parentheses of COLUMNS, which the item around it keeps. What is left in the
// expression is a call with no arguments.
func (p *parser) columns(c *Call) *Call {
	item, from := p.columnsOf, p.pos()
	if item == nil {
		p.failf("COLUMNS is not supported outside the select list and UNPIVOT")
		return c
	}
	p.columnsOf = nil
	star := parenthesised(p, func() *Star {
		if p.seesStar() {
			return p.star()
		}
		return &Star{Choice: p.expr()}
	})
	p.columnsOf = item
	star.Pos = from
	if item.Star != nil && p.err == nil && !strings.HasPrefix(p.text[item.Star.Pos:], p.text[from:p.tokens[p.at-1].end]) {
		p.failf("an expression cannot have two different COLUMNS")
	}
	item.Star = star
	return c
}
