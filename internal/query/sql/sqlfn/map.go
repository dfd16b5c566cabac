package sqlfn

import (
	"cmp"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
)

func mapSection() section {
	return section{title: "Maps", entries: []Entry{
		define("map", "[keys, values]", "a map of two lists, also written `MAP {key: value}`", makeMap),
		define("map_from_entries", "pairs", "a map of a list of structs or tuples", mapFromEntries),
		define("map_entries", "map", "a list of structs, with the members `key` and `value`", mapEntries),
		define("map_keys", "map", "a list of the keys", mapColumn(0)),
		define("map_values", "map", "a list of the values", mapColumn(1)),
		define("cardinality", "map", "the number of entries", anyLength()),
		define("map_extract_value", "map, key", "`map[key]`, or null", mapValue),
		define("map_extract element_at", "map, key", "a list of that value, or an empty one", func(c *Call) *expr.Expr {
			found := c.call("list_value", c.call("map_extract_value", c.Args...))
			missing := expr.Not(c.call("map_contains", c.Args...))
			return c.Choice([]*expr.Expr{missing}, []*expr.Expr{c.call("list_value"), found})
		}),
		define("map_contains", "map, key", "whether it has the key, also written `key IN map`", func(c *Call) *expr.Expr {
			return c.call("list_contains", c.call("map_keys", c.Args[0]), c.Args[1])
		}),
		define("map_contains_value", "map, value", "whether it has the value", func(c *Call) *expr.Expr {
			return c.call("list_contains", c.call("map_values", c.Args[0]), c.Args[1])
		}),
		define("map_concat", "map, ...", "the entries of all; a later value replaces an earlier one", concatMaps),
	}}
}

func (c *Call) mapShape(key, value expr.Type) *sqlval.Shape {
	return sqlval.ShapeOf(c.Composite(sqlval.MapOf(key, value)))
}

// mapArg returns argument i as a map, and its shape.
func (c *Call) mapArg(i int) (*expr.Expr, *sqlval.Shape) {
	arg := c.Args[i]
	switch arg.Type {
	case expr.Null:
		arg = c.Cast(arg, sqlval.MapOf(expr.Null, expr.Null))
	case expr.Any, expr.JSON:
		arg = c.Cast(arg, sqlval.MapOf(expr.String, arg.Type))
	}
	shape := sqlval.ShapeOf(arg.Type)
	if shape.Form != sqlval.Map {
		c.refuse(arg.Type)
	}
	return arg, shape
}

func makeMap(c *Call) *expr.Expr {
	switch len(c.Args) {
	case 0:
		return c.call("map", c.call("list_value"), c.call("list_value"))
	case 1:
		c.Failf("Function map takes a list of keys and a list of values")
	}
	keys, keyList := c.list(0)
	values, valueList := c.list(1)
	shape := c.mapShape(keyList.Parts[0].Type, valueList.Parts[0].Type)
	return c.apply(shape.Type, overItems(keyList, func(keys, rest []row.Value) (row.Value, error) {
		values, err := valueList.Items(rest[0])
		if err != nil || len(keys) != len(values) {
			return row.Value{}, cmp.Or[error](err, errs.Generic("A map cannot have %d keys and %d values", len(keys), len(values)))
		}
		b := shape.Builder()
		for i, key := range keys {
			b.Add(key)
			b.Add(values[i])
		}
		return b.Finish()
	}), keys, values)
}

func mapFromEntries(c *Call) *expr.Expr {
	entries, list := c.list(0)
	entry := list.Parts[0]
	if entry.Type == expr.Null {
		entry = c.structShape(nil, []expr.Type{expr.Null, expr.Null})
	}
	if !entry.IsRecord() || len(entry.Parts) != 2 {
		c.refuse(entries.Type)
	}
	shape := c.mapShape(entry.Parts[0].Type, entry.Parts[1].Type)
	return c.apply(shape.Type, overItems(list, func(entries, _ []row.Value) (row.Value, error) {
		b := shape.Builder()
		for _, e := range entries {
			pair, err := entry.Items(e)
			if err != nil || len(pair) != 2 {
				return row.Value{}, cmp.Or[error](err, errs.Generic("An entry of a map cannot be null"))
			}
			b.AddAll(pair)
		}
		return b.Finish()
	}), entries)
}

func mapEntries(c *Call) *expr.Expr {
	m, shape := c.mapArg(0)
	list := listShape(c.StructOf([]string{"key", "value"}, shape.PartTypes()))
	return c.apply(list.Type, overItems(shape, func(items, _ []row.Value) (row.Value, error) {
		b := list.Builder()
		for pair := range slices.Chunk(items, 2) {
			b.AddMade(pair)
		}
		return b.Finish()
	}), m)
}

// everyOther returns the keys of a map's items if first is 0, and the values if it is 1.
func everyOther(items []row.Value, first int) []row.Value {
	picked := make([]row.Value, len(items)/2)
	for i := range picked {
		picked[i] = items[2*i+first]
	}
	return picked
}

func mapColumn(first int) binder {
	return func(c *Call) *expr.Expr {
		m, shape := c.mapArg(0)
		list := listShape(shape.Parts[first].Type)
		named := &Call{Site: c.Site, Name: [...]string{"map_keys", "map_values"}[first]}
		return named.apply(list.Type, overItems(shape, func(items, _ []row.Value) (row.Value, error) {
			return list.Make(everyOther(items, first))
		}), m)
	}
}

func mapValue(c *Call) *expr.Expr {
	m, shape := c.mapArg(0)
	if t := c.CommonType(expr.NewColumn("", shape.Parts[0].Type), c.Args[1]); t != shape.Parts[0].Type {
		shape = c.mapShape(t, shape.Parts[1].Type)
	}
	return c.apply(shape.Parts[1].Type, overItems(shape, func(items, rest []row.Value) (row.Value, error) {
		i, err := indexOf(shape.Parts[0], everyOther(items, 0), rest[0])
		if i < 0 {
			return row.Value{}, err
		}
		return items[2*i+1], err
	}), c.Cast(m, shape.Type), c.Cast(c.Args[1], shape.Parts[0].Type))
}

func concatMaps(c *Call) *expr.Expr {
	for i := range c.Args {
		c.Args[i], _ = c.mapArg(i)
	}
	shape := sqlval.ShapeOf(c.Unify(c.Args))
	return c.applyToNulls(shape.Type, func(maps []row.Value) (row.Value, error) {
		if !slices.ContainsFunc(maps, func(m row.Value) bool { return !m.IsNull() }) {
			return row.Value{}, nil
		}
		var all []row.Value
		places := map[row.Value]int{}
		for _, m := range maps {
			items, err := shape.Items(m)
			if err != nil {
				return row.Value{}, err
			}
			for pair := range slices.Chunk(items, 2) {
				if at, seen := places[pair[0]]; seen {
					all[at+1] = pair[1]
				} else {
					places[pair[0]] = len(all)
					all = append(all, pair...)
				}
			}
		}
		return shape.Make(all)
	}, c.Args...)
}
