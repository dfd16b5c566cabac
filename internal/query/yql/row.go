package yql

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlfn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

// ofRow binds the functions that are about the current row or group.
func (k block) ofRow(call *syntax.Call, name string) (_ value, known bool) {
	switch strings.ToLower(name) {
	case "grouping":
		return k.groupingCall(call), true
	case "tablerow":
		return k.tableRow(call), true
	case "weakfield":
		return k.weakField(call), true
	case "tablepath":
		return ofPath("TablePath", k.sourcePath(call), func(path string) string { return strings.TrimPrefix(path, "//") }), true
	case "tablename":
		lastPart := func(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }
		if len(call.Args) != 1 {
			return ofPath("TableName", k.sourcePath(call), lastPart), true
		}
		given := k.expr(call.Args[0].Expr)
		return ofPath("TableName", k.at(call).Convert(given, yqlval.OrNullIf(yqlval.String, given), "The path"), lastPart), true
	}
	return value{}, false
}

func (k block) refuseUse(call *syntax.Call) {
	k.at(call).Unsupported("This use of " + call.Callee.(*syntax.Function).Name)
}

func (k block) tableRow(call *syntax.Call) value {
	if len(call.Args) > 0 || k.from.joined || k.from.columns == nil {
		k.refuseUse(call)
	}
	var members []value
	for _, c := range k.from.columns {
		members = append(members, k.reference(call, c.table, c.name))
	}
	return k.at(call).Struct(k.from.names(), members)
}

// sourcePath returns the path of the table that the current row is from.
func (k block) sourcePath(call *syntax.Call) value {
	if len(call.Args) > 0 || k.from.path.Type == nil {
		k.refuseUse(call)
	}
	if k.groups != nil {
		return k.groups.key(call, column{name: "TablePath()", value: k.from.path})
	}
	return k.from.path
}

func ofPath(name string, path value, part func(string) string) value {
	return yqlval.Apply(name, path.Type, func(args []row.Value) (row.Value, error) { return row.String(part(args[0].Bytes())), nil }, path)
}

// weakField binds WeakField(column, type [, default]), which looks in _other for a column that the schema lacks.
func (k block) weakField(call *syntax.Call) value {
	if len(call.Args) < 2 || len(call.Args) > 3 {
		k.refuseUse(call)
	}
	table, name, isColumn := columnName(call.Args[0].Expr, k.from.columns)
	if !isColumn {
		k.failf(call, "WeakField takes a column first")
	}
	c, t := k.newCall(call, "WeakField"), yqlval.Bare(k.expr(call.Args[1].Expr).Type)
	if k.find(call, k.from.columns, table, name) != nil {
		return yqlfn.Weakly(c, k.reference(call, table, name), t)
	}
	found := yqlval.Const(yqlval.OrNull(t), row.Value{})
	if k.find(call, k.from.columns, table, otherColumn) != nil {
		found = yqlfn.FromOther(c, k.reference(call, table, otherColumn), name, t)
	}
	if len(call.Args) == 2 {
		return found
	}
	return c.Coalesce(found, c.Convert(k.expr(call.Args[2].Expr), found.Type, "The default"))
}
