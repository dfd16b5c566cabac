package sql

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/yt/yson"
)

// whole binds an expression that is no operand of another.
func (k *block) whole(e ast.Expr) *expr.Expr { return k.bounded(e.Start(), k.expr(e)) }

// bounded refuses an expression that repeats its operands too often to walk. Call it before any walk.
func (b *binder) bounded(pos ast.Pos, e *expr.Expr) *expr.Expr {
	if !b.size.Add(e) {
		b.failf(pos, "The query is too complex: its expressions are too many, or repeat their operands too often")
	}
	return e
}

// condition binds the boolean expression of a clause. Nil gives nil.
func (k *block) condition(e ast.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return k.coerce(e.Start(), k.whole(e), expr.Boolean, "The condition of "+k.clause)
}

func (k *block) exprs(list []ast.Expr) []*expr.Expr {
	bound := make([]*expr.Expr, len(list))
	for i, e := range list {
		bound[i] = k.expr(e)
	}
	return bound
}

// tuple binds the members of a tuple, or any other expression as a tuple of one.
func (k *block) tuple(e ast.Expr) []*expr.Expr {
	if t, ok := e.(*ast.Tuple); ok {
		return k.exprs(t.Items)
	}
	return []*expr.Expr{k.expr(e)}
}

func (k *block) expr(e ast.Expr) *expr.Expr {
	k.spend(e.Start(), &k.terms, maxTerms, "terms")
	k.spend(e.Start(), &k.depth, maxDepth, "levels of nesting")
	defer func() { k.depth-- }()
	switch e := e.(type) {
	case *ast.Literal:
		if exact := decimalOf(e.Digits); exact != nil {
			return exact
		}
		return expr.Const(expr.Plain(e.Value.Kind()), e.Value)
	case *ast.Param:
		return k.parameter(e)
	case *ast.Column:
		return k.reference(e)
	case *ast.Operation:
		return fold(k.operation(e))
	case *ast.Case:
		return fold(k.caseExpr(e))
	case *ast.Cast:
		return k.explicitCast(e)
	case *ast.Interval:
		months, micros := k.interval(e)
		if months != nil {
			k.failf(e.Pos, "An interval of months or years can only be added to or subtracted from a date or a timestamp")
		}
		return micros
	case *ast.Subquery:
		return k.subquery(e)
	case *ast.Call:
		return k.call(e)
	}
	k.failf(e.Start(), "A list of values can only be compared, or stand before IN")
	return nil
}

func (k *block) explicitCast(e *ast.Cast) *expr.Expr {
	value, to := k.expr(e.Operand), k.castType(e)
	if e.Try && sqlfn.Castable(value.Type, to) {
		return fold(expr.Call(sqlfn.Cast(value.Type, to, true), to, value))
	}
	return k.cast(e.Pos, value, to)
}

func (k *block) parameter(e *ast.Param) *expr.Expr {
	v, given := k.Named.Get(e.Name)
	if e.Name == "" {
		v, given = k.Positional[e.Index], true
	}
	if !given {
		k.failf(e.Pos, "No value was given for the parameter %q", e.Name)
	}
	var typed struct {
		Type  string    `yson:"type,attr"`
		Value row.Value `yson:",value"`
	}
	if v.Kind() != row.KindAny || yson.Unmarshal(v.YSON(), &typed) != nil {
		return expr.Const(expr.Plain(v.Kind()), v)
	}
	if typed.Type == "decimal" && typed.Value.Kind() == row.KindString {
		text := expr.Const(expr.String, typed.Value)
		k.numerals[text] = true
		return text
	}
	isCount := expr.Plain(typed.Value.Kind()).IsInteger() && (typed.Value.Kind() == row.KindInt64 || typed.Value.Int64() >= 0)
	for _, t := range []expr.Type{expr.Date, expr.Timestamp, expr.Interval} {
		if typed.Type == t.String() && isCount {
			return bounded(expr.Const(t, row.Int64(typed.Value.Int64())))
		}
	}
	return expr.Const(expr.Any, v)
}

func (k *block) operation(e *ast.Operation) *expr.Expr {
	switch op := expr.OpOf(e.Op); e.Op {
	case "AND", "OR":
		return expr.New(op, expr.Boolean, 0, k.operands(e, expr.Boolean)...)
	case "NOT":
		return expr.Not(k.operands(e, expr.Boolean)[0])
	case "IS NULL":
		return isNull(k.expr(e.Args[0]))
	case "IS":
		left, right := k.expr(e.Args[0]), k.expr(e.Args[1])
		return expr.New(expr.OpCoalesce, expr.Boolean, 0, k.equal(e.Pos, left, right), expr.And(isNull(left), isNull(right)))
	case "=", "!=", "<", "<=", ">", ">=":
		return k.compare(e.Pos, op, k.tuple(e.Args[0]), k.tuple(e.Args[1]))
	case "BETWEEN":
		tested := k.tuple(e.Args[0])
		return expr.And(k.compare(e.Pos, expr.OpGe, tested, k.tuple(e.Args[1])), k.compare(e.Pos, expr.OpLe, tested, k.tuple(e.Args[2])))
	case "IN":
		return k.inList(e)
	case "LIKE", "ILIKE":
		return k.like(e)
	case "||":
		return expr.Call(fn.Lookup("concat"), expr.String,
			k.implicitCast(e.Pos, k.expr(e.Args[0]), expr.String), k.implicitCast(e.Pos, k.expr(e.Args[1]), expr.String))
	default:
		return k.arithmetic(e, op)
	}
}

