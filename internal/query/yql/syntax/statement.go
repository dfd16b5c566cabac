package syntax

import (
	"strconv"
	"strings"
)

// script parses all the tokens.
func (p *parser) script() []Node {
	list := p.statements()
	if p.peek(0).kind != endOfText {
		p.want("a statement")
	}
	return list
}

func (p *parser) endsStatements() bool { return p.peek(0).kind == endOfText || p.sees("end", "do") }

func (p *parser) statements() (list []Node) {
	for !p.endsStatements() {
		switch pos := p.pos(); {
		case p.sees(";"):
		case p.take("define"):
			p.defineTemplate(pos)
		case p.take("do"):
			list = append(list, p.do()...)
		case p.peek(0).kind == variable:
			list = append(list, p.markedDefinition()...)
		default:
			list = append(list, p.statement())
		}
		if !p.endsStatements() {
			p.need(";")
		}
	}
	return list
}

// markedDefinition parses a definition, and returns its mark if it reads a table.
func (p *parser) markedDefinition() []Node {
	if p.inSubquery {
		p.definition()
		return nil
	}
	mark := &Mark{Pos: p.pos()}
	p.mark = mark
	p.definition()
	p.mark = nil
	if !mark.used {
		return nil
	}
	return []Node{mark}
}

func (p *parser) statement() Node {
	p.refuse("process", "reduce", "declare", "import", "export",
		"upsert", "replace", "update", "delete", "create", "alter", "rollback", "explain", "with", "if", "for")
	switch pos := p.pos(); {
	case p.take("pragma"):
		return p.pragma(pos)
	case p.take("use"):
		return &Use{Pos: pos, Cluster: p.cluster()}
	case p.take("evaluate"):
		return p.evaluate(pos)
	case p.take("discard"):
		return &Discard{Pos: pos, Query: p.query()}
	case p.take("commit"):
		return &Commit{Pos: pos}
	case p.take("drop", "table"):
		p.take("if", "exists") // a missing table is no error either way
		return &Drop{Pos: pos, Table: p.table(false)}
	case p.take("insert"):
		return p.insert(pos)
	}
	q := p.query()
	if p.take("into", "result") && (p.seesName() || p.peek(0).kind == text) {
		p.next() // the tracker numbers results, and keeps no label
	}
	return q
}

func (p *parser) evaluate(pos Pos) *Evaluate {
	e := &Evaluate{Pos: pos}
	outer := len(p.hidden)
	if p.take("for") {
		name := p.variableName()
		p.need("in")
		e.Item, e.Over = &Variable{Pos: pos}, p.expr()
		p.define(name, e.Item)
	} else {
		p.need("if")
		e.Over = p.expr()
	}
	p.need("do")
	e.Body = p.do()
	p.forget(outer)
	if p.take("else", "do") {
		e.Else = p.do()
	}
	return e
}

func (p *parser) cluster() string {
	name := p.name()
	if strings.EqualFold(name, "yt") && p.take(":") {
		return p.name()
	}
	return name
}

// definition parses "$a = value" or "$a, $b = tuple".
func (p *parser) definition() {
	names := separated(p, p.variableName)
	p.need("=")
	var value Node
	if p.seesQuery(0) {
		value = p.query()
	} else {
		value = p.expr()
	}
	if len(names) == 1 {
		p.define(names[0], value)
		return
	}
	for i, name := range names {
		p.define(name, &Member{Pos: value.Start(), Of: value, Name: strconv.Itoa(i)})
	}
}

func (p *parser) variableName() string {
	if p.peek(0).kind != variable {
		p.want("a name that starts with $")
	}
	return p.next().value
}

func (p *parser) define(name string, value Node) {
	p.hidden = append(p.hidden, Item{Name: name, Expr: p.names[name]})
	p.names[name] = value
}

// forget undoes the definitions after the first n.
func (p *parser) forget(n int) {
	for i := len(p.hidden) - 1; i >= n; i-- {
		p.names[p.hidden[i].Name] = p.hidden[i].Expr
	}
	p.hidden = p.hidden[:n]
}

func (p *parser) pragma(pos Pos) *Pragma {
	pragma := &Pragma{Pos: pos, Name: p.name()}
	if p.take(".") {
		pragma.Name += "." + p.name()
	}
	switch {
	case p.take("=", "default"), p.take("(", "default", ")"):
		pragma.Default = true
	case p.take("="):
		pragma.Values = []Node{p.expr()}
	case p.take("("):
		pragma.Values = until(p, ")", p.expr)
	}
	return pragma
}

func (p *parser) insert(pos Pos) *Insert {
	p.refuse("or abort", "or revert", "or ignore")
	p.need("into")
	insert := &Insert{Pos: pos, Table: p.table(false)}
	hint := func() bool { return p.insertHint(insert) }
	switch {
	case p.take("with", "("):
		until(p, ")", hint)
	case p.take("with"):
		hint()
	}
	if p.sees("(") && !p.seesQuery(1) && p.peek(1).key != "(" {
		insert.Columns = p.nameList()
	}
	insert.Query = p.query()
	return insert
}

func (p *parser) insertHint(insert *Insert) bool {
	switch {
	case p.take("truncate"):
		insert.Truncate = true
	case p.take("expiration", "="):
		insert.Expiration = p.primary()
	default:
		p.unsupported(p.pos(), "WITH "+strings.ToUpper(p.name()))
	}
	return true
}
