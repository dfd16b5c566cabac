package sqlfn

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func generalSection() section {
	return section{title: "Any type", entries: []Entry{
		define("coalesce ifnull", "x, ...", "the first argument that is not null", coalesce),
		define("nullif", "x, y", "null if the two are equal, and else `x`", nullIf),
		define("if iif", "condition, x, y", "`x` if the condition is true, and else `y`", func(c *Call) *expr.Expr {
			return c.Choice(c.Args[:1], c.Args[1:])
		}),
		define("greatest", "x, ...", "the greatest argument that is not null", extreme(1)),
		define("least", "x, ...", "the least argument that is not null", extreme(-1)),
		define("typeof", "x", "the name of the type, as `CAST` takes it", func(c *Call) *expr.Expr {
			return typing.Text(sqlval.ShapeOf(c.Args[0].Type).Name())
		}),
		define("hash", "x, ...", "a `UBIGINT` that is the same for equal values; it is not DuckDB's", hashValues),
		define("error", "message", "no value: it fails the query", func(c *Call) *expr.Expr {
			fail := func(args []row.Value) (row.Value, error) {
				return row.Value{}, errs.Generic("%.1000s", args[0].Bytes())
			}
			return c.instance(&expr.Function{Eval: fail, Volatile: true}, expr.Null, c.arg(0, expr.String))
		}),
	}}
}

func coalesce(c *Call) *expr.Expr { return expr.New(expr.OpCoalesce, c.Unify(c.Args), 0, c.Args...) }

func nullIf(c *Call) *expr.Expr {
	x := c.Args[0]
	return expr.New(expr.OpCase, x.Type, 0, c.Equal(x, c.Args[1]), typing.Null(x.Type), x)
}

// extreme makes greatest for a sign of 1, and least for -1.
func extreme(sign int) binder {
	return func(c *Call) *expr.Expr {
		shape := sqlval.ShapeOf(c.Unify(c.Args))
		return c.applyToNulls(shape.Type, func(args []row.Value) (row.Value, error) {
			keys, err := shape.Keys(args)
			best := 0
			for i, key := range keys {
				if keys[best].IsNull() || !key.IsNull() && row.Compare(key, keys[best])*sign > 0 {
					best = i
				}
			}
			return args[best], err
		}, c.Args...)
	}
}

func hashValues(c *Call) *expr.Expr {
	return c.applyToNulls(expr.Uint64, func(args []row.Value) (row.Value, error) {
		return fn.FarmHash.Eval([]row.Value{row.String(string(row.AppendKey(nil, args...)))})
	}, c.Args...)
}

func ysonSection() section {
	untyped := func(f *expr.Function, result expr.Type) binder {
		return overloads(variadic(retyped(f, result, expr.Any)))
	}
	return section{
		title: "YSON",
		intro: "The string, YSON, time and number functions of [select_rows](select-rows.md#functions) work too, where SQL\n" +
			"has none of the name, as in `get_string(doc, '/user/name')`. A document that is text is read as JSON.",
		entries: []Entry{
			define("make_list", "x, ...", "an `ANY` that is a list of values of any types", untyped(fn.MakeList, expr.Any)),
			define("make_map", "key, value, ...", "an `ANY` that is a map", untyped(fn.MakeMap, expr.Any)),
			define("farm_hash", "x, ...", "the fingerprint that YTsaurus gives", untyped(fn.FarmHash, expr.Uint64)),
		},
	}
}