func isNull(e *expr.Expr) *expr.Expr { return fold(expr.New(expr.OpIsNull, expr.Boolean, 0, e)) }

// operands binds the operands of an operator that takes one type.
func (k *block) operands(e *ast.Operation, t expr.Type) []*expr.Expr {
	args := k.exprs(e.Args)
	for i, arg := range args {
		args[i] = k.coerce(e.Args[i].Start(), arg, t, "An operand of "+e.Op)
	}
	return args
}

func (k *block) like(e *ast.Operation) *expr.Expr {
	f, args := fn.Like, k.operands(e, expr.String)
	if e.Op == "ILIKE" {
		f = fn.ILike
	}
	if len(args) == 2 {
		args = append(args, expr.Const(expr.String, row.String("")))
	}
	return expr.Call(f, expr.Boolean, args...)
}

func (k *block) inList(e *ast.Operation) *expr.Expr {
	tested := k.tuple(e.Args[0])
	list := make([][]*expr.Expr, len(e.Args)-1)
	for i, item := range e.Args[1:] {
		list[i] = k.tuple(item)
		if len(list[i]) != len(tested) {
			k.failf(item.Start(), "Cannot compare %d values with %d", len(tested), len(list[i]))
		}
		if v := list[i][0]; isConst(v, expr.Any) && strings.HasPrefix(v.Value.Bytes(), "[") && !isYSON(tested[0].Type) {
			k.failf(item.Start(), "IN takes this list as one value, which no %s equals: give each value its own parameter, or use list_contains(list, value)", tested[0].Type)
		}
	}
	if set := k.inSet(e.Pos, tested, list); set != nil {
		return set
	}
	tests := make([]*expr.Expr, len(list))
	for i := range list {
		tests[i] = k.compare(e.Pos, expr.OpEq, tested, list[i])
	}
	return expr.Or(tests...)
}

// inSet returns the test against a list as one look-up, or nil if only comparisons can do it.
func (k *block) inSet(pos ast.Pos, tested []*expr.Expr, list [][]*expr.Expr) *expr.Expr {
	all := slices.Concat(tested, slices.Concat(list...))
	if slices.ContainsFunc(all[len(tested):], func(e *expr.Expr) bool { return e.Op != expr.OpConst }) {
		return nil
	}
	for place := range tested {
		var values []*expr.Expr
		for i := place; i < len(all); i += len(tested) {
			values = append(values, all[i])
		}
		if !k.hashable(pos, values...) {
			return nil
		}
		for i, v := range values {
			values[i] = k.asHeldBy(k.logical[tested[place]], v)
			if pairs := compareWithConstant(tested[place], v); len(pairs) == 1 && tested[place].Type.IsDecimal() {
				values[i] = pairs[0][1] // so that the column needs no cast
			}
		}
		k.unify(pos, values)
		for i, v := range values {
			all[place+i*len(tested)] = v
		}
	}
	return expr.In(0, all[:len(tested)], [][]*expr.Expr{all[len(tested):]})
}

// hashable reports whether values that are equal are the same once they have their common type.
func (b *binder) hashable(pos ast.Pos, values ...*expr.Expr) bool {
	t := b.commonType(pos, values...)
	return t != expr.Null && !isYSON(t) && (t != expr.Int64 || !slices.ContainsFunc(values, mayPassInt64))
}

func (k *block) caseExpr(e *ast.Case) *expr.Expr {
	whens, results := k.exprs(e.Whens), append(k.exprs(e.Thens), null(expr.Null))
	if e.Else != nil {
		results[len(whens)] = k.expr(e.Else)
	}
	if e.Operand != nil {
		operand := k.expr(e.Operand)
		for i, when := range whens {
			whens[i] = k.equal(e.Whens[i].Start(), operand, when)
		}
	}
	return k.choice(e.Pos, whens, results)
}

// choice gives the result of the first true condition, or else the one result more.
func (b *binder) choice(pos ast.Pos, conditions, results []*expr.Expr) *expr.Expr {
	t := b.unify(pos, results)
	var args []*expr.Expr
	for i, condition := range conditions {
		args = append(args, b.coerce(pos, condition, expr.Boolean, "A condition"), results[i])
	}
	return expr.New(expr.OpCase, t, 0, append(args, results[len(conditions)])...)
}
