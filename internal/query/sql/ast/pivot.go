package ast

// Pivot aggregates the rows of Source into a column for each combination of values of On.
type Pivot struct {
	Pos
	Source  Source
	On      []PivotKey
	Using   []Item // none means count(*)
	GroupBy []Expr // none means the columns that On and Using leave
}

// PivotKey is Exprs [IN (Values)] or Exprs IN (Query). With neither, the values are those in the rows.
type PivotKey struct {
	Exprs  []Expr
	Values []Item // each Expr is a *Tuple if there are several Exprs
	Query  *Query
}

// Unpivot gives a row for each of On, with its name in the column Name and its values in Values.
type Unpivot struct {
	Pos
	Source       Source
	On           []Item // each Expr is a *Tuple if there are several Values
	Name         Ident
	Values       []Ident
	IncludeNulls bool
}

// pivotStatement parses what follows PIVOT at the start of a query.
func (p *parser) pivotStatement(pos Pos) *Pivot {
	v := &Pivot{Pos: pos, Source: p.joins()}
	if p.take("on") {
		v.On = listed(p, p.pivotKey)
	}
	if p.take("using") {
		v.Using = listed(p, p.item)
	}
	if p.take("group", "by") {
		v.GroupBy = p.exprList()
	}
	return v
}

// pivotClause parses what follows "source PIVOT (", up to the closing parenthesis.
func (p *parser) pivotClause(source Source) *Pivot {
	v := &Pivot{Pos: p.pos(), Source: source, Using: listed(p, p.item)}
	p.need("for")
	for more := true; more; more = !endsList(p.peek(0)) {
		v.On = append(v.On, p.pivotKey())
	}
	if p.take("group", "by") {
		v.GroupBy = p.exprList()
	}
	return v
}

func (p *parser) pivotKey() (key PivotKey) {
	key.Exprs = []Expr{p.operand(levelOther)}
	if tuple, ok := key.Exprs[0].(*Tuple); ok {
		key.Exprs = tuple.Items
	}
	switch {
	case !p.take("in"):
	case p.seesSubquery():
		key.Query = parenthesised(p, p.query)
	default:
		key.Values = parenthesised(p, p.labelledItems)
	}
	return key
}

// labelledItems parses items whose aliases may be strings, as they become values.
func (p *parser) labelledItems() []Item {
	return listed(p, func() Item {
		item := p.unaliasedItem()
		if label := p.peek(1); p.sees("as") && label.kind == literal {
			p.next()
			item.Alias = Ident{Pos: p.pos(), Name: p.text[label.start:label.end]}
			if text := p.next().value.Bytes(); text != "" {
				item.Alias.Name = text
			}
		} else if item.Expr != nil && !p.sees("into") {
			p.itemAlias(&item)
		}
		return item
	})
}

// unpivotStatement parses what follows UNPIVOT at the start of a query.
func (p *parser) unpivotStatement(pos Pos) *Unpivot {
	u := &Unpivot{Pos: pos, Source: p.joins(), Name: Ident{Name: "name"}, Values: []Ident{{Name: "value"}}}
	p.need("on")
	u.On = p.labelledItems()
	if p.take("into", "name") {
		u.Name = p.anyName()
		if !p.take("values") {
			p.need("value")
		}
		u.Values = listed(p, p.anyName)
	}
	return u
}

// unpivotClause parses what follows "source UNPIVOT".
func (p *parser) unpivotClause(source Source) *Unpivot {
	u := &Unpivot{Pos: p.pos(), Source: source}
	u.IncludeNulls = !p.take("exclude", "nulls") && p.take("include", "nulls")
	p.need("(")
	u.Values = oneOrList(p, p.anyName)
	p.need("for")
	u.Name = p.anyName()
	p.need("in")
	u.On = parenthesised(p, p.labelledItems)
	p.need(")")
	return u
}

// pivoted parses the PIVOT and UNPIVOT clauses that follow a source.
func (p *parser) pivoted(source Source) Source {
	for {
		switch {
		case p.take("pivot", "("):
			source = p.pivotClause(source)
			p.need(")")
		case p.sees("unpivot", "("), p.sees("unpivot", "include"), p.sees("unpivot", "exclude"):
			p.next()
			source = p.unpivotClause(source)
		default:
			return source
		}
		p.descend()
		source = p.renamed(source)
	}
}
