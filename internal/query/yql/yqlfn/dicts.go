package yqlfn

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func dicts() section {
	return section{
		"ToDict":       takes(1, 1, toDict),
		"ToMultiDict":  takes(1, 1, toMultiDict),
		"ToSet":        takes(1, 1, toSet),
		"DictItems":    takes(1, 1, (*Call).pairs),
		"DictKeys":     takes(1, 1, dictPart(0)),
		"DictPayloads": takes(1, 1, dictPart(1)),
		"DictLength":   takes(1, 1, func(c *Call) value { return c.count(c.pairs()) }),
		"DictHasItems": takes(1, 1, func(c *Call) value { return c.hasItems(c.pairs()) }),
		"DictLookup":   takes(2, 2, dictLookup),
		"DictContains": takes(2, 2, func(c *Call) value { return yqlval.IsSet(dictLookup(c)) }),
	}
}

// pairs returns the first argument, which must be a dict, as the list that holds it.
func (c *Call) pairs() value {
	dict, isDict := yqlval.Bare(c.Args[0].Type).(schema.Dict)
	if !isDict {
		c.refuse(c.Args[0])
	}
	if dict.Key == yqlval.Void {
		return c.Args[0].As(yqlval.OrNullIf(yqlval.ListOf(yqlval.Void), c.Args[0]))
	}
	return c.Args[0].As(yqlval.OrNullIf(yqlval.ListOf(yqlval.TupleOf(dict.Key, dict.Value)), c.Args[0]))
}

func dictPart(i int) func(*Call) value {
	return func(c *Call) value {
		return c.with(c.pairs()).mapped(func(pair value) value { return yqlval.MemberAt(pair, i) })
	}
}

func toDict(c *Call) value {
	dict := schema.Dict{Key: yqlval.Void, Value: yqlval.Void}
	if item := itemOf(c.list()); item != yqlval.Void {
		pair, isTuple := item.(schema.Tuple)
		if !isTuple || len(pair.Elements) != 2 || !yqlval.IsComparable(pair.Elements[0].Type) {
			c.refuse(c.list())
		}
		dict = schema.Dict{Key: pair.Elements[0].Type, Value: pair.Elements[1].Type}
	}
	return c.unique(c.mapped(firstOf)).As(yqlval.OrNullIf(dict, c.list()))
}

func firstOf(pair value) value { return yqlval.MemberAt(pair, 0) }

func toMultiDict(c *Call) value {
	keys := dictPart(0)(c.with(toDict(c)))
	return toDict(c.with(c.with(keys).mapped(func(key value) value {
		own := c.filtered(func(pair value) value { return c.NotDistinct(firstOf(pair), key) })
		payloads := c.with(own).mapped(func(pair value) value { return yqlval.MemberAt(pair, 1) })
		return asTuple(c.with(key, payloads.As(yqlval.Bare(payloads.Type))))
	})))
}

func toSet(c *Call) value {
	return toDict(c.with(c.mapped(func(key value) value { return asTuple(c.with(key, yqlval.Const(yqlval.Void, row.Value{}))) })))
}

func dictLookup(c *Call) value {
	found := c.with(c.pairs()).filtered(func(pair value) value {
		return c.Compare(expr.OpEq, yqlval.MemberAt(pair, 0), c.Args[1])
	})
	payloads := c.with(found).mapped(func(pair value) value { return yqlval.MemberAt(pair, 1) })
	dict := yqlval.Bare(c.Args[0].Type).(schema.Dict)
	return c.as("DictLookup").overItems(schema.Optional{Item: dict.Value}, payloads, func(items, _ []row.Value) (row.Value, error) {
		if len(items) == 0 {
			return row.Value{}, nil
		}
		return yqlval.Wrap(dict.Value, items[0])
	})
}

// MergeDicts returns the entries of all the arguments, which are dicts or null. Of two with one key, the first stays.
func MergeDicts(c *Call) value {
	for i, arg := range c.Args {
		c.Args[i] = c.with(arg).pairs()
	}
	return toDict(c.with(flatten(c.with(asList(c)))))
}

// FromOther returns a cell of the dict that has the rest of a row, in a type, or null if it has another.
func FromOther(c *Call, other value, name string, t yqlval.Type) value {
	text := dictLookup(c.with(other, yqlval.Const(yqlval.String, row.String(name))))
	if yqlval.IsText(t) {
		return c.Cast(text, t)
	}
	parsed := c.Cast(text, yqlval.YSON)
	if t == yqlval.YSON { // what is no YSON was a string
		return c.Coalesce(parsed, yqlval.NullIf(yqlval.IsNull(text), from(c.as("Yson::From").with(text))))
	}
	return Weakly(c, parsed, t)
}

// Weakly returns a column as an optional of a type. A Yson that holds another gives null.
func Weakly(c *Call, column value, t yqlval.Type) value {
	if yqlval.Bare(column.Type) != yqlval.YSON {
		return c.Convert(column, yqlval.OrNull(t), "This column")
	}
	c.LenientYSON = true
	return c.convertTo(column, t)
}
