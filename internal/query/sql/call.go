package sql

import (
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func (k *block) call(e *ast.Call) *expr.Expr {
	f := sqlfn.Lookup(e.Name)
	if e.Names != nil && (f == nil || !f.TakesNames()) {
		k.failf(e.Pos, "Function %s takes no named arguments", e.Name)
	}
	switch {
	case f == nil, f.Kind == sqlfn.Scalar:
	case e.Over != nil:
		return k.windowCall(e, f)
	case f.Kind == sqlfn.Window:
		k.failf(e.Pos, "Window function %s needs OVER", e.Name)
	default:
		return k.aggregateCall(e, f)
	}
	if e.Star || e.Distinct || e.Filter != nil || e.Over != nil || e.IgnoreNulls || e.OrderBy != nil {
		k.failf(e.Pos, "%s is not an aggregate or window function", e.Name)
	}
	if bound := k.queryCall(e); bound != nil {
		return bound
	}
	switch {
	case f == nil:
		k.failf(e.Pos, "Unknown function %q", e.Name)
	case e.Name == "date_add" && len(e.Args) == 2:
		return k.expr(&ast.Operation{Pos: e.Pos, Op: "+", Args: e.Args}) // which leaves a date a date
	}
	return f.Bind(k.scalarCall(e, f))
}

func (b *binder) newCall(pos ast.Pos, name string, args []*expr.Expr) *sqlfn.Call {
	typeNamed := func(name string) expr.Type {
		named, err := ast.ParseType(name)
		b.check(pos, err)
		return b.typeNamed(named)
	}
	return &sqlfn.Call{
		Site: b.at(pos), Name: name, Args: args, Names: make([]string, len(args)), Now: b.now, TypeNamed: typeNamed,
	}
}

// scalarCall binds the arguments of a call.
func (k *block) scalarCall(e *ast.Call, f *sqlfn.Entry) *sqlfn.Call {
	c := k.newCall(e.Pos, e.Name, make([]*expr.Expr, len(e.Args)))
	for i, arg := range e.Args {
		if i == 1 && f.TakesLambda() {
			c.Args[i], c.Lambda = typing.Null(expr.Null), k.lambdaOf(arg)
			continue
		}
		c.Args[i] = k.expr(arg)
		if name, given := e.Names[i]; given {
			c.Names[i] = name
		} else if ref, ok := arg.(*ast.Column); ok {
			c.Names[i] = ref.Name.Name
		}
	}
	return c
}

// arity fails unless a call has from least to most arguments.
func (b *binder) arity(e *ast.Call, least, most int) {
	if n := len(e.Args); n < least || n > most {
		b.failf(e.Pos, "Function %s cannot take %d arguments", e.Name, n)
	}
}

// lambdaScope is the names that the body of a lambda has.
type lambdaScope struct {
	params []column
	around *lambdaScope
	used   []*expr.Expr // what its other names have stood for
}

func (k *block) lambdaOf(arg ast.Expr) *sqlfn.Lambda {
	l, ok := arg.(*ast.Lambda)
	if !ok {
		k.failf(arg.Start(), "This argument must be a lambda, such as x -> x + 1")
	}
	bind := func(params []*expr.Column) (body *expr.Expr, outer []*expr.Expr) {
		scope := &lambdaScope{around: k.lambda}
		for i, param := range params {
			scope.params = append(scope.params, column{name: l.Params[i].Name, expr: param})
		}
		before := k.place
		k.enter("a lambda")
		k.lambda = scope
		body = k.whole(l.Body)
		k.place, k.lambda = before, scope.around
		return body, scope.used
	}
	return &sqlfn.Lambda{Params: len(l.Params), Bind: bind}
}

// inLambda is [block.resolve] in the body of a lambda.
func (k *block) inLambda(e *ast.Column) *expr.Expr {
	scope := k.lambda
	if param := k.find(scope.params, e.Table, e.Name); param != nil {
		return param.expr
	}
	k.lambda = scope.around
	bound := k.resolve(e)
	k.lambda = scope
	scope.used = append(scope.used, bound)
	return bound
}
