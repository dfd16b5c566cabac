package sql

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/yt/schema"
)

func null(t expr.Type) *expr.Expr { return expr.Const(t, row.Value{}) }
func integer(n int64) *expr.Expr  { return expr.Const(expr.Int64, row.Int64(n)) }
func boolean(b bool) *expr.Expr   { return expr.Const(expr.Boolean, row.Boolean(b)) }

func isConst(e *expr.Expr, t expr.Type) bool {
	return e.Op == expr.OpConst && e.Type == t && !e.Value.IsNull()
}

// fold computes an operation on constants. One that fails is left for the rows, if any, that reach it.
func fold(e *expr.Expr) *expr.Expr {
	if len(e.Args) == 0 && e.Op != expr.OpCall || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Op != expr.OpConst }) {
		return e
	}
	const maxFolded = 1 << 10 // a short text must not make the plan huge
	if v, err := expr.EvalCheap(e, nil); err == nil && v.Weight() <= maxFolded {
		return expr.Const(e.Type, v)
	}
	return e
}

// commonType returns the type that values which meet are converted to. An integer or string
// constant gives way: 1 beside a uint64 is one, and '2024-02-29' beside a date is one.
func (b *binder) commonType(pos ast.Pos, exprs ...*expr.Expr) expr.Type {
	t := expr.Null
	for _, yielding := range []bool{false, true} {
		for _, e := range exprs {
			if yielding != (isConst(e, expr.Int64) || isConst(e, expr.String)) {
				continue
			}
			wider, ok := widen(t, e)
			if !ok {
				b.failf(pos, "Cannot mix %s and %s: use CAST", t, e.Type)
			}
			t = wider
		}
	}
	return t
}

// widen returns the type that holds both the values of t and those of e, if there is one.
func widen(t expr.Type, e *expr.Expr) (_ expr.Type, ok bool) {
	either := func(u expr.Type) bool { return t == u || e.Type == u }
	switch {
	case t == e.Type, t == expr.Null:
		return e.Type, true
	case e.Type == expr.Null:
		return t, true
	case either(expr.Any), t.IsComposite() && e.Type.IsComposite():
		return expr.Any, true
	case either(expr.JSON):
		return expr.String, either(expr.String)
	case isConst(e, expr.String) && t.IsTemporal():
		if t == expr.Date && len(strings.TrimSpace(e.Value.Bytes())) > len(time.DateOnly) {
			return expr.Timestamp, true
		}
		return t, true
	case either(expr.Double):
		return expr.Double, t.IsNumber() && e.Type.IsNumber()
	case t.IsDecimal(), e.Type.IsDecimal():
		return widenToDecimal(t, e)
	case t == expr.Uint64 && isConst(e, expr.Int64) && e.Value.Int64() >= 0:
		return t, true
	case t.IsInteger() && e.Type.IsInteger():
		return expr.Int64, true
	}
	return expr.Timestamp, t.IsMoment() && e.Type.IsMoment()
}

// unify converts expressions, in place, to their common type, and returns it.
func (b *binder) unify(pos ast.Pos, exprs []*expr.Expr) expr.Type {
	t := b.commonType(pos, exprs...)
	for i, e := range exprs {
		exprs[i] = b.cast(pos, e, t)
	}
	return t
}

// coercible reports whether e becomes a t with no CAST.
func coercible(e *expr.Expr, t expr.Type) bool {
	wider, ok := widen(t, e)
	return ok && wider == t || e.Type == expr.Any || t == expr.Uint64 && e.Type == expr.Int64
}

// coerce converts e to the type that a place needs.
func (b *binder) coerce(pos ast.Pos, e *expr.Expr, t expr.Type, place string) *expr.Expr {
	if !coercible(e, t) {
		b.failf(pos, "%s must be %s, not %s", place, t, e.Type)
	}
	return b.implicitCast(pos, e, t)
}

// implicitCast is a cast that the query did not ask for, which never turns a list or a map into its text.
func (b *binder) implicitCast(pos ast.Pos, e *expr.Expr, to expr.Type) *expr.Expr {
	switch {
	case to != expr.String || !isYSON(e.Type):
		return b.cast(pos, e, to)
	case e.Type.IsComposite():
		b.failf(pos, "A string is needed, not %s: take an item, or CAST it AS TEXT", e.Type)
	}
	return fold(expr.Call(sqlfn.ScalarText, to, e))
}

func (b *binder) cast(pos ast.Pos, e *expr.Expr, to expr.Type) *expr.Expr {
	from := e.Type
	switch {
	case from == to:
		return e
	case !sqlfn.Castable(from, to):
		b.failf(pos, "Cannot cast %s to %s", from, to)
	case from == expr.Null:
		return null(to)
	case e.Op == expr.OpConst:
		v, err := expr.EvalRow(expr.Call(sqlfn.Cast(from, to, false), to, e), nil, nil, nil)
		b.check(pos, err)
		return expr.Const(to, v)
	case from == expr.Date && to == expr.Timestamp:
		return expr.New(expr.OpMul, to, expr.Checked, e, integer(epoch.Day))
	case to == expr.Any && (from.IsPlain() || from.IsComposite() && !typecheck.NeedsType(from.Declared())),
		from == expr.JSON && to == expr.String,
		sameDigits(from, to) && from.Precision() < to.Precision(),
		(from.IsInteger() || from == expr.Boolean) && to.IsPlain() && to.Kind().Fixed():
		return expr.New(expr.OpCast, to, expr.Checked, e)
	}
	return expr.Call(sqlfn.Cast(from, to, false), to, e)
}

