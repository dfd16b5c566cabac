package ast

// Statement is a whole text.
type Statement struct {
	Explain bool
	Action  Action
	// Positional is how many positional parameters the text takes.
	Positional int
	// Files are those that the text names as tables.
	Files []string
}

// Writes reports whether running the statement may change something.
func (s *Statement) Writes() bool {
	_, reads := s.Action.(*Query)
	return !reads && !s.Explain
}

// Action is what a statement does: a *Query, an *Insert or a *CreateTable.
type Action interface{ Start() Pos }

// Insert adds the rows of Query to Table.
type Insert struct {
	Pos
	Table   *Table
	Columns []Ident // nil for all
	Query   *Query
}

// CreateTable makes Table of the rows of Query.
type CreateTable struct {
	Pos
	Table    *Table
	Existing Existing
	Query    *Query
}

// Existing says what CREATE does if the name is taken.
type Existing uint8

// The ways to meet a name that is taken.
const (
	Refuse  Existing = iota
	Keep             // IF NOT EXISTS
	Replace          // OR REPLACE
)

func (p *parser) statement() *Statement {
	s := &Statement{Explain: p.take("explain")}
	switch pos := p.pos(); {
	case p.take("insert"):
		s.Action = p.insert(pos)
	case p.take("create"):
		s.Action = p.createTable(pos)
	case p.seesQuery(0):
		s.Action = p.query()
	default:
		p.want("SELECT, WITH, VALUES, INSERT, CREATE TABLE or EXPLAIN")
	}
	return s
}

func (p *parser) insert(pos Pos) *Insert {
	p.need("into")
	s := &Insert{Pos: pos, Table: p.tableName()}
	if p.sees("(") && !p.seesQuery(1) {
		s.Columns = p.names()
	}
	s.Query = p.query()
	return s
}

func (p *parser) createTable(pos Pos) *CreateTable {
	s := &CreateTable{Pos: pos}
	if p.take("or", "replace") {
		s.Existing = Replace
	}
	p.need("table")
	if s.Existing == Refuse && p.take("if", "not", "exists") {
		s.Existing = Keep
	}
	s.Table = p.tableName()
	p.need("as")
	s.Query = p.query()
	return s
}
