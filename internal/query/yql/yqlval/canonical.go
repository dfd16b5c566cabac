package yqlval

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/yt/schema"
)

// Canonical returns v in the one form that equal values share: a dict has its pairs in order, and a struct all its members.
func Canonical(v Value) Value {
	if !hasManyForms(v.Type) {
		return v
	}
	return Apply("Canonical", v.Type, func(args []row.Value) (row.Value, error) { return canonical(args[0], v.Type) }, v)
}

func hasManyForms(t Type) bool {
	switch t.(type) {
	case schema.Dict, schema.Struct:
		return true
	}
	parts, _ := PartsOf(t)
	return slices.ContainsFunc(parts, hasManyForms)
}

func canonical(v row.Value, t Type) (_ row.Value, err error) {
	if v.IsNull() || !hasManyForms(t) {
		return v, nil
	}
	t = Bare(t)
	items := Items(v)
	parts, _ := PartsOf(t)
	_, isDict := t.(schema.Dict)
	switch {
	case isDict:
		parts = []Type{TupleOf(parts...)}
	case MayBeNull(t): // a list of one item holds the inner optional
		parts = []Type{t}
	case IsRecord(t):
		items = append(items, make([]row.Value, len(parts))...)[:len(parts)]
	}
	for i, item := range items {
		if items[i], err = canonical(item, parts[i%len(parts)]); err != nil {
			return v, err
		}
	}
	if isDict {
		slices.SortFunc(items, row.Compare)
	}
	return Pack(items)
}

// Matchable returns v as the key of a join: null if it equals nothing, as NaN and a tuple with a null in it do.
func (s Site) Matchable(v Value) *expr.Expr {
	if t := Bare(v.Type); IsRecord(t) || IsFloating(t) {
		v = Operate(expr.OpCase, OrNull(v.Type), s.Compare(expr.OpEq, v, v), v, Const(OrNull(v.Type), row.Value{}))
	}
	return s.Key(v, "A key")
}
