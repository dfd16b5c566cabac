package exec

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// planner makes random plans whose results are fixed but for their order.
type planner struct {
	*rand.Rand
	tables []*memTable
}

func oneOf[T any](p *planner, choices ...T) T { return choices[p.IntN(len(choices))] }

func integer(n int) *expr.Expr { return expr.Const(expr.Int64, row.Int64(int64(n))) }

func (p *planner) value(t expr.Type) row.Value {
	switch n := p.IntN(7); {
	case n == 0:
		return row.Value{}
	case t == expr.Any:
		return p.value(oneOf(p, expr.Int64, expr.String))
	case t == expr.String:
		return row.String(strconv.Itoa(n % 3))
	case t == expr.Double:
		return row.Double(float64(n-3) / 2)
	case t == expr.Boolean:
		return row.Boolean(n%2 == 0)
	default:
		return row.Int64(int64(n - 3))
	}
}

func (p *planner) table() *memTable {
	t := &memTable{
		names:     []string{"i", "j", "s", "d", "b", "y"},
		types:     []expr.Type{expr.Int64, expr.Int64, expr.String, expr.Double, expr.Boolean, expr.Any},
		blockRows: oneOf(p, 1, 3, 20),
	}
	for range oneOf(p, 0, 2, 5, 9, 14) {
		var values []row.Value
		for _, typ := range t.types {
			values = append(values, p.value(typ))
		}
		t.rows = append(t.rows, values)
	}
	return t
}

func (p *planner) anyType() expr.Type { return oneOf(p, p.tables[0].types...) }

func (p *planner) expr(n plan.Node, t expr.Type) *expr.Expr {
	columns := slices.DeleteFunc(slices.Clone(n.Columns()), func(c *expr.Column) bool { return c.Type != t })
	switch choice := p.IntN(12); {
	case len(columns) == 0 || choice == 0:
		return expr.Const(t, p.value(t))
	case choice == 1 && t == expr.Int64:
		return expr.New(expr.OpAdd, t, 0, oneOf(p, columns...), oneOf(p, columns...))
	case choice == 2:
		return expr.New(expr.OpCoalesce, t, 0, oneOf(p, columns...), expr.Const(t, p.value(t)))
	}
	return oneOf(p, columns...)
}

func (p *planner) condition(n plan.Node) *expr.Expr {
	t, rules := p.anyType(), oneOf(p, 0, 0, expr.NullLeast)
	switch p.IntN(10) {
	case 0:
		return expr.New(oneOf(p, expr.OpAnd, expr.OpOr), expr.Boolean, 0, p.condition(n), p.condition(n))
	case 1:
		return expr.New(expr.OpNot, expr.Boolean, 0, oneOf(p, p.condition(n), p.expr(n, expr.Boolean)))
	case 2:
		return expr.New(expr.OpIsNull, expr.Boolean, 0, p.expr(n, t))
	case 3:
		return expr.In(rules, []*expr.Expr{p.expr(n, t)}, [][]*expr.Expr{{expr.Const(t, p.value(t))}, {expr.Const(t, p.value(t))}})
	case 4:
		return p.expr(n, expr.Boolean)
	case 5, 6:
		return expr.New(expr.OpEq, expr.Boolean, rules, p.expr(n, t), p.expr(n, t))
	}
	return expr.New(expr.OpEq+expr.Op(p.IntN(6)), expr.Boolean, rules, p.expr(n, t), oneOf(p, p.expr(n, t), expr.Const(t, p.value(t))))
}

func (p *planner) sometimes(e *expr.Expr) *expr.Expr { return oneOf(p, e, nil, nil) }

func (p *planner) bindings(n plan.Node, count int) (bindings []plan.Binding) {
	for range count {
		e := p.expr(n, p.anyType())
		bindings = append(bindings, plan.Binding{Out: expr.NewColumn("x", e.Type), Expr: e})
	}
	return bindings
}

func (p *planner) aggregate(n plan.Node) plan.Aggregate {
	a := plan.Aggregate{
		Func: oneOf(p, plan.Count, plan.Sum, plan.Avg, plan.Min, plan.Max, plan.Median), Out: expr.NewColumn("a", expr.Int64),
		Args: []*expr.Expr{p.expr(n, expr.Int64)}, Distinct: p.IntN(4) == 0, Filter: p.sometimes(p.condition(n)),
	}
	switch a.Func {
	case plan.Count:
		if !a.Distinct && p.IntN(2) == 0 {
			a.Args = nil
		}
	case plan.Min, plan.Max:
		a.Out.Type = p.anyType()
		a.Args[0] = p.expr(n, a.Out.Type)
	case plan.Avg, plan.Median:
		a.Out.Type = expr.Double
	}
	return a
}

// totalOrder returns keys under which only identical rows tie.
func (p *planner) totalOrder(n plan.Node) (keys []plan.SortKey) {
	columns := n.Columns()
	for _, i := range p.Perm(len(columns)) {
		keys = append(keys, plan.SortKey{Expr: columns[i], Descending: p.IntN(2) == 0, NullsLast: p.IntN(2) == 0})
	}
	return keys
}

