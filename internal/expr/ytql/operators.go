package ytql

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
)

// operator returns the operation of a binary operator, and the types its operands may have.
func operator(spelling string) (expr.Op, typeSet) {
	op := expr.OpOf(spelling)
	switch op {
	case expr.OpAdd, expr.OpSub, expr.OpMul, expr.OpDiv:
		return op, numbers
	case expr.OpMod, expr.OpShiftLeft, expr.OpShiftRight, expr.OpBitAnd, expr.OpBitOr:
		return op, integers
	case expr.OpAnd, expr.OpOr:
		return op, booleans
	case expr.OpCall:
		return op, texts
	}
	return op, values
}

func (b *Binder) unary(e *syntax.Unary) term {
	op, allowed := expr.OpNeg, numbers
	switch e.Op {
	case "~":
		op, allowed = expr.OpBitNot, integers
	case "NOT":
		op, allowed = expr.OpNot, booleans
	}
	operand := b.term(e.Operand)
	types := operand.types & allowed
	if types == 0 {
		return b.fail("Type mismatch in expression %s: expected %s, got %s", quote(e), allowed, operand.types)
	}
	if operand.literal != nil {
		if v, ok := syntax.ApplyUnary(e.Op, b.Params.Pin(operand.literal)); ok {
			return b.literal(&syntax.Literal{Value: v}, types)
		}
	}
	return term{types: types, build: func(t expr.Type) *expr.Expr {
		if e.Op == "+" {
			return operand.build(t)
		}
		return expr.New(op, t, 0, operand.build(t))
	}}
}

func (b *Binder) binary(e *syntax.Binary) term {
	op, allowed := operator(e.Op)
	if allowed == values {
		return b.compareTuples(op, e)
	}
	left, right := b.term(e.Left), b.term(e.Right)
	types := left.types & right.types & allowed
	if types == 0 {
		return b.mismatch(e, allowed, left, right)
	}
	if types&numbers != 0 && isNumber(left.literal) && isNumber(right.literal) {
		return b.fold(op, types, b.Params.Pin(left.literal), b.Params.Pin(right.literal))
	}
	return term{types: types, build: func(t expr.Type) *expr.Expr {
		if op == expr.OpCall {
			return expr.Call(fn.Lookup("concat"), t, left.build(t), right.build(t))
		}
		return expr.New(op, t, 0, left.build(t), right.build(t))
	}}
}

func isNumber(l *syntax.Literal) bool { return l != nil && !l.Value.IsNull() }

// fold computes an operation on two numbers in the later of their types, before the context has a
// say: 7 / 2 is 3 even beside a double.
func (b *Binder) fold(op expr.Op, types typeSet, left, right row.Value) term {
	t := expr.Plain(max(left.Kind(), right.Kind()))
	e := expr.New(op, t, 0, expr.Const(t, b.convert(left, t)), expr.Const(t, b.convert(right, t)))
	v, err := expr.EvalRow(e, nil, nil, nil)
	if b.err == nil {
		b.err = err
	}
	return b.literal(&syntax.Literal{Value: v}, types)
}

func (b *Binder) mismatch(e *syntax.Binary, allowed typeSet, left, right term) term {
	advice := ""
	switch {
	case e.Op == "+" && (left.types|right.types)&texts != 0:
		advice = "; strings are joined with ||"
	case allowed == booleans:
		advice = "; its operands must be boolean"
	case left.types&allowed&numbers != 0 && right.types&allowed&numbers != 0:
		advice = "; columns never convert, so cast one with int64(), uint64() or double()"
	}
	return b.fail("Type mismatch in expression %s: %s cannot take %s and %s%s",
		quote(e), e.Op, left.types.first(), right.types.first(), advice)
}

func (b *Binder) compareTuples(op expr.Op, e *syntax.Binary) term {
	lefts, rights := syntax.Items(e.Left), syntax.Items(e.Right)
	if len(lefts) != len(rights) {
		return b.fail("Tuples of same size are expected but got %d vs %d in %s", len(lefts), len(rights), quote(e))
	}
	pairs := make([][2]*expr.Expr, len(lefts))
	for i := range lefts {
		pairs[i] = b.operands(e, b.term(lefts[i]), b.term(rights[i]))
	}
	return fixed(expr.CompareTuples(op, b.comparison, pairs))
}

