package typing

import (
	"math"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqltime"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

// Compare compares two tuples, which may have one value each.
func (s Site) Compare(op expr.Op, left, right []*expr.Expr) *expr.Expr {
	if len(left) != len(right) {
		s.Failf("Cannot compare %d values with %d", len(left), len(right))
	}
	var pairs [][2]*expr.Expr
	for i := range left {
		if op != expr.OpEq && op != expr.OpNe {
			s.checkNumerals(left[i], right[i])
		}
		pairs = append(pairs, s.comparable(left[i], right[i])...)
	}
	return Fold(expr.CompareTuples(op, 0, pairs))
}

// checkNumerals refuses to order a decimal parameter as text, in which 9.5 is more than 100.
func (s Site) checkNumerals(left, right *expr.Expr) {
	if (s.Numerals[left] || s.Numerals[right]) && !s.CommonType(left, right).IsNumber() {
		s.Failf("The parameter is a decimal, and text does not sort as numbers do: " +
			"CAST the other side AS DECIMAL(p, s), or pass a string to compare as text")
	}
}

// GroupedBy returns a value that is the same for values of e that are equal. An ANY has several
// forms of one number, and an interval several of one length.
func GroupedBy(e *expr.Expr) *expr.Expr {
	switch e.Type {
	case expr.Any:
		return Ordered(e)
	case expr.MonthInterval:
		return Length(e)
	}
	return e
}

// AllGroupedBy is [GroupedBy] for each of exprs.
func AllGroupedBy(exprs []*expr.Expr) (keys []*expr.Expr) {
	for _, e := range exprs {
		keys = append(keys, GroupedBy(e))
	}
	return keys
}

// Equal compares two values.
func (s Site) Equal(left, right *expr.Expr) *expr.Expr {
	return s.Compare(expr.OpEq, []*expr.Expr{left}, []*expr.Expr{right})
}

// Ordered returns what e is sorted by. The bytes of YSON do not sort as its values do.
func Ordered(e *expr.Expr) *expr.Expr {
	if !sqlval.IsYSON(e.Type) {
		return e
	}
	return Fold(expr.Call(sqlval.OrderKey(e.Type), expr.String, e))
}

var spanLength = &expr.Function{Name: "length", Eval: func(args []row.Value) (row.Value, error) {
	return row.Int64(sqltime.SpanOf(args[0]).Length()), nil
}}

// Length returns an interval with each of its months as 30 days.
func Length(interval *expr.Expr) *expr.Expr {
	if interval.Type == expr.Interval {
		return interval
	}
	return Fold(expr.Call(spanLength, expr.Interval, interval))
}

// comparable returns pairs whose lexicographic order is that of two values.
func (s Site) comparable(left, right *expr.Expr) [][2]*expr.Expr {
	pair := []*expr.Expr{left, right}
	switch t := s.CommonType(left, right); {
	case t == expr.Null:
		pair = []*expr.Expr{Null(expr.Int64), Null(expr.Int64)}
	case t == expr.Any:
		s.Unify(pair)
		pair = []*expr.Expr{expr.Call(sqlval.Compare, expr.Int64, pair...), Integer(0)}
	case t.IsComposite():
		pair = []*expr.Expr{Ordered(s.Cast(left, t)), Ordered(s.Cast(right, t))}
	case t == expr.MonthInterval:
		pair = []*expr.Expr{Length(s.Cast(left, t)), Length(s.Cast(right, t))}
	case t == expr.Int64 && slices.ContainsFunc(pair, mayPassInt64):
		// Neither integer type holds the other: compare the signs, and then the bits.
		var signs, bits [2]*expr.Expr
		for i, e := range pair {
			signs[i] = Fold(expr.New(expr.OpGe, expr.Boolean, 0, e, s.Cast(Integer(0), e.Type)))
			bits[i] = Fold(expr.New(expr.OpCast, expr.Uint64, 0, e))
		}
		return [][2]*expr.Expr{signs, bits}
	case t.IsDecimal():
		return s.comparableExactly(left, right, t)
	default:
		pair[0], pair[1] = s.comparedAs(left, t, right), s.comparedAs(right, t, left)
		pair[0], pair[1] = unscaled(pair[0], pair[1])
		pair[1], pair[0] = unscaled(pair[1], pair[0])
	}
	return [][2]*expr.Expr{[2]*expr.Expr(pair)}
}

// comparedAs converts e for a comparison of type t. The two kinds of timestamp count alike, and a
// column that is left as it is keeps its key ranges and block statistics.
func (s Site) comparedAs(e *expr.Expr, t expr.Type, beside *expr.Expr) *expr.Expr {
	if t == expr.TimestampTZ && e.Type == expr.Timestamp {
		return e
	}
	return s.Cast(s.AsHeldBy(s.Logical[beside], e), t)
}

// AsHeldBy gives a constant the form that a column of a declared type, which may be nil, would have
// given it. So the row that was given 0.1 as a float, or a UUID in capitals, equals that constant.
func (s Site) AsHeldBy(declared schema.ComplexType, e *expr.Expr) *expr.Expr {
	switch t := typecheck.ValueType(declared); {
	case e.Op != expr.OpConst || e.Value.IsNull():
	case t == schema.TypeFloat32 && e.Type.IsDecimal():
		return expr.Const(expr.Double, row.Double(float64(float32(s.Cast(e, expr.Double).Value.Double()))))
	case t == schema.TypeUUID && e.Type == expr.String:
		return Text(strings.ToLower(e.Value.Bytes()))
	}
	return e
}

// unscaled compares days or seconds in their own unit, where the constant allows it, so that key
// ranges and block statistics apply. No other timestamp is a product.
func unscaled(e, constant *expr.Expr) (_, _ *expr.Expr) {
	if e.Op != expr.OpMul || !IsConst(constant, expr.Timestamp) && !IsConst(constant, expr.TimestampTZ) {
		return e, constant
	}
	column, unit, micros := e.Args[0], e.Args[1].Value.Int64(), constant.Value.Int64()
	if micros%unit != 0 {
		return e, constant
	}
	return column, expr.Const(column.Type, row.Int64(micros/unit))
}

func mayPassInt64(e *expr.Expr) bool {
	return e.Type == expr.Uint64 && (e.Op != expr.OpConst || e.Value.Uint64() > math.MaxInt64)
}

// Hashable reports whether values that are equal are the same once they have their common type.
func (s Site) Hashable(values ...*expr.Expr) bool {
	t := s.CommonType(values...)
	if t == expr.Null || t == expr.MonthInterval || sqlval.IsYSON(t) {
		return false
	}
	return t != expr.Int64 || !slices.ContainsFunc(values, mayPassInt64)
}

// In tests a tuple against a list of tuples of the same length.
func (s Site) In(tested []*expr.Expr, list [][]*expr.Expr) *expr.Expr {
	if set := s.inSet(tested, list); set != nil {
		return set
	}
	tests := make([]*expr.Expr, len(list))
	for i := range list {
		tests[i] = s.Compare(expr.OpEq, tested, list[i])
	}
	return expr.Or(tests...)
}

// inSet returns the test against a list as one look-up, or nil if only comparisons can do it.
func (s Site) inSet(tested []*expr.Expr, list [][]*expr.Expr) *expr.Expr {
	all := slices.Concat(tested, slices.Concat(list...))
	if slices.ContainsFunc(all[len(tested):], func(e *expr.Expr) bool { return e.Op != expr.OpConst }) {
		return nil
	}
	for place := range tested {
		var values []*expr.Expr
		for i := place; i < len(all); i += len(tested) {
			values = append(values, all[i])
		}
		if !s.Hashable(values...) {
			return nil
		}
		for i, v := range values {
			values[i] = s.AsHeldBy(s.Logical[tested[place]], v)
			if exact := AsTypeOf(tested[place], v); exact != nil && tested[place].Type.IsDecimal() {
				values[i] = exact // so that the column needs no cast
			}
		}
		s.Unify(values)
		for i, v := range values {
			all[place+i*len(tested)] = v
		}
	}
	return expr.In(0, all[:len(tested)], [][]*expr.Expr{all[len(tested):]})
}
