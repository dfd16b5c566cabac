package expr

import (
	"math"
	"math/bits"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
)

// The functions of this file define what each operator means. The vector kernels only do the same
// faster, and hand every case that might be an error back to these.

func failf(format string, args ...any) (row.Value, error) {
	return row.Value{}, errs.Generic(format, args...)
}

func isNaN(v row.Value) bool { return v.Kind() == row.KindDouble && math.IsNaN(v.Double()) }

// outcomes has bit c+1 set for each three-way result c that satisfies a comparison.
func outcomes(op Op) uint64 {
	return [...]uint64{0b010, 0b101, 0b001, 0b011, 0b100, 0b110}[op-OpEq]
}

// IsComparison reports whether op is one of OpEq to OpGe.
func (op Op) IsComparison() bool { return op >= OpEq && op <= OpGe }

// Holds reports whether a comparison is true of operands whose three-way order is c: -1, 0 or 1.
func (op Op) Holds(c int) bool { return outcomes(op)>>(c+1)&1 != 0 }

// Mirror returns the comparison that means the same with its operands swapped.
func (op Op) Mirror() Op { return [...]Op{OpEq, OpNe, OpGt, OpGe, OpLt, OpLe}[op-OpEq] }

// unary applies an operator of one operand.
func unary(e *Expr, a row.Value) (row.Value, error) {
	switch {
	case e.Op == OpIsNull:
		return row.Boolean(a.IsNull()), nil
	case a.IsNull():
		return a, nil
	case e.Op == OpCast:
		return cast(a, e.Type.Kind(), e.Rules)
	case e.Op == OpNot:
		return row.Boolean(!a.Boolean()), nil
	case e.Op == OpBitNot:
		return row.FromBits(a.Kind(), ^a.Bits()), nil
	case a.Kind() == row.KindDouble:
		return row.Double(-a.Double()), nil
	default:
		return arithmetic(OpSub, e.Rules, row.FromBits(a.Kind(), 0), a)
	}
}

// binary applies an operator of two operands.
func binary(e *Expr, a, b row.Value) (row.Value, error) {
	null := a.IsNull() || b.IsNull()
	switch {
	case null && (!e.Op.IsComparison() || e.Rules&NullLeast == 0):
		return row.Value{}, nil
	case !e.Op.IsComparison():
		return arithmetic(e.Op, e.Rules, a, b)
	case !null && e.Rules&NaNFails != 0 && (isNaN(a) || isNaN(b)):
		return failf("Comparison with NaN")
	default:
		return row.Boolean(e.Op.Holds(row.Compare(a, b))), nil
	}
}

func cast(a row.Value, to row.Kind, rules Rules) (row.Value, error) {
	from := a.Kind()
	switch {
	case from == to || to == row.KindAny:
		return a, nil
	case !from.Fixed() || !to.Fixed():
		return failf("Cannot convert a value of type %v to %v", from, to)
	case rules&Checked != 0 && !fits(a, to):
		return failf("Value %s is out of the range of %v", formatValue(a), to)
	case to == row.KindBoolean:
		return row.Boolean(a.Bits() != 0 && (from != row.KindDouble || a.Double() != 0)), nil
	case from == row.KindInt64 && to == row.KindDouble:
		return row.Double(float64(a.Int64())), nil
	case to == row.KindDouble:
		return row.Double(float64(a.Uint64())), nil
	case from != row.KindDouble:
		return row.FromBits(to, a.Bits()), nil
	case to == row.KindUint64 && a.Double() >= 0:
		return row.Uint64(uint64(a.Double())), nil
	default:
		return row.FromBits(to, uint64(int64(a.Double()))), nil
	}
}

// fits reports whether a is in the range of another fixed kind.
func fits(a row.Value, to row.Kind) bool {
	switch {
	case to == row.KindDouble || to == row.KindBoolean:
		return true
	case a.Kind() != row.KindDouble:
		return a.Int64() >= 0
	case to == row.KindInt64:
		return a.Double() >= -(1<<63) && a.Double() < 1<<63
	default:
		return a.Double() > -1 && a.Double() < 1<<64
	}
}

func arithmetic(op Op, rules Rules, a, b row.Value) (row.Value, error) {
	kind := a.Kind()
	if op == OpDiv || op == OpMod {
		zero := b.Bits() == 0 || kind == row.KindDouble && b.Double() == 0
		switch {
		case zero && rules&ZeroDivisorIsNull != 0:
			return row.Value{}, nil
		case zero && kind != row.KindDouble:
			return failf("Division by zero")
		case kind == row.KindInt64 && a.Int64() == math.MinInt64 && b.Int64() == -1:
			return failf("Division of INT_MIN by -1")
		}
	}
	switch {
	case kind == row.KindDouble && op == OpMod:
		return row.Double(math.Mod(a.Double(), b.Double())), nil
	case kind == row.KindDouble:
		return row.Double(basic(op, a.Double(), b.Double())), nil
	case rules&Checked != 0 && overflows(op, kind, a.Bits(), b.Bits()):
		return failf("Integer overflow in %s %s %s", formatValue(a), opNames[op], formatValue(b))
	case kind == row.KindInt64:
		return row.Int64(integer(op, a.Int64(), b.Int64())), nil
	default:
		return row.Uint64(integer(op, a.Uint64(), b.Uint64())), nil
	}
}

// basic applies +, -, * or /.
func basic[T row.Number](op Op, a, b T) T {
	switch op {
	case OpAdd:
		return a + b
	case OpSub:
		return a - b
	case OpMul:
		return a * b
	}
	return a / b
}

func integer[T int64 | uint64](op Op, a, b T) T {
	switch op {
	case OpMod:
		return a % b
	case OpShiftLeft:
		return a << uint64(b)
	case OpShiftRight:
		return a >> uint64(b)
	case OpBitAnd:
		return a & b
	case OpBitOr:
		return a | b
	}
	return basic(op, a, b)
}

func overflows(op Op, kind row.Kind, a, b uint64) bool {
	signed := kind == row.KindInt64
	switch {
	case op == OpAdd && signed:
		return int64((a^(a+b))&(b^(a+b))) < 0
	case op == OpAdd:
		return a+b < a
	case op == OpSub && signed:
		return int64((a^b)&(a^(a-b))) < 0
	case op == OpSub:
		return a < b
	case op != OpMul:
		return false
	}
	high, low := bits.Mul64(a, b)
	if !signed {
		return high != 0
	}
	high -= uint64(int64(a)>>63)&b + uint64(int64(b)>>63)&a
	return int64(high) != int64(low)>>63
}
