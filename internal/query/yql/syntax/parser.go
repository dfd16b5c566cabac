package syntax

import (
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/expr/textpos"
)

// The limits of a script.
const (
	MaxText  = 1 << 20 // bytes
	MaxDepth = 200     // of nested expressions, queries and types
	maxSets  = 64      // of one GROUP BY
)

// parser panics with a failure at the first error, and [Parse] recovers it.
type parser struct {
	text      string
	tokens    []token
	at, depth int
	expansion int // what templates have cost so far
	// names has the named expressions and parameters in scope, and hidden what the open lambdas have replaced.
	names  map[string]Node
	hidden []Item
	// mark is that of the definition being parsed. A subquery with parameters has that of its call.
	mark       *Mark
	inSubquery bool
}

type failure struct{ error }

// Parse returns the script that a text spells.
func Parse(text string) (script *Script, err error) {
	if len(text) > MaxText {
		return nil, errs.Generic("The query is too long: the limit is %d bytes", MaxText)
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			script, err = nil, cause.error
		default:
			panic(cause)
		}
	}()
	p := &parser{text: text, names: map[string]Node{}}
	p.tokenize()
	return &Script{Text: text, Statements: p.script()}, nil
}

func (p *parser) failAt(pos Pos, format string, args ...any) {
	panic(failure{textpos.Errorf(p.text, int(pos), format, args...)})
}

func (p *parser) unsupported(pos Pos, what string) {
	p.failAt(pos, "%.100s is not supported in miniyt's YQL", what)
}

// refuse fails if one of some phrases comes next.
func (p *parser) refuse(phrases ...string) {
	for _, phrase := range phrases {
		if p.sees(strings.Fields(phrase)...) {
			p.unsupported(p.pos(), strings.ToUpper(phrase))
		}
	}
}

func (p *parser) want(what string) { p.failAt(p.pos(), "Syntax error: expected %s", what) }

func (p *parser) peek(ahead int) *token { return &p.tokens[min(p.at+ahead, len(p.tokens)-1)] }

func (p *parser) pos() Pos { return p.peek(0).pos }

func (p *parser) next() *token {
	p.at++
	return p.peek(-1)
}

func (p *parser) sees(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

func (p *parser) take(keys ...string) bool {
	seen := p.sees(keys...)
	if seen {
		p.at += len(keys)
	}
	return seen
}

// takeAny takes one of some keys and returns it, or else "".
func (p *parser) takeAny(keys ...string) string {
	for _, key := range keys {
		if p.take(key) {
			return key
		}
	}
	return ""
}

func (p *parser) need(keys ...string) {
	if !p.take(keys...) {
		p.want(strings.ToUpper(strings.Join(keys, " ")))
	}
}

// descend enters a level of nesting, and returns the function that leaves it.
func (p *parser) descend() (ascend func()) {
	p.depth++
	if p.depth > MaxDepth {
		p.failAt(p.pos(), "The query is too complex: it has over %d levels of nesting", MaxDepth)
	}
	return func() { p.depth-- }
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

var (
	// reserved words are no columns.
	reserved = wordSet(`all as between by case cast distinct else end except exists from group having intersect into
		limit not on or and order select then union when where window without`)
	// continuing words are no alias without AS.
	continuing = wordSet(`any assume cross exclusion flatten full inner join left natural offset outer right sample
		tablesample using view with match_recognize`)
)

func (p *parser) seesName() bool {
	t := p.peek(0)
	return t.kind == quotedName || t.kind == word && !reserved[t.key]
}

// name parses a name where no keyword could stand.
func (p *parser) name() string {
	if t := p.peek(0); t.kind != word && t.kind != quotedName || t.value == "" {
		p.want("a name")
	}
	return p.next().value
}

func (p *parser) alias() string {
	if p.take("as") || p.seesName() && !continuing[p.peek(0).key] {
		return p.name()
	}
	return ""
}

// separated parses one or more items with commas between them.
func separated[T any](p *parser, parse func() T) []T {
	items := []T{parse()}
	for p.take(",") {
		items = append(items, parse())
	}
	return items
}

// until parses any number of items, perhaps with a comma after the last, and the symbol that closes them.
func until[T any](p *parser, closing string, parse func() T) (items []T) {
	for !p.take(closing) {
		items = append(items, parse())
		if !p.take(",") {
			p.need(closing)
			break
		}
	}
	return items
}

func (p *parser) nameList() []string {
	p.need("(")
	names := separated(p, p.name)
	p.need(")")
	return names
}

// clause parses the expression after a keyword, if that comes next.
func (p *parser) clause(key string) Node {
	if !p.take(key) {
		return nil
	}
	return p.expr()
}
