package sqlfn

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqljson"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func structSection() section {
	return section{title: "Structs", entries: []Entry{
		define("struct_pack", "name := x, ...", "a struct, also written `{'name': x}`; a column brings its own name", func(c *Call) *expr.Expr {
			return c.pack(c.Names, c.Args)
		}),
		define("row", "x, ...", "a tuple, which is a struct with no names, also written `(x, y)`", func(c *Call) *expr.Expr {
			return c.pack(nil, c.Args)
		}),
		define("struct_extract", "struct, name", "`struct.name`; a tuple takes a position", dot),
		define("struct_insert", "struct, name := x, ...", "the struct with more members", func(c *Call) *expr.Expr {
			names, members := c.members(0)
			return c.pack(slices.Concat(names, c.Names[1:]), append(members, c.Args[1:]...))
		}),
		define("struct_update", "struct, name := x, ...", "the struct with members replaced or added", updateStruct),
		define("struct_concat", "struct, ...", "a struct with the members of all", concatStructs),
		define("struct_contains struct_has", "tuple, x", "whether a member is `x`", overMembers("list_contains")),
		define("struct_position struct_indexof", "tuple, x", "the position of the first that is", overMembers("list_position")),
		define("struct_keys", "struct", "a list of the names", structKeys),
		define("struct_values", "struct", "a tuple of the members", func(c *Call) *expr.Expr {
			_, members := c.members(0)
			return c.pack(nil, members)
		}),
	}}
}

// structShape returns the shape of a struct or, if names is nil, of a tuple.
func (c *Call) structShape(names []string, types []expr.Type) *sqlval.Shape {
	return sqlval.ShapeOf(c.StructOf(names, types))
}

func (c *Call) pack(names []string, members []*expr.Expr) *expr.Expr {
	shape := c.structShape(names, typesOf(members))
	return c.applyToNulls(shape.Type, shape.Make, members...)
}

func (c *Call) memberAt(whole *expr.Expr, shape *sqlval.Shape, i int) *expr.Expr {
	f := &expr.Function{Name: "struct_extract", Instance: true, Eval: func(args []row.Value) (row.Value, error) {
		return shape.Member(args[0], i)
	}}
	return typing.Fold(expr.Call(f, shape.Parts[i].Type, whole, typing.Integer(int64(i+1))))
}

// members takes argument i, a struct or a tuple, apart.
func (c *Call) members(i int) (names []string, members []*expr.Expr) {
	shape := sqlval.ShapeOf(c.Args[i].Type)
	if !shape.IsRecord() {
		c.refuse(shape.Type)
	}
	for j := range shape.Parts {
		members = append(members, c.memberAt(c.Args[i], shape, j))
	}
	return slices.Clone(shape.Names), members
}

// dot binds x.name, which also reaches into a map, an ANY and JSON.
func dot(c *Call) *expr.Expr {
	switch whole := c.Args[0]; {
	case whole.Type == expr.JSON && typing.IsConst(c.Args[1], expr.String):
		return c.extractJSON(whole, sqljson.Name(c.Args[1].Value.Bytes()), jsonPart)
	case whole.Type != expr.Null && !sqlval.IsYSON(whole.Type), sqlval.ShapeOf(whole.Type).Form == sqlval.List:
		c.Failf("Only a struct, a map or JSON has members, and this is a %s", whole.Type)
	}
	return subscript(c)
}

func member(c *Call) *expr.Expr {
	whole, key := c.Args[0], c.Args[1]
	shape, i := sqlval.ShapeOf(whole.Type), -1
	if typing.IsConst(key, expr.String) {
		i = shape.Find(key.Value.Bytes())
	} else if n := key.Value.Int64(); typing.IsConst(key, expr.Int64) && shape.Form == sqlval.Tuple && n >= 1 && n <= int64(len(shape.Parts)) {
		i = int(n - 1)
	}
	if i < 0 {
		c.Failf("The subscript of a %.200s must be a constant that names a member", shape.Name())
	}
	return c.memberAt(whole, shape, i)
}

func updateStruct(c *Call) *expr.Expr {
	names, members := c.members(0)
	shape := sqlval.ShapeOf(c.Args[0].Type)
	for i := 1; i < len(c.Args); i++ {
		if at := shape.Find(c.Names[i]); at >= 0 {
			members[at] = c.Args[i]
		} else {
			names, members = append(names, c.Names[i]), append(members, c.Args[i])
		}
	}
	return c.pack(names, members)
}

func concatStructs(c *Call) *expr.Expr {
	var allNames []string
	var all []*expr.Expr
	for i := range c.Args {
		names, members := c.members(i)
		allNames, all = append(allNames, names...), append(all, members...)
	}
	return c.pack(allNames, all)
}

func structKeys(c *Call) *expr.Expr {
	names, _ := c.members(0)
	if names == nil {
		c.refuse(c.Args[0].Type)
	}
	list, keys := listShape(expr.String), make([]row.Value, len(names))
	for i, name := range names {
		keys[i] = row.String(name)
	}
	return c.apply(list.Type, func([]row.Value) (row.Value, error) { return list.Make(keys) }, c.Args[0])
}

// overMembers binds a function of a list and a value to the members of a tuple.
func overMembers(name string) binder {
	return func(c *Call) *expr.Expr {
		_, members := c.members(0)
		return c.unlessNull(c.Args[0], c.call(name, c.call("list_value", members...), c.Args[1]))
	}
}
