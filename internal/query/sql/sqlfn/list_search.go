package sqlfn

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

// This file has the functions that compare the items of lists.

// indexOf returns the position, from 0, of the first of some items that equals wanted, or -1. Null equals null.
func indexOf(shape *sqlval.Shape, items []row.Value, wanted row.Value) (int, error) {
	keys, err := shape.Keys(items)
	key, keyErr := shape.Key(wanted)
	return slices.IndexFunc(keys, func(other row.Value) bool { return row.Compare(key, other) == 0 }), cmp.Or(err, keyErr)
}

func listContains(c *Call) *expr.Expr {
	if found := c.inConstantList(); found != nil {
		return found
	}
	if c.Args[0].Type == expr.String { // a document to look into
		c.Args[0] = c.Cast(c.Cast(c.Args[0], expr.JSON), expr.Any)
	}
	if declared, ok := c.Args[0].Type.Declared().(schema.List); ok {
		c.Args[1] = c.AsHeldBy(declared.Item, c.Args[1])
	}
	list, shape, wanted := c.listAnd(1)
	return c.apply(expr.Boolean, overItems(shape, func(items, rest []row.Value) (row.Value, error) {
		i, err := indexOf(shape.Parts[0], items, rest[0])
		return row.Boolean(i >= 0), err
	}), list, wanted)
}

// inConstantList binds list_contains as IN, if the list is a constant and its items can be compared with
// what is wanted. That is one look-up for each row, and reads the texts in a parameter as times or decimals.
func (c *Call) inConstantList() *expr.Expr {
	list, wanted := c.Args[0], c.Args[1]
	if list.Op != expr.OpConst || !sqlval.IsYSON(list.Type) || sqlval.IsYSON(wanted.Type) {
		return nil
	}
	list, shape := c.list(0)
	items, err := shape.Items(list.Value)
	c.Check(err)
	var values [][]*expr.Expr
	for _, item := range items {
		t := shape.Parts[0].Type
		if t == expr.Any {
			t = expr.Plain(item.Kind())
			if !mayEqual(t, wanted.Type) {
				continue
			}
		}
		if !item.IsNull() {
			values = append(values, []*expr.Expr{expr.Const(t, item)})
		}
	}
	if len(values) == 0 {
		return nil
	}
	return c.In([]*expr.Expr{wanted}, values)
}

// mayEqual reports whether an untyped item of a plain type can stand for a value of another type.
func mayEqual(item, wanted expr.Type) bool {
	spelt := wanted.IsTemporal() || sqlval.SpeltAsText(wanted)
	return item == wanted || item.IsNumber() && wanted.IsNumber() || item == expr.String && spelt
}

func listPosition(c *Call) *expr.Expr {
	list, shape, wanted := c.listAnd(1)
	return c.applyToNulls(expr.Int64, overItems(shape, func(items, rest []row.Value) (row.Value, error) {
		i, err := indexOf(shape.Parts[0], items, rest[0])
		if i < 0 {
			return row.Value{}, err
		}
		return row.Int64(int64(i + 1)), err
	}), list, wanted)
}

// itemSet is the items of a list that are not null. Its keys are equal where the items are.
type itemSet struct {
	items []row.Value
	keys  []string
	has   map[string]bool
}

func newItemSet(shape *sqlval.Shape, list row.Value) (itemSet, error) {
	items, err := shape.Items(list)
	s := itemSet{items: slices.DeleteFunc(items, row.Value.IsNull), has: map[string]bool{}}
	keys, keyErr := shape.Parts[0].Keys(s.items)
	for _, key := range keys {
		encoded := string(row.AppendKey(nil, key))
		s.keys, s.has[encoded] = append(s.keys, encoded), true
	}
	return s, cmp.Or(err, keyErr)
}

// overSets applies f to the two arguments, which are lists of one shape.
func (c *Call) overSets(shape *sqlval.Shape, result expr.Type, f func(a, b itemSet) (row.Value, error)) *expr.Expr {
	return c.apply(result, func(args []row.Value) (row.Value, error) {
		a, err := newItemSet(shape, args[0])
		b, otherErr := newItemSet(shape, args[1])
		if err := cmp.Or(err, otherErr); err != nil {
			return row.Value{}, err
		}
		return f(a, b)
	}, c.Args...)
}

