package sql

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// A parameter is mostly bound as a constant, since the rules of types look at values: 2024-01-31 is a
// date beside a date. Its plan then serves only that value. Where a condition compares a column with a
// parameter of its own type, no rule does, so the parameter gets a slot, and the plan serves any value.

// argument returns the value that a request has for a parameter.
func (r *Request) argument(p *ast.Param) (_ row.Value, given bool) {
	if p.Name == "" {
		return r.Positional[p.Index], true
	}
	return r.Named.Get(p.Name)
}

func (k *block) parameter(p *ast.Param) *expr.Expr {
	v := k.argumentOf(p)
	if !k.fleeting {
		v = v.Clone() // the caller may go on to change its bytes
	}
	k.reuse.fixed = append(k.reuse.fixed, fixedParameter{p, v})
	bound, isNumeral := constantOf(v)
	if isNumeral {
		k.numerals[bound] = true
	}
	return bound
}

func (k *block) argumentOf(p *ast.Param) row.Value {
	v, given := k.argument(p)
	if !given {
		k.failf(p.Pos, "No value was given for the parameter %q", p.Name)
	}
	if p.Name != "" {
		k.namedUses++
	}
	return v
}

// constantOf returns what an argument stands for, and whether that is the text of a decimal.
func constantOf(v row.Value) (_ *expr.Expr, isNumeral bool) {
	var typed struct {
		Type  string    `yson:"type,attr"`
		Value row.Value `yson:",value"`
	}
	if v.Kind() != row.KindAny || yson.Unmarshal(v.YSON(), &typed) != nil {
		return expr.Const(expr.Plain(v.Kind()), v), false
	}
	if typed.Type == "decimal" && typed.Value.Kind() == row.KindString {
		return expr.Const(expr.String, typed.Value), true
	}
	isCount := expr.Plain(typed.Value.Kind()).IsInteger() && (typed.Value.Kind() == row.KindInt64 || typed.Value.Int64() >= 0)
	for _, t := range []expr.Type{expr.Date, expr.Timestamp, expr.Interval} {
		if typed.Type == t.String() && isCount {
			return typing.Bounded(expr.Const(t, row.Int64(typed.Value.Int64()))), false
		}
	}
	return expr.Const(expr.Any, v), false
}

// slot is a parameter that takes its value on each run.
type slot struct {
	*ast.Param
	typ expr.Type
}

// valueOf returns the value of the slot for an argument, if it can take that.
func (s slot) valueOf(v row.Value) (_ row.Value, fits bool) {
	switch {
	case v.Kind() == row.KindAny:
		c, _ := constantOf(v)
		return c.Value, c.Op == expr.OpConst && c.Type == s.typ && (s.typ == expr.Date || s.typ == expr.Timestamp)
	case v.Kind() == row.KindInt64 && s.typ == expr.Uint64:
		return row.Uint64(v.Uint64()), v.Int64() >= 0
	}
	return v, !v.IsNull() && expr.Plain(v.Kind()) == s.typ
}

// comparedWith binds a tuple, or a tuple of one, that is compared with another.
func (k *block) comparedWith(other []*expr.Expr, e ast.Expr) []*expr.Expr {
	items := []ast.Expr{e}
	if t, ok := e.(*ast.Tuple); ok {
		items = t.Items
	}
	bound := make([]*expr.Expr, len(items))
	for i, item := range items {
		if p, ok := item.(*ast.Param); ok && i < len(other) {
			bound[i] = k.slotBeside(other[i], p)
		}
		if bound[i] == nil {
			bound[i] = k.expr(item)
		}
	}
	return bound
}

// slotBeside binds a parameter that is compared with a value as a slot, or returns nil.
func (k *block) slotBeside(other *expr.Expr, p *ast.Param) *expr.Expr {
	if k.fleeting || k.clause != "WHERE" || other.Op != expr.OpColumn || typecheck.ValueType(k.logical[other]) == schema.TypeUUID {
		return nil
	}
	s := slot{p, other.Type}
	v, fits := s.valueOf(k.argumentOf(p))
	if !fits {
		return nil
	}
	k.reuse.slots, k.params = append(k.reuse.slots, s), append(k.params, v)
	return expr.Param(s.typ, len(k.params)-1)
}
