package sql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/yt/schema"
)

// isYSON reports whether values of t may be lists or maps.
func isYSON(t expr.Type) bool { return t.Kind() == row.KindAny }

// asHeld makes a composite value an ANY with its parts as they are, where a cast would spell its times.
func asHeld(e *expr.Expr) *expr.Expr {
	if !e.Type.IsComposite() {
		return e
	}
	return expr.New(expr.OpCast, expr.Any, 0, e)
}

// nestedCall binds the functions that look into a list, a map or a string, and gives nil for other calls.
func (k *block) nestedCall(e *ast.Call, args []*expr.Expr) *expr.Expr {
	switch e.Name {
	case "length", "len", "array_length", "cardinality":
		if len(args) == 1 && isYSON(args[0].Type) {
			return k.itemCount(e, args[0])
		}
	case "contains", "list_contains":
		if len(args) == 2 && args[0].Type.IsComposite() {
			return k.listContains(e, args[0], args[1])
		}
		if len(args) == 2 && isConst(args[0], expr.Any) {
			return k.constantListContains(e, args[0].Value, args[1])
		}
	case "array_extract", "list_extract":
		k.arity(e, 2, 2)
		return k.item(e, k.container(e, args[0]), args[1])
	case "array_slice", "list_slice":
		k.arity(e, 3, 3)
		whole := k.container(e, args[0])
		if _, isList := whole.Type.Declared().(schema.List); whole.Type.IsComposite() && !isList {
			k.failf(e.Pos, "Only a list or a string has slices, and this is a %s", whole.Type)
		}
		return expr.Call(sqlfn.Slice, whole.Type, whole, k.subscript(e, args[1]), k.subscript(e, args[2]))
	}
	return nil
}

func (k *block) itemCount(e *ast.Call, whole *expr.Expr) *expr.Expr {
	switch whole.Type.Declared().(type) {
	case nil, schema.List, schema.Dict:
	default:
		k.failf(e.Pos, "Function %s does not apply to %s", e.Name, whole.Type)
	}
	return expr.Call(sqlfn.Length, expr.Int64, whole)
}

func (k *block) listContains(e *ast.Call, whole, wanted *expr.Expr) *expr.Expr {
	list, isList := whole.Type.Declared().(schema.List)
	if !isList {
		k.failf(e.Pos, "Function %s does not apply to %s", e.Name, whole.Type)
	}
	return expr.Call(sqlfn.Contains, expr.Boolean, whole, k.nested(e.Pos, wanted, list.Item))
}

// constantListContains compares as IN does where a list with no type, such as a parameter, would spell
// the wanted value in another way: a time or a decimal as text, a number as one of another kind.
func (k *block) constantListContains(e *ast.Call, list row.Value, wanted *expr.Expr) *expr.Expr {
	respelt := []expr.Type{expr.Date, expr.Timestamp, expr.Interval, expr.Uint64, expr.Double}
	items, err := fn.Items(list)
	if err != nil || !wanted.Type.IsDecimal() && !slices.Contains(respelt, wanted.Type) {
		return nil
	}
	var values [][]*expr.Expr
	for _, item := range items {
		if !item.IsNull() {
			values = append(values, []*expr.Expr{expr.Const(expr.Plain(item.Kind()), item)})
		}
	}
	if len(values) == 0 {
		return nil
	}
	tested := []*expr.Expr{wanted}
	if set := k.inSet(e.Pos, tested, values); set != nil {
		return set
	}
	tests := make([]*expr.Expr, len(values))
	for i := range values {
		tests[i] = k.compare(e.Pos, expr.OpEq, tested, values[i])
	}
	return expr.Or(tests...)
}

func (k *block) container(e *ast.Call, whole *expr.Expr) *expr.Expr {
	switch {
	case whole.Type == expr.JSON, whole.Type == expr.Null:
		return k.cast(e.Pos, whole, expr.Any)
	case whole.Type != expr.String && !isYSON(whole.Type):
		k.failf(e.Pos, "A subscript takes a list, a map or a string, not %s", whole.Type)
	}
	return whole
}

func (k *block) subscript(e *ast.Call, position *expr.Expr) *expr.Expr {
	return k.coerce(e.Pos, position, expr.Int64, "A position in a list or a string")
}

