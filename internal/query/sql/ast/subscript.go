package ast

import "github.com/miniyt/miniyt/internal/data/row"

// Brackets quote a name, as in [//path], and also hold a subscript. The lexer takes them all for
// names, and the parser reads again those that follow a value.

func (p *parser) seesBrackets() bool {
	t := p.peek(0)
	return t.kind == quotedName && p.text[t.start] == '['
}

// seesSubscript is called after a value. It leaves "count(*) [all rows]" for an alias.
func (p *parser) seesSubscript() bool {
	if !p.seesBrackets() {
		return false
	}
	t := p.peek(0)
	return p.tokens[p.at-1].end == t.start || !isPhrase(t.text)
}

// isPhrase reports whether s is only words, the first of which is no number.
func isPhrase(s string) bool {
	s = skipBlanks(s)
	if s == "" || digitCount(s) > 0 {
		return false
	}
	for wordLength(s) > 0 {
		s = skipBlanks(s[wordLength(s):])
	}
	return s == ""
}

// subscript parses x[i] as array_extract(x, i), and x[from:to] as array_slice(x, from, to).
func (p *parser) subscript(operand Expr) Expr {
	if p.err != nil {
		return operand
	}
	brackets := p.next()
	c := &Call{Pos: Pos(brackets.start), Name: "array_extract", Args: []Expr{operand}}
	inner, err := tokenize(p.text, brackets.start+1, brackets.end-1)
	if err != nil {
		p.fail(err)
		return c
	}
	outer, at := p.tokens, p.at
	p.tokens, p.at = inner, 0
	p.subscriptArguments(c)
	p.tokens, p.at = outer, at
	if p.err != nil {
		p.fail(p.err)
	}
	return c
}

func (p *parser) subscriptArguments(c *Call) {
	ended := func() bool { return p.peek(0).kind == endOfText }
	if ended() {
		p.failf("the subscript is empty")
	}
	var from, to Expr = &Literal{Pos: c.Pos, Value: row.Int64(1)}, &Literal{Pos: c.Pos, Value: row.Int64(-1)}
	if !p.sees(":") {
		from = p.expr()
	}
	c.Args = append(c.Args, from)
	if p.take(":") {
		if !ended() {
			to = p.expr()
		}
		c.Name, c.Args = "array_slice", append(c.Args, to)
	}
	if !ended() {
		p.failf("a subscript is [position] or [from:to]")
	}
}
