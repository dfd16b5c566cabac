package sqlfn

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// This file has what applies to strings, lists, maps and values of type ANY alike.

func anyLength() binder {
	ofText := overloads(lengthOfText())
	return func(c *Call) *expr.Expr {
		whole := c.Args[0]
		if !sqlval.IsYSON(whole.Type) {
			return ofText(c)
		}
		if form := sqlval.ShapeOf(whole.Type).Form; whole.Type.IsComposite() && form != sqlval.List && form != sqlval.Map {
			c.refuse(whole.Type)
		}
		return c.apply(expr.Int64, func(args []row.Value) (row.Value, error) {
			if sqlval.IsContainer(args[0]) {
				return fn.Lookup("yson_length").Eval(args)
			}
			text, err := sqlval.ScalarText.Eval(args)
			if text.IsNull() {
				return text, err
			}
			return row.Int64(length(text.Bytes())), nil
		}, whole)
	}
}

// span turns two positions, which count from the end if negative, into the bounds of a slice.
func span(from, to, size int64) (start, end int64) {
	if from < 0 {
		from += size + 1
	}
	if to < 0 {
		to += size + 1
	}
	start = min(max(from, 1)-1, size)
	return start, min(max(to, start), size)
}

func itemAt(items []row.Value, position int64) row.Value {
	if start, end := span(position, position, int64(len(items))); start < end {
		return items[start]
	}
	return row.Value{}
}

func sliceOfText(text string, from, to int64) (string, error) {
	start, end := span(from, to, length(text))
	return text[offset(text, start):offset(text, end)], nil
}

var textSlice = fn.Cut3("array_slice", sliceOfText)

// container returns the first argument, which a subscript follows, and its shape.
func (c *Call) container() (*expr.Expr, *sqlval.Shape) {
	whole := c.Args[0]
	switch {
	case whole.Type == expr.JSON, whole.Type == expr.Null:
		whole = c.Cast(whole, expr.Any)
	case whole.Type != expr.String && !sqlval.IsYSON(whole.Type):
		c.Failf("A subscript takes a list, a map or a string, not %s", whole.Type)
	}
	return whole, sqlval.ShapeOf(whole.Type)
}

func (c *Call) position(i int) *expr.Expr {
	return c.Coerce(c.Args[i], expr.Int64, "A position in a list or a string")
}

func subscript(c *Call) *expr.Expr {
	switch whole, shape := c.container(); {
	case whole.Type == expr.String:
		return expr.Call(textSlice, expr.String, whole, c.position(1), c.position(1))
	case whole.Type == expr.Any && c.Args[1].Type == expr.String:
		return c.apply(expr.Any, untypedMember, whole, c.Args[1])
	case whole.Type == expr.Any:
		return c.apply(expr.Any, untypedItem, whole, c.position(1))
	case shape.Form == sqlval.Map:
		return c.call("map_extract_value", c.Args...)
	case shape.IsRecord():
		return member(c)
	case shape.Form == sqlval.List:
		return c.apply(shape.Parts[0].Type, overItems(shape, func(items, rest []row.Value) (row.Value, error) {
			return itemAt(items, rest[0].Int64()), nil
		}), whole, c.position(1))
	}
	c.Failf("A %s takes no subscript", c.Args[0].Type)
	return nil
}

func untypedMember(args []row.Value) (row.Value, error) {
	cells, isMap := sqlval.Members(args[0])
	if !isMap {
		return row.Value{}, errs.Generic("Cannot take the member %.100q of %.100s, which is not a map", args[1].Bytes(), fn.YSONText(args[0]))
	}
	v, _ := cells.Get(args[1].Bytes())
	return v, nil
}

func untypedItem(args []row.Value) (row.Value, error) {
	if args[0].Kind() == row.KindString {
		return textSlice.Eval([]row.Value{args[0], args[1], args[1]})
	}
	items, err := fn.Items(args[0])
	return itemAt(items, args[1].Int64()), err
}

func slice(c *Call) *expr.Expr {
	whole, shape := c.container()
	switch {
	case whole.Type == expr.String && len(c.Args) == 3:
		return expr.Call(textSlice, expr.String, whole, c.position(1), c.position(2))
	case whole.Type == expr.Any:
		shape = listShape(expr.Any)
	case shape.Form != sqlval.List:
		c.Failf("Only a list or a string has slices, and only a list a step; this is a %s", whole.Type)
	}
	ofList := overItems(shape, func(items, rest []row.Value) (row.Value, error) {
		return sliceOfList(shape, items, rest[0].Int64(), rest[1].Int64(), rest[2].Int64())
	})
	return c.apply(whole.Type, func(args []row.Value) (row.Value, error) {
		if args[0].Kind() == row.KindString && args[3].Int64() == 1 {
			return textSlice.Eval(args)
		}
		return ofList(args)
	}, whole, c.position(1), c.position(2), c.argOr(3, typing.Integer(1)))
}

func sliceOfList(shape *sqlval.Shape, items []row.Value, from, to, step int64) (row.Value, error) {
	if step == 0 {
		return row.Value{}, errs.Generic("The step of a slice cannot be zero")
	}
	if step < 0 {
		from, to = to, from
	}
	start, end := span(from, to, int64(len(items)))
	items = items[start:end]
	if step < 0 {
		slices.Reverse(items)
	}
	b := shape.Builder()
	for i, item := range items {
		if int64(i)%step == 0 {
			b.Add(item)
		}
	}
	return b.Finish()
}

func fixedSlice(from, to int64) binder {
	return func(c *Call) *expr.Expr {
		return c.call("list_slice", c.Args[0], typing.Integer(from), typing.Integer(to))
	}
}
