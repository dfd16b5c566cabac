package sqlfn

import (
	"cmp"
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqljson"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func jsonSection() section {
	return section{
		title: "JSON",
		intro: "A text serves as JSON. A path is `'$.a.b[0]'`, the pointer `'/a/b/0'`, the name of a member, or the position of an\n" +
			"item from 0; `[#-1]` is the last. A constant path with `*`, or a list of paths, gives a list.",
		entries: []Entry{
			define("json_extract json_extract_path", "json, path", "a part, or null; also written `json -> path`", atPath(jsonPart)),
			define("json_extract_string json_extract_path_text", "json, path", "a part as text, a string without its quotes; also written `json ->> path`",
				atPath(jsonReader{expr.String, sqlval.JSONText})),
			define("json_value", "json, path", "the JSON text of a part that is no array, object or null", atPath(jsonReader{expr.String, jsonScalar})),
			define("json_exists", "json, path", "whether there is such a part", jsonExists),
			define("json_type", "json [, path]", "`OBJECT`, `ARRAY`, `VARCHAR`, `UBIGINT`, `BIGINT`, `DOUBLE`, `BOOLEAN` or `NULL`",
				atPath(jsonReader{expr.String, func(part string) row.Value { return row.String(sqljson.TypeOf(part)) }})),
			define("json_array_length", "json [, path]", "the items of an array, or 0",
				atPath(jsonReader{expr.Int64, func(part string) row.Value { return row.Int64(sqljson.Length(part)) }})),
			define("json_keys", "json [, path]", "a list of the names in an object", jsonKeys),
			define("json_valid", "s", "whether a text is JSON", overloads(fn.Of1("json_valid", sqljson.Valid))),
			define("json_contains", "json, wanted", "whether it, or a part of it, has all that `wanted` has", jsonContains),
			define("json", "s", "JSON without spaces", atPath(jsonPart)),
			define("json_pretty", "json", "a text with a line for each part", func(c *Call) *expr.Expr {
				return c.apply(expr.String, func(args []row.Value) (row.Value, error) {
					return textValue(sqljson.AppendPretty(nil, args[0].Bytes(), fn.MaxStringLength))
				}, c.call("json", c.Args...))
			}),
			define("to_json json_quote array_to_json row_to_json", "x", "any value as JSON; a text becomes a JSON string", toJSON),
			define("json_array", "[x, ...]", "an array of the arguments", jsonArray),
			define("json_object", "[name, x, ...]", "an object of names and values in turn", jsonObject),
			define("json_merge_patch", "json, patch, ...", "the value changed as RFC 7396 says", mergePatch),
			define("from_json json_transform", "json, structure",
				"typed values, by a constant such as `'{\"id\": \"BIGINT\", \"tags\": [\"TEXT\"]}'`; what does not fit is null", fromJSON(true)),
			define("from_json_strict json_transform_strict", "json, structure", "the same, where that is an error", fromJSON(false)),
		},
	}
}

func (c *Call) json(i int) *expr.Expr {
	if t := c.Args[i].Type; sqlval.IsYSON(t) {
		return c.Cast(c.Args[i], expr.JSON)
	}
	return c.arg(i, expr.JSON)
}

// jsonReader makes a value of the part that a path has found.
type jsonReader struct {
	result expr.Type
	read   func(part string) row.Value
}

var jsonPart = jsonReader{expr.JSON, func(part string) row.Value { return row.String(sqljson.Compact(part)) }}

func jsonScalar(part string) row.Value {
	if part == "null" || sqljson.IsArray(part) || sqljson.IsObject(part) {
		return row.Value{}
	}
	return jsonPart.read(part)
}

func (r jsonReader) at(path sqljson.Path, text string) row.Value {
	if part, found := path.Find(text); found {
		return r.read(part)
	}
	return row.Value{}
}

func pathOf(v row.Value) (sqljson.Path, error) {
	if v.Kind() == row.KindInt64 {
		return sqljson.Index(v.Int64()), nil
	}
	return sqljson.ParsePath(v.Bytes())
}

// atPath binds a function of JSON and perhaps a path.
func atPath(r jsonReader) binder {
	return func(c *Call) *expr.Expr {
		whole := c.json(0)
		switch {
		case len(c.Args) == 1:
			return c.extractJSON(whole, nil, r)
		case c.Args[1].Type.IsComposite():
			return c.atEachPath(whole, r)
		case c.Args[1].Type != expr.Int64:
			c.Args[1] = c.arg(1, expr.String)
		}
		if given := c.Args[1]; given.Op == expr.OpConst && !given.Value.IsNull() {
			path, err := pathOf(given.Value)
			c.Check(err)
			return c.extractJSON(whole, path, r)
		}
		return c.apply(r.result, func(args []row.Value) (row.Value, error) {
			path, err := onePath(args[1])
			return r.at(path, args[0].Bytes()), err
		}, whole, c.Args[1])
	}
}

func onePath(v row.Value) (sqljson.Path, error) {
	path, err := pathOf(v)
	if path.Wild() {
		return nil, errs.Generic("A JSON path with * must be a constant, and not in a list")
	}
	return path, err
}

func (c *Call) extractJSON(whole *expr.Expr, path sqljson.Path, r jsonReader) *expr.Expr {
	if !path.Wild() {
		return c.apply(r.result, func(args []row.Value) (row.Value, error) { return r.at(path, args[0].Bytes()), nil }, whole)
	}
	list := listShape(r.result)
	return c.apply(list.Type, func(args []row.Value) (row.Value, error) {
		b := list.Builder()
		path.Each(args[0].Bytes(), func(part string) { b.Add(r.read(part)) })
		return b.Finish()
	}, whole)
}

