package sql

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/textpos"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
)

var (
	frameUnits = map[string]plan.FrameUnit{"range": plan.Range, "rows": plan.Rows, "groups": plan.Groups}
	exclusions = map[string]plan.Exclusion{
		"current row": plan.ExcludeRow, "group": plan.ExcludeGroup, "ties": plan.ExcludeTies,
	}
)

func (k *block) frame(w ast.Window) plan.Frame {
	f := w.Frame
	if f == nil {
		return plan.Frame{Start: plan.FrameBound{Unbounded: true}}
	}
	frame := plan.Frame{Unit: frameUnits[f.Unit], Exclude: exclusions[f.Exclude]}
	frame.Start, frame.End = k.frameBound(w, f.From), k.frameBound(w, f.To)
	startsLate := frame.Start.Unbounded && f.From.Direction > 0
	endsEarly := frame.End.Unbounded && f.To.Direction < 0
	if f.From.Direction > f.To.Direction || startsLate || endsEarly {
		k.failf(w.Pos, "The frame of a window cannot start after it ends")
	}
	return frame
}

func sameFrame(a, b plan.Frame) bool {
	same := func(x, y plan.FrameBound) bool {
		return x.Unbounded == y.Unbounded && x.Preceding == y.Preceding && expr.Equal(x.At, y.At)
	}
	return a.Unit == b.Unit && a.Exclude == b.Exclude && same(a.Start, b.Start) && same(a.End, b.End)
}

func (k *block) frameBound(w ast.Window, b ast.Bound) plan.FrameBound {
	if b.Offset == nil {
		return plan.FrameBound{Unbounded: b.Direction != 0}
	}
	bound := plan.FrameBound{Preceding: b.Direction < 0}
	pos := b.Offset.Start()
	if w.Frame.Unit != "range" {
		bound.At = k.frameOffset(pos, k.whole(b.Offset))
		return bound
	}
	if len(w.OrderBy) != 1 {
		k.failf(pos, "RANGE with an offset needs ORDER BY one number, date, timestamp or interval")
	}
	order := w.OrderBy[0]
	op, further := "+", expr.OpGe
	if bound.Preceding != order.Descending {
		op, further = "-", expr.OpLe
	}
	key := k.whole(order.Expr)
	if key.Type.IsInteger() {
		if offset := k.whole(b.Offset); offset.Type.IsInteger() {
			// A sum that has wrapped lies on the wrong side of the key, and means that there is no bound.
			distance := expr.New(expr.OpCast, key.Type, 0, k.frameOffset(pos, offset))
			edge := expr.New(expr.OpOf(op), key.Type, 0, key, distance)
			bound.Key = key
			bound.At = expr.New(expr.OpCase, key.Type, 0, expr.New(further, expr.Boolean, 0, edge, key), edge)
			return bound
		}
	}
	pair := []*expr.Expr{key, k.whole(&ast.Operation{Pos: pos, Op: op, Args: []ast.Expr{order.Expr, b.Offset}})}
	t := k.at(pos).Unify(pair)
	if sqlval.IsYSON(t) {
		k.failf(pos, "RANGE with an offset needs ORDER BY one number, date, timestamp or interval")
	}
	text := k.Text // which is another by the time that a row of a view fails
	noEdge := &expr.Function{Name: "null_offset", Eval: func([]row.Value) (row.Value, error) {
		return row.Value{}, textpos.Errorf(text, int(pos), "The offset of a frame cannot be null")
	}}
	bound.Key = pair[0]
	bound.At = expr.New(expr.OpCoalesce, t, 0, pair[1], expr.Call(noEdge, t, pair[0]))
	return bound
}

func (k *block) frameOffset(pos ast.Pos, offset *expr.Expr) *expr.Expr {
	const place = "The offset of a frame"
	valid := func(v row.Value) bool { return !v.IsNull() && v.Int64() >= 0 }
	return k.checked(pos, k.at(pos).Coerce(offset, expr.Int64, place), valid, place+" cannot be null or negative")
}

// checked returns e, which fails with a message where its value is not valid: now, if it is a constant.
func (b *binder) checked(pos ast.Pos, e *expr.Expr, valid func(row.Value) bool, message string) *expr.Expr {
	if e.Op == expr.OpConst {
		if !valid(e.Value) {
			b.failf(pos, "%s", message)
		}
		return e
	}
	text := b.Text
	check := func(args []row.Value) (row.Value, error) {
		if !valid(args[0]) {
			return row.Value{}, textpos.Errorf(text, int(pos), "%s", message)
		}
		return args[0], nil
	}
	return expr.Call(&expr.Function{Name: "checked", TakesNulls: true, Eval: check}, e.Type, e)
}
