package yql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlfn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

// window is the partitions and the order of one call.
type window struct {
	block
	call      *syntax.Call
	partition []*expr.Expr
	order     []plan.SortKey
	keys      []value // of order
}

func (k block) windowCall(call *syntax.Call, name string, entry *yqlfn.Entry) value {
	w := call.Over
	if k.windows == nil {
		k.failf(call, "A window function cannot stand here")
	}
	if w.Name != "" {
		if w = k.windows[w.Name]; w == nil {
			k.failf(call.Over, "Unknown window %.100q", call.Over.Name)
		}
	}
	k.windows, k.results = nil, nil
	over := window{block: k, call: call}
	over.order, over.keys = k.sortKeys(w.OrderBy)
	for _, key := range w.Partition {
		over.partition = append(over.partition, k.at(key).Key(k.whole(key), "A key of PARTITION BY"))
	}
	frame := k.frame(w)
	c := k.boundedArguments(call, name)
	c.Window = over
	c.HasRows = w.Frame == nil || w.Frame[0].Direction <= 0 && w.Frame[1].Direction >= 0
	c.Add = func(a plan.Aggregate) *expr.Expr {
		if call.IgnoreNulls {
			a.Func = k.ignoringNulls(call, a.Func)
		}
		over.add(plan.WindowCall{Aggregate: distinctly(call, a), Frame: frame})
		return a.Out
	}
	return entry.Bind(c)
}

func (k block) ignoringNulls(call *syntax.Call, f plan.Func) plan.Func {
	if f == plan.FirstValue {
		return plan.First
	}
	if f != plan.LastValue {
		k.at(call).Unsupported("IGNORE NULLS with this function")
	}
	return plan.Last
}

// add adds a call to the last step, if that is the same window, or else to a new one.
func (w window) add(call plan.WindowCall) {
	sameKey := func(a, b plan.SortKey) bool { return a.Descending == b.Descending && expr.Equal(a.Expr, b.Expr) }
	if n := len(*w.steps); n > 0 {
		last, ok := (*w.steps)[n-1].(*plan.Window)
		if ok && slices.EqualFunc(last.Partition, w.partition, expr.Equal) && slices.EqualFunc(last.Order, w.order, sameKey) {
			last.Calls = append(last.Calls, call)
			return
		}
	}
	w.spend(w.call, &w.joins, maxJoins, "joins, windows and subqueries in expressions")
	*w.steps = append(*w.steps, &plan.Window{Partition: slices.Clone(w.partition), Order: slices.Clone(w.order), Calls: []plan.WindowCall{call}})
}

// frame is by default the rows up to the current one, without its peers, or else the whole partition if that has no order.
func (k block) frame(w *syntax.Window) plan.Frame {
	frame := plan.Frame{Unit: plan.Rows, Start: plan.FrameBound{Unbounded: true}}
	switch {
	case w.Frame == nil && w.OrderBy == nil:
		frame.End.Unbounded = true
		return frame
	case w.Frame == nil && k.ansiCurrentRow:
		frame.Unit = plan.Range
		return frame
	case w.Frame == nil:
		return frame
	}
	from, to := w.Frame[0], w.Frame[1]
	frame.Start, frame.End = k.frameBound(from), k.frameBound(to)
	if from.Direction > to.Direction || frame.Start.Unbounded && from.Direction > 0 || frame.End.Unbounded && to.Direction < 0 {
		k.failf(w, "The frame of a window cannot start after it ends")
	}
	return frame
}

func (k block) frameBound(b syntax.Bound) plan.FrameBound {
	if b.Offset == nil {
		return plan.FrameBound{Unbounded: b.Direction != 0}
	}
	offset := k.evaluate(b.Offset, yqlval.Uint32, "The offset of a frame")
	return plan.FrameBound{Preceding: b.Direction < 0, At: typing.Integer(offset.Int64())}
}
