package selectrows

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/expr"
)

// precedence lists the binary operations, loosest first.
var precedence = [][]expr.Op{
	{expr.OpOr}, {expr.OpAnd}, {expr.OpEq, expr.OpNe}, {expr.OpLt, expr.OpLe, expr.OpGt, expr.OpGe}, {expr.OpBitOr}, {expr.OpBitAnd},
	{expr.OpShiftLeft, expr.OpShiftRight}, {expr.OpAdd, expr.OpSub}, {expr.OpMul, expr.OpDiv, expr.OpMod},
}

// printCondition prints an expression, which may be nil, with "?" for its values, as a cluster does. An operation
// gets parentheses if it is looser than the given level of precedence.
func printCondition(e *expr.Expr, least int) string {
	if e == nil {
		return ""
	}
	level := slices.IndexFunc(precedence, func(ops []expr.Op) bool { return slices.Contains(ops, e.Op) })
	if level < 0 {
		return printOperand(e)
	}
	text := printCondition(e.Args[0], level)
	if len(e.Args) > 1 {
		operator := " " + e.Op.String() + " "
		text += operator + printEach(e.Args[1:], level+1, operator)
	}
	if level < least {
		return "(" + text + ")"
	}
	return text
}

func printOperand(e *expr.Expr) string {
	var name string
	switch e.Op {
	case expr.OpColumn:
		return e.Name
	case expr.OpConst, expr.OpParam:
		return "?"
	case expr.OpIn:
		return "(" + printEach(e.Args[:e.Index], 0, ", ") + ") IN (??)"
	case expr.OpCall:
		name = e.Func.Name
	case expr.OpCast:
		name = e.Type.String()
	default:
		name = e.Op.String()
	}
	return name + "(" + printEach(e.Args, 0, ", ") + ")"
}

func printEach(list []*expr.Expr, least int, separator string) string {
	parts := make([]string, len(list))
	for i, e := range list {
		parts[i] = printCondition(e, least)
	}
	return strings.Join(parts, separator)
}
