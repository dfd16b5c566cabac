package exec

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/spill"
)

// call is an aggregate with the positions of its inputs in a batch.
type call struct {
	*plan.Aggregate
	args   []int
	filter int // -1 if there is none
}

func newCall(a *plan.Aggregate, exprs *[]*expr.Expr) call {
	c := call{Aggregate: a, filter: -1}
	for _, arg := range aggregate.Args(a) {
		c.args = append(c.args, place(exprs, arg))
	}
	if a.Filter != nil {
		c.filter = place(exprs, a.Filter)
	}
	return c
}

// inputs returns views, in buf, of the call's arguments, and its filter or nil.
func (c *call) inputs(buf []row.Vector, b *row.Batch) (args []row.Vector, filter *row.Vector) {
	args = buf[:0]
	for _, position := range c.args {
		args = append(args, b.Cols[position])
	}
	if c.filter >= 0 {
		filter = &b.Cols[c.filter]
	}
	return args, filter
}

func listCalls(calls []call) string {
	terms := make([]string, len(calls))
	for i, c := range calls {
		terms[i] = c.Func.String() + "(" + expr.Join(c.Args, ", ") + ")"
		if c.Filter != nil {
			terms[i] += " filter " + c.Filter.String()
		}
	}
	return "[" + strings.Join(terms, ", ") + "]"
}

// groupStage groups its input, whose first columns are the keys.
//
// Each worker fills a table of its own. Small tables are then merged into one. Large ones, and any
// that the budget refuses on the way, are saved as rows of keys and states into partitions, and
// each partition is then grouped in the same way.
type groupStage struct {
	in         *stage
	keyKinds   []row.Kind
	calls      []call
	savedKinds []row.Kind // the keys, then the state of each call
	states     []int      // where the state of each call starts, and the last ends
}

// compileGroup takes a group as the optimiser leaves it: without Having, Totals or Distinct.
func compileGroup(n *plan.Group, need columnSet) *stage {
	var layout, exprs []*expr.Expr
	for _, k := range n.Keys {
		layout, exprs = append(layout, k.Out), append(exprs, convert(k.Expr, k.Out.Type))
	}
	keys, ordered := slices.Clone(exprs), false
	g := &groupStage{keyKinds: kindsOf(keys), savedKinds: kindsOf(keys), states: []int{len(keys)}}
	for i := range n.Aggregates {
		if a := &n.Aggregates[i]; need[a.Out] {
			layout, g.calls = append(layout, a.Out), append(g.calls, newCall(a, &exprs))
			g.savedKinds = append(g.savedKinds, aggregate.New(a).StateKinds()...)
			g.states, ordered = append(g.states, len(g.savedKinds)), ordered || needsOrder(n, a.Func)
		}
	}
	g.in = compileAs(n.Input, exprs)
	if ordered {
		g.in = serial(g.in)
	}
	label := func() string { return "Group by " + list(keys) + " " + listCalls(g.calls) }
	return &stage{layout: layout, open: g.open, inputs: []*stage{g.in}, label: label}
}

// needsOrder reports whether an aggregate must see its rows in order. One that minds only how ties
// fall does so if the query has sorted them.
func needsOrder(n *plan.Group, f plan.Func) bool {
	_, sorted := n.Input.(*plan.Sort)
	return aggregate.Ordered(f) || sorted && f.HasTies()
}

func (g *groupStage) open(e env) ([]row.BatchStream, error) {
	e = e.plain()
	splits, err := g.in.open(e)
	if err != nil {
		return nil, err
	}
	return g.group(e, splits, 0)
}

// maxSpillDepth bounds how often data is partitioned anew. Each time divides it by spill.Fanout,
// so what is still too large then is a single key.
const maxSpillDepth = 5

// grouping is one pass: over the input at depth 0, and below that over a partition of saved groups.
type grouping struct {
	*groupStage
	e       env
	depth   int
	parts   *spill.Partitions
	refused atomic.Bool // some table was saved for want of memory
}

func (g *groupStage) group(e env, splits []row.BatchStream, depth int) ([]row.BatchStream, error) {
	p := &grouping{groupStage: g, e: e, depth: depth}
	p.parts = e.space().Account("Grouping").Partitions(g.savedKinds, len(g.keyKinds), maphash.MakeSeed())
	e.own(p.parts)
	tables := make([]*groupTable, max(1, min(e.Workers, len(splits))))
	for i := range tables {
		tables[i] = p.newTable()
	}
	err := e.drain(splits, func(worker int, b *row.Batch) error { return tables[worker].add(b, depth > 0) })
	if err != nil {
		return nil, err
	}
	slices.SortFunc(tables, func(a, b *groupTable) int { return b.keys.Len() - a.keys.Len() })
	if !p.refused.Load() && worthMerging(tables) {
		for _, other := range tables[1:] {
			if err := other.save(func(b *row.Batch) error { return tables[0].add(b, true) }); err != nil {
				return nil, err
			}
		}
		if !p.refused.Load() {
			return tables[0].results(), nil
		}
	}
	if err := parallel.Each(e.Workers, len(tables), func(_, i int) error { return tables[i].partition() }); err != nil {
		return nil, err
	}
	return p.groupPartitions(), nil
}

// worthMerging reports whether one goroutine should merge the tables into the first and largest,
// rather than all partition them, which takes about twice the work.
func worthMerging(tables []*groupTable) bool {
	const trivial, huge = 32 << 10, 2 << 20
	others := 0
	for _, t := range tables[1:] {
		others += t.keys.Len()
	}
	return others <= trivial || others <= min(huge, tables[0].keys.Len())
}

func (p *grouping) groupPartitions() []row.BatchStream {
	splits := make([]row.BatchStream, spill.Fanout)
	for i := range splits {
		splits[i] = lazily(func() ([]row.BatchStream, error) { return p.group(p.e, single(p.parts.Read(i)), p.depth+1) })
	}
	if p.refused.Load() {
		splits = single(concat(splits)) // memory is short: one partition at a time
	}
	return holding(splits, p.parts)
}
