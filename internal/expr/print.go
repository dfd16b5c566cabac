package expr

import (
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
)

var opNames = [...]string{
	OpNeg: "-", OpBitNot: "~", OpAdd: "+", OpSub: "-", OpMul: "*", OpDiv: "/", OpMod: "%",
	OpShiftLeft: "<<", OpShiftRight: ">>", OpBitAnd: "&", OpBitOr: "|",
	OpEq: "=", OpNe: "!=", OpLt: "<", OpLe: "<=", OpGt: ">", OpGe: ">=",
	OpIsNull: "is_null", OpNot: "not", OpAnd: "AND", OpOr: "OR", OpCase: "case", OpCoalesce: "coalesce",
}

// String returns the operator as a query spells it.
func (op Op) String() string { return opNames[op] }

// String returns the expression as EXPLAIN shows it.
func (e *Expr) String() string {
	switch e.Op {
	case OpColumn:
		return e.Name
	case OpConst:
		if e.Type.IsDecimal() && e.Type.Precision() <= decimal.MaxDigits && !e.Value.IsNull() {
			return Digits(e.Value).Text(e.Type.Scale())
		}
		return formatValue(e.Value)
	case OpParam:
		return "$" + strconv.Itoa(e.Index+1)
	case OpCall:
		return e.Func.Name + "(" + Join(e.Args, ", ") + ")"
	case OpCast:
		return e.Type.String() + "(" + e.Args[0].String() + ")"
	case OpIn:
		return "(" + Join(e.Args[:e.Index], ", ") + ") IN (" + Join(e.Args[e.Index:], ", ") + ")"
	case OpNeg, OpBitNot, OpIsNull, OpNot, OpCase, OpCoalesce:
		return opNames[e.Op] + "(" + Join(e.Args, ", ") + ")"
	default:
		return "(" + Join(e.Args, " "+opNames[e.Op]+" ") + ")"
	}
}

// Join prints expressions with a separator between them.
func Join(list []*Expr, separator string) string {
	parts := make([]string, len(list))
	for i, e := range list {
		parts[i] = e.String()
	}
	return strings.Join(parts, separator)
}

func formatValue(v row.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case v.Kind().Fixed():
		return row.Text(v)
	}
	return strconv.Quote(v.Bytes())
}