func overlap(all bool) binder {
	return func(c *Call) *expr.Expr {
		return c.overSets(c.lists(), expr.Boolean, func(a, b itemSet) (row.Value, error) {
			exception := slices.ContainsFunc(b.keys, func(key string) bool { return a.has[key] != all })
			return row.Boolean(exception != all), nil
		})
	}
}

func intersect(c *Call) *expr.Expr {
	shape := c.lists()
	return c.overSets(shape, shape.Type, func(a, b itemSet) (row.Value, error) {
		both := shape.Builder()
		for i, key := range a.keys {
			if b.has[key] {
				both.Add(a.items[i])
				b.has[key] = false
			}
		}
		return both.Finish()
	})
}

// sortOrder reads the arguments after the list. Null is the least value, unless they say where it goes.
func (c *Call) sortOrder() func(a, b row.Value) int {
	direction, nulls := 1, 0
	for i := 1; i < len(c.Args); i++ {
		switch word := strings.ToUpper(c.constant(i, expr.String, "order").Bytes()); word {
		case "ASC":
		case "DESC":
			direction = -1
		case "NULLS FIRST":
			nulls = 1
		case "NULLS LAST":
			nulls = -1
		default:
			c.Failf("The order of %s is ASC or DESC, and NULLS FIRST or NULLS LAST, not %.20q", c.Name, word)
		}
	}
	return func(a, b row.Value) int {
		if a.IsNull() || b.IsNull() {
			return row.Compare(a, b) * cmp.Or(nulls, direction)
		}
		return row.Compare(a, b) * direction
	}
}

// sorted makes a list of what pick gives for the position, from 0, of each item in turn.
func (c *Call) sorted(result *sqlval.Shape, pick func(items []row.Value, i int) row.Value) *expr.Expr {
	list, shape := c.list(0)
	order := c.sortOrder()
	return c.apply(result.Type, overItems(shape, func(items, _ []row.Value) (row.Value, error) {
		keys, err := shape.Parts[0].Keys(items)
		if err != nil {
			return row.Value{}, err
		}
		positions := make([]int, len(items))
		for i := range positions {
			positions[i] = i
		}
		slices.SortFunc(positions, func(i, j int) int { return cmp.Or(order(keys[i], keys[j]), i-j) })
		b := result.Builder()
		for _, i := range positions {
			b.Add(pick(items, i))
		}
		return b.Finish()
	}), list)
}

func sortList(c *Call) *expr.Expr {
	_, shape := c.list(0)
	return c.sorted(shape, func(items []row.Value, i int) row.Value { return items[i] })
}

func gradeUp(c *Call) *expr.Expr {
	return c.sorted(listShape(expr.Int64), func(_ []row.Value, i int) row.Value { return row.Int64(int64(i + 1)) })
}

// products has the sums over two lists of numbers from which their distances are computed.
type products struct{ ab, aa, bb, differences float64 }

func (p products) cosine() float64 { return max(-1, min(p.ab/math.Sqrt(p.aa*p.bb), 1)) }

func vectors(measure func(products) float64) binder {
	return func(c *Call) *expr.Expr {
		shape := listShape(expr.Double)
		return c.apply(expr.Double, overItems(shape, func(a, rest []row.Value) (row.Value, error) {
			b, err := shape.Items(rest[0])
			if len(a) != len(b) || slices.ContainsFunc(a, row.Value.IsNull) || slices.ContainsFunc(b, row.Value.IsNull) {
				return row.Value{}, errs.Generic("Function %s takes two lists of one length, with no nulls", c.Name)
			}
			var p products
			for i := range a {
				x, y := a[i].Double(), b[i].Double()
				p = products{p.ab + x*y, p.aa + x*x, p.bb + y*y, p.differences + (x-y)*(x-y)}
			}
			return row.Double(measure(p)), err
		}), c.arg(0, shape.Type), c.arg(1, shape.Type))
	}
}