// comparable returns pairs whose lexicographic order is that of two values.
func (b *binder) comparable(pos ast.Pos, left, right *expr.Expr) [][2]*expr.Expr {
	pair := []*expr.Expr{left, right}
	switch t := b.commonType(pos, left, right); {
	case t == expr.Null:
		pair = []*expr.Expr{null(expr.Int64), null(expr.Int64)}
	case isYSON(t):
		b.unify(pos, pair)
		pair = []*expr.Expr{expr.Call(sqlfn.Compare, expr.Int64, pair...), integer(0)}
	case t == expr.Int64 && slices.ContainsFunc(pair, mayPassInt64):
		// Neither integer type holds the other: compare the signs, and then the bits.
		var signs, bits [2]*expr.Expr
		for i, e := range pair {
			signs[i] = fold(expr.New(expr.OpGe, expr.Boolean, 0, e, b.cast(pos, integer(0), e.Type)))
			bits[i] = fold(expr.New(expr.OpCast, expr.Uint64, 0, e))
		}
		return [][2]*expr.Expr{signs, bits}
	case t.IsDecimal():
		return b.comparableExactly(pos, left, right, t)
	default:
		pair[0], pair[1] = b.asHeldBy(b.logical[right], left), b.asHeldBy(b.logical[left], right)
		b.unify(pos, pair)
		pair[0], pair[1] = unscaled(pair[0], pair[1])
		pair[1], pair[0] = unscaled(pair[1], pair[0])
	}
	return [][2]*expr.Expr{[2]*expr.Expr(pair)}
}

// asHeldBy gives a constant the form that a column of a declared type, which may be nil, would have
// given it. So the row that was given 0.1 as a float, or a UUID in capitals, equals that constant.
func (b *binder) asHeldBy(declared schema.ComplexType, e *expr.Expr) *expr.Expr {
	switch t := typecheck.ValueType(declared); {
	case e.Op != expr.OpConst || e.Value.IsNull():
	case t == schema.TypeFloat32 && e.Type.IsDecimal():
		return expr.Const(expr.Double, row.Double(float64(float32(b.cast(0, e, expr.Double).Value.Double()))))
	case t == schema.TypeUUID && e.Type == expr.String:
		return expr.Const(expr.String, row.String(strings.ToLower(e.Value.Bytes())))
	}
	return e
}

// unscaled compares days or seconds in their own unit, where the constant allows it, so that key
// ranges and block statistics apply. No other timestamp is a product.
func unscaled(e, constant *expr.Expr) (_, _ *expr.Expr) {
	if e.Op != expr.OpMul || !isConst(constant, expr.Timestamp) {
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

// compare compares two tuples, which may have one value each.
func (b *binder) compare(pos ast.Pos, op expr.Op, left, right []*expr.Expr) *expr.Expr {
	if len(left) != len(right) {
		b.failf(pos, "Cannot compare %d values with %d", len(left), len(right))
	}
	var pairs [][2]*expr.Expr
	for i := range left {
		if op != expr.OpEq && op != expr.OpNe {
			b.checkOrdered(pos, left[i].Type)
			b.checkOrdered(pos, right[i].Type)
			b.checkNumerals(pos, left[i], right[i])
		}
		pairs = append(pairs, b.comparable(pos, left[i], right[i])...)
	}
	return fold(expr.CompareTuples(op, 0, pairs))
}

// checkNumerals refuses to order a decimal parameter as text, in which 9.5 is more than 100.
func (b *binder) checkNumerals(pos ast.Pos, left, right *expr.Expr) {
	if (b.numerals[left] || b.numerals[right]) && !b.commonType(pos, left, right).IsDecimal() {
		b.failf(pos, "The parameter is a decimal, and text does not sort as numbers do: "+
			"CAST the other side AS DECIMAL(p, s), or pass a string to compare as text")
	}
}

func (b *binder) equal(pos ast.Pos, left, right *expr.Expr) *expr.Expr {
	return b.compare(pos, expr.OpEq, []*expr.Expr{left}, []*expr.Expr{right})
}

// castType returns the type that a CAST names.
func (b *binder) castType(e *ast.Cast) expr.Type {
	switch strings.ToLower(e.Type.Name) {
	case "int64", "bigint", "integer", "int", "smallint", "tinyint":
		return expr.Int64
	case "uint64", "ubigint":
		return expr.Uint64
	case "double", "float", "real":
		return expr.Double
	case "decimal", "numeric", "dec":
		return b.decimalType(e.Type.Pos, e.Sizes)
	case "boolean", "bool":
		return expr.Boolean
	case "string", "text", "varchar", "char":
		return expr.String
	case "json":
		return expr.JSON
	case "any", "yson":
		return expr.Any
	case "date":
		return expr.Date
	case "timestamp", "datetime":
		const digits = 6
		if len(e.Sizes) > 0 && e.Sizes[0] != digits {
			b.failf(e.Type.Pos, "A timestamp has %d digits after the point: use date_trunc to drop some", digits)
		}
		return expr.Timestamp
	case "interval":
		return expr.Interval
	}
	b.failf(e.Type.Pos, "Unknown type %q: there are BIGINT, UBIGINT, DOUBLE, DECIMAL, BOOLEAN, TEXT, JSON, DATE, TIMESTAMP, INTERVAL and ANY",
		e.Type.Name)
	return expr.Null
}
