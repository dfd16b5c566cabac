// Package typing has SQL's rules for types: which values may meet, what they are converted to, and what
// the operators make of them. It works on bound expressions, and knows nothing of the text.
package typing

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

// Site is the place in a statement at which the rules are applied.
type Site struct {
	// Failf refuses the statement. It does not return.
	Failf func(format string, args ...any)
	// Logical holds the column types of the expressions that pass on a table's column unchanged.
	Logical map[*expr.Expr]schema.ComplexType
	// Numerals holds the parameters that are the text of a decimal.
	Numerals map[*expr.Expr]bool
}

// Check fails if err is not nil.
func (s Site) Check(err error) {
	if err != nil {
		s.Failf("%v", err)
	}
}

// Null returns the null of a type.
func Null(t expr.Type) *expr.Expr { return expr.Const(t, row.Value{}) }

// Integer returns a constant.
func Integer(n int64) *expr.Expr { return expr.Const(expr.Int64, row.Int64(n)) }

// Boolean returns a constant.
func Boolean(b bool) *expr.Expr { return expr.Const(expr.Boolean, row.Boolean(b)) }

// Text returns a constant.
func Text(text string) *expr.Expr { return expr.Const(expr.String, row.String(text)) }

// IsConst reports whether e is a constant of type t, and not null.
func IsConst(e *expr.Expr, t expr.Type) bool {
	return e.Op == expr.OpConst && e.Type == t && !e.Value.IsNull()
}

// IsNull returns the test of e for null.
func IsNull(e *expr.Expr) *expr.Expr { return Fold(expr.New(expr.OpIsNull, expr.Boolean, 0, e)) }

// Retag gives the values of e another type that has the same kind.
func Retag(e *expr.Expr, t expr.Type) *expr.Expr {
	if e.Type == t {
		return e
	}
	return Fold(expr.New(expr.OpCast, t, 0, e))
}

// Fold computes an operation on constants. One that fails is left for the rows, if any, that reach it.
func Fold(e *expr.Expr) *expr.Expr {
	varies := func(arg *expr.Expr) bool { return arg.Op != expr.OpConst }
	if len(e.Args) == 0 && e.Op != expr.OpCall || slices.ContainsFunc(e.Args, varies) || e.Volatile() {
		return e
	}
	const maxFolded = 1 << 10 // a short text must not make the plan huge
	if v, err := expr.EvalCheap(e, nil); err == nil && v.Weight() <= maxFolded {
		return expr.Const(e.Type, v)
	}
	return e
}

// Bounded makes a computed moment or interval fail outside the range of its stored type, which is
// narrower than that of its integer.
func Bounded(e *expr.Expr) *expr.Expr {
	check := sqlval.Bounded(e.Type)
	if check == nil {
		return e
	}
	return Fold(expr.Call(check, e.Type, Fold(e)))
}

// Composite returns t, a type that the statement builds, unless it is more than a column could declare.
func (s Site) Composite(t expr.Type) expr.Type {
	const maxDepth, maxSize = 15, 4096 // a level is an optional and a composite, of which a column has 32
	if shape := sqlval.ShapeOf(t); shape.Depth() > maxDepth || shape.Size() > maxSize {
		s.Failf("The type is too complex: it may nest %d deep, and have %d parts", maxDepth, maxSize)
	}
	return t
}

// StructOf returns the type of a struct or, if names is nil, of a tuple.
func (s Site) StructOf(names []string, members []expr.Type) expr.Type {
	if len(members) == 0 || names != nil && (len(names) != len(members) || slices.Contains(names, "")) {
		s.Failf("A struct needs members, and a name for each, as in {'name': x}")
	}
	taken := map[string]bool{}
	for _, name := range names {
		if taken[strings.ToLower(name)] {
			s.Failf("The struct has two members called %.100q", name)
		}
		taken[strings.ToLower(name)] = true
	}
	return s.Composite(sqlval.StructOf(names, members))
}
