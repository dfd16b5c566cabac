package sqlfn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// Lambda is an argument such as "lambda x: x + 1".
type Lambda struct {
	Params int
	// Bind binds the body over columns that stand for the parameters. It also returns what the names of the
	// query around it stood for.
	Bind func(params []*expr.Column) (body *expr.Expr, outer []*expr.Expr)
}

func lambdaSection() section {
	entries := []Entry{
		define("list_transform list_apply array_transform array_apply apply", "list, f", "a list of `f(item)`", transform),
		define("list_filter array_filter filter", "list, f", "the items for which `f(item)` is true", filter),
		define("list_reduce array_reduce reduce", "list, f [, first]", "what `f(result, item)` makes of the items in turn", reduce),
		define("list_aggregate list_aggr array_aggregate array_aggr aggregate", "list, name [, x, ...]",
			"the aggregate of that name over the items", func(c *Call) *expr.Expr {
				return c.overList(strings.ToLower(c.constant(1, expr.String, "name").Bytes()), c.Args[2:])
			}),
		define("list_first", "list", "the first item", func(c *Call) *expr.Expr { return c.end(1) }),
		define("list_last", "list", "the last item", func(c *Call) *expr.Expr { return c.end(-1) }),
	}
	for name := range strings.FieldsSeq("count sum avg min max product median mode any_value string_agg histogram entropy " +
		"bool_and bool_or bit_and bit_or bit_xor stddev_samp stddev_pop var_samp var_pop sem mad skewness kurtosis " +
		"approx_count_distinct") {
		bind := func(c *Call) *expr.Expr { return c.overList(name, nil) }
		entries = append(entries, define("list_"+name, "list", "`"+name+"` over the items", bind))
	}
	return section{
		title:   "Lambdas and aggregates over lists",
		intro:   "`f` is written `lambda x: x + 1` or `x -> x + 1`. One more parameter gets the position of the item.",
		entries: entries,
	}
}

func (c *Call) end(position int64) *expr.Expr {
	list, _ := c.list(0)
	return c.call("list_extract", list, typing.Integer(position))
}

// bindLambda binds the lambda over parameters of some types, and perhaps a position after them.
func (c *Call) bindLambda(types ...expr.Type) (params []*expr.Column, body *expr.Expr, outer []*expr.Expr) {
	if n := c.Lambda.Params; n != len(types) && n != len(types)+1 {
		c.Failf("The lambda of %s takes %d parameters, or one more for the position", c.Name, len(types))
	}
	for _, t := range append(types, expr.Int64)[:c.Lambda.Params] {
		params = append(params, expr.NewColumn("item", t))
	}
	body, outer = c.Lambda.Bind(params)
	return params, body, outer
}

// collect makes a list of what add does with each item and the lambda's result for it.
func collect(list *sqlval.Shape, add func(b *sqlval.Builder, item, result row.Value) bool) runFunc {
	return func(r run, items, _ []row.Value) (row.Value, error) {
		b := list.Builder()
		err := r.each(len(items), itemAndPosition(items), func(from, n int, results []*row.Vector) error {
			for i := range n {
				if !add(b, items[from+i], results[0].Value(i)) {
					_, err := b.Finish()
					return err
				}
			}
			return nil
		})
		if err != nil {
			return row.Value{}, err
		}
		return b.Finish()
	}
}

func transform(c *Call) *expr.Expr {
	list, shape := c.list(0)
	params, body, outer := c.bindLambda(shape.Parts[0].Type)
	result := sqlval.ShapeOf(c.Composite(sqlval.ListOf(body.Type)))
	add := func(b *sqlval.Builder, _, result row.Value) bool { return b.Add(result) }
	return c.over(newClosure(params, outer, body), list, result.Type, collect(result, add))
}

func filter(c *Call) *expr.Expr {
	list, shape := c.list(0)
	params, body, outer := c.bindLambda(shape.Parts[0].Type)
	add := func(b *sqlval.Builder, item, keep row.Value) bool { return !keep.Boolean() || b.Add(item) }
	return c.over(newClosure(params, outer, c.Condition(body, "The lambda of "+c.Name)), list, shape.Type, collect(shape, add))
}

func reduce(c *Call) *expr.Expr {
	list, shape := c.list(0)
	item, first := shape.Parts[0].Type, slices.Clone(c.Args[2:])
	t := append(typesOf(first), item)[0]
	// The result so far has a type that holds both the first value and what the lambda gives.
	if _, body, _ := c.bindLambda(t, item); typing.Coercible(expr.NewColumn("", t), body.Type) {
		t = body.Type
	}
	if len(first) == 0 {
		item, list = t, c.Cast(list, sqlval.ListOf(t))
	} else {
		first[0] = c.Cast(first[0], t)
	}
	params, body, outer := c.bindLambda(t, item)
	return c.over(newClosure(params, outer, c.Cast(body, t)), list, t, reduceItems, first...)
}

func reduceItems(r run, items, first []row.Value) (_ row.Value, err error) {
	all := slices.Concat(first, items)
	if len(all) == 0 {
		return row.Value{}, errs.Generic("Cannot reduce an empty list with no first value")
	}
	result := all[0]
	for i := 1; i < len(all) && err == nil; i++ {
		params := [...]row.Value{result, all[i], row.Int64(int64(i + 1 - len(first)))}
		err = r.each(1, func(_, p int) row.Value { return params[p] }, func(_, _ int, results []*row.Vector) error {
			result = results[0].Value(0)
			return nil
		})
	}
	return result, err
}

// overList binds an aggregate as if the items of the first argument were its rows.
func (c *Call) overList(name string, more []*expr.Expr) *expr.Expr {
	entry := Lookup(name)
	if entry == nil || entry.Kind != Aggregate {
		c.Failf("There is no aggregate %.100q", name)
	}
	list, shape := c.list(0)
	item := expr.NewColumn("item", shape.Parts[0].Type)
	inner := &Call{Site: c.Site, Name: name, Args: append([]*expr.Expr{item}, more...)}
	inner.Add = func(a plan.Aggregate) *expr.Expr {
		counted := cmp.Or(a.Filter, expr.Const(expr.Boolean, row.Boolean(true)))
		rows := list
		if a.Distinct {
			rows = c.call("list_distinct", list)
		}
		named := &Call{Site: c.Site, Name: "list_" + a.Func.String()}
		cl := newClosure([]*expr.Column{item}, nil, append([]*expr.Expr{counted}, aggregate.Args(&a)...)...)
		return named.over(cl, rows, a.Out.Type, func(r run, items, _ []row.Value) (row.Value, error) { return r.aggregate(&a, items) })
	}
	return entry.Bind(inner)
}

// aggregate computes a over items. The closure gives its filter, and then its arguments.
func (r run) aggregate(a *plan.Aggregate, items []row.Value) (row.Value, error) {
	accumulator := aggregate.New(a)
	accumulator.Resize(1)
	err := r.each(len(items), itemAndPosition(items), func(_, n int, results []*row.Vector) error {
		args, counted := make([]row.Vector, len(results)-1), make([]row.Vector, len(results)-1)
		for i := range args {
			args[i] = *results[i+1]
		}
		rows, _ := aggregate.Counted(nil, a.Func, args, results[0], n)
		for i := range args {
			counted[i].Gather(&args[i], rows)
		}
		return accumulator.Update(make([]uint32, len(rows)), counted)
	})
	var out row.Vector
	if err := cmp.Or(err, accumulator.Result(&out, 0, 1)); err != nil {
		return row.Value{}, err
	}
	return out.Value(0), nil
}
