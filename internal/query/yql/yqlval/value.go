package yqlval

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/yt/schema"
)

// Value is a bound expression with its type.
type Value struct {
	Expr *expr.Expr
	Type Type
	// Call binds a call of a [Callable].
	Call func(args ...Value) Value
}

// Site is the place in a script at which the rules are applied.
type Site struct {
	// Failf refuses the script. It does not return.
	Failf func(format string, args ...any)
}

// SQL returns SQL's rules at the same place.
func (s Site) SQL() typing.Site { return typing.Site{Failf: s.Failf} }

// Unsupported refuses a part of YQL by its name.
func (s Site) Unsupported(what string) { s.Failf("%.200s is not supported in miniyt's YQL", what) }

// Const returns a constant.
func Const(t Type, v row.Value) Value { return Value{Expr: expr.Const(Carrier(t), v), Type: t} }

// Function returns a [Callable].
func Function(call func(args ...Value) Value) Value {
	f := Const(Callable, row.Value{})
	f.Call = call
	return f
}

// Column returns a new column.
func Column(name string, t Type) Value { return Value{Expr: expr.NewColumn(name, Carrier(t)), Type: t} }

// As returns v with another type that holds it in the same way.
func (v Value) As(t Type) Value { return Value{Expr: v.Expr, Type: t} }

// IsConst reports whether v is known, and not null.
func (v Value) IsConst() bool { return v.Expr.Op == expr.OpConst && !v.Expr.Value.IsNull() }

// Exprs returns the expressions of values.
func Exprs(values ...Value) []*expr.Expr {
	exprs := make([]*expr.Expr, len(values))
	for i, v := range values {
		exprs[i] = v.Expr
	}
	return exprs
}

// Types returns the types of values.
func Types(values ...Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}

// Apply calls eval for each row that has no null among args. Calls with one name and the same types must do the same.
func Apply(name string, result Type, eval expr.EvalFunc, args ...Value) Value {
	return instance(&expr.Function{Name: name, Eval: eval}, result, args)
}

// ApplyToNulls is [Apply] for every row.
func ApplyToNulls(name string, result Type, eval expr.EvalFunc, args ...Value) Value {
	return instance(&expr.Function{Name: name, Eval: eval, TakesNulls: true}, result, args)
}

func instance(f *expr.Function, result Type, args []Value) Value {
	f.Instance = true
	f.Variant = TupleOf(append(Types(args...), result)...).String()
	return Value{Expr: typing.Fold(expr.Call(f, Carrier(result), Exprs(args...)...)), Type: result}
}

// Operate applies an operation of the engine.
func Operate(op expr.Op, result Type, args ...Value) Value {
	return Value{Expr: typing.Fold(expr.New(op, Carrier(result), 0, Exprs(args...)...)), Type: result}
}

// IsNull returns the test of v for null.
func IsNull(v Value) Value { return Value{Expr: typing.IsNull(v.Expr), Type: Bool} }

// IsSet returns the opposite test.
func IsSet(v Value) Value { return Operate(expr.OpNot, Bool, IsNull(v)) }

// NullIf returns v, or null where a condition is true.
func NullIf(condition, v Value) Value {
	t := OrNull(v.Type)
	return Operate(expr.OpCase, t, condition, Const(t, row.Value{}), v)
}

var anyList = sqlval.ShapeOf(sqlval.ListOf(expr.Any))

// Pack makes a list, a tuple or a struct of its items.
func Pack(items []row.Value) (row.Value, error) { return anyList.Make(items) }

// Items undoes [Pack]. Null has none.
func Items(v row.Value) []row.Value {
	items, _ := row.AppendItems(nil, v) // its type says that it is a list
	return items
}

// Part returns item i of a packed value. A stored struct may lack its last members, which are null.
func Part(v row.Value, i int) row.Value {
	if items := Items(v); i < len(items) {
		return items[i]
	}
	return row.Value{}
}

// Wrap returns a value of type t as an optional of t holds it.
func Wrap(t Type, v row.Value) (row.Value, error) {
	if schema.Nullable(t) {
		return Pack([]row.Value{v})
	}
	return v, nil
}

// Just returns v inside one more optional.
func Just(v Value) Value {
	t := schema.Optional{Item: v.Type}
	if !schema.Nullable(v.Type) {
		return v.As(t)
	}
	return ApplyToNulls("Just", t, Pack, v)
}

// Inside returns what an optional holds, or null if nothing.
func Inside(v Value) Value {
	t := Bare(v.Type)
	if !schema.Nullable(t) || v.Type == Null {
		return v.As(t)
	}
	return Apply("Inside", t, func(args []row.Value) (row.Value, error) { return Part(args[0], 0), nil }, v)
}

// Struct makes a struct. Its members are in the order of their names, as in every struct that YQL makes.
func (s Site) Struct(names []string, members []Value) Value {
	order := make([]int, len(names))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(names[a], names[b]) })
	var t schema.Struct
	var sorted []Value
	for i, at := range order {
		if names[at] == "" || i > 0 && names[at] == names[order[i-1]] {
			s.Failf("Each member of a struct needs a name of its own, as in 1 AS x")
		}
		t.Members = append(t.Members, schema.StructMember{Name: names[at], Type: members[at].Type})
		sorted = append(sorted, members[at])
	}
	return ApplyToNulls("AsStruct", t, Pack, sorted...)
}

// Members takes a struct or a tuple apart, which may be optional.
func Members(v Value) (members []Value, names []string) {
	parts, names := PartsOf(Bare(v.Type))
	for i := range parts {
		members = append(members, MemberAt(v, i))
	}
	return members, names
}

// MemberAt returns one of [Members].
func MemberAt(v Value, i int) Value {
	parts, _ := PartsOf(Bare(v.Type))
	position := Const(Int64, row.Int64(int64(i)))
	return Apply("Member", OrNullIf(parts[i], v), func(args []row.Value) (row.Value, error) {
		return Part(args[0], int(args[1].Int64())), nil
	}, v, position)
}

// IsRecord reports whether t is a struct or a tuple.
func IsRecord(t Type) bool {
	switch t.(type) {
	case schema.Struct, schema.Tuple:
		return true
	}
	return false
}

// Unpacked gives a type to the items that a list has been taken apart into.
func Unpacked(items *expr.Column, t Type) Value {
	same := func(args []row.Value) (row.Value, error) { return args[0], nil }
	return Apply("Item", t, same, Value{Expr: items, Type: YSON})
}
