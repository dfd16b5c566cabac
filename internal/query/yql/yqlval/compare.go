package yqlval

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/yt/schema"
)

// floatComparisons are those of IEEE 754, where the engine's own take NaN for the greatest number.
var floatComparisons = map[expr.Op]*expr.Function{
	expr.OpEq: fn.Of2("float =", func(a, b float64) bool { return a == b }),
	expr.OpNe: fn.Of2("float !=", func(a, b float64) bool { return a != b }),
	expr.OpLt: fn.Of2("float <", func(a, b float64) bool { return a < b }),
	expr.OpLe: fn.Of2("float <=", func(a, b float64) bool { return a <= b }),
	expr.OpGt: fn.Of2("float >", func(a, b float64) bool { return a > b }),
	expr.OpGe: fn.Of2("float >=", func(a, b float64) bool { return a >= b }),
}

// Compare applies a comparison. It is null if an operand is, or a member of one that decides it.
func (s Site) Compare(op expr.Op, left, right Value) Value {
	a, b := Bare(left.Type), Bare(right.Type)
	result := OrNullIf(Bool, left, right)
	if a == Null || b == Null {
		return Const(result, row.Value{})
	}
	if IsRecord(a) && IsRecord(b) {
		return s.compareRecords(op, left, right)
	}
	if IsDecimal(a) && IsInteger(b) || IsDecimal(b) && (IsInteger(a) || IsDecimal(a)) {
		return Operate(op, result, decimalOrder(left, right), Const(Int64, row.Int64(0)))
	}
	left, right = s.Comparable(left, right)
	if parts, _ := PartsOf(Bare(left.Type)); slices.ContainsFunc(parts, MayBeNull) {
		s.Unsupported("A comparison of lists or dicts of optional items")
	}
	if IsFloating(Bare(left.Type)) {
		return Value{Expr: typing.Fold(expr.Call(floatComparisons[op], expr.Boolean, left.Expr, right.Expr)), Type: result}
	}
	return Value{Expr: s.SQL().Compare(op, Exprs(Canonical(left)), Exprs(Canonical(right))), Type: result}
}

// Comparable returns two values in one type, except that integers keep their signs.
func (s Site) Comparable(left, right Value) (_, _ Value) {
	a, b := Bare(left.Type), Bare(right.Type)
	if IsInteger(a) && IsInteger(b) {
		return left, right
	}
	t := common(a, b)
	if t == nil || !IsComparable(t) {
		s.Failf("Cannot compare %.200s with %.200s", NameOf(left.Type), NameOf(right.Type))
	}
	return s.Convert(left, OrNullIf(t, left), "This value"), s.Convert(right, OrNullIf(t, right), "This value")
}

func (s Site) compareRecords(op expr.Op, left, right Value) Value {
	a, b := s.pairedMembers(left, right)
	equality := op == expr.OpEq || op == expr.OpNe
	if _, isStruct := Bare(left.Type).(schema.Struct); isStruct && !equality {
		s.Failf("Structs have no order")
	}
	strict := map[expr.Op]expr.Op{expr.OpLe: expr.OpLt, expr.OpLt: expr.OpLt, expr.OpGe: expr.OpGt, expr.OpGt: expr.OpGt}[op]
	last := len(a) - 1
	result := s.Compare(op, a[last], b[last])
	for i := last - 1; i >= 0; i-- {
		switch op {
		case expr.OpEq:
			result = Junction(expr.OpAnd, s.Compare(op, a[i], b[i]), result)
		case expr.OpNe:
			result = Junction(expr.OpOr, s.Compare(op, a[i], b[i]), result)
		default:
			tied := Junction(expr.OpAnd, s.Compare(expr.OpEq, a[i], b[i]), result)
			result = Junction(expr.OpOr, s.Compare(strict, a[i], b[i]), tied)
		}
	}
	return result
}

// pairedMembers takes apart two tuples of one length, or two structs with the same names.
func (s Site) pairedMembers(left, right Value) (a, b []Value) {
	a, leftNames := Members(left)
	others, rightNames := Members(right)
	for i := range a {
		if leftNames != nil {
			i = slices.Index(rightNames, leftNames[i])
		}
		if i >= 0 && i < len(others) {
			b = append(b, others[i])
		}
	}
	if len(a) == 0 || len(b) != len(a) || len(others) != len(a) || len(leftNames) != len(rightNames) {
		s.Failf("Cannot compare %.200s with %.200s", NameOf(left.Type), NameOf(right.Type))
	}
	return a, b
}

// Junction applies AND or OR to conditions.
func Junction(op expr.Op, conditions ...Value) Value {
	return Operate(op, OrNullIf(Bool, conditions...), conditions...)
}

// NotDistinct is equality under which null equals null, inside a tuple or a struct too.
func (s Site) NotDistinct(left, right Value) Value {
	bothNull := Junction(expr.OpAnd, IsNull(left), IsNull(right))
	if !IsRecord(Bare(left.Type)) || !IsRecord(Bare(right.Type)) {
		return Operate(expr.OpCoalesce, Bool, s.Compare(expr.OpEq, left, right), bothNull)
	}
	a, b := s.pairedMembers(left, right)
	all := []Value{IsSet(left), IsSet(right)}
	for i := range a {
		all = append(all, s.NotDistinct(a[i], b[i]))
	}
	return Junction(expr.OpOr, bothNull, Junction(expr.OpAnd, all...))
}

// Key returns what v is grouped or sorted by.
func (s Site) Key(v Value, place string) *expr.Expr {
	if !IsComparable(v.Type) {
		s.Failf("%s must be of a type that can be compared, not %.200s", place, NameOf(v.Type))
	}
	return typing.Ordered(Canonical(v).Expr)
}

// In tests a value against a list of others, with the standard's rules for null.
func (s Site) In(tested Value, items []Value) Value {
	t := Bare(tested.Type)
	alike := func(item Value) bool {
		return item.IsConst() && (IsInteger(t) && IsInteger(item.Type) || IsText(t) && IsText(item.Type))
	}
	switch {
	case len(items) == 0:
		return Const(OrNullIf(Bool, tested), row.Boolean(false))
	case !slices.ContainsFunc(items, func(item Value) bool { return !alike(item) }):
		var list [][]*expr.Expr
		for _, item := range items {
			list = append(list, Exprs(item))
		}
		return Value{Expr: s.SQL().In(Exprs(tested), list), Type: OrNullIf(Bool, tested)}
	}
	tests := make([]Value, len(items))
	for i, item := range items {
		tests[i] = s.Compare(expr.OpEq, tested, item)
	}
	if len(tests) == 1 {
		return tests[0]
	}
	return Junction(expr.OpOr, tests...)
}