func (p *planner) node(depth int) plan.Node {
	if depth == 0 {
		table := p.IntN(len(p.tables))
		return p.tables[table].scan(table)
	}
	in := p.node(depth - 1)
	switch p.IntN(11) {
	case 0, 1:
		return &plan.Filter{Input: in, Where: p.condition(in)}
	case 2:
		return &plan.Project{Input: in, Add: p.bindings(in, 2)}
	case 3:
		return &plan.Limit{Input: &plan.Sort{Input: in, Keys: p.totalOrder(in)}, Offset: integer(p.IntN(3)), Count: integer(p.IntN(9))}
	case 4, 5:
		g := &plan.Group{Input: in, Keys: p.bindings(in, p.IntN(3))}
		for range 1 + p.IntN(3) {
			g.Aggregates = append(g.Aggregates, p.aggregate(in))
		}
		g.Having = p.sometimes(p.condition(g))
		return g
	case 6:
		return p.union(in, p.node(0))
	case 7:
		return p.window(in)
	}
	return p.join(in, p.node(p.IntN(min(depth, 2))))
}

func (p *planner) union(inputs ...plan.Node) plan.Node {
	u := &plan.UnionAll{Out: p.tables[0].scan(0).Out}
	for _, in := range inputs {
		project, output := &plan.Project{Input: in}, p.tables[0].scan(0).Out
		for _, c := range output {
			project.Add = append(project.Add, plan.Binding{Out: c, Expr: p.expr(in, c.Type)})
		}
		u.Parts = append(u.Parts, plan.Query{Root: project, Output: output})
	}
	return u
}

func (p *planner) window(in plan.Node) plan.Node {
	w := &plan.Window{Input: in, Order: p.totalOrder(in)}
	if p.IntN(2) == 0 {
		w.Partition = []*expr.Expr{p.expr(in, p.anyType())}
	}
	frame := plan.Frame{Unit: oneOf(p, plan.Rows, plan.Range, plan.Groups), Exclude: plan.Exclusion(max(0, p.IntN(6)-2))}
	if frame.Unit != plan.Rows {
		w.Order, w.Order[0].Expr = w.Order[:1], expr.New(expr.OpCoalesce, expr.Int64, 0, p.expr(in, expr.Int64), integer(9))
	}
	for _, bound := range []*plan.FrameBound{&frame.Start, &frame.End} {
		*bound = plan.FrameBound{Unbounded: p.IntN(3) == 0, Preceding: p.IntN(2) == 0, At: integer(p.IntN(3))}
		if frame.Unit == plan.Range {
			op := expr.OpAdd
			if bound.Preceding != w.Order[0].Descending {
				op = expr.OpSub
			}
			bound.Key, bound.At = w.Order[0].Expr, expr.New(op, expr.Int64, 0, w.Order[0].Expr, bound.At)
		}
	}
	w.Calls = []plan.WindowCall{{Aggregate: p.aggregate(in), Frame: frame}}
	return w
}

func (p *planner) join(left, right plan.Node) plan.Node {
	j := &plan.Join{Left: left, Right: right, NullsEqual: p.IntN(6) == 0, Exists: p.IntN(2) == 0}
	kind, on, keys := oneOf(p, plan.Inner, plan.JoinKind(p.IntN(int(plan.Single)))), p.sometimes(p.condition(j)), oneOf(p, 0, 1, 1, 1, 2)
	if j.Kind, j.On, j.Mark = kind, on, expr.NewColumn("mark", expr.Boolean); kind == plan.Mark && !j.Exists {
		j.On, j.NullsEqual, keys = nil, false, 1
	}
	for range keys {
		t := p.anyType()
		j.LeftKeys, j.RightKeys = append(j.LeftKeys, p.expr(left, t)), append(j.RightKeys, p.expr(right, t))
	}
	if kind == plan.Mark && p.IntN(2) == 0 {
		return &plan.Filter{Input: j, Where: oneOf(p, j.Mark, expr.New(expr.OpNot, expr.Boolean, 0, j.Mark))}
	}
	return j
}

func sameRows(got, want [][]row.Value) bool {
	slices.SortFunc(got, compareValues)
	slices.SortFunc(want, compareValues)
	return slices.EqualFunc(got, want, func(a, b []row.Value) bool { return compareValues(a, b) == 0 })
}

// TestRandomPlans checks MINIYT_PLANS plans, or a quick number, against the model.
func TestRandomPlans(t *testing.T) {
	count, err := strconv.Atoi(os.Getenv("MINIYT_PLANS"))
	if err != nil {
		count = 700
	}
	for seed := range count {
		p := &planner{Rand: rand.New(rand.NewPCG(uint64(seed), 7))}
		p.tables = []*memTable{p.table(), p.table(), p.table()}
		q := plan.Query{Root: p.node(1 + p.IntN(3))}
		q.Output = slices.DeleteFunc(slices.Clone(q.Root.Columns()), func(*expr.Column) bool { return p.IntN(3) == 0 })
		var want [][]row.Value
		for _, r := range (model{p.tables}).run(q.Root) {
			want = append(want, r.all(q.Output))
		}
		o := Options{Tables: []scan.Table{p.tables[0], p.tables[1], p.tables[2]}, Budget: budget.New(1 << 30)}
		prepared, err := Prepare(q, NewSampler(t.Context(), o.Tables, nil, new(Distincts)))
		if err != nil {
			t.Fatalf("seed %d: %+v", seed, err)
		}
		for _, o.Workers = range []int{1, 3} {
			if got, err := runPrepared(t.Context(), t, prepared, o); err != nil || !sameRows(got, want) {
				t.Fatalf("seed %d, %d workers: %+v\n%s got %v\nwant %v", seed, o.Workers, err, prepared.Explain(), got, want)
			}
		}
	}
}
