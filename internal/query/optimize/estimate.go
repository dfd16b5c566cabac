package optimize

import (
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// Statistics tells the optimiser about tables. Its answers are estimates, and may cost a sample, so
// they are asked for only when a choice depends on them.
type Statistics interface {
	// Rows returns the size of a table.
	Rows(table int) float64
	// Passing returns how many rows pass the filter of a scan, if it can tell.
	Passing(s *plan.Scan) (rows float64, ok bool)
	// Distinct returns how many values a column has in the whole table.
	Distinct(s *plan.Scan, column *expr.Column) float64
}

// rows guesses how many rows an optimised node gives.
func (o *optimizer) rows(n plan.Node) float64 {
	rows, known := o.estimates[n]
	if !known {
		rows = max(1, o.estimate(n))
		o.estimates[n] = rows
	}
	return rows
}

func (o *optimizer) estimate(n plan.Node) float64 {
	switch n := n.(type) {
	case *plan.Scan:
		if n.Filter != nil {
			if rows, ok := o.statistics.Passing(n); ok {
				return rows
			}
		}
		return o.statistics.Rows(n.Table) * selectivity(n.Filter)
	case *plan.Reuse:
		return o.rows(n.Of.Root)
	case *plan.Values:
		return float64(len(n.Rows))
	case *plan.Series:
		return o.rows(n.Input) * float64(max(1, n.Count.Value.Int64()))
	case *plan.Previous:
		return 1
	case *plan.Filter:
		return o.rows(n.Input) * selectivity(n.Where)
	case *plan.Limit:
		if n.Count != nil && n.Count.Op == expr.OpConst && !n.Count.Value.IsNull() {
			return min(o.rows(n.Input), float64(n.Count.Value.Int64()))
		}
	case *plan.Group:
		if n.Unique {
			return o.rows(n.Input)
		}
		return o.combinations(keyExprs(n), n.Input)
	case *plan.Join:
		return o.joinRows(n)
	}
	if len(n.Inputs()) == 0 {
		return unknownRows
	}
	total := 0.0
	for _, input := range n.Inputs() {
		total += o.rows(*input)
	}
	return total
}

const unknownRows = 1000

// selectivity is a rule of thumb, for the conditions that no sample can test.
func selectivity(condition *expr.Expr) float64 {
	share := 1.0
	for _, c := range condition.Conjuncts() {
		switch c.Op {
		case expr.OpEq, expr.OpIn, expr.OpIsNull:
			share *= 0.25
		case expr.OpNe, expr.OpNot:
			share *= 0.9
		default:
			share *= 0.4
		}
	}
	return share
}

func (o *optimizer) joinRows(n *plan.Join) float64 {
	left, right := o.rows(n.Left), o.rows(n.Right)
	switch n.Kind {
	case plan.Mark, plan.Single:
		return left
	case plan.RightMark:
		return right
	case plan.Anti:
		return left / 2
	case plan.RightAnti:
		return right / 2
	}
	var keys []keyPair
	for i, key := range n.LeftKeys {
		a, b := o.distinct(key, n.Left), o.distinct(n.RightKeys[i], n.Right)
		keys = append(keys, keyPair{domain: min(a, b), left: min(a, left), right: min(b, right)})
	}
	inner := left * right * selectivity(n.On) / spread(keys, o.widest(n.Left), o.widest(n.Right))
	switch n.Kind {
	case plan.Semi, plan.Left:
		return bounded(inner, left, n.Kind == plan.Left)
	case plan.RightSemi, plan.Right:
		return bounded(inner, right, n.Kind == plan.Right)
	case plan.Full:
		return max(inner, left, right)
	}
	return inner
}

func bounded(rows, bound float64, atLeast bool) float64 {
	if atLeast {
		return max(rows, bound)
	}
	return min(rows, bound)
}

// keyPair counts the values of one key of a join.
type keyPair struct {
	// domain is the least number that any of the equal columns has before filters. The others mostly
	// hold foreign keys to that column, or are the table that it refers to.
	domain      float64
	left, right float64 // in each input
}

// spread returns one in how many pairs of rows have equal keys. The inputs come from tables of at most these sizes.
func spread(keys []keyPair, leftTable, rightTable float64) float64 {
	product, greatest := 1.0, 1.0
	for _, k := range keys {
		values := max(k.domain, k.left, k.right, 1)
		product *= values
		greatest = max(greatest, values)
	}
	// The parts of a compound key are seldom independent: together they are the key of one of the tables.
	return min(product, max(greatest, math.Sqrt(leftTable*rightTable)))
}

// widest returns the size of the largest table that n reads.
func (o *optimizer) widest(n plan.Node) float64 {
	switch n := n.(type) {
	case *plan.Scan:
		return o.statistics.Rows(n.Table)
	case *plan.Filter, *plan.Project, *plan.Join:
		widest := 1.0
		for _, input := range n.Inputs() {
			widest = max(widest, o.widest(*input))
		}
		return widest
	}
	return o.rows(n)
}

// combinations guesses how many distinct tuples some expressions take over the rows of n.
func (o *optimizer) combinations(exprs []*expr.Expr, n plan.Node) float64 {
	if len(exprs) == 0 {
		return 1
	}
	// The columns of one table have no more combinations than it has rows.
	var scans []*plan.Scan
	byScan := map[*plan.Scan]float64{}
	for _, e := range exprs {
		s := o.origins[e]
		if byScan[s] == 0 {
			scans = append(scans, s)
			byScan[s] = 1
		}
		byScan[s] *= o.distinct(e, n)
	}
	product := 1.0
	for _, s := range scans {
		if s != nil {
			byScan[s] = min(byScan[s], o.rows(s))
		}
		product *= byScan[s]
	}
	return min(product, o.rows(n))
}

// distinct guesses how many values an expression over n takes. It heeds only the filters that name its values.
func (o *optimizer) distinct(e *expr.Expr, n plan.Node) float64 {
	if count := o.tracedDistinct(e); !math.IsInf(count, 1) {
		return count
	}
	return o.rows(n)
}

// tracedDistinct is infinite for an expression that does not come from the columns of tables.
func (o *optimizer) tracedDistinct(e *expr.Expr) float64 {
	if count, known := o.distincts[e]; known {
		return count
	}
	count, sources := 1.0, o.sources[e]
	switch s := o.origins[e]; {
	case s != nil:
		count = max(1, min(o.statistics.Distinct(s, e), namedValues(e, s.Filter)))
	case e.Type == expr.Boolean:
		count, sources = 2, nil
	case e.Op != expr.OpColumn:
		sources = e.Args
	case sources == nil:
		count = math.Inf(1)
	}
	o.distincts[e] = count // a column of a recursive query comes from itself
	for _, source := range sources {
		count = max(count, o.tracedDistinct(source))
	}
	o.distincts[e] = count
	return count
}

// namedValues returns how many values a filter allows a column by listing them.
func namedValues(column *expr.Column, filter *expr.Expr) float64 {
	count := math.Inf(1)
	for _, c := range filter.Conjuncts() {
		b, isBound := c.AsBound()
		switch {
		case isBound && b.Op == expr.OpEq && b.Column == column:
			return 1
		case c.Op == expr.OpIn && c.Index == 1 && c.Args[0] == column:
			count = min(count, float64(len(c.Args)-1))
		case c.Op == expr.OpOr:
			sum := 0.0
			for _, branch := range c.Args {
				sum += namedValues(column, branch)
			}
			count = min(count, sum)
		}
	}
	return count
}

// trace records where the columns that n makes come from.
func (o *optimizer) trace(n plan.Node) {
	derive := func(out *expr.Column, source *expr.Expr) {
		if out != source && !slices.Contains(o.sources[out], source) {
			o.sources[out] = append(o.sources[out], source)
		}
	}
	switch n := n.(type) {
	case *plan.Scan:
		for _, c := range n.Out {
			o.origins[c] = n
		}
	case *plan.Project:
		for _, b := range n.Add {
			derive(b.Out, b.Expr)
		}
	case *plan.Group:
		for _, k := range n.Keys {
			derive(k.Out, k.Expr)
		}
	case *plan.Reuse:
		for i, out := range n.Out {
			derive(out, n.Of.Output[i])
		}
	case *plan.UnionAll:
		for _, part := range n.Parts {
			for i, out := range n.Out {
				derive(out, part.Output[i])
			}
		}
	}
}
