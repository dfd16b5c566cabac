package exec

import (
	"errors"
	"slices"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// splitsPerWorker is more than one so that workers finish together though splits differ in cost.
const splitsPerWorker = 8

type scanStage struct {
	*plan.Scan
	layout   []*expr.Column
	columns  []row.Column
	decimals bool // some column is one
}

func compileScan(n *plan.Scan, need columnSet) *stage {
	s, read := &scanStage{Scan: n}, need.with(n.Filter)
	for i, c := range n.Out {
		if read[c] {
			s.layout = append(s.layout, c)
			s.columns = append(s.columns, row.Column{Name: n.Names[i], Kind: storedKind(c.Type)})
			s.decimals = s.decimals || c.Type.IsDecimal()
		}
	}
	label := func() string { return "Scan " + n.Label + " " + list(s.layout) }
	return filter(&stage{layout: s.layout, open: s.open, label: label}, n.Filter, need)
}

// scanRun is one read of a table.
type scanRun struct {
	*scanStage
	e       env
	request scan.Request
	input   *rowLimit
	own     rowLimit
	splits  []scanSplit
}

func (s *scanStage) open(e env) (_ []row.BatchStream, err error) {
	r := &scanRun{scanStage: s, e: e, request: scan.Request{Columns: s.columns, Splits: 1, Limit: e.limit}}
	r.own.limit, r.own.code = e.InputRowLimit, yterrors.CodeQueryInputRowCountLimitExceeded
	r.input = &r.own
	if e.lookup != nil {
		r.request.Ranges, r.input = e.lookup.ranges, e.lookup.input
	} else if s.Ranges != nil {
		if r.request.Ranges, err = s.Ranges(s.Filter, e.Params); err != nil {
			return nil, err
		}
	}
	if r.request.Ranges != nil && len(r.request.Ranges) == 0 {
		return nil, nil
	}
	if !s.Ordered && e.Workers > 1 && e.lookup == nil && (e.limit == 0 || e.filtered) {
		r.request.Splits = splitsPerWorker * e.Workers
	}
	if s.Filter != nil || e.cutoff != nil {
		r.request.Skip = r.skip
	}
	splits, err := e.Tables[s.Table].Scan(e.ctx, &r.request)
	if err != nil {
		return nil, err
	}
	r.splits = make([]scanSplit, len(splits))
	for i, split := range splits {
		r.splits[i] = scanSplit{src: split, scan: r}
		splits[i] = &r.splits[i]
	}
	if e.lookup == nil {
		e.own(r)
	} else {
		e.lookup.current = r
	}
	return splits, nil
}

func (r *scanRun) Close() (err error) {
	for i := range r.splits {
		err = errors.Join(err, r.splits[i].Close())
	}
	return err
}

type scanSplit struct {
	src    row.BatchStream
	scan   *scanRun
	view   row.Batch
	loader decimalLoader
}

func (s *scanSplit) Next() (*row.Batch, error) {
	if err := s.scan.e.interrupted(); err != nil {
		return nil, err
	}
	b, err := s.scan.input.next(s.src, &s.view, s.scan.e.Truncate)
	if err != nil || !s.scan.decimals {
		return b, err
	}
	return s.loader.load(b, s.scan.layout)
}

func (s *scanSplit) Close() error {
	src := s.src
	s.src = nil
	if src == nil {
		return nil
	}
	return src.Close()
}

func (r *scanRun) skip(block []scan.Stats) bool {
	if c := r.e.cutoff; c != nil {
		if i := slices.Index(r.layout, c.column); i >= 0 && c.excludes(block[i]) {
			return true
		}
	}
	return r.Filter != nil && !r.mayHold(r.Filter, block)
}

// mayHold reports whether a condition might be true of some row of a block.
func (r *scanRun) mayHold(e *expr.Expr, block []scan.Stats) bool {
	stats := func(c *expr.Expr) scan.Stats {
		if i := slices.Index(r.layout, c); i >= 0 {
			return block[i]
		}
		return scan.Stats{}
	}
	switch e.Op {
	case expr.OpAnd:
		return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !r.mayHold(arg, block) })
	case expr.OpOr:
		return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return r.mayHold(arg, block) })
	case expr.OpIsNull:
		return !stats(e.Args[0]).NoNulls
	case expr.OpNot:
		return e.Args[0].Op != expr.OpIsNull || !stats(e.Args[0].Args[0]).AllNulls
	case expr.OpIn:
		first := stats(e.Args[0])
		for i := e.Index; i < len(e.Args); i += e.Index {
			if r.mayCompare(expr.Bound{Column: e.Args[0], Op: expr.OpEq, Rules: e.Rules, Value: e.Args[i]}, first) {
				return true
			}
		}
		return false
	}
	b, ok := e.AsBound()
	return !ok || r.mayCompare(b, stats(b.Column))
}

func (r *scanRun) mayCompare(b expr.Bound, s scan.Stats) bool {
	v, err := expr.EvalCheap(b.Value, r.e.Params)
	nullLeast := b.Rules&expr.NullLeast != 0
	switch {
	case err != nil || b.Rules&expr.NaNFails != 0 && b.Column.Type == expr.Double:
		return true // the rows may raise an error
	case v.IsNull():
		return nullLeast
	case nullLeast && !s.NoNulls && b.Op.Holds(-1):
		return true
	case s.AllNulls:
		return false
	}
	lowest, highest := -1, 1
	if bound := statAs(s.Min, b.Column); !bound.IsNull() {
		lowest = row.Compare(bound, v)
	}
	if bound := statAs(s.Max, b.Column); !bound.IsNull() {
		highest = row.Compare(bound, v)
	}
	for order := lowest; order <= highest; order++ {
		if b.Op.Holds(order) {
			return true
		}
	}
	return false
}

// statAs returns a bound of a block in the kind that the column is read as, or null if it cannot.
func statAs(bound row.Value, c *expr.Column) row.Value {
	switch kind := c.Type.Kind(); {
	case bound.Kind() == kind || kind == row.KindAny:
		return bound
	case bound.Kind() == row.KindUint64 && kind == row.KindInt64:
		return row.Int64(bound.Int64())
	case bound.Kind() == row.KindString && c.Type.IsDecimal():
		return row.Int64(decimal.LoadNarrow(bound.Bytes()))
	}
	return row.Value{}
}
