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
	key := p.peek(ahead).key
	return key == "select" || key == "with" || key == "values"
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
	q := &Query{Pos: p.pos()}
	if p.take("with") {
		if p.sees("recursive") && p.peek(1).key != "as" {
			p.failf("WITH RECURSIVE is not supported")
		}
		q.With = separated(p, ",", p.commonTable)
	}
	q.Body = p.compound(false)
	q.OrderBy = p.orderBy()
	q.Limit = p.limit()
	q.Offset = p.clause("offset")
	if q.Offset != nil {
		p.takeRows()
	}
	if q.Limit == nil {
		q.Limit = p.limit()
	}
	return q
}

func (p *parser) takeRows() bool { return p.take("rows") || p.take("row") }

func (p *parser) seesFetch() bool { return p.sees("fetch", "first") || p.sees("fetch", "next") }

// limit parses LIMIT, or the standard's FETCH FIRST [n] ROWS ONLY. It gives nil for no limit.
func (p *parser) limit() Expr {
	if p.take("limit", "all") {
		return nil
	}
	if !p.seesFetch() {
		return p.clause("limit")
	}
	p.next()
	var count Expr = &Literal{Pos: Pos(p.next().start), Value: row.Int64(1)}
	if !p.takeRows() {
		count = p.expr()
		if !p.takeRows() {
			p.want("ROWS")
		}
	}
	p.need("only")
	return count
}

func (p *parser) commonTable() *Derived {
	d := &Derived{Pos: p.pos(), Alias: p.aliasNamed(p.name())}
	p.need("as")
	d.Query = parenthesised(p, p.query)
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
		pos, op := p.pos(), strings.ToUpper(p.next().key)
		switch {
		case op == "UNION" && p.take("all"):
			op = "UNION ALL"
		case p.sees("all"):
			p.failf("%s ALL is not supported", op)
		default:
			p.take("distinct")
		}
		if chain == nil || chain.Op != op {
			p.descend()
			chain = &Compound{Pos: pos, Op: op, Parts: []Body{left}}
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
	case p.take("values"):
		return &Values{Pos: pos, Rows: separated(p, ",", func() *Tuple {
			return &Tuple{Pos: p.pos(), Items: parenthesised(p, p.exprs)}
		})}
	}
	return p.selection()
}

func (p *parser) selection() *Select {
	s := &Select{Pos: p.pos()}
	p.need("select")
	if p.take("distinct", "on") {
		s.DistinctOn = parenthesised(p, p.exprs)
	} else {
		s.Distinct = !p.take("all") && p.take("distinct")
	}
	if count := p.peek(1); p.sees("top") && (count.kind == literal || count.kind == parameter || count.key == "(") {
		p.failf("TOP is not supported: use LIMIT")
	}
	s.Items = separated(p, ",", p.item)
	if p.take("from") {
		s.From = p.sources()
	}
	s.Where = p.clause("where")
	if p.take("group") {
		p.need("by")
		s.GroupByAll = p.take("all")
		if !s.GroupByAll {
			s.GroupBy = p.exprs()
		}
	}
	s.Having = p.clause("having")
	if p.take("window") {
		s.Windows = separated(p, ",", func() NamedWindow {
			name := p.name()
			p.need("as")
			return NamedWindow{name, parenthesised(p, p.window)}
		})
	}
	s.Qualify = p.clause("qualify")
	return s
}

func (p *parser) item() Item {
	item := Item{Pos: p.pos()}
	if p.peek(1).key == "." && p.peek(2).key == "*" {
		item.Table = p.name()
		p.need(".")
	}
	if p.take("*") {
		if p.take("exclude") {
			item.Exclude = p.names()
		}
		return item
	}
	item.Expr = p.expr()
	if p.err == nil {
		item.Text = p.text[item.Pos:p.tokens[p.at-1].end]
	}
	p.itemAlias(&item)
	return item
}

