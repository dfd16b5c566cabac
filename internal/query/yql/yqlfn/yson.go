package yqlfn

import (
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

var entity = row.Any("#")

func ysonModule() section {
	s := section{
		"Yson::Parse":                          takes(1, 1, parsing(yqlval.YSON)),
		"Yson::ParseJson":                      takes(1, 1, parsing(yqlval.JSON)),
		"Yson::GetLength":                      takes(1, 1, length),
		"Yson::Serialize, Yson::SerializeText": takes(1, 1, func(c *Call) value { return c.node(c.Args[0]) }),
		"Yson::SerializeJson": takes(1, 1, func(c *Call) value {
			return value{Expr: c.SQL().Cast(c.node(c.Args[0]).Expr, expr.JSON), Type: yqlval.OrNull(yqlval.JSON)}
		}),
		"Yson::From":      takes(1, 1, from),
		"Yson::Lookup":    takes(2, 2, func(c *Call) value { return lookUp(c, c.Args[0], c.Args[1]) }),
		"Yson::YPath":     takes(2, 2, follow),
		"Yson::Contains":  takes(2, 2, contains),
		"Yson::ConvertTo": takes(2, 2, func(c *Call) value { return c.convertTo(c.Args[0], c.Args[1].Type) }),
		"Yson::IsEntity":  nodeTest(func(node row.Value) bool { return node == entity }),
		"Yson::IsDict": nodeTest(func(node row.Value) bool {
			_, isMap := sqlval.Members(node)
			return isMap
		}),
		"Yson::IsList": nodeTest(func(node row.Value) bool {
			_, isList := row.AppendItems(nil, node)
			return isList
		}),
	}
	dictOf := func(item yqlval.Type) yqlval.Type { return schema.Dict{Key: yqlval.String, Value: item} }
	scalars := map[string]yqlval.Type{
		"Bool": yqlval.Bool, "Int64": yqlval.Int64, "Uint64": yqlval.Uint64, "Double": yqlval.Double, "String": yqlval.String,
	}
	targets := map[string]yqlval.Type{"List": yqlval.ListOf(yqlval.YSON), "Dict": dictOf(yqlval.YSON)}
	for name, t := range scalars {
		targets[name] = t
		s["Yson::ConvertTo"+name+"List"] = converting(yqlval.ListOf(t))
		s["Yson::ConvertTo"+name+"Dict"] = converting(dictOf(t))
	}
	for name, kind := range map[string]row.Kind{
		"Bool": row.KindBoolean, "Int64": row.KindInt64, "Uint64": row.KindUint64, "Double": row.KindDouble, "String": row.KindString,
	} {
		s["Yson::Is"+name] = nodeTest(func(node row.Value) bool { return fn.Bare(node).Kind() == kind })
	}
	for name, t := range targets {
		s["Yson::ConvertTo"+name] = converting(t)
		s["Yson::Lookup"+name] = takes(2, 2, func(c *Call) value { return c.convertTo(lookUp(c, c.Args[0], c.Args[1]), t) })
		s["Yson::YPath"+name] = takes(2, 2, func(c *Call) value { return c.convertTo(follow(c), t) })
	}
	for name, entry := range s {
		s[name] = withOptions(entry)
	}
	s["Yson::Options"] = Entry{most: 2, takesNames: true, bind: ysonOptions}
	return s
}

func nodeTest(test func(node row.Value) bool) Entry {
	return takes(1, 1, func(c *Call) value {
		return c.apply(yqlval.Bool, pure(func(args []row.Value) row.Value { return row.Boolean(test(args[0])) }), c.node(c.Args[0]))
	})
}

func ysonOptions(c *Call) value {
	args := c.matched([]param{named("AutoConvert", yqlval.Bool), named("Strict", yqlval.Bool)})
	if args[0].Expr.Op != expr.OpConst || args[1].Expr.Op != expr.OpConst || args[0].Expr.Value.Boolean() {
		c.Unsupported("Yson::Options with AutoConvert, or with no constants,")
	}
	return yqlval.Const(yqlval.YSONOptions, row.Boolean(args[1].Expr.Value.Boolean()))
}

// withOptions lets a function take Yson::Options last.
func withOptions(e Entry) Entry {
	return takes(e.least, e.most+1, func(c *Call) value {
		if last := c.Args[len(c.Args)-1]; last.Type == yqlval.YSONOptions && last.IsConst() {
			c = c.with(c.Args[:len(c.Args)-1]...)
			c.LenientYSON = !last.Expr.Value.Boolean()
		}
		return e.Bind(c)
	})
}

// step is [Call.as] for a step that may be strict or not.
func (c *Call) step(name string) *Call { return c.as(name + " " + strconv.FormatBool(c.LenientYSON)) }

func length(c *Call) value {
	return c.step(c.Name).apply(yqlval.OrNull(yqlval.Uint64), func(args []row.Value) (row.Value, error) {
		if members, isMap := sqlval.Members(args[0]); isMap {
			return position(len(members)), nil
		}
		if items, isList := row.AppendItems(nil, args[0]); isList {
			return position(len(items)), nil
		}
		return c.mismatch(args[0], "a map or a list")
	}, c.node(c.Args[0]))
}

func converting(t yqlval.Type) Entry {
	return takes(1, 1, func(c *Call) value { return c.convertTo(c.Args[0], t) })
}

// node returns a document, of Yson or of Json, as Yson.
func (c *Call) node(v value) value {
	switch yqlval.Bare(v.Type) {
	case yqlval.Null:
		return null(yqlval.YSON)
	case yqlval.JSON:
		convert := sqlval.Cast(expr.JSON, expr.Any, false).Eval
		return c.as("Yson::ParseJson").apply(yqlval.YSON, func(args []row.Value) (row.Value, error) {
			parsed, err := convert(args)
			return orEntity(parsed), err
		}, v)
	case yqlval.YSON:
	default:
		c.refuse(v)
	}
	return v
}

func orEntity(v row.Value) row.Value {
	if v.IsNull() {
		return entity
	}
	return v
}

func parsing(t yqlval.Type) func(*Call) value {
	return func(c *Call) value {
		text := c.Args[0]
		if !yqlval.IsText(yqlval.Bare(text.Type)) {
			return c.node(text)
		}
		parsed := c.Cast(c.arg(0, yqlval.String), t)
		if !c.LenientYSON {
			valid := yqlval.Junction(expr.OpOr, yqlval.IsNull(text), yqlval.IsSet(parsed))
			parsed = c.ensured(parsed, valid, many, "Cannot parse the text as "+yqlval.NameOf(t))
		}
		return c.node(parsed)
	}
}

// mismatch is what a function gives for a node of another type than it takes.
func (c *Call) mismatch(node row.Value, wanted string) (row.Value, error) {
	if c.LenientYSON || node == entity {
		return row.Value{}, nil
	}
	return row.Value{}, errs.Generic("Cannot parse %s from %.100s; PRAGMA yson.DisableStrict gives null for it", wanted, fn.YSONText(node))
}

// child returns a member of a map or an item of a list, or null. It reports whether the node has children at all.
func child(node row.Value, key string) (_ row.Value, isContainer bool) {
	if members, isMap := sqlval.Members(node); isMap {
		if member, found := members.Get(key); found {
			return orEntity(member), true
		}
		return row.Value{}, true
	}
	items, isList := row.AppendItems(nil, node)
	at, err := strconv.Atoi(key)
	if at < 0 {
		at += len(items)
	}
	if err != nil || at < 0 || at >= len(items) {
		return row.Value{}, isList
	}
	return orEntity(items[at]), true
}

func lookUp(c *Call, node, key value) value {
	if yqlval.IsInteger(yqlval.Bare(key.Type)) {
		key = c.Cast(key, yqlval.String)
	}
	return c.step("Yson::Lookup").apply(yqlval.OrNull(yqlval.YSON), func(args []row.Value) (row.Value, error) {
		found, isContainer := child(args[0], args[1].Bytes())
		if !isContainer {
			return c.mismatch(args[0], "a map or a list")
		}
		return found, nil
	}, c.node(node), c.with(key).arg(0, yqlval.String))
}

func contains(c *Call) value {
	return yqlval.NullIf(yqlval.IsNull(c.Args[0]), yqlval.IsSet(lookUp(c, c.Args[0], c.Args[1])))
}

func follow(c *Call) value {
	return c.as("Yson::YPath").apply(yqlval.OrNull(yqlval.YSON), func(args []row.Value) (row.Value, error) {
		node, path := args[0], args[1].Bytes()
		if strings.ContainsAny(path, `@\`) || path != "" && path[0] != '/' {
			return row.Value{}, errs.Generic("The path %.100q is not supported: write plain keys, each after a slash", path)
		}
		for _, key := range strings.Split(path, "/")[1:] {
			node, _ = child(node, key)
		}
		return node, nil
	}, c.node(c.Args[0]), c.arg(1, yqlval.String))
}

// convertTo gives null for an entity, or an empty list or dict.
func (c *Call) convertTo(node value, t yqlval.Type) value {
	result, read := yqlval.OrNull(t), c.reader(t)
	converted := c.step("Yson::ConvertTo").apply(result, func(args []row.Value) (row.Value, error) { return read(args[0]) }, c.node(node))
	switch t.(type) {
	case schema.List, schema.Dict:
		return yqlval.NullIf(yqlval.IsNull(node), c.Coalesce(converted, empty(t))).As(yqlval.OrNullIf(t, node))
	}
	return converted
}
