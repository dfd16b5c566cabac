package syntax

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

func (p *parser) seesQuery(ahead int) bool {
	key := p.peek(ahead).key
	return key == "select" || key == "from" || key == "values" && p.peek(ahead+1).key == "("
}

func (p *parser) query() *Query {
	defer p.descend()()
	return p.queryAfter(p.part())
}

// queryAfter parses the rest of a query whose first part is known.
func (p *parser) queryAfter(first Node) *Query {
	q := &Query{Pos: first.Start(), Parts: []Node{first}}
	for p.take("union") {
		if p.takeAny("all", "distinct") != "all" {
			q.DistinctParts = len(q.Parts) + 1
		}
		q.Parts = append(q.Parts, p.part())
	}
	p.refuse("intersect", "except", "assume order by")
	q.OrderBy = p.orderBy()
	if q.Limit = p.clause("limit"); q.Limit != nil {
		q.Offset = p.clause("offset")
		if q.Offset == nil && p.take(",") {
			q.Offset = q.Limit
			q.Limit = p.expr()
		}
	}
	if p.sees("union") {
		p.failAt(p.pos(), "ORDER BY and LIMIT stand only after the last part of a UNION, or in parentheses")
	}
	return q
}

func (p *parser) part() Node {
	switch pos := p.pos(); {
	case p.take("("):
		q := p.query()
		p.need(")")
		return q
	case p.take("values"):
		return &Values{Pos: pos, Rows: separated(p, func() []Node {
			p.need("(")
			return until(p, ")", p.expr)
		})}
	}
	return p.selection()
}

func (p *parser) selection() *Select {
	p.refuse("process", "reduce")
	s := &Select{Pos: p.pos()}
	if p.take("from") {
		s.From = p.from()
	}
	p.need("select")
	s.Distinct = p.takeAny("distinct", "all") == "distinct"
	for more := true; more; more = p.take(",") && !p.endsItems() {
		s.Items = append(s.Items, p.selectItem())
	}
	for more := p.take("without"); more; more = p.take(",") && !p.endsItems() {
		s.IfExists = s.IfExists || p.take("if", "exists")
		s.Without = append(s.Without, p.postfix())
	}
	if s.From == nil && p.take("from") {
		s.From = p.from()
	}
	s.Where = p.clause("where")
	if p.take("group", "by") || p.take("group", "compact", "by") {
		p.groupBy(s)
	}
	s.Having = p.clause("having")
	s.Windows = map[string]*Window{}
	for more := p.take("window"); more; more = p.take(",") {
		pos, name := p.pos(), p.name()
		if s.Windows[name] != nil {
			p.failAt(pos, "WINDOW names %q twice", name)
		}
		p.need("as")
		s.Windows[name] = p.window()
	}
	return s
}

// afterItems may follow a comma that ends a list.
var afterItems = strings.Fields("from without union into having window order limit end ; )")

func (p *parser) endsItems() bool {
	t := p.peek(0)
	return t.kind == endOfText || slices.Contains(afterItems, t.key)
}

func (p *parser) selectItem() Item {
	pos := p.pos()
	if p.take("*") {
		return Item{Expr: &Star{Pos: pos}}
	}
	if p.peek(1).key == "." && p.peek(2).key == "*" {
		star := &Star{Pos: pos, Table: p.name()}
		p.need(".", "*")
		return Item{Expr: star}
	}
	return Item{Expr: p.expr(), Name: p.alias()}
}

// item parses "expr [AS name]".
func (p *parser) item() Item {
	item := Item{Expr: p.expr()}
	if p.take("as") {
		item.Name = p.name()
	}
	return item
}

func (p *parser) groupBy(s *Select) {
	s.Sets = [][]int{nil}
	for more := true; more; more = p.take(",") && !p.endsItems() {
		var product [][]int
		for _, added := range p.groupingSets(s) {
			for _, set := range s.Sets {
				product = append(product, slices.Concat(set, added))
			}
			p.checkSets(len(product) + len(s.GroupBy)/maxSets)
		}
		s.Sets = product
	}
}

func (p *parser) checkSets(n int) {
	if n > maxSets {
		p.failAt(p.pos(), "The query is too complex: it has over %d grouping sets, or too many keys", maxSets)
	}
}

// groupingSets parses an element of GROUP BY, adds its keys to s, and returns the sets that it stands for.
func (p *parser) groupingSets(s *Select) (sets [][]int) {
	key := func() int {
		s.GroupBy = append(s.GroupBy, p.item())
		return len(s.GroupBy) - 1
	}
	switch {
	case p.take("rollup", "("):
		keys := until(p, ")", key)
		for n := len(keys); n >= 0; n-- {
			sets = append(sets, keys[:n])
		}
	case p.take("cube", "("):
		sets = [][]int{nil}
		for _, added := range until(p, ")", key) {
			for _, set := range sets {
				sets = append(sets, append(slices.Clone(set), added))
			}
			p.checkSets(len(sets))
		}
	case p.take("grouping", "sets", "("):
		sets = separated(p, func() []int {
			if p.take("(") {
				return until(p, ")", key)
			}
			return []int{key()}
		})
		p.need(")")
	case p.seesKeyList():
		p.next()
		sets = [][]int{until(p, ")", key)}
	default:
		sets = [][]int{{key()}}
	}
	return sets
}

// seesKeyList tells "(a, b)", which is two keys, from an expression that starts with a parenthesis.
func (p *parser) seesKeyList() bool {
	if !p.sees("(") {
		return false
	}
	after := p.peek(p.closing() + 1)
	return after.kind == endOfText || slices.Contains([]string{",", ";", ")", "having", "window", "order", "limit", "union"}, after.key)
}

