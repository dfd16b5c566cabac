package sql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
)

func (k *block) call(e *ast.Call) *expr.Expr {
	if f, ok := aggregateNamed(e.Name); ok {
		if e.Over != nil {
			return k.windowCall(e, f)
		}
		return k.aggregateCall(e, f)
	}
	if e.Star || e.Distinct || e.Filter != nil || e.Over != nil || e.IgnoreNulls || e.OrderBy != nil {
		k.failf(e.Pos, "%s is not an aggregate or window function", e.Name)
	}
	if bound := k.queryCall(e); bound != nil {
		return bound
	}
	if e.Name == "date_add" {
		k.arity(e, 2, 2)
		return k.expr(&ast.Operation{Pos: e.Pos, Op: "+", Args: e.Args})
	}
	args := k.exprs(e.Args)
	for _, bind := range []func(*ast.Call, []*expr.Expr) *expr.Expr{k.decimalCall, k.nestedCall, k.special} {
		if bound := bind(e, args); bound != nil {
			return fold(bound)
		}
	}
	return fold(k.overloaded(e.Pos, e.Name, args))
}

// arity fails unless a call has from least to most arguments.
func (b *binder) arity(e *ast.Call, least, most int) {
	if n := len(e.Args); n < least || n > most {
		b.failf(e.Pos, "Function %s cannot take %d arguments", e.Name, n)
	}
}

// special binds the functions that no list of signatures describes, and gives nil for the others.
func (k *block) special(e *ast.Call, args []*expr.Expr) *expr.Expr {
	switch e.Name {
	case "coalesce", "ifnull":
		k.arity(e, 1, maxTerms)
		return expr.New(expr.OpCoalesce, k.unify(e.Pos, args), 0, args...)
	case "greatest", "least":
		k.arity(e, 1, maxTerms)
		t := k.unify(e.Pos, args)
		k.checkOrdered(e.Pos, t)
		if e.Name == "least" {
			return expr.Call(sqlfn.Least, t, args...)
		}
		return expr.Call(sqlfn.Greatest, t, args...)
	case "nullif":
		k.arity(e, 2, 2)
		return expr.New(expr.OpCase, args[0].Type, 0, k.equal(e.Pos, args[0], args[1]), null(args[0].Type), args[0])
	case "if", "iif":
		k.arity(e, 3, 3)
		return k.choice(e.Pos, args[:1], args[1:])
	case "mod":
		k.arity(e, 2, 2)
		return k.calculate(&ast.Operation{Pos: e.Pos, Op: "%"}, expr.OpMod, args[0], args[1])
	case "regexp_extract":
		if len(args) == 3 && args[2].Type == expr.Int64 {
			args[2] = k.groupTemplate(e.Args[2].Start(), args[2])
		}
		return nil
	case "regexp_replace":
		return k.regexpReplace(e, args)
	case "concat", "concat_ws":
		for i, arg := range args {
			args[i] = k.implicitCast(e.Pos, arg, expr.String)
		}
		return nil
	}
	return k.specialForTime(e, args)
}

// groupTemplate returns the template that stands for a group of a match.
func (b *binder) groupTemplate(pos ast.Pos, group *expr.Expr) *expr.Expr {
	n := group.Value.Int64()
	if !isConst(group, expr.Int64) || n < 0 || n > 9 {
		b.failf(pos, "The number of a group must be a constant from 0 to 9")
	}
	return expr.Const(expr.String, row.String(`\`+strconv.FormatInt(n, 10)))
}

// regexpReplace replaces the first match or, with the flag g, all of them. The flag i ignores case.
func (k *block) regexpReplace(e *ast.Call, args []*expr.Expr) *expr.Expr {
	k.arity(e, 3, 4)
	name, flags := "regex_replace_first", ""
	if len(args) == 4 {
		flags = args[3].Value.Bytes()
		if !isConst(args[3], expr.String) || strings.Trim(flags, "gi") != "" {
			k.failf(e.Args[3].Start(), "The flags of regexp_replace must be a constant made of g and i")
		}
	}
	if strings.Contains(flags, "g") {
		name = "regex_replace_all"
	}
	for i := range 3 {
		args[i] = k.coerce(e.Args[i].Start(), args[i], expr.String, "This argument of regexp_replace")
	}
	if strings.Contains(flags, "i") {
		args[1] = fold(expr.Call(fn.Lookup("concat"), expr.String, expr.Const(expr.String, row.String("(?i)")), args[1]))
	}
	return expr.Call(fn.Lookup(name), expr.String, args[1], args[0], args[2])
}

func (k *block) specialForTime(e *ast.Call, args []*expr.Expr) *expr.Expr {
	now := expr.Const(expr.Timestamp, row.Int64(k.Now.UnixMicro()))
	switch e.Name {
	case "now", "current_timestamp":
		k.arity(e, 0, 0)
		return now
	case "current_date":
		k.arity(e, 0, 0)
		return k.cast(e.Pos, now, expr.Date)
	case "date":
		k.arity(e, 1, 1)
		return k.cast(e.Pos, args[0], expr.Date)
	case "date_part":
		k.arity(e, 2, 2)
		field := strings.ToLower(args[0].Value.Bytes())
		if !sqlfn.IsField(field) {
			k.failf(e.Args[0].Start(), "Unknown field of a date: there are year, isoyear, quarter, month, week, day, doy, dow, "+
				"isodow, hour, minute, second and epoch")
		}
		return k.overloaded(e.Pos, field, args[1:])
	case "date_trunc", "add_months":
		result := fold(k.overloaded(e.Pos, e.Name, slices.Clone(args)))
		if slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Type == expr.Date }) {
			return k.cast(e.Pos, result, expr.Date)
		}
		return result
	}
	return nil
}

// overloaded calls the overload whose parameters are the arguments' types, or else the first that
// they can be converted for.
func (b *binder) overloaded(pos ast.Pos, name string, args []*expr.Expr) *expr.Expr {
	overloads := sqlfn.Lookup(name)
	if overloads == nil {
		b.failf(pos, "Unknown function %q", name)
	}
	for _, fits := range []func(*expr.Expr, expr.Type) bool{
		func(e *expr.Expr, t expr.Type) bool { return e.Type == t }, coercible,
	} {
		for _, f := range overloads {
			if params := paramsFor(f, len(args)); slices.EqualFunc(args, params, fits) {
				for i, t := range params {
					if t == expr.Any && !f.Variadic {
						args[i] = asHeld(args[i])
					}
					if i == 0 && t == expr.Any && !f.Variadic && args[0].Type == expr.String {
						args[0] = b.cast(pos, args[0], expr.JSON) // it is a document to look into
					}
					args[i] = b.implicitCast(pos, args[i], t)
				}
				return bounded(expr.Call(f, f.Result, args...))
			}
		}
	}
	var given []expr.Type
	for _, arg := range args {
		given = append(given, arg.Type)
	}
	var taken []string
	for _, f := range overloads {
		taken = append(taken, typeList(f.Params))
	}
	b.failf(pos, "Function %s takes %s, not %.200s", name, strings.Join(taken, " or "), typeList(given))
	return nil
}

func paramsFor(f *expr.Function, args int) []expr.Type {
	if f.Variadic && args > len(f.Params) {
		return slices.Concat(f.Params, slices.Repeat(f.Params[len(f.Params)-1:], args-len(f.Params)))
	}
	return f.Params
}

func typeList(types []expr.Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return "(" + strings.Join(names, ", ") + ")"
}