func (p *parser) aliasNamed(name Ident) Alias {
	if name.Name != "" && p.sees("(") {
		return Alias{Name: name, Columns: p.names()}
	}
	return Alias{Name: name}
}

func (p *parser) orderBy() []Order {
	if !p.take("order") {
		return nil
	}
	p.need("by")
	return separated(p, ",", func() Order {
		o := Order{Expr: p.expr(), Descending: !p.take("asc") && p.take("desc")}
		// Null is the least value, as it is in the key of a table.
		o.NullsLast = p.take("nulls", "last") || !p.take("nulls", "first") && o.Descending
		return o
	})
}

func (p *parser) sources() Source {
	defer p.ascendTo(p.depth)
	left := p.joins()
	for pos := p.pos(); p.take(","); pos = p.pos() {
		p.descend()
		left = &Join{Pos: pos, Kind: "inner", Left: left, Right: p.joins()}
	}
	return left
}

func (p *parser) joins() Source {
	defer p.ascendTo(p.depth)
	p.descend()
	left := p.source()
	for {
		before := p.at
		j := &Join{Pos: p.pos(), Kind: "inner", Left: left, Natural: p.take("natural")}
		cross := !j.Natural && p.take("cross")
		if !cross {
			j.Kind = p.joinKind()
		}
		if p.at == before && !p.sees("join") {
			return left
		}
		p.descend()
		p.need("join")
		j.Right = p.source()
		switch {
		case cross, j.Natural:
		case p.take("using"):
			j.Using = p.names()
		default:
			p.need("on")
			j.On = p.expr()
		}
		left = j
	}
}

// joinKind parses the words before JOIN.
func (p *parser) joinKind() string {
	switch {
	case p.take("semi"), p.take("left", "semi"):
		return "semi"
	case p.take("anti"), p.take("left", "anti"):
		return "anti"
	case p.sees("left"), p.sees("right"), p.sees("full"):
		kind := p.next().key
		p.take("outer")
		return kind
	}
	p.take("inner")
	return "inner"
}

func (p *parser) source() Source {
	if p.seesSubquery() {
		return &Derived{Pos: p.pos(), Query: parenthesised(p, p.query), Alias: p.tableAlias()}
	}
	if p.sees("(") {
		return parenthesised(p, p.joins)
	}
	if p.sees("lateral") && !endsAlias(p.peek(1), takesMore) || p.peek(0).kind == word && p.peek(1).key == "(" {
		p.failf("%.40s is not supported in FROM", strings.ToUpper(p.peek(0).key))
	}
	t := p.tableName()
	t.Alias = p.tableAlias()
	return t
}

func (p *parser) tableAlias() Alias { return p.aliasNamed(p.aliasName(modifiesTable)) }

func (p *parser) tableName() *Table {
	t := &Table{Pos: p.pos()}
	switch next := p.peek(0); {
	case next.value.Kind() == row.KindString && next.value.Bytes() != "":
		t.File = p.next().value.Bytes()
		p.files = append(p.files, t.File)
	case p.seesName():
		t.Parts = separated(p, ".", p.anyName)
	default:
		p.want("a table, such as [//path/to/table]")
	}
	return t
}

func (p *parser) window() *Window {
	w := &Window{Pos: p.pos()}
	if p.seesName() && !p.sees("partition", "by") && !p.sees("rows") && !p.sees("range") {
		w.Base = p.name()
	}
	if p.take("partition", "by") {
		w.Partition = p.exprs()
	}
	w.OrderBy = p.orderBy()
	if rows := p.take("rows"); rows || p.take("range") {
		between := p.take("between")
		w.Frame = &Frame{Rows: rows, From: p.bound()}
		if between {
			p.need("and")
			w.Frame.To = p.bound()
		}
	}
	return w
}

func (p *parser) bound() (b Bound) {
	if p.take("current", "row") {
		return b
	}
	if !p.take("unbounded") {
		b.Offset = p.operand(levelSum)
	}
	b.Direction = -1
	if !p.take("preceding") {
		b.Direction = 1
		p.need("following")
	}
	return b
}