// closing returns how far ahead the parenthesis that comes next is closed.
func (p *parser) closing() (ahead int) {
	for open := 0; p.peek(ahead).kind != endOfText; ahead++ {
		switch p.peek(ahead).key {
		case "(":
			open++
		case ")":
			open--
		}
		if open == 0 {
			break
		}
	}
	return ahead
}

func (p *parser) orderBy() []Order {
	if !p.take("order", "by") {
		return nil
	}
	return separated(p, func() Order {
		return Order{Expr: p.expr(), Descending: p.takeAny("asc", "desc") == "desc"}
	})
}

func (p *parser) window() *Window {
	w := &Window{Pos: p.pos()}
	p.need("(")
	if p.take("partition", "by") || p.take("partition", "compact", "by") {
		w.Partition = separated(p, p.expr)
	}
	w.OrderBy = p.orderBy()
	p.refuse("range", "groups")
	switch {
	case p.take("rows", "between"):
		w.Frame = &[2]Bound{p.bound()}
		p.need("and")
		w.Frame[1] = p.bound()
	case p.take("rows"):
		w.Frame = &[2]Bound{p.bound()}
	}
	p.refuse("exclude")
	p.need(")")
	return w
}

func (p *parser) bound() (b Bound) {
	if p.take("current", "row") {
		return b
	}
	if !p.take("unbounded") {
		b.Offset = p.primary()
	}
	b.Direction = -1
	if !p.take("preceding") {
		p.need("following")
		b.Direction = 1
	}
	return b
}

func (p *parser) from() Node {
	var left Node = p.source()
	for {
		p.refuse("natural")
		j := &Join{Pos: p.pos(), Left: left, Kind: p.joinKind()}
		if j.Kind == "" {
			return left
		}
		j.Right = p.source()
		switch {
		case j.Kind == "cross":
		case p.take("using"):
			j.Using = p.nameList()
		default:
			p.need("on")
			j.On = p.expr()
		}
		left = j
	}
}

// joinKind parses the words up to JOIN, if they come next.
func (p *parser) joinKind() string {
	if p.take("join") {
		return "inner"
	}
	if p.take(",") {
		return "cross"
	}
	kind := p.takeAny("inner", "left", "right", "full", "cross", "exclusion")
	if kind == "" {
		return ""
	}
	if kind == "left" || kind == "right" {
		kind = strings.TrimSpace(kind + " " + p.takeAny("semi", "only"))
	}
	p.take("outer")
	p.need("join")
	return kind
}

func (p *parser) source() *Source {
	s := &Source{Pos: p.pos(), Any: p.take("any"), Table: p.table(true)}
	refuseHints := func() {
		p.refuse("view", "match_recognize")
		if p.take("with") {
			p.take("(")
			p.unsupported(p.pos(), "WITH "+strings.ToUpper(p.name()))
		}
	}
	refuseHints()
	if s.Alias = p.alias(); s.Alias != "" && p.sees("(") {
		s.Columns = p.nameList()
	}
	refuseHints()
	p.sample(s)
	if !p.take("flatten") {
		return s
	}
	s.FlattenKind = p.takeAny("list", "dict", "optional", "columns")
	if s.FlattenKind == "columns" {
		return s
	}
	p.need("by")
	if p.take("(") {
		s.Flatten = until(p, ")", p.item)
	} else {
		s.Flatten = []Item{p.item()}
	}
	return s
}

// sample parses SAMPLE or TABLESAMPLE, if one comes next. SYSTEM may keep whole blocks, and need not.
func (p *parser) sample(s *Source) {
	pos := p.pos()
	if s.Share = p.clause("sample"); s.Share != nil || !p.take("tablesample") {
		return
	}
	if p.takeAny("bernoulli", "system") == "" {
		p.want("BERNOULLI or SYSTEM")
	}
	s.Share = Operator(pos, "/", p.primary(), &Literal{Pos: pos, Type: schema.TypeFloat64, Value: row.Double(100)})
	if p.take("repeatable") {
		s.Seed = p.primary()
	}
}

// table parses the name of a table. One that is read may also be a query or a call.
func (p *parser) table(read bool) *Table {
	t := &Table{Pos: p.pos(), Mark: p.mark}
	if t.Mark != nil {
		t.Mark.used = true
	}
	if p.peek(1).key == "." || p.peek(1).key == ":" {
		t.Cluster = p.cluster()
		p.need(".")
	}
	switch pos := p.pos(); {
	case p.take("@"):
		t.Temporary = true
		if p.peek(0).kind == variable {
			t.Path = p.variable()
		} else {
			t.Path = Text(pos, p.name())
		}
	case p.peek(0).kind == variable:
		t.Path = p.variable()
	case read && p.sees("("):
		t.Path = p.primary()
	case read && p.peek(0).kind == word && p.peek(1).key == "(":
		call := &Call{Pos: pos, Callee: &Function{Pos: pos, Name: p.name()}}
		p.need("(")
		call.Args = until(p, ")", p.tableArgument)
		t.Path = call
	case p.seesName():
		t.Path = p.nameAsText()
	default:
		p.want("a table, such as `//path/to/table`")
	}
	return t
}

func (p *parser) tableArgument() Item {
	if next := p.peek(1).key; p.seesName() && (next == "," || next == ")") {
		return Item{Expr: p.nameAsText()}
	}
	return Item{Expr: p.expr()}
}

func (p *parser) nameAsText() *Literal { return Text(p.pos(), p.next().value) }

// Text returns the literal of a string.
func Text(pos Pos, s string) *Literal {
	return &Literal{Pos: pos, Type: schema.TypeBytes, Value: row.String(s)}
}
