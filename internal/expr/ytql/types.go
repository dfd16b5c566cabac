package ytql

import (
	"math"
	"math/bits"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
)

// typeSet is the types that an expression may still take. Operands intersect their sets, and the
// first type left is taken: that is how a literal adapts to a column, and never the other way.
type typeSet uint8

const (
	untyped  typeSet = 1 << row.KindNull // only the literal null has it, and being left with it is an error
	booleans typeSet = 1 << row.KindBoolean
	texts    typeSet = 1 << row.KindString
	anys     typeSet = 1 << row.KindAny
	integers typeSet = 1<<row.KindInt64 | 1<<row.KindUint64
	numbers          = integers | 1<<row.KindDouble
	scalars          = numbers | booleans | texts
	values           = scalars | anys
	anything         = values | untyped
)

func only(t expr.Type) typeSet { return 1 << t.Kind() }

func (s typeSet) first() expr.Type { return expr.Plain(row.Kind(bits.TrailingZeros8(uint8(s)))) }

func (s typeSet) String() string {
	var names []string
	for s &^= untyped; s != 0; s &= s - 1 {
		names = append(names, s.first().String())
	}
	return strings.Join(names, " or ")
}

func literalTypes(kind row.Kind) typeSet {
	switch kind {
	case row.KindNull:
		return anything
	case row.KindInt64:
		return numbers
	case row.KindUint64:
		return numbers &^ only(expr.Int64)
	}
	return only(expr.Plain(kind))
}

// convert gives a literal the type t. A negative integer wraps into uint64; any other change must be exact.
func convert(v row.Value, t expr.Type) (row.Value, error) {
	from, to := v.Kind(), t.Kind()
	if from == to || v.IsNull() || t == expr.Any {
		return v, nil
	}
	result, exact := row.FromBits(to, v.Bits()), true
	switch d := v.Double(); {
	case only(t)&numbers == 0 || only(expr.Plain(from))&numbers == 0:
		exact = false
	case from == row.KindDouble && to == row.KindInt64:
		result, exact = row.Int64(int64(d)), d == math.Trunc(d) && d >= math.MinInt64 && d < 1<<63
	case from == row.KindDouble:
		result, exact = row.Uint64(uint64(d)), d == math.Trunc(d) && d >= 0 && d < 1<<64
	case to == row.KindInt64:
		exact = v.Uint64() <= math.MaxInt64
	case to == row.KindDouble && from == row.KindInt64:
		result, exact = row.Double(float64(v.Int64())), fitsDouble(uint64(max(v.Int64(), -v.Int64())))
	case to == row.KindDouble:
		result, exact = row.Double(float64(v.Uint64())), fitsDouble(v.Uint64())
	}
	if !exact {
		return row.Value{}, errs.Generic("Failed to cast %.100s to %s: inaccurate conversion", syntax.FormatValue(v), t)
	}
	return result, nil
}

func fitsDouble(magnitude uint64) bool {
	const mantissaBits = 53
	return bits.Len64(magnitude)-bits.TrailingZeros64(magnitude) <= mantissaBits
}
