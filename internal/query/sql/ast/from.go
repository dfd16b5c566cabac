package ast

import "github.com/miniyt/miniyt/internal/data/row"

func (p *parser) sources() Source {
	defer p.ascendTo(p.depth)
	left := p.joins()
	for pos := p.pos(); p.take(",") && !endsList(p.peek(0)); pos = p.pos() {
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
		left = p.pivoted(left)
		before := p.at
		j := &Join{Pos: p.pos(), Kind: "inner", Left: left, Natural: p.take("natural")}
		j.AsOf = !j.Natural && p.take("asof")
		j.Positional = p.at == before && p.take("positional")
		cross := p.at == before && p.take("cross")
		if !cross && !j.Positional {
			j.Kind = p.joinKind()
		}
		if p.at == before && !p.sees("join") {
			return left
		}
		p.descend()
		p.need("join")
		if cross || j.Natural || j.Positional {
			j.Right = p.source()
		} else {
			p.qualified(j)
		}
		left = j
	}
}

// qualified parses the right side of a join, and its condition. That side is itself a join in
// "a JOIN b JOIN c ON x ON y".
func (p *parser) qualified(j *Join) {
	j.Right = p.joins()
	p.refuse("USING SAMPLE", "using", "sample")
	if p.take("using") {
		j.Using = p.names()
		return
	}
	p.need("on")
	j.On = p.expr()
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

// startsSource tells a keyword that a source follows, so many tokens ahead, from a name.
func (p *parser) startsSource(ahead int) bool {
	t := p.peek(ahead)
	return t.key == "(" || t.kind == quotedName || t.value.Kind() == row.KindString || t.kind == word && !isReserved(t.key)
}

func (p *parser) source() Source {
	if p.sees("lateral", "(") || p.sees("lateral") && p.peek(2).key == "(" && p.startsSource(1) {
		p.next() // any source may use those before it
	}
	switch pos := p.pos(); {
	case p.seesSubquery():
		return &Derived{Pos: pos, Query: parenthesised(p, p.query), Alias: p.tableAlias()}
	case p.sees("values"):
		return &Derived{Pos: pos, Query: &Query{Pos: pos, Body: p.values()}, Alias: p.tableAlias()}
	case p.sees("("):
		return p.renamed(parenthesised(p, p.joins))
	case fileFunctions[p.peek(0).key] != "" && p.peek(1).key == "(":
		return p.fileFunction()
	case p.peek(0).kind == word && p.peek(1).key == "(":
		return p.generator()
	}
	t := p.tableName()
	t.Alias = p.tableAlias()
	return t
}

func (p *parser) generator() Source {
	call, ok := p.call().(*Call)
	if !ok {
		p.failf("expected a table, or a function that gives rows")
		call = &Call{}
	}
	return &Generator{Call: call, Ordinality: p.take("with", "ordinality"), Alias: p.tableAlias()}
}

// renamed parses the alias, if any, of a source that has no place for one.
func (p *parser) renamed(source Source) Source {
	alias := p.tableAlias()
	if alias.Name.Name == "" {
		return source
	}
	return &Renamed{Source: source, Alias: alias}
}

func (p *parser) aliasNamed(name Ident) Alias {
	if name.Name != "" && p.sees("(") {
		return Alias{Name: name, Columns: p.names()}
	}
	return Alias{Name: name}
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
