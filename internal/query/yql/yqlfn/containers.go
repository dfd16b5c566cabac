package yqlfn

import (
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func containers() section {
	return section{
		"AsList":     takes(0, many, asList),
		"AsTuple":    takes(0, many, asTuple),
		"AsStruct":   {most: many, takesNames: true, bind: func(c *Call) value { return c.Struct(c.Names, c.Args) }},
		"AsDict":     takes(0, many, func(c *Call) value { return toDict(c.with(asList(c))) }),
		"AsSet":      takes(0, many, func(c *Call) value { return toSet(c.with(asList(c))) }),
		"ListCreate": takes(1, 1, func(c *Call) value { return empty(yqlval.ListOf(c.Args[0].Type)) }),
		"DictCreate": takes(2, 2, func(c *Call) value { return empty(schema.Dict{Key: c.Args[0].Type, Value: c.Args[1].Type}) }),
		"SetCreate":  takes(1, 1, func(c *Call) value { return empty(schema.Dict{Key: c.Args[0].Type, Value: yqlval.Void}) }),
	}
}

func asList(c *Call) value {
	items, t := c.Unify(c.Args...)
	return yqlval.ApplyToNulls("AsList", yqlval.ListOf(t), yqlval.Pack, items...)
}

func empty(t yqlval.Type) value { return yqlval.Const(t, row.Any("[]")) }

func asTuple(c *Call) value {
	return yqlval.ApplyToNulls("AsTuple", yqlval.TupleOf(yqlval.Types(c.Args...)...), yqlval.Pack, c.Args...)
}

// Member binds "whole.name", for a struct, a tuple or a document.
func Member(c *Call, whole value, name string) value {
	t := yqlval.Bare(whole.Type)
	if t == yqlval.YSON || t == yqlval.JSON {
		return lookUp(c, whole, yqlval.Const(yqlval.String, row.String(name)))
	}
	parts, names := yqlval.PartsOf(t)
	at := slices.Index(names, name)
	if position, err := strconv.Atoi(name); err == nil && names == nil {
		at = position
	}
	if !yqlval.IsRecord(t) || at < 0 || at >= len(parts) {
		c.Failf("Member not found: %.100s, in %.200s", name, yqlval.NameOf(whole.Type))
	}
	return yqlval.MemberAt(whole, at)
}

func subscript(c *Call) value {
	whole := c.Args[0]
	switch t := yqlval.Bare(whole.Type); t.(type) {
	case schema.Dict:
		return dictLookup(c)
	case schema.List:
		return c.pick(func(items []row.Value, args []row.Value) int { return countOr(args[0], len(items)) }, c.index(1))
	case schema.Struct:
		return Member(c, whole, c.text(1))
	}
	return lookUp(c, whole, c.Args[1])
}

// index returns an integer argument as a Uint64, which is null if it is negative.
func (c *Call) index(i int) value {
	if !yqlval.IsInteger(yqlval.Bare(c.Args[i].Type)) {
		c.refuse(c.Args[i])
	}
	return c.Cast(c.Args[i], yqlval.Uint64)
}
