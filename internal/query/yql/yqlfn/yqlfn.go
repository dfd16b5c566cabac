// Package yqlfn is the table of YQL's operators, built-in functions and modules.
package yqlfn

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

type value = yqlval.Value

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
	Kind        Kind
	least, most int
	takesNames  bool // its arguments may be written "x AS name"
	bind        func(c *Call) value
}

const many = math.MaxInt

func takes(least, most int, bind func(c *Call) value) Entry {
	return Entry{least: least, most: most, bind: bind}
}

// section has entries by their names, with commas between those of one.
type section map[string]Entry

// table has the entries by the key of each name.
var table = sync.OnceValue(func() map[string]*Entry {
	entries := map[string]*Entry{}
	for _, s := range sections() {
		for names, entry := range s {
			for name := range strings.SplitSeq(names, ", ") {
				entries[keyOf(name)] = &entry
			}
		}
	}
	return entries
})

func sections() []section {
	return []section{
		operators(), basics(), randoms(), containers(), structs(), lists(), sequences(), dicts(), sets(), aggregates(), statistics(), windows(),
		texts(), stringModule(), unicodeModule(), re2Module(), mathModule(), dateTimeModule(), ysonModule(),
	}
}

// keyOf drops the case and the underscores of a built-in name. The functions of modules keep theirs.
func keyOf(name string) string {
	if strings.Contains(name, "::") {
		return name
	}
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

// Lookup returns the function of a name, or nil.
func Lookup(name string) *Entry { return table()[keyOf(name)] }

// Names returns those of all the functions, without the operators.
func Names() (all []string) {
	for _, s := range sections()[1:] {
		for names := range maps.Keys(s) {
			all = append(all, strings.Split(names, ", ")...)
		}
	}
	slices.Sort(all)
	return all
}

// Call is a call whose arguments are bound. A type among them is a null of that type.
type Call struct {
	yqlval.Site
	Name  string
	Args  []value
	Names []string // of the arguments, or "" for each that has none
	// Now is when the script began.
	Now time.Time
	// LenientYSON makes the module Yson give null for a value of another type, where it would fail.
	LenientYSON bool
	// Add asks for an aggregate or a window function over the rows, and returns its result.
	Add func(plan.Aggregate) *expr.Expr
	// HasRows says that the aggregate is never over no rows.
	HasRows bool
	// Window is set for a call with OVER.
	Window Ranking
	// Seed and RowNumber are what random numbers are drawn from.
	Seed      string
	RowNumber func() value
}

// Ranking counts the rows of a window.
type Ranking interface {
	// Size returns the number of rows in the partition.
	Size() value
	// Rank returns that of the current row, by plan.Rank or plan.DenseRank. The arguments may repeat the key.
	Rank(f plan.Func, args []value) value
}

// Bind returns the value of a call.
func (e *Entry) Bind(c *Call) value {
	if len(c.Args) < e.least || len(c.Args) > e.most {
		c.Failf("Function %s cannot take %d arguments", c.Name, len(c.Args))
	}
	if !e.takesNames && slices.ContainsFunc(c.Names, func(name string) bool { return name != "" }) {
		c.Failf("Function %s takes no named arguments", c.Name)
	}
	return e.bind(c)
}

// with returns a call of the same name and place, with other arguments.
func (c *Call) with(args ...value) *Call {
	other := *c
	other.Args, other.Names = args, make([]string, len(args))
	return &other
}

// arg returns argument i in a type, which it makes optional if the argument is.
func (c *Call) arg(i int, t yqlval.Type) value {
	return c.Convert(c.Args[i], yqlval.OrNullIf(t, c.Args[i]), "This argument of "+c.Name)
}

// text returns an argument that must be a constant string.
func (c *Call) text(i int) string { return c.constant(i, yqlval.String).Bytes() }

// constant returns an argument that no row may change, and that may not be null.
func (c *Call) constant(i int, t yqlval.Type) row.Value {
	v, err := row.Value{}, error(nil)
	if arg := c.arg(i, t); arg.Expr.Invariant() {
		v, err = expr.EvalRow(arg.Expr, nil, nil, nil)
	}
	if err != nil || v.IsNull() {
		c.Failf("This argument of %s must be a constant %s", c.Name, yqlval.NameOf(t))
	}
	return v
}

func (c *Call) refuse(v value) {
	c.Failf("Function %s does not apply to %.200s", c.Name, yqlval.NameOf(v.Type))
}

// apply is [yqlval.Apply] with a result that is optional if an argument is.
func (c *Call) apply(result yqlval.Type, eval expr.EvalFunc, args ...value) value {
	return yqlval.Apply(c.Name, yqlval.OrNullIf(result, args...), eval, args...)
}

// sql binds a call of a function of SQL. Its lambda, if it takes one, may be nil otherwise.
func (c *Call) sql(name string, lambda *sqlfn.Lambda, args ...*expr.Expr) *expr.Expr {
	return sqlfn.Lookup(name).Bind(&sqlfn.Call{
		Site: c.SQL(), Name: name, Args: args, Names: make([]string, len(args)), Lambda: lambda, Add: c.Add,
	})
}

func null(t yqlval.Type) value { return yqlval.Const(yqlval.OrNull(t), row.Value{}) }

func truth(b bool) value { return yqlval.Const(yqlval.Bool, row.Boolean(b)) }

func unsigned(n uint64) value { return yqlval.Const(yqlval.Uint64, row.Uint64(n)) }