func (k *block) item(e *ast.Call, whole, key *expr.Expr) *expr.Expr {
	switch declared := whole.Type.Declared().(type) {
	case nil:
		if whole.Type == expr.String || key.Type != expr.String {
			key = k.subscript(e, key)
		}
		return expr.Call(sqlfn.Item, whole.Type, whole, key)
	case schema.List:
		return k.unnested(e.Pos, expr.Call(sqlfn.Item, expr.Any, whole, k.subscript(e, key)), declared.Item)
	case schema.Dict:
		return k.unnested(e.Pos, expr.Call(sqlfn.PairValue, expr.Any, whole, k.nested(e.Pos, key, declared.Key)), declared.Value)
	case schema.Struct:
		i := slices.IndexFunc(declared.Members, func(m schema.StructMember) bool { return m.Name == key.Value.Bytes() })
		if !isConst(key, expr.String) || i < 0 {
			k.failf(e.Pos, "The subscript of a %s must be a string constant that names a member", whole.Type)
		}
		return k.unnested(e.Pos, expr.Call(sqlfn.Item, expr.Any, whole, key), declared.Members[i].Type)
	}
	k.failf(e.Pos, "A %s takes no subscript", whole.Type)
	return nil
}

// unnested gives a part of a composite value its declared type.
func (b *binder) unnested(pos ast.Pos, part *expr.Expr, declared schema.ComplexType) *expr.Expr {
	c := schema.Column{ComplexType: declared}
	switch t := typeOf(c); {
	case inSeconds(c):
		return fromSeconds(b.cast(pos, part, expr.Int64))
	case t.IsTemporal(), t == expr.JSON, t.IsComposite():
		return expr.New(expr.OpCast, t, 0, b.cast(pos, part, expr.Plain(t.Kind())))
	default:
		return b.cast(pos, part, t)
	}
}

// nested returns e in the form that equals those parts of a declared type that e equals.
func (b *binder) nested(pos ast.Pos, e *expr.Expr, declared schema.ComplexType) *expr.Expr {
	c := schema.Column{ComplexType: declared}
	t := typeOf(c)
	e = b.asHeldBy(declared, e)
	switch {
	case isYSON(t):
		return b.cast(pos, asHeld(e), expr.Any)
	case b.commonType(pos, null(t), e) == t:
		return b.asPart(pos, b.cast(pos, e, t), c)
	}
	// A value of a wider type equals a part only if the part's type holds it. Any other has no part's form.
	narrowed := fold(expr.Call(sqlfn.Cast(e.Type, t, true), t, e))
	part, other := b.asPart(pos, narrowed, c), b.cast(pos, e, expr.Any)
	return fold(expr.New(expr.OpCase, expr.Any, 0, b.equal(pos, narrowed, e), part, other))
}

// asPart returns a value of a column's type as a composite value holds it.
func (b *binder) asPart(pos ast.Pos, e *expr.Expr, c schema.Column) *expr.Expr {
	switch {
	case e.Type.IsDecimal():
		e = b.cast(pos, e, expr.String)
	case inSeconds(c):
		e = expr.Call(sqlfn.WholeSeconds, expr.Int64, e)
	}
	if typecheck.Kind(c.ComplexType) == row.KindUint64 {
		e = expr.New(expr.OpCast, expr.Uint64, 0, e)
	}
	return expr.New(expr.OpCast, expr.Any, 0, e)
}

// ordered returns what e is sorted by. The bytes of YSON do not sort as its values do.
func (b *binder) ordered(pos ast.Pos, e *expr.Expr) *expr.Expr {
	if !isYSON(e.Type) {
		return e
	}
	b.checkOrdered(pos, e.Type)
	return expr.Call(sqlfn.OrderKey, expr.String, e)
}

// groupedBy returns a value that is the same for values of e that are equal. An ANY has several
// forms of one number.
func groupedBy(e *expr.Expr) *expr.Expr {
	if e.Type != expr.Any {
		return e
	}
	return expr.Call(sqlfn.OrderKey, expr.String, e)
}

func allGroupedBy(exprs []*expr.Expr) (keys []*expr.Expr) {
	for _, e := range exprs {
		keys = append(keys, groupedBy(e))
	}
	return keys
}

// checkOrdered refuses a composite type that has a decimal in it, since there it is text.
func (b *binder) checkOrdered(pos ast.Pos, t expr.Type) {
	var hasDecimal func(schema.ComplexType) bool
	hasDecimal = func(declared schema.ComplexType) bool {
		_, is := declared.(schema.Decimal)
		parts, _ := typecheck.Parts(declared)
		return is || slices.ContainsFunc(parts, hasDecimal)
	}
	if hasDecimal(t.Declared()) {
		b.failf(pos, "Values of %s have no order: order by their items", t)
	}
}
