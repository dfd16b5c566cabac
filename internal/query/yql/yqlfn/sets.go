package yqlfn

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func sets() section {
	return section{
		"SetUnion":        takes(2, 2, func(c *Call) value { return c.setOf(c.keys(0), c.keys(1)) }),
		"SetIntersection": takes(2, 2, func(c *Call) value { return c.setOf(c.among(c.keys(0), 0, 1, true)) }),
		"SetDifference": takes(2, 2, func(c *Call) value {
			return toDict(c.with(c.among(c.pairs(), 0, 1, false)))
		}),
		"SetSymmetricDifference": takes(2, 2, func(c *Call) value {
			return c.setOf(c.among(c.keys(0), 0, 1, false), c.among(c.keys(1), 1, 0, false))
		}),
		"SetIsDisjoint": takes(2, 2, func(c *Call) value { return c.isEmpty(c.among(c.keys(0), 0, 1, true)) }),
		"SetIncludes":   takes(2, 2, func(c *Call) value { return c.isEmpty(c.among(c.keys(1), 1, 0, false)) }),
	}
}

// keys returns the keys of an argument that is a dict, or the items of one that is a list.
func (c *Call) keys(i int) value {
	if _, isDict := yqlval.Bare(c.Args[i].Type).(schema.Dict); isDict {
		return dictPart(0)(c.with(c.Args[i]))
	}
	return c.with(c.Args[i]).list()
}

func (c *Call) setOf(lists ...value) value {
	return toSet(c.with(flattenOrNull(c, asList(c.with(lists...)))))
}

func (c *Call) isEmpty(list value) value { return yqlval.Junction(expr.OpNot, c.hasItems(list)) }

// among takes an item for each key of one argument. It keeps those whose keys another argument has, or those that it lacks.
func (c *Call) among(items value, own, other int, wanted bool) value {
	keys, _ := c.Unify(c.keys(own), c.keys(other))
	c.Key(keys[0], "A key of "+c.Name)
	return c.as("Among").with(items).rearrange(func(items, args []row.Value) (kept []row.Value) {
		others := yqlval.Items(args[1])
		slices.SortFunc(others, row.Compare)
		for i, key := range yqlval.Items(args[0]) {
			if _, found := slices.BinarySearchFunc(others, key, row.Compare); found == args[2].Boolean() {
				kept = append(kept, items[i])
			}
		}
		return kept
	}, yqlval.Canonical(keys[0]), yqlval.Canonical(keys[1]), truth(wanted))
}
