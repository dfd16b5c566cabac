// Package sqlfn is the table of SQL's functions. Each entry has the names, the parameters and the
// description of a function, and the rule that binds a call of it. docs/sql-functions.md is written
// from the same table.
package sqlfn

import (
	"math"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// Kind tells where a function may stand.
type Kind uint8

// The kinds of function. Every aggregate is also a window function.
const (
	Scalar Kind = iota
	Aggregate
	Window
)

// Entry is a function of the table.
type Entry struct {
	Kind Kind
	// Func is the function of the plan, if the kind is Window.
	Func plan.Func

	names string // with spaces between them; the first is the usual one
	// params is what the reference shows, and also decides what a call may have. Brackets mark what
	// may be left out, "..." what may repeat, "f" a lambda, and ":=" arguments with names.
	params string
	doc    string
	bind   binder
}

// binder makes the expression of a call, which has a number of arguments that its entry allows.
type binder func(c *Call) *expr.Expr

func define(names, params, doc string, bind binder) Entry {
	return Entry{names: names, params: params, doc: doc, bind: bind}
}

// section is a heading of the reference.
type section struct {
	title, intro string
	kind         Kind
	entries      []Entry
}

func sections() []section {
	return []section{
		generalSection(), numberSection(), stringSection(), patternSection(), encodingSection(), timeSection(),
		listSection(), lambdaSection(), structSection(), mapSection(), jsonSection(),
		aggregateSection(), statisticsSection(), windowSection(), ysonSection(),
	}
}

// table has the entries by name. It is made on first use, and so that entries can look others up.
var table struct {
	once   sync.Once
	byName map[string]*Entry
}

func buildTable() {
	table.byName = map[string]*Entry{}
	for _, s := range sections() {
		for _, e := range s.entries {
			e.Kind = s.kind
			for name := range strings.FieldsSeq(e.names) {
				table.byName[name] = &e
			}
		}
	}
}

// Lookup returns the function of a lower-case name: SQL's own, or else that of select_rows, or else nil.
func Lookup(name string) *Entry {
	table.once.Do(buildTable)
	if e := table.byName[name]; e != nil {
		return e
	}
	if f := fn.Lookup(name); f != nil {
		return &Entry{params: "[...]", bind: overloads(f)}
	}
	return nil
}

func countParams(params string) (n int) {
	for param := range strings.SplitSeq(params, ",") {
		if strings.Trim(param, " []") != "" {
			n++
		}
	}
	return n
}

// arity returns how many arguments a call may have.
func (e *Entry) arity() (least, most int) {
	required := e.params
	if from := strings.IndexByte(required, '['); from >= 0 {
		required = required[:from] + required[strings.LastIndexByte(required, ']')+1:]
	}
	least = countParams(strings.TrimSuffix(required, "..."))
	if strings.Contains(e.params, "...") {
		return least, math.MaxInt
	}
	return least, countParams(e.params)
}

// TakesLambda reports whether the second argument is a lambda.
func (e *Entry) TakesLambda() bool { return strings.HasPrefix(e.params+" ", "list, f ") }

// TakesNames reports whether arguments may be written as name := value.
func (e *Entry) TakesNames() bool { return strings.Contains(e.params, ":=") }

// Bind returns the expression of a call of a scalar function or an aggregate.
func (e *Entry) Bind(c *Call) *expr.Expr {
	if least, most := e.arity(); len(c.Args) < least || len(c.Args) > most {
		c.Failf("Function %s cannot take %d arguments: it takes (%s)", c.Name, len(c.Args), e.params)
	}
	return typing.Fold(e.bind(c))
}
