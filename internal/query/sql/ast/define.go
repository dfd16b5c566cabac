package ast

// Existing says what CREATE does if the name is taken.
type Existing uint8

// The ways to meet a name that is taken.
const (
	Refuse  Existing = iota
	Keep             // IF NOT EXISTS
	Replace          // OR REPLACE
)

// Create makes a table of the rows of Query, or else an empty one of Columns, or a view of Query.
type Create struct {
	Pos
	Effect
	Table    *Table // its alias has the names that are given for the columns of Query
	Existing Existing
	Query    *Query
	Columns  []ColumnDefinition
	Key      []Ident
	Unique   [][]Ident // the columns of each UNIQUE constraint
	// View, if it is not empty, is the text of Query.
	View string
	// Storage is nil if the statement has none of its clauses.
	Storage *Storage
}

// ColumnDefinition is a column of CREATE TABLE or ADD COLUMN.
type ColumnDefinition struct {
	Name                 Ident
	Type                 *Type
	NotNull, Key, Unique bool
	Default              string // as written
}

// CreateIndex is CREATE [UNIQUE] INDEX.
type CreateIndex struct {
	Pos
	Effect
	Name                Ident
	Table               *Table
	Columns             []Ident
	Unique, IfNotExists bool
}

// DropIndex removes an index of a table of the folder, or of Table if that is set.
type DropIndex struct {
	Pos
	Effect
	Name     Ident
	Table    *Table
	IfExists bool
}

// Drop removes a table or a view.
type Drop struct {
	Pos
	Effect
	Table          *Table
	View, IfExists bool
}

// Alter is ALTER TABLE, or ALTER VIEW, which only renames.
type Alter struct {
	Pos
	Effect
	Table    *Table
	IfExists bool
	Verb     Alteration
	// Column is the one that changes, with what Verb gives it.
	Column ColumnDefinition
	// Lenient is IF EXISTS or IF NOT EXISTS before the column.
	Lenient bool
	To      Ident // a new name
	Using   Expr  // of SetType; may be nil
}

// Alteration is what an [Alter] does.
type Alteration uint8

// The alterations. SetDefault and SetNotNull also drop what they are named for.
const (
	RenameTable Alteration = iota
	RenameColumn
	AddColumn
	DropColumn
	SetType
	SetDefault
	SetNotNull
)

func (p *parser) create(pos Pos) Action {
	if unique := p.take("unique", "index"); unique || p.take("index") {
		return p.createIndex(pos, unique)
	}
	if p.take("database") {
		return p.database(pos, false)
	}
	s := &Create{Pos: pos, Effect: WritesNodes}
	if p.take("or", "replace") {
		s.Existing = Replace
	}
	view := p.object("CREATE ")
	if s.Existing == Refuse && p.take("if", "not", "exists") {
		s.Existing = Keep
	}
	s.Table = p.tableName()
	if p.sees("(") && !view && !p.seesColumnNames() {
		p.need("(")
		for more := true; more; more = p.take(",") && !p.sees(")") {
			p.tableElement(s)
		}
		p.need(")")
		s.Storage = p.storage()
		return s
	}
	if p.sees("(") {
		s.Table.Alias.Columns = p.names()
	}
	if !view {
		s.Storage = p.storage()
	}
	p.need("as")
	if view {
		s.View = p.storedText("a view", func() { s.Query = p.query() })
	} else {
		s.Query = p.query()
	}
	return s
}

// seesColumnNames reports whether the parentheses that come next name the columns of a query.
func (p *parser) seesColumnNames() bool {
	afterFirst := p.peek(2).key
	return p.peek(p.peek(0).span+1).key == "as" || (afterFirst == "," || afterFirst == ")") && p.peek(p.peek(0).span+1).kind == word
}

func (p *parser) createIndex(pos Pos, unique bool) *CreateIndex {
	s := &CreateIndex{Pos: pos, Effect: WritesNodes, Unique: unique, IfNotExists: p.take("if", "not", "exists")}
	s.Name = p.name()
	p.need("on")
	s.Table = p.tableName()
	p.refuseAny("CREATE INDEX ... ", "using")
	p.need("(")
	for more := true; more; more = p.take(",") {
		if p.sees("(") || p.peek(1).key == "(" {
			p.failf("an index of an expression is not supported")
		}
		s.Columns = append(s.Columns, p.anyName())
		p.refuseConstraint()
		if !p.take("asc") {
			p.take("desc") // an index never orders a result
		}
	}
	p.need(")")
	p.refuseAny("CREATE INDEX ... ", "where", "include", "with", "nulls")
	return s
}

func (p *parser) dropIndex(pos Pos) *DropIndex {
	s := &DropIndex{Pos: pos, Effect: WritesNodes, IfExists: p.take("if", "exists")}
	s.Name = p.name()
	if p.take("on") {
		s.Table = p.tableName()
	}
	p.takeBehaviour()
	return s
}

// object parses TABLE or VIEW after a verb, and reports whether it is the latter.
func (p *parser) object(verb string) (view bool) {
	view = p.take("view")
	if !view && !p.take("table") {
		p.refuseNext(verb)
	}
	return view
}

