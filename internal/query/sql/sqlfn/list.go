package sqlfn

import (
	"cmp"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func listSection() section {
	return section{
		title: "Lists",
		intro: "Positions start at 1, and a negative one counts from the end. An `ANY` or a `JSON` array serves as a list too.",
		entries: []Entry{
			define("list_value list_pack array_value", "[x, ...]", "a list, also written `[x, y]`", listValue),
			define("range", "[from,] to [, step]", "the integers or timestamps up to `to`, without it", series(false)),
			define("generate_series", "[from,] to [, step]", "the same, with it", series(true)),
			define("list_extract list_element array_extract", "list, position", "`list[position]`, or null", subscript),
			define("list_slice array_slice", "list, from, to [, step]", "`list[from:to]`, with both ends", slice),
			define("array_length", "list", "the number of items", anyLength()),
			define("list_contains list_has array_contains array_has", "list, x", "whether it has `x`, also written `x IN list`", listContains),
			define("list_position list_indexof array_position array_indexof", "list, x", "the first position of `x`, or null", listPosition),
			define("list_has_any array_has_any", "a, b", "whether they share an item, also written `a && b`", overlap(false)),
			define("list_has_all array_has_all", "a, b", "whether `a` has every item of `b`, also written `a @> b`", overlap(true)),
			define("list_concat list_cat array_concat array_cat", "list, ...", "the items of all; unlike `||`, it skips a null list", concatLists),
			define("list_append array_append array_push_back", "list, x", "the list with `x` last", func(c *Call) *expr.Expr {
				return c.call("list_concat", c.Args[0], c.call("list_value", c.Args[1]))
			}),
			define("list_prepend array_prepend", "x, list", "the list with `x` first", func(c *Call) *expr.Expr {
				return c.call("list_concat", c.call("list_value", c.Args[0]), c.Args[1])
			}),
			define("array_push_front", "list, x", "the same", func(c *Call) *expr.Expr { return c.call("list_prepend", c.Args[1], c.Args[0]) }),
			define("array_pop_back", "list", "all but the last item", fixedSlice(1, -2)),
			define("array_pop_front", "list", "all but the first item", fixedSlice(2, -1)),
			define("list_reverse array_reverse", "list", "the items backwards", reverseList),
			define("list_sort array_sort", "list [, direction [, nulls]]", "the items in order; give `'DESC'` or `'NULLS LAST'` to change it", sortList),
			define("list_reverse_sort array_reverse_sort", "list [, nulls]", "the items, greatest first", func(c *Call) *expr.Expr {
				return c.call("list_sort", slices.Insert(c.Args, 1, typing.Text("DESC"))...)
			}),
			define("list_grade_up array_grade_up grade_up", "list [, direction [, nulls]]", "the positions of the items, in their order", gradeUp),
			define("list_distinct array_distinct", "list", "the first of each item, without nulls", func(c *Call) *expr.Expr {
				return c.call("list_intersect", c.Args[0], c.Args[0])
			}),
			define("list_unique array_unique", "list", "how many those are", func(c *Call) *expr.Expr {
				return c.call("length", c.call("list_distinct", c.Args...))
			}),
			define("list_intersect array_intersect", "a, b", "the distinct items that both have", intersect),
			define("list_select array_select", "list, positions", "the items at a list of positions", selectItems),
			define("list_where array_where", "list, mask", "the items for which a list of booleans is true", whereItems),
			define("list_resize array_resize", "list, n [, filler]", "the list cut or filled to `n` items", resize),
			define("list_zip array_zip", "list, ...", "a list of tuples, as long as the longest", zip),
			define("flatten", "lists", "the items of a list of lists", flatten),
			define("array_to_string", "list, separator", "the texts of the items that are not null, joined", listToString),
			define("list_dot_product list_inner_product array_dot_product array_inner_product", "a, b",
				"the sum of the products of two lists of numbers", vectors(func(p products) float64 { return p.ab })),
			define("list_distance array_distance", "a, b", "their Euclidean distance",
				vectors(func(p products) float64 { return math.Sqrt(p.differences) })),
			define("list_cosine_similarity array_cosine_similarity", "a, b", "the cosine of their angle", vectors(products.cosine)),
			define("list_cosine_distance array_cosine_distance", "a, b", "1 minus that",
				vectors(func(p products) float64 { return 1 - p.cosine() })),
		},
	}
}

func listShape(item expr.Type) *sqlval.Shape { return sqlval.ShapeOf(sqlval.ListOf(item)) }

// list returns argument i as a list, and its shape.
func (c *Call) list(i int) (*expr.Expr, *sqlval.Shape) {
	arg := c.Args[i]
	if t := arg.Type; t == expr.Null || t == expr.Any || t == expr.JSON {
		arg = c.Cast(arg, sqlval.ListOf(t))
	}
	shape := sqlval.ShapeOf(arg.Type)
	if shape.Form != sqlval.List {
		c.Failf("Function %s takes a list, not %s; a list of one column is written ARRAY[x]", c.Name, arg.Type)
	}
	return arg, shape
}

// lists converts every argument to one type of list, and returns its shape.
func (c *Call) lists() *sqlval.Shape {
	for i := range c.Args {
		c.Args[i], _ = c.list(i)
	}
	return sqlval.ShapeOf(c.Unify(c.Args))
}

// listAnd converts the first argument and another so that the second could be an item of the first.
func (c *Call) listAnd(i int) (list *expr.Expr, shape *sqlval.Shape, item *expr.Expr) {
	list, shape = c.list(0)
	t := c.CommonType(expr.NewColumn("", shape.Parts[0].Type), c.Args[i])
	if t != shape.Parts[0].Type {
		shape = listShape(t)
	}
	return c.Cast(list, shape.Type), shape, c.Cast(c.Args[i], t)
}

// itemsFunc computes a result from the items of the first argument, and the other arguments.
type itemsFunc func(items, rest []row.Value) (row.Value, error)

// overItems makes the evaluation of f. It gives null for a null first argument.
func overItems(shape *sqlval.Shape, f itemsFunc) expr.EvalFunc {
	return func(args []row.Value) (row.Value, error) {
		items, err := shape.Items(args[0])
		if err != nil || args[0].IsNull() {
			return row.Value{}, err
		}
		return f(items, args[1:])
	}
}

func listValue(c *Call) *expr.Expr {
	shape := sqlval.ShapeOf(c.Composite(sqlval.ListOf(c.Unify(c.Args))))
	return c.applyToNulls(shape.Type, shape.Make, c.Args...)
}

func concatLists(c *Call) *expr.Expr {
	shape := c.lists()
	return c.applyToNulls(shape.Type, func(lists []row.Value) (row.Value, error) { return joinLists(shape, lists) }, c.Args...)
}

func joinLists(shape *sqlval.Shape, lists []row.Value) (row.Value, error) {
	b := shape.Builder()
	for _, list := range lists {
		items, err := shape.Items(list)
		if err != nil {
			return row.Value{}, err
		}
		if !b.AddAll(items) {
			break
		}
	}
	return b.Finish()
}

func flatten(c *Call) *expr.Expr {
	lists, outer := c.list(0)
	inner := outer.Parts[0]
	if inner.Type == expr.Null {
		inner = listShape(expr.Null)
	}
	if inner.Form != sqlval.List {
		c.refuse(lists.Type)
	}
	return c.apply(inner.Type, overItems(outer, func(items, _ []row.Value) (row.Value, error) { return joinLists(inner, items) }), lists)
}

func repeatList(c *Call) *expr.Expr {
	list, shape := c.list(0)
	return c.apply(shape.Type, overItems(shape, func(items, rest []row.Value) (row.Value, error) {
		b := shape.Builder()
		for n := rest[0].Int64(); n > 0 && len(items) > 0 && b.AddAll(items); {
			n--
		}
		return b.Finish()
	}), list, c.arg(1, expr.Int64))
}

func reverseList(c *Call) *expr.Expr {
	list, shape := c.list(0)
	return c.apply(shape.Type, overItems(shape, func(items, _ []row.Value) (row.Value, error) {
		slices.Reverse(items)
		return shape.Make(items)
	}), list)
}

func resize(c *Call) *expr.Expr {
	c.Args = append(c.Args, typing.Null(expr.Null))
	list, shape, filler := c.listAnd(2)
	result := listShape(filler.Type)
	return c.applyToNulls(result.Type, overItems(shape, func(items, rest []row.Value) (row.Value, error) {
		n, b := rest[0].Int64(), result.Builder()
		if n < 0 {
			return row.Value{}, errs.Generic("The size of a list cannot be negative: %d", n)
		}
		b.AddAll(items[:min(n, int64(len(items)))])
		for n > int64(len(items)) && b.Add(rest[1]) {
			n--
		}
		return b.Finish()
	}), list, c.arg(1, expr.Int64), filler)
}

// pickItems makes a list of the items of the first argument that pick chooses by each item of the second.
func (c *Call) pickItems(by expr.Type, pick func(i int, by row.Value) (position int64, wanted bool)) *expr.Expr {
	list, shape := c.list(0)
	choices, result := listShape(by), listShape(shape.Parts[0].Type)
	return c.apply(result.Type, overItems(shape, func(items, rest []row.Value) (row.Value, error) {
		chosen, err := choices.Items(rest[0])
		if err != nil || slices.ContainsFunc(chosen, row.Value.IsNull) {
			return row.Value{}, cmp.Or[error](err, errs.Generic("The second list of %s cannot hold null", c.Name))
		}
		b := result.Builder()
		for i, choice := range chosen {
			if position, wanted := pick(i, choice); wanted {
				b.Add(itemAt(items, max(position, 0)))
			}
		}
		return b.Finish()
	}), list, c.arg(1, choices.Type))
}

func selectItems(c *Call) *expr.Expr {
	return c.pickItems(expr.Int64, func(_ int, position row.Value) (int64, bool) { return position.Int64(), true })
}

func whereItems(c *Call) *expr.Expr {
	return c.pickItems(expr.Boolean, func(i int, wanted row.Value) (int64, bool) { return int64(i + 1), wanted.Boolean() })
}

func zip(c *Call) *expr.Expr {
	shapes, types := make([]*sqlval.Shape, len(c.Args)), make([]expr.Type, len(c.Args))
	for i := range c.Args {
		c.Args[i], shapes[i] = c.list(i)
		types[i] = shapes[i].Parts[0].Type
	}
	result := sqlval.ShapeOf(c.Composite(sqlval.ListOf(sqlval.StructOf(nil, types))))
	return c.applyToNulls(result.Type, func(args []row.Value) (_ row.Value, err error) {
		lists, longest := make([][]row.Value, len(args)), 0
		for i := 0; i < len(args) && err == nil; i++ {
			lists[i], err = shapes[i].Items(args[i])
			longest = max(longest, len(lists[i]))
		}
		b, members := result.Builder(), make([]row.Value, len(lists))
		for position := 1; position <= longest && err == nil; position++ {
			for i, items := range lists {
				members[i] = itemAt(items, int64(position))
			}
			if !b.AddMade(members) {
				break
			}
		}
		v, buildErr := b.Finish()
		return v, cmp.Or(err, buildErr)
	}, c.Args...)
}

func listToString(c *Call) *expr.Expr {
	list, _ := c.list(0)
	texts := listShape(expr.String)
	return c.apply(expr.String, overItems(texts, func(items, rest []row.Value) (row.Value, error) {
		if len(items) > 0 && !slices.ContainsFunc(items, func(v row.Value) bool { return !v.IsNull() }) {
			return row.Value{}, nil
		}
		return join(rest[0], items)
	}), c.Cast(list, texts.Type), c.arg(1, expr.String))
}