// operands gives the two sides of a comparison one type.
func (b *Binder) operands(e *syntax.Binary, left, right term) [2]*expr.Expr {
	switch common := left.types & right.types & values; {
	case b.err != nil:
	case left.types == anys && right.types == anys:
		l, r := left.build(expr.Any), right.build(expr.Any)
		return [2]*expr.Expr{expr.Call(fn.ComparableWith, expr.Any, l, r), r}
	case common != 0:
		return [2]*expr.Expr{left.build(common.first()), right.build(common.first())}
	case left.types == anys:
		return [2]*expr.Expr{asScalar(left, right.types.first()), right.build(right.types.first())}
	case right.types == anys:
		return [2]*expr.Expr{left.build(left.types.first()), asScalar(right, left.types.first())}
	default:
		b.mismatch(e, values, left, right)
	}
	return [2]*expr.Expr{null(expr.Int64), null(expr.Int64)}
}

// asScalar reads an any value as the scalar it is compared with, failing if it is of another type.
func asScalar(operand term, t expr.Type) *expr.Expr {
	return expr.Call(fn.ComparableWith, t, operand.build(expr.Any), expr.Const(t, row.FromBits(t.Kind(), 0)))
}

func (b *Binder) like(e *syntax.Like) term {
	text, pattern := b.bind(e.Text, texts), b.bind(e.Pattern, texts)
	if e.Op == "REGEXP" {
		if e.Escape != nil {
			return b.fail("ESCAPE should not be used together with REGEXP (RLIKE)")
		}
		return fixed(expr.Call(fn.Lookup("regex_full_match"), expr.Boolean, pattern, text))
	}
	f, escape := fn.Like, expr.Const(expr.String, row.String(`\`))
	if e.Op == "ILIKE" {
		f = fn.ILike
	}
	if e.Escape != nil {
		escape = b.bind(e.Escape, texts)
	}
	return fixed(expr.Call(f, expr.Boolean, text, pattern, escape))
}

func (b *Binder) caseExpr(e *syntax.Case) term {
	conditions := b.caseConditions(e)
	results := make([]term, len(e.Whens), len(e.Whens)+1)
	for i, when := range e.Whens {
		results[i] = b.term(when.Result)
	}
	if e.Else != nil {
		results = append(results, b.term(e.Else))
	} else {
		results = append(results, term{types: anything, build: null})
	}
	types := common(anything, results)
	if types == 0 {
		return b.fail("Types mismatch in CASE THEN/ELSE expression %s", quote(e))
	}
	var args, branches []*expr.Expr
	for i, result := range results {
		if i < len(conditions) {
			args = append(args, conditions[i])
		}
		branches = append(branches, b.buildFirst(result, types, e))
		args = append(args, branches[i])
	}
	return fixed(b.carrying(expr.New(expr.OpCase, branches[0].Type, 0, args...), branches...))
}

func (b *Binder) caseConditions(e *syntax.Case) []*expr.Expr {
	conditions := make([]*expr.Expr, len(e.Whens))
	if e.Operand == nil {
		for i, when := range e.Whens {
			conditions[i] = b.Predicate(when.Condition, "CASE WHEN")
		}
		return conditions
	}
	terms := []term{b.term(e.Operand)}
	for _, when := range e.Whens {
		terms = append(terms, b.term(when.Condition))
	}
	types := common(values, terms)
	if types == 0 {
		b.Failf("Types mismatch in CASE WHEN expression %s", quote(e))
	}
	operand := b.buildFirst(terms[0], types, e)
	for i, candidate := range terms[1:] {
		conditions[i] = expr.New(expr.OpEq, expr.Boolean, expr.NullLeast, operand, b.buildFirst(candidate, types, e))
	}
	return conditions
}

// common returns the allowed types that every term may take.
func common(allowed typeSet, terms []term) typeSet {
	for _, t := range terms {
		allowed &= t.types
	}
	return allowed
}
