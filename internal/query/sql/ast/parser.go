package ast

import (
	"fmt"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/expr/textpos"
)

// The limits on a text, which keep parsing and every later walk of its tree cheap.
const (
	// MaxLength is the size of the longest text, in bytes.
	MaxLength = 1 << 20
	// MaxDepth is how deep expressions, joins and subqueries may nest. Each operator of a chain
	// adds a level, except for AND, OR and UNION.
	MaxDepth = 256
)

// parser descends recursively. An error moves it to the end of the text, where every loop stops.
type parser struct {
	text      string
	tokens    []token
	at        int
	literals  int // how many lists, structs, maps and lambdas are open
	depth     int
	anonymous int // how many "?" there have been
	numbered  int // the highest n of a "$n"
	files     []string
	columnsOf *Item // the select item being parsed, which takes a COLUMNS in it
	setKeys   int   // in all the grouping sets that have been built
	err       *failure
}

// Parse parses one or more statements, which semicolons separate.
func Parse(text string) (*Script, error) {
	return parseAll(text, func(p *parser) *Script {
		s := &Script{}
		for more := true; more; {
			s.Statements = append(s.Statements, p.statement())
			more = false
			for p.take(";") {
				more = p.peek(0).kind != endOfText
			}
		}
		s.Positional, s.Files = max(p.anonymous, p.numbered), p.files
		return s
	})
}

// ParseQuery parses the stored text of a view.
func ParseQuery(text string) (*Query, error) { return parseStored(text, (*parser).query) }

// ParseExpr parses the stored text of a default.
func ParseExpr(text string) (Expr, error) { return parseStored(text, (*parser).expr) }

func parseStored[T any](text string, parse func(*parser) T) (T, error) {
	return parseAll(text, func(p *parser) (parsed T) {
		p.storedText("a view or a default", func() { parsed = parse(p) })
		return parsed
	})
}

// parseAll fails unless parse takes the whole text.
func parseAll[T any](text string, parse func(*parser) T) (none T, err error) {
	if len(text) > MaxLength {
		return none, errs.Generic("Query is too long: %d bytes, the limit is %d", len(text), MaxLength)
	}
	p := &parser{text: text}
	if p.tokens, p.err = tokenize(text, 0, len(text), false); p.err != nil {
		return none, p.report()
	}
	parsed := parse(p)
	if p.peek(0).kind != endOfText {
		p.want("the end of the query")
	}
	if p.err != nil {
		return none, p.report()
	}
	return parsed, nil
}

func (p *parser) report() error {
	return textpos.Errorf(p.text, p.err.at, "Syntax error: %s", p.err.message)
}

func (p *parser) peek(ahead int) *token { return &p.tokens[min(p.at+ahead, len(p.tokens)-1)] }

func (p *parser) pos() Pos { return Pos(p.peek(0).start) }

func (p *parser) next() *token {
	t := p.peek(0)
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

// sees reports whether the next tokens are these keywords or symbols.
func (p *parser) sees(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

// take steps over these keywords or symbols, if they come next.
func (p *parser) take(keys ...string) bool {
	if !p.sees(keys...) {
		return false
	}
	p.at += len(keys)
	return true
}

func (p *parser) need(key string) {
	if !p.take(key) {
		p.want(`"` + strings.ToUpper(key) + `"`)
	}
}

func (p *parser) want(what string) {
	switch t := p.peek(0); {
	case t.kind == endOfText:
		p.failf("expected %s, but the query ends", what)
	case p.foreignSyntax() != "":
		p.failf("%s is not supported", p.foreignSyntax())
	case t.kind == word && isReserved(t.key):
		p.failf("expected %s, found the keyword %s", what, strings.ToUpper(t.key))
	default:
		p.failf("expected %s", what)
	}
}

func (p *parser) failf(format string, args ...any) {
	if p.err == nil {
		p.err = &failure{p.peek(0).start, fmt.Sprintf(format, args...)}
	}
	p.at = len(p.tokens) - 1
}

// fail is failf for an error that has its place already.
func (p *parser) fail(err *failure) {
	if p.err == nil {
		p.err = err
	}
	p.at = len(p.tokens) - 1
}

// descend adds a level of nesting. Whoever calls it restores the depth with [parser.ascendTo].
func (p *parser) descend() {
	p.depth++
	if p.depth > MaxDepth {
		p.failf("the query is nested more than %d deep", MaxDepth)
	}
}

func (p *parser) ascendTo(depth int) { p.depth = depth }

func isReserved(key string) bool {
	switch key {
	case "all", "and", "as", "asc", "between", "case", "cast", "cross", "desc", "distinct", "else", "end", "except",
		"false", "from", "full", "group", "having", "ilike", "in", "inner", "intersect", "is", "join", "left", "like",
		"limit", "natural", "not", "null", "offset", "on", "or", "order", "outer", "qualify", "right", "select",
		"then", "true", "union", "using", "values", "when", "where", "window", "with":
		return true
	}
	return false
}

func (p *parser) seesName() bool {
	t := p.peek(0)
	return t.kind == quotedName || t.kind == word && !isReserved(t.key)
}

func (p *parser) name() Ident {
	if !p.seesName() {
		p.want("a name")
	}
	return p.anyName()
}

// anyName reads a name in a place where even a keyword can only be one.
func (p *parser) anyName() Ident {
	if t := p.peek(0); t.kind != word && (t.kind != quotedName || t.text == "") {
		p.want("a name")
	}
	t := p.next()
	return Ident{Pos: Pos(t.start), Name: t.text, Quoted: t.kind == quotedName}
}

func separated[T any](p *parser, separator string, parse func() T) (items []T) {
	for more := true; more; more = p.take(separator) {
		items = append(items, parse())
	}
	return items
}

func parenthesised[T any](p *parser, parse func() T) T {
	p.need("(")
	defer p.need(")")
	return parse()
}

func (p *parser) names() []Ident {
	return parenthesised(p, func() []Ident { return listed(p, p.name) })
}

func (p *parser) exprs() []Expr { return separated(p, ",", p.expr) }

// clause parses the expression after a keyword, if that comes next.
func (p *parser) clause(key string) Expr {
	if !p.take(key) {
		return nil
	}
	return p.expr()
}