// storedText returns the text of what parse reads. It will be parsed again, and so can have no parameters.
func (p *parser) storedText(of string, parse func()) string {
	from, parameters := p.at, p.anonymous+p.numbered
	parse()
	if p.anonymous+p.numbered != parameters {
		p.failf("%s cannot have parameters", of)
	}
	if p.err != nil {
		return ""
	}
	return p.text[p.tokens[from].start:p.tokens[p.at-1].end]
}

// tableElement adds a column or a primary key to s.
func (p *parser) tableElement(s *Create) {
	var key []Ident
	if p.take("constraint") {
		p.name()
	}
	if p.sees("foreign", "key") || p.sees("check", "(") {
		p.refuseConstraint()
	}
	if p.sees("unique", "(") {
		p.need("unique")
		s.Unique = append(s.Unique, p.names())
		return
	}
	if p.take("primary", "key") {
		key = p.names()
	} else {
		c := p.columnDefinition()
		s.Columns = append(s.Columns, c)
		if c.Key {
			key = []Ident{c.Name}
		} else if c.Unique {
			s.Unique = append(s.Unique, []Ident{c.Name})
		}
	}
	if key != nil && s.Key != nil {
		p.failf("a table has only one PRIMARY KEY")
	}
	s.Key = append(s.Key, key...)
}

func (p *parser) columnDefinition() ColumnDefinition {
	c := ColumnDefinition{Name: p.anyName()}
	p.refuseConstraint()
	c.Type = p.typeName()
	for {
		switch {
		case p.take("constraint"):
			p.name()
		case p.take("not", "null"):
			c.NotNull = true
		case p.take("null"):
		case p.take("primary", "key"):
			c.Key = true
		case p.take("unique"):
			c.Unique = true
		case p.take("default"):
			c.Default = p.defaultText()
		default:
			p.refuseConstraint()
			return c
		}
	}
}

// defaultText stops before NOT NULL, which would continue a whole expression.
func (p *parser) defaultText() string {
	return p.storedText("a default", func() { p.operand(levelOther) })
}

// unenforced names the constraints that nothing would enforce.
var unenforced = map[string]string{
	"unique": "UNIQUE", "check": "CHECK", "foreign": "FOREIGN KEY", "references": "REFERENCES",
	"generated": "GENERATED", "as": "a generated column", "collate": "COLLATE",
	"autoincrement": "AUTOINCREMENT", "auto_increment": "AUTO_INCREMENT",
}

func (p *parser) refuseConstraint() {
	if name, known := unenforced[p.peek(0).key]; known {
		p.failf("%s is not supported", name)
	}
}

func (p *parser) drop(pos Pos) Action {
	if p.take("index") {
		return p.dropIndex(pos)
	}
	if p.take("database") {
		return p.database(pos, true)
	}
	s := &Drop{Pos: pos, Effect: WritesNodes, View: p.object("DROP ")}
	s.IfExists = p.take("if", "exists")
	s.Table = p.tableName()
	if p.sees(",") {
		p.failf("DROP takes one name at a time")
	}
	p.takeBehaviour()
	return s
}

// takeBehaviour steps over CASCADE or RESTRICT, which are the same where nothing depends on a table.
func (p *parser) takeBehaviour() {
	if !p.take("cascade") {
		p.take("restrict")
	}
}

func (p *parser) alter(pos Pos) *Alter {
	view := p.object("ALTER ")
	s := &Alter{Pos: pos, Effect: WritesNodes, IfExists: p.take("if", "exists")}
	s.Table = p.tableName()
	switch {
	case p.take("rename", "to"):
		s.Verb, s.To = RenameTable, p.name()
	case view:
		p.want("RENAME TO")
	case p.take("rename"):
		p.take("column")
		s.Verb, s.Column.Name = RenameColumn, p.name()
		p.need("to")
		s.To = p.name()
	case p.take("add"):
		p.refuseAny("ADD ", "constraint", "primary", "foreign", "unique", "check")
		p.take("column")
		s.Verb, s.Lenient = AddColumn, p.take("if", "not", "exists")
		s.Column = p.columnDefinition()
	case p.take("drop"):
		p.refuseAny("DROP ", "constraint", "primary")
		p.take("column")
		s.Verb, s.Lenient = DropColumn, p.take("if", "exists")
		s.Column.Name = p.name()
		p.takeBehaviour()
	case p.take("alter"):
		p.take("column")
		s.Column.Name = p.name()
		p.alterColumn(s)
	default:
		p.refuseNext("ALTER TABLE ... ")
	}
	if p.sees(",") {
		p.failf("ALTER TABLE makes one change at a time")
	}
	return s
}

func (p *parser) alterColumn(s *Alter) {
	switch {
	case p.take("type"), p.take("set", "type"), p.take("set", "data", "type"):
		s.Verb, s.Column.Type = SetType, p.typeName()
		s.Using = p.clause("using")
	case p.take("set", "default"):
		s.Verb, s.Column.Default = SetDefault, p.defaultText()
	case p.take("drop", "default"):
		s.Verb = SetDefault
	case p.take("set", "not", "null"):
		s.Verb, s.Column.NotNull = SetNotNull, true
	case p.take("drop", "not", "null"):
		s.Verb = SetNotNull
	default:
		p.want("TYPE, or SET or DROP with DEFAULT or NOT NULL")
	}
}
