package typing

import (
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqltime"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
)

// CommonType returns the type that values which meet are converted to. An integer or string
// constant gives way: 1 beside a uint64 is one, and '2024-02-29' beside a date is one.
func (s Site) CommonType(exprs ...*expr.Expr) expr.Type {
	t := expr.Null
	for turn := range 3 {
		for _, e := range exprs {
			if turnOf(e) != turn {
				continue
			}
			wider, ok := widen(t, e)
			if !ok {
				s.Failf("Cannot mix %s and %s: use CAST", t, e.Type)
			}
			t = wider
		}
	}
	return t
}

// turnOf says how readily an expression takes the type of others.
func turnOf(e *expr.Expr) int {
	switch {
	case IsConst(e, expr.String):
		return 2
	case IsConst(e, expr.Int64), e.Op == expr.OpConst && e.Type.IsComposite():
		return 1
	}
	return 0
}

// widen returns the type that holds both the values of t and those of e, if there is one.
func widen(t expr.Type, e *expr.Expr) (_ expr.Type, ok bool) {
	either := func(u expr.Type) bool { return t == u || e.Type == u }
	both := func(is func(expr.Type) bool) bool { return is(t) && is(e.Type) }
	switch {
	case t == e.Type, t == expr.Null:
		return e.Type, true
	case e.Type == expr.Null:
		return t, true
	case either(expr.Any):
		return expr.Any, true
	case both(expr.Type.IsComposite):
		return widenParts(t, e)
	case t == expr.JSON:
		return e.Type, !e.Type.IsComposite()
	case e.Type == expr.JSON:
		return t, !t.IsComposite()
	case IsConst(e, expr.String) && !t.IsDecimal():
		return widenToText(t, strings.TrimSpace(e.Value.Bytes()))
	case either(expr.Boolean):
		return expr.Int64, either(expr.Int64)
	case either(expr.Double):
		return expr.Double, both(expr.Type.IsNumber)
	case t.IsDecimal(), e.Type.IsDecimal():
		return widenToDecimal(t, e)
	case t == expr.Uint64 && IsConst(e, expr.Int64) && e.Value.Int64() >= 0:
		return t, true
	case both(expr.Type.IsInteger):
		return expr.Int64, true
	case both(expr.Type.IsInterval):
		return expr.MonthInterval, true
	case either(expr.TimestampTZ):
		return expr.TimestampTZ, both(expr.Type.IsMoment)
	}
	return expr.Timestamp, both(expr.Type.IsMoment)
}

// widenToText is [widen] for a string constant, which becomes a t unless that would lose a part of it.
func widenToText(t expr.Type, text string) (_ expr.Type, ok bool) {
	switch {
	case t == expr.Date && len(text) > len(time.DateOnly):
		return expr.Timestamp, true
	case t.IsInterval():
		return IntervalType(t, text), true
	case t.IsComposite():
		return t, strings.IndexAny(text, "[{(") == 0
	case t.IsInteger():
		if number := DecimalOf(text); number != nil && number.Type.Scale() > 0 {
			return widenToDecimal(t, number)
		}
	}
	return t, true
}

// IntervalType returns MonthInterval if a text is an interval with months, and else t.
func IntervalType(t expr.Type, text string) expr.Type {
	if span, _ := sqltime.ParseSpan(text); span.Months != 0 { // the cast will say what is wrong with it
		return expr.MonthInterval
	}
	return t
}

// widenParts is [widen] for composites. Two structs give one with the members of both.
func widenParts(t expr.Type, e *expr.Expr) (_ expr.Type, ok bool) {
	a, b := sqlval.ShapeOf(t), sqlval.ShapeOf(e.Type)
	names, parts := slices.Clone(a.Names), a.PartTypes()
	byName := a.Form == sqlval.Struct && b.Form == sqlval.Struct
	records := a.IsRecord() && b.IsRecord()
	switch {
	case a.Form == sqlval.Whole || b.Form == sqlval.Whole:
		return expr.Any, true
	case a.Form != b.Form && !records, !byName && len(a.Parts) != len(b.Parts):
		return t, false
	case a.Form == sqlval.Tuple:
		names = b.Names
	}
	for i, part := range b.Parts {
		at := i
		if byName {
			at = a.Find(b.Names[i])
		}
		if at < 0 {
			names, parts = append(names, b.Names[i]), append(parts, part.Type)
			continue
		}
		if parts[at], ok = widen(parts[at], standIn(part.Type, e, parts[at])); !ok {
			return t, false
		}
	}
	switch a.Form {
	case sqlval.List:
		return sqlval.ListOf(parts[0]), true
	case sqlval.Map:
		return sqlval.MapOf(parts[0], parts[1]), true
	}
	return sqlval.StructOf(names, parts), true
}

