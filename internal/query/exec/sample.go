package exec

import (
	"context"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/miniyt/miniyt/internal/base/recent"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/keytable"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// Sizes are statistics that read no row: they know only how large the tables are.
type Sizes []scan.Table

// Rows implements [optimize.Statistics].
func (s Sizes) Rows(table int) float64 { return float64(s[table].EstimateRows()) }

// Passing implements [optimize.Statistics].
func (s Sizes) Passing(*plan.Scan) (rows float64, ok bool) { return 0, false }

// Distinct implements [optimize.Statistics].
func (s Sizes) Distinct(n *plan.Scan, _ *expr.Column) float64 { return s.Rows(n.Table) }

// Sampler is statistics that read a few thousand rows of a table for each answer. A read that
// fails only leaves them without one: the query will meet the error again if it matters.
type Sampler struct {
	Sizes
	ctx    context.Context
	params []row.Value
	known  *Distincts

	// Asked says that the plan depends on the sizes of the tables, and Tuned that it does on the parameters.
	Asked, Tuned bool
}

// NewSampler returns statistics for one plan, whose first run has these parameters.
func NewSampler(ctx context.Context, tables []scan.Table, params []row.Value, known *Distincts) *Sampler {
	return &Sampler{Sizes: tables, ctx: ctx, params: params, known: known}
}

// Distincts remembers from one plan to the next how many values columns have. The zero value is ready.
type Distincts struct {
	counts recent.Map[tableColumn, distinctCount]
}

type tableColumn struct{ table, name string }

// distinctCount holds while the table has about so many rows.
type distinctCount struct{ values, rows float64 }

// Rows implements [optimize.Statistics].
func (s *Sampler) Rows(table int) float64 {
	s.Asked = true
	return s.Sizes.Rows(table)
}

const (
	sampleRows   = 4096
	sampleSplits = 32
	// lazyReach is the rows that a sample is spread over, if the source can pass over those between.
	lazyReach = 64 * sampleRows
)

// sample is rows from the start of each split of a table. They come in pairs of neighbours.
type sample struct {
	row.Batch
	runs  []int // where each run of rows from one place ends
	reach int   // the rows that they were picked from
	whole bool  // those were all that the read had
}

// Passing implements [optimize.Statistics].
func (s *Sampler) Passing(n *plan.Scan) (rows float64, ok bool) {
	if n.Filter.Volatile() {
		return 0, false
	}
	layout := columnSet{}.with(n.Filter).among(n.Out)
	var taken *sample
	if n.Ranges != nil {
		if ranges, err := n.Ranges(n.Filter, s.params); err == nil && ranges != nil {
			taken = s.take(n, layout, ranges)
		}
	}
	if taken == nil || !taken.whole {
		taken = s.take(n, layout, nil)
		s.Tuned = s.Tuned || n.Filter.Contains(func(e *expr.Expr) bool { return e.Op == expr.OpParam })
	}
	if taken == nil {
		return 0, false
	}
	if taken.Len == 0 {
		return 0, true
	}
	selector := expr.CompileFilter(layout, n.Filter).Selector(expr.Env{Context: s.ctx, Params: s.params, RowBytes: row.BatchBytes})
	passed, err := selector.Select(&taken.Batch, taken.Len)
	total := s.Rows(n.Table)
	if taken.whole {
		total = float64(taken.reach)
	}
	return total * max(0.5, float64(len(passed))) / float64(taken.Len), err == nil
}

// Distinct implements [optimize.Statistics].
func (s *Sampler) Distinct(n *plan.Scan, column *expr.Column) float64 {
	const remembered, drift = 4096, 0.1
	key, rows := tableColumn{n.Label, n.Names[slices.Index(n.Out, column)]}, s.Rows(n.Table)
	count, known := s.known.counts.Get(key)
	if known && math.Abs(rows-count.rows) <= drift*rows {
		return min(count.values, rows)
	}
	taken := s.take(n, []*expr.Column{column}, nil)
	if taken == nil || taken.Len == 0 {
		return rows
	}
	count = distinctCount{taken.distinct(s.ctx, rows), rows}
	s.known.counts.Put(key, count, 1.0/remembered)
	return count.values
}

// distinct estimates the values of the only column, in a table of so many rows. It takes the least of
// three bounds, each of which is close for some columns: the range of integers, how often a row
// differs from its neighbour, and how seldom rows from different places agree.
func (s *sample) distinct(ctx context.Context, rows float64) float64 {
	v := &s.Cols[0]
	keys := keytable.New(ctx, []row.Kind{v.Kind})
	defer keys.Release()
	ids, err := keys.Finder(true).Find(s.Cols, s.Len)
	if err != nil || s.whole && s.Len == s.reach {
		return float64(keys.Len())
	}
	changes, agreeing, pairs, from := 0, 0, 0, 0
	seen := make([]int, keys.Len()) // in the runs before this one
	for _, to := range s.runs {
		for i := from; i < to; i++ {
			if !v.IsNull(i) {
				agreeing += seen[ids[i]]
			}
			if (i-from)%2 == 1 && ids[i] != ids[i-1] {
				changes++
			}
		}
		for _, id := range ids[from:to] {
			seen[id]++
		}
		pairs += from * (to - from)
		from = to
	}
	estimate := rows * float64(2*changes) / float64(s.Len)
	if agreeing > 0 {
		estimate = min(estimate, float64(pairs)/float64(agreeing))
	}
	if set := keytable.RangeOf(v); set != nil {
		estimate = min(estimate, float64(set.Span)+1)
	}
	return min(max(estimate, float64(keys.Len())), rows)
}

// take returns a sample of some columns in some key ranges, or nil if it cannot be read.
func (s *Sampler) take(n *plan.Scan, layout []*expr.Column, ranges []scan.Range) *sample {
	if ranges != nil && len(ranges) == 0 {
		return &sample{whole: true}
	}
	request := &scan.Request{Ranges: ranges, Splits: sampleSplits, Limit: sampleRows / sampleSplits}
	for _, c := range layout {
		request.Columns = append(request.Columns, storedColumn(n.Names[slices.Index(n.Out, c)], c.Type))
	}
	splits, err := s.Sizes[n.Table].Scan(s.ctx, request)
	if err != nil {
		return nil
	}
	defer func() { _ = closeAll(splits) }()
	p := &picker{sample: sample{whole: true}, layout: layout, random: rand.NewPCG(1, 1)}
	for _, split := range splits {
		reach := sampleRows
		if _, lazy := split.(scan.LazyStream); lazy {
			reach = lazyReach
		}
		stride := max(1, int(math.Min(float64(reach), s.Rows(n.Table)))/sampleRows)
		if p.pickFrom(split, reach/len(splits), stride) != nil {
			return nil
		}
	}
	return &p.sample
}

type picker struct {
	sample
	layout []*expr.Column
	random *rand.PCG // with a fixed seed, so that a query over the same data gets the same plan
	loader decimalLoader
	bytes  int64 // of the sample, which stops short if rows are wide
	rows   []uint32
	part   row.Batch
	bufs   []row.Vector
}

// pickFrom takes one in stride of the first rows of a split.
func (p *picker) pickFrom(split row.BatchStream, reach, stride int) error {
	for reach > 0 && p.bytes < row.BatchBytes {
		source, n, err := advance(split, min(reach, maxStep))
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if err := p.pick(p.loader.over(source, p.layout), n, stride); err != nil {
			return err
		}
		reach -= n
		p.bytes += p.part.Size()
	}
	p.whole = false
	return nil
}

func (p *picker) pick(source row.Lazy, n, stride int) (err error) {
	p.rows = p.rows[:0]
	for from := 0; from < n; from += 2 * stride {
		at := from + int(p.random.Uint64()%uint64(2*stride-1))
		for i := at; i < min(at+2, n); i++ {
			p.rows = append(p.rows, uint32(i))
		}
	}
	p.part.Len, p.part.Cols = len(p.rows), row.Sized(p.part.Cols, len(p.layout))
	p.bufs = row.Sized(p.bufs, len(p.layout))
	for c := range p.part.Cols {
		if p.part.Cols[c], err = source.Read(&p.bufs[c], c, p.rows); err != nil {
			return err
		}
	}
	p.AppendBatch(&p.part)
	p.runs = append(p.runs, p.Len)
	p.reach += n
	return nil
}
