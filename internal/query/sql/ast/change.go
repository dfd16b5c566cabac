package ast

// Change is what INSERT, UPDATE and DELETE share.
type Change struct {
	Pos
	Effect
	// With has only the WITH queries that stand before the statement.
	With      Query
	Table     *Table
	Returning []Item
}

// Insert adds rows to a table: those of Query, or else of File, or else one of defaults.
type Insert struct {
	Change
	Columns  []Ident // nil for all
	ByName   bool
	Query    *Query
	File     *File
	Conflict *Conflict // nil if a key that exists is an error
}

// Conflict says what an INSERT does to a row that has its key. With neither Replace nor Set, it does nothing.
type Conflict struct {
	Pos
	Key     []Ident // nil if it is not named
	Replace bool    // the columns that are given
	Set     []Assignment
	Where   Expr
}

// Update changes the rows for which Where is true, or deletes them if Set is nil. From is the FROM of
// an UPDATE, or the USING of a DELETE.
type Update struct {
	Change
	Set   []Assignment
	From  Source
	Where Expr
}

// Assignment is Column = Value.
type Assignment struct {
	Column Ident
	Value  Expr
}

// IsDefault reports whether e is the keyword DEFAULT.
func IsDefault(e Expr) bool {
	c, ok := e.(*Column)
	return ok && c.Table.Name == "" && !c.Name.Quoted && c.Name.Matches("default")
}

// seesChange reports whether a statement that changes rows comes next, perhaps after WITH queries.
func (p *parser) seesChange() bool {
	ahead := 0
	for more := p.sees("with"); more; {
		for p.peek(ahead).key != "(" && p.peek(ahead).kind != endOfText {
			ahead++
		}
		ahead += p.peek(ahead).span + 1
		more = p.peek(ahead).key == "," || p.peek(ahead).key == "as"
	}
	key := p.peek(ahead).key
	return key == "insert" || key == "update" || key == "delete" || key == "truncate" && ahead == 0
}

func (p *parser) change() Action {
	c := Change{Pos: p.pos(), Effect: WritesRows}
	p.with(&c.With)
	switch {
	case p.take("insert"):
		s := p.insert(c)
		s.Returning = p.returning()
		return s
	case p.take("truncate"):
		p.take("table")
		c.Table = p.tableName()
		return &Update{Change: c}
	}
	s := &Update{Change: c}
	others := "using"
	if p.take("update") {
		s.Table = p.changedTable()
		p.need("set")
		s.Set = p.assignments()
		others = "from"
	} else {
		p.need("delete")
		p.need("from")
		s.Table = p.changedTable()
	}
	if p.take(others) {
		s.From = p.sources()
	}
	s.Where = p.clause("where")
	p.refuseAny("UPDATE or DELETE with ", "order", "limit")
	s.Returning = p.returning()
	return s
}

func (p *parser) changedTable() *Table {
	t := p.tableName()
	if p.take("as") || p.seesName() && !p.sees("set") && !p.sees("returning") {
		t.Alias.Name = p.name()
	}
	return t
}

// seesReturning tells the clause from an alias of that name.
func (p *parser) seesReturning() bool {
	return p.sees("returning") && !endsAlias(p.peek(1), takesMore)
}

func (p *parser) returning() []Item {
	if !p.take("returning") {
		return nil
	}
	return listed(p, p.item)
}

func (p *parser) assignments() (all []Assignment) {
	for more := true; more; more = p.take(",") {
		if p.sees("(") {
			all = append(all, p.tupleAssignment()...)
			continue
		}
		a := Assignment{Column: p.name()}
		p.need("=")
		a.Value = p.expr()
		all = append(all, a)
	}
	return all
}

func (p *parser) tupleAssignment() (all []Assignment) {
	columns := p.names()
	p.need("=")
	if p.seesSubquery() {
		p.failf("a subquery that sets several columns is not supported: use UPDATE with FROM")
	}
	values := parenthesised(p, p.exprs)
	if len(values) != len(columns) {
		p.failf("%d values are given for %d columns", len(values), len(columns))
		return nil
	}
	for i, column := range columns {
		all = append(all, Assignment{column, values[i]})
	}
	return all
}

func (p *parser) insert(c Change) *Insert {
	s := &Insert{Change: c}
	if pos := p.pos(); p.take("or") {
		s.Conflict = &Conflict{Pos: pos, Replace: p.take("replace")}
		if !s.Conflict.Replace && !p.take("ignore") {
			p.refuseNext("INSERT OR ")
		}
	}
	p.need("into")
	s.Table = p.tableName()
	if p.take("as") {
		s.Table.Alias.Name = p.name()
	}
	s.ByName = !p.take("by", "position") && p.take("by", "name")
	if !s.ByName && p.sees("(") && !p.seesQuery(1) {
		s.Columns = p.names()
	}
	if s.ByName || s.Columns != nil || !p.take("default", "values") {
		s.Query = p.query()
	}
	if p.sees("on", "duplicate") {
		p.failf("ON DUPLICATE KEY is not supported: use ON CONFLICT")
	}
	if pos := p.pos(); p.take("on", "conflict") {
		if s.Conflict != nil {
			p.failf("INSERT OR REPLACE and INSERT OR IGNORE take no ON CONFLICT")
		}
		s.Conflict = p.conflict(pos)
	}
	return s
}

func (p *parser) conflict(pos Pos) *Conflict {
	c := &Conflict{Pos: pos}
	if p.sees("(") {
		c.Key = p.names()
	}
	p.refuseAny("ON CONFLICT ... ", "on", "where")
	p.need("do")
	if p.take("nothing") {
		return c
	}
	p.need("update")
	p.need("set")
	c.Set = p.assignments()
	c.Where = p.clause("where")
	return c
}
