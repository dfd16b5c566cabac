package ytql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
)

// tested binds the left side of IN, BETWEEN or TRANSFORM.
func (b *Binder) tested(operand syntax.Expr, operator string) []*expr.Expr {
	var tuple []*expr.Expr
	for _, item := range syntax.Items(operand) {
		e := b.Expr(item)
		if e.Type == expr.Any {
			b.Failf("Cannot use expression of type \"any\" with %s operator: convert %s first", operator, quote(item))
		}
		if e.Op == expr.OpColumn && slices.Contains(tuple, e) {
			b.Failf("%s operator has multiple references to column %q", operator, e.Name)
		}
		tuple = append(tuple, e)
	}
	return tuple
}

// matching gives constants the types of the tuple they are compared with, which is no shorter.
// Here, unlike elsewhere, numbers convert in every direction.
func (b *Binder) matching(constants syntax.Constants, tuple []*expr.Expr, operator string) []*expr.Expr {
	typed := make([]*expr.Expr, len(constants))
	for i := range constants {
		t, types := tuple[i].Type, literalTypes(constants[i].Value.Kind())
		if types&only(t) == 0 && (types&numbers == 0 || only(t)&numbers == 0) {
			b.Failf("Types mismatch in tuple of %s: expected %s, got %s", operator, t, types.first())
		}
		typed[i] = b.literal(&constants[i], types).build(t)
	}
	return typed
}

// alternatives binds constants that must each be as long as the tuple.
func (b *Binder) alternatives(list []syntax.Constants, tuple []*expr.Expr, operator string) [][]*expr.Expr {
	typed := make([][]*expr.Expr, len(list))
	for i, constants := range list {
		if len(constants) != len(tuple) {
			b.Failf("Arguments size mismatch in tuple of %s: expected %d values, got %d", operator, len(tuple), len(constants))
			return nil
		}
		typed[i] = b.matching(constants, tuple, operator)
	}
	return typed
}

func (b *Binder) in(e *syntax.In) term {
	tuple := b.tested(e.Operand, "IN")
	return fixed(expr.In(expr.NullLeast, tuple, b.alternatives(e.Values, tuple, "IN")))
}

func (b *Binder) between(e *syntax.Between) term {
	tuple := b.tested(e.Operand, "BETWEEN")
	tests := make([]*expr.Expr, len(e.Ranges))
	bounds := make([][2][]row.Value, len(e.Ranges))
	for i, r := range e.Ranges {
		if max(len(r.Lower), len(r.Upper)) > len(tuple) {
			return b.fail("Arguments size mismatch in tuple of BETWEEN: a bound has over %d values", len(tuple))
		}
		tests[i] = expr.And(
			compareWith(expr.OpGe, tuple, b.matching(r.Lower, tuple, "BETWEEN")),
			compareWith(expr.OpLe, tuple, b.matching(r.Upper, tuple, "BETWEEN")))
		bounds[i] = [2][]row.Value{b.pinned(r.Lower, tuple), b.pinned(r.Upper, tuple)}
		if comparePrefixes(bounds[i][0], bounds[i][1]) > 0 {
			return b.fail("Lower bound is greater than upper in %s", quote(e))
		}
	}
	slices.SortFunc(bounds, func(x, y [2][]row.Value) int { return slices.CompareFunc(x[0], y[0], row.Compare) })
	for i := 1; i < len(bounds); i++ {
		if comparePrefixes(bounds[i-1][1], bounds[i][0]) >= 0 {
			return b.fail("Ranges are not disjoint in %s", quote(e))
		}
	}
	b.Ranged = append(b.Ranged, tests...)
	return fixed(expr.Or(tests...))
}

// compareWith compares the start of a tuple with a bound that may be shorter.
func compareWith(op expr.Op, tuple, bound []*expr.Expr) *expr.Expr {
	pairs := make([][2]*expr.Expr, len(bound))
	for i := range bound {
		pairs[i] = [2]*expr.Expr{tuple[i], bound[i]}
	}
	return expr.CompareTuples(op, expr.NullLeast, pairs)
}

func (b *Binder) pinned(constants syntax.Constants, tuple []*expr.Expr) []row.Value {
	converted := make([]row.Value, len(constants))
	for i := range constants {
		converted[i] = b.convert(b.Params.Pin(&constants[i]), tuple[i].Type)
	}
	return converted
}

func comparePrefixes(x, y []row.Value) int {
	n := min(len(x), len(y))
	return slices.CompareFunc(x[:n], y[:n], row.Compare)
}
