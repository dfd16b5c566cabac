package exec

import (
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// model runs a plan in the most literal way, as the oracle for the optimiser and the executor.
type model struct{ tables []*memTable }

// tuple is a row. A column that it lacks is null.
type tuple map[*expr.Column]row.Value

func (t tuple) eval(e *expr.Expr) row.Value {
	v, err := expr.EvalRow(e.Replace(func(n *expr.Expr) *expr.Expr {
		if n.Op != expr.OpColumn {
			return nil
		}
		return expr.Const(n.Type, t[n])
	}), nil, nil, nil)
	if err != nil {
		panic(err)
	}
	return v
}

func (t tuple) passes(e *expr.Expr) bool { return e == nil || t.eval(e).Boolean() }

func (t tuple) all(exprs []*expr.Expr) []row.Value {
	values := make([]row.Value, len(exprs))
	for i, e := range exprs {
		values[i] = t.eval(e)
	}
	return values
}

func (t tuple) and(other tuple) tuple {
	both := maps.Clone(t)
	maps.Copy(both, other)
	return both
}

func tupleOf(columns []*expr.Column, values []row.Value) tuple {
	t := tuple{}
	for i, c := range columns {
		t[c] = values[i]
	}
	return t
}

func compareValues(a, b []row.Value) int { return slices.CompareFunc(a, b, row.Compare) }

func compareBy(keys []plan.SortKey, a, b tuple) int {
	for _, k := range keys {
		x, y := a.eval(k.Expr), b.eval(k.Expr)
		order, null := row.Compare(x, y), x.IsNull() || y.IsNull()
		if null && k.NullsLast || !null && k.Descending {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func (m model) run(n plan.Node) (out []tuple) {
	switch n := n.(type) {
	case *plan.Scan:
		for _, r := range m.tables[n.Table].rows {
			out = append(out, tupleOf(n.Out, r))
		}
	case *plan.Filter:
		out = slices.DeleteFunc(m.run(n.Input), func(t tuple) bool { return !t.passes(n.Where) })
	case *plan.Project:
		out = m.run(n.Input)
		for _, t := range out {
			for _, b := range n.Add {
				t[b.Out] = t.eval(b.Expr)
			}
		}
	case *plan.Sort:
		out = m.run(n.Input)
		slices.SortFunc(out, func(a, b tuple) int { return compareBy(n.Keys, a, b) })
	case *plan.Limit:
		out = m.run(n.Input)
		out = out[min(len(out), int(n.Offset.Value.Int64())):]
		out = out[:min(len(out), int(n.Count.Value.Int64()))]
	case *plan.UnionAll:
		for _, part := range n.Parts {
			for _, t := range m.run(part.Root) {
				out = append(out, tupleOf(n.Out, t.all(part.Output)))
			}
		}
	case *plan.Join:
		return m.join(n)
	case *plan.Group:
		return m.group(n)
	case *plan.Window:
		return m.window(n)
	}
	return out
}

func (m model) join(n *plan.Join) (out []tuple) {
	right, rules := m.run(n.Right), expr.Rules(0)
	if n.NullsEqual {
		rules = expr.NullLeast
	}
	on, used := n.On, make([]bool, len(right))
	for i, key := range n.LeftKeys {
		on = expr.And(on, expr.New(expr.OpEq, expr.Boolean, rules, key, n.RightKeys[i]))
	}
	for _, l := range m.run(n.Left) {
		mark := row.Boolean(false)
		for i, r := range right {
			switch pair := l.and(r); {
			case pair.passes(on):
				if mark, used[i] = row.Boolean(true), true; n.Kind <= plan.Full {
					out = append(out, pair)
				}
			case n.Kind == plan.Mark && !n.Exists && !mark.Boolean() && pair.eval(on).IsNull():
				mark = row.Value{}
			}
		}
		if n.Kind == plan.Mark {
			out = append(out, l.and(tuple{n.Mark: mark}))
		} else if mark.Boolean() == (n.Kind == plan.Semi) && n.Kind != plan.Inner && n.Kind != plan.Right {
			out = append(out, l)
		}
	}
	for i, r := range right {
		if !used[i] && (n.Kind == plan.Right || n.Kind == plan.Full) {
			out = append(out, r)
		}
	}
	return out
}

func partitionBy(rows []tuple, keys []*expr.Expr) map[string][]tuple {
	parts := map[string][]tuple{}
	for _, t := range rows {
		key := string(row.AppendKey(nil, t.all(keys)...))
		parts[key] = append(parts[key], t)
	}
	return parts
}

func (m model) group(n *plan.Group) (out []tuple) {
	var keys []*expr.Expr
	for _, k := range n.Keys {
		keys = append(keys, k.Expr)
	}
	groups := partitionBy(m.run(n.Input), keys)
	if len(keys)+len(groups) == 0 {
		groups[""] = nil
	}
	for _, rows := range groups {
		t := tuple{}
		for _, k := range n.Keys {
			t[k.Out] = rows[0].eval(k.Expr)
		}
		for _, a := range n.Aggregates {
			t[a.Out] = fold(a, rows)
		}
		if t.passes(n.Having) {
			out = append(out, t)
		}
	}
	return out
}

func fold(a plan.Aggregate, rows []tuple) row.Value {
	var values []row.Value
	for _, t := range rows {
		if args := append(t.all(a.Args), row.Int64(1)); t.passes(a.Filter) && !args[0].IsNull() {
			values = append(values, args[0])
		}
	}
	if slices.SortFunc(values, row.Compare); a.Distinct {
		values = slices.Compact(values)
	}
	var sum int64
	for _, v := range values {
		sum += v.Int64()
	}
	switch last := len(values) - 1; {
	case a.Func == plan.Count:
		return row.Int64(int64(len(values)))
	case last < 0:
		return row.Value{}
	case a.Func == plan.Min:
		return values[0]
	case a.Func == plan.Max:
		return values[last]
	case a.Func == plan.Avg:
		return row.Double(float64(sum) / float64(len(values)))
	case a.Func == plan.Median:
		return row.Double(float64(values[last/2].Int64()+values[(last+1)/2].Int64()) / 2)
	}
	return row.Int64(sum)
}

func (m model) window(n *plan.Window) (out []tuple) {
	for _, rows := range partitionBy(m.run(n.Input), n.Partition) {
		slices.SortFunc(rows, func(a, b tuple) int { return compareBy(n.Order, a, b) })
		for i, t := range rows {
			for _, c := range n.Calls {
				var frame []tuple
				for j, other := range rows {
					if inFrame(c.Frame, n.Order, rows, i, j) {
						frame = append(frame, other)
					}
				}
				t[c.Out] = fold(c.Aggregate, frame)
			}
		}
		out = append(out, rows...)
	}
	return out
}

// inFrame reports whether row j is in the frame of row i.
func inFrame(f plan.Frame, order []plan.SortKey, rows []tuple, i, j int) bool {
	sign := compareBy(order, rows[j], rows[i])
	distance := int64(j - i)
	switch f.Unit {
	case plan.Range:
		distance = rows[j].eval(order[0].Expr).Int64() - rows[i].eval(order[0].Expr).Int64()
		distance = max(distance, -distance) * int64(sign)
	case plan.Groups:
		between := slices.Clone(rows[min(i, j) : max(i, j)+1])
		groups := slices.CompactFunc(between, func(a, b tuple) bool { return compareBy(order, a, b) == 0 })
		distance = int64((len(groups) - 1) * sign)
	}
	offset := func(b plan.FrameBound) int64 {
		if f.Unit == plan.Range {
			b.At = b.At.Args[1]
		}
		if b.Preceding {
			return -b.At.Value.Int64()
		}
		return b.At.Value.Int64()
	}
	excluded := [...]bool{plan.ExcludeRow: i == j, plan.ExcludeGroup: sign == 0, plan.ExcludeTies: sign == 0 && i != j}
	return (f.Start.Unbounded || distance >= offset(f.Start)) && (f.End.Unbounded || distance <= offset(f.End)) && !excluded[f.Exclude]
}