func (c *Call) atEachPath(whole *expr.Expr, r jsonReader) *expr.Expr {
	texts := listShape(expr.String)
	given, err := texts.Items(c.constant(1, texts.Type, "list of paths"))
	c.Check(err)
	parts := make([]*expr.Expr, len(given))
	for i, text := range given {
		path, err := onePath(text)
		c.Check(err)
		one := &Call{Site: c.Site, Name: c.Name, Args: []*expr.Expr{typing.Text(text.Bytes())}}
		parts[i] = one.extractJSON(whole, path, r)
	}
	return c.unlessNull(whole, c.call("list_value", parts...))
}

// unlessNull gives value, or null where e is null.
func (c *Call) unlessNull(e, value *expr.Expr) *expr.Expr {
	return c.Choice([]*expr.Expr{typing.IsNull(e)}, []*expr.Expr{typing.Null(value.Type), value})
}

func jsonExists(c *Call) *expr.Expr {
	found := atPath(jsonReader{expr.Boolean, func(string) row.Value { return row.Boolean(true) }})(c)
	if found.Type != expr.Boolean {
		return found
	}
	return c.unlessNull(c.Args[0], c.unlessNull(c.Args[1], expr.Not(typing.IsNull(found))))
}

func jsonKeys(c *Call) *expr.Expr {
	list := listShape(expr.String)
	return atPath(jsonReader{list.Type, func(part string) row.Value {
		b := list.Builder()
		for name := range sqljson.Members(part) {
			b.Add(row.String(name))
		}
		names, _ := b.Finish() // they are shorter than their object
		return names
	}})(c)
}

func jsonContains(c *Call) *expr.Expr {
	return c.instance(&expr.Function{NewSlow: func(ctx context.Context) expr.EvalFunc {
		return func(args []row.Value) (row.Value, error) {
			return row.Boolean(sqljson.Contains(ctx, args[0].Bytes(), args[1].Bytes())), ctx.Err()
		}
	}}, expr.Boolean, c.call("json", c.Args[0]), c.call("json", c.Args[1]))
}

func toJSON(c *Call) *expr.Expr {
	shape := sqlval.ShapeOf(c.Args[0].Type)
	return c.apply(expr.JSON, func(args []row.Value) (row.Value, error) {
		text, err := shape.AppendJSON(nil, args[0])
		v, lengthErr := textValue(text)
		return v, cmp.Or(err, lengthErr)
	}, c.Args[0])
}

func jsonArray(c *Call) *expr.Expr {
	if len(c.Args) == 0 {
		return c.Cast(typing.Text("[]"), expr.JSON)
	}
	return c.call("to_json", c.pack(nil, c.Args))
}

func jsonObject(c *Call) *expr.Expr {
	if len(c.Args)%2 != 0 {
		c.Failf("Function json_object takes an even number of arguments")
	}
	for i := 0; i < len(c.Args); i += 2 {
		c.Args[i], c.Args[i+1] = c.arg(i, expr.String), c.call("to_json", c.Args[i+1])
	}
	return c.applyToNulls(expr.JSON, objectOf, c.Args...)
}

// objectOf makes an object of names and JSON values in turn.
func objectOf(parts []row.Value) (row.Value, error) {
	text := []byte("{")
	for pair := range slices.Chunk(parts, 2) {
		if pair[0].IsNull() {
			return row.Value{}, errs.Generic("The name of a member of a JSON object cannot be null")
		}
		if len(text) <= fn.MaxStringLength {
			text = append(sqljson.AppendName(text, pair[0].Bytes()), cmp.Or(pair[1].Bytes(), "null")...)
		}
	}
	return textValue(append(text, '}'))
}

func mergePatch(c *Call) *expr.Expr {
	for i, arg := range c.Args {
		c.Args[i] = c.call("json", arg)
	}
	return c.applyToNulls(expr.JSON, func(args []row.Value) (v row.Value, err error) {
		v = args[0]
		for _, patch := range args[1:] {
			if v.IsNull() || patch.IsNull() {
				v = patch
			} else if v, err = textValue(sqljson.AppendPatched(nil, v.Bytes(), patch.Bytes())); err != nil {
				break
			}
		}
		return v, err
	}, c.Args...)
}

func fromJSON(try bool) binder {
	return func(c *Call) *expr.Expr {
		t := c.structure(sqljson.Trim(c.constant(1, expr.JSON, "structure").Bytes()))
		if t == expr.String {
			return c.call("json_extract_string", c.Args[0], typing.Text("$"))
		}
		return expr.Call(sqlval.Cast(expr.JSON, t, try), t, c.json(0))
	}
}

// structure returns the type that JSON describes: a name, an array of one type, or an object of types.
func (c *Call) structure(text string) expr.Type {
	switch items := slices.Collect(sqljson.Items(text)); {
	case sqljson.IsString(text):
		return c.TypeNamed(sqljson.Unquote(text))
	case len(items) == 1:
		return c.Composite(sqlval.ListOf(c.structure(items[0])))
	case !sqljson.IsObject(text):
		c.Failf("A structure is the name of a type, an array of one structure, or an object of them, not %.100s", text)
	}
	var names []string
	var types []expr.Type
	for name, member := range sqljson.Members(text) {
		names, types = append(names, name), append(types, c.structure(member))
	}
	return c.StructOf(names, types)
}
