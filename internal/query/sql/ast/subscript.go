package ast

import (
	"cmp"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Brackets quote a name, as in [//path], and also hold a subscript or a list. The lexer takes them all
// for names, and the parser reads again those that may be more.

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

// inBrackets parses the inside of the brackets that come next, all of which parse must take.
func inBrackets(p *parser, subscript bool, parse func(Pos) Expr) Expr {
	pos, brackets := p.pos(), p.next()
	if p.err != nil {
		return &Literal{Pos: pos}
	}
	inner, err := tokenize(p.text, brackets.start+1, brackets.end-1, subscript)
	if err != nil {
		p.fail(err)
		return &Literal{Pos: pos}
	}
	outer, at := p.tokens, p.at
	p.tokens, p.at = inner, 0
	e := parse(pos)
	if !p.ended() {
		p.want(`"]"`)
	}
	p.tokens, p.at = outer, at
	if p.err != nil {
		p.fail(p.err)
	}
	return e
}

func (p *parser) ended() bool { return p.peek(0).kind == endOfText }

// subscript parses x[i] as array_extract(x, i), and x[from:to:step] as array_slice(x, from, to, step).
func (p *parser) subscript(operand Expr) Expr {
	return inBrackets(p, true, func(pos Pos) Expr {
		if p.ended() {
			p.failf("the subscript is empty")
		}
		from := p.sliceEnd()
		var to Expr
		first, last := integer(pos, 1), integer(pos, -1)
		if !p.take("::") {
			if !p.take(":") {
				return call(pos, "array_extract", operand, from)
			}
			to = p.sliceEnd()
			if !p.take(":") {
				return call(pos, "array_slice", operand, cmp.Or(from, first), cmp.Or(to, last))
			}
		}
		step := p.expr()
		backwards := operation(pos, "<", step, integer(pos, 0))
		from = cmp.Or[Expr](from, call(pos, "if", backwards, last, first))
		to = cmp.Or[Expr](to, call(pos, "if", backwards, first, last))
		return call(pos, "array_slice", operand, from, to, step)
	})
}

// sliceEnd gives nil for an end that is left out, or written "-".
func (p *parser) sliceEnd() Expr {
	if p.sees("-", ":") {
		p.next()
	}
	if p.ended() || p.sees(":") || p.sees("::") {
		return nil
	}
	return p.expr()
}

func integer(pos Pos, n int64) Expr { return &Literal{Pos: pos, Value: row.Int64(n)} }