// standIn returns an expression for the parts of whole that have type t. The strings in a constant
// give way to a type of time beside them.
func standIn(t expr.Type, whole *expr.Expr, beside expr.Type) *expr.Expr {
	switch {
	case whole.Op != expr.OpConst:
		return expr.NewColumn("", t)
	case t == expr.String && beside.IsTemporal():
		return Text("")
	}
	return Null(t)
}

// Unify converts expressions, in place, to their common type, and returns it.
func (s Site) Unify(exprs []*expr.Expr) expr.Type {
	t := s.CommonType(exprs...)
	for i, e := range exprs {
		exprs[i] = s.Cast(e, t)
	}
	return t
}

// Coercible reports whether e becomes a t with no CAST.
func Coercible(e *expr.Expr, t expr.Type) bool {
	switch {
	case e.Type == expr.Any, t == expr.Uint64 && e.Type == expr.Int64, t == expr.Timestamp && e.Type == expr.TimestampTZ:
		return true
	case t == expr.JSON && e.Type == expr.String:
		return true
	}
	wider, ok := widen(t, e)
	return ok && wider == t
}

// Coerce converts e to the type that a place needs.
func (s Site) Coerce(e *expr.Expr, t expr.Type, place string) *expr.Expr {
	if !Coercible(e, t) {
		s.Failf("%s must be %s, not %s", place, t, e.Type)
	}
	return s.ImplicitCast(e, t)
}

// ImplicitCast is a cast that the query did not ask for, which never turns a list or a map into its text.
func (s Site) ImplicitCast(e *expr.Expr, to expr.Type) *expr.Expr {
	switch {
	case to != expr.String || !sqlval.IsYSON(e.Type):
		return s.Cast(e, to)
	case e.Type.IsComposite():
		s.Failf("A string is needed, not %s: take an item, or CAST it AS TEXT", e.Type)
	}
	return Fold(expr.Call(sqlval.ScalarText, to, e))
}

// Cast converts e as CAST does.
func (s Site) Cast(e *expr.Expr, to expr.Type) *expr.Expr {
	from := e.Type
	switch {
	case from == to:
		return e
	case !sqlval.Castable(from, to):
		s.Failf("Cannot cast %s to %s", from, to)
	case from == expr.Null && e.Volatile(): // error() has no value, and must still be called
		return expr.New(expr.OpCast, to, 0, e)
	case from == expr.Null:
		return Null(to)
	case e.Op == expr.OpConst:
		v, err := expr.EvalRow(expr.Call(sqlval.Cast(from, to, false), to, e), nil, nil, nil)
		s.Check(err)
		return expr.Const(to, v)
	case from == expr.Date && to.IsMoment():
		return expr.New(expr.OpMul, to, expr.Checked, e, Integer(epoch.Day))
	case sqlval.IsYSON(to) && sqlval.SameBytes(from, to),
		from == expr.JSON && to == expr.String,
		from.IsMoment() && to.IsMoment() && to != expr.Date,
		sameDigits(from, to) && from.Precision() < to.Precision(),
		(from.IsInteger() || from == expr.Boolean) && to.IsPlain() && to.Kind().Fixed():
		return expr.New(expr.OpCast, to, expr.Checked, e)
	}
	return expr.Call(sqlval.Cast(from, to, false), to, e)
}

// Number returns e as a number, if it is of type any, JSON or null.
func (s Site) Number(e *expr.Expr) *expr.Expr {
	switch e.Type {
	case expr.Null:
		return s.Cast(e, expr.Int64)
	case expr.Any, expr.JSON:
		return s.Cast(e, expr.Double)
	}
	return e
}

// ExactNumber is [Site.Number] where the last digit matters, as in a difference. An ANY that a double
// would round is an error.
func (s Site) ExactNumber(e *expr.Expr) *expr.Expr {
	if e.Type == expr.Any || e.Type == expr.JSON {
		return Fold(expr.Call(sqlval.ExactDouble, expr.Double, s.Cast(e, expr.Any)))
	}
	return s.Number(e)
}

// Condition returns e as a boolean. A number is true unless it is zero.
func (s Site) Condition(e *expr.Expr, place string) *expr.Expr {
	if e.Type.IsNumber() {
		return s.Cast(e, expr.Boolean)
	}
	return s.Coerce(e, expr.Boolean, place)
}

// Choice gives the result of the first true condition, or else the one result more.
func (s Site) Choice(conditions, results []*expr.Expr) *expr.Expr {
	t := s.Unify(results)
	var args []*expr.Expr
	for i, condition := range conditions {
		args = append(args, s.Condition(condition, "A condition"), results[i])
	}
	return expr.New(expr.OpCase, t, 0, append(args, results[len(conditions)])...)
}
