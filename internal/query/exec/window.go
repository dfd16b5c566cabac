package exec

import (
	"errors"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/window"
)

// windowStage sorts its input by partition and order, into splits of whole partitions, and computes over
// those. Its input starts with the columns that pass through.
type windowStage struct {
	node             *plan.Window
	exprs            []*expr.Expr // the columns of the input
	passing          int
	partition, order []int
	calls            []call
	windowCalls      []*plan.WindowCall // one for each of calls
	bounds           map[*expr.Expr]int // the positions of the expressions of frames
}

func compileWindow(n *plan.Window, need columnSet) *stage {
	layout := need.among(n.Input.Columns())
	w := &windowStage{node: n, exprs: slices.Clone(layout), passing: len(layout), bounds: map[*expr.Expr]int{}}
	for i := range n.Calls {
		if c := &n.Calls[i]; need[c.Out] {
			layout = append(layout, c.Out)
			w.addCall(c)
		}
	}
	var keys []plan.SortKey
	for _, e := range n.Partition {
		keys = append(keys, plan.SortKey{Expr: e})
		w.partition = append(w.partition, place(&w.exprs, e))
	}
	for _, k := range n.Order {
		keys = append(keys, k)
		w.order = append(w.order, place(&w.exprs, k.Expr))
	}
	var in *stage
	if len(keys) == 0 {
		in = compileAs(n.Input, w.exprs)
	} else {
		sort := newSort(n.Input, w.exprs, keys)
		sort.together = len(n.Partition)
		in = &stage{layout: w.exprs, open: sort.open, costly: true, inputs: []*stage{sort.in}}
	}
	if len(n.Partition) == 0 {
		in = serial(in) // as one split
	}
	open := func(e env) ([]row.BatchStream, error) {
		splits, err := in.open(e.plain())
		for i, rows := range splits {
			r := &windowReader{windowStage: w, e: e, in: &row.Narrower{BatchStream: rows}}
			r.giving, r.filling = r.newPartitions(), r.newPartitions()
			e.own(r)
			splits[i] = r
		}
		return splits, err
	}
	label := func() string {
		return "Window " + listCalls(w.calls) + " partition by " + list(n.Partition) + " order by " + listKeys(n.Order)
	}
	return &stage{layout: layout, open: open, costly: true, inputs: []*stage{in}, label: label}
}

func (w *windowStage) addCall(c *plan.WindowCall) {
	w.calls = append(w.calls, newCall(&c.Aggregate, &w.exprs))
	w.windowCalls = append(w.windowCalls, c)
	for _, e := range []*expr.Expr{c.Frame.Start.At, c.Frame.Start.Key, c.Frame.End.At, c.Frame.End.Key} {
		if e != nil {
			w.bounds[e] = place(&w.exprs, e)
		}
	}
}

// partitions is rows that end where a partition does: one long partition, or a batch of short ones.
type partitions struct {
	store   *window.Store
	columns []*window.Column
	starts  []int
	rows    int
}

func (p *partitions) add(b *row.Batch, from, to int) {
	if from == to {
		return
	}
	for c, column := range p.columns {
		column.Append(new(b.Cols[c].Slice(from, to)))
	}
	p.rows += to - from
}

type windowReader struct {
	*windowStage
	e     env
	in    row.BatchStream
	ended bool

	filling *partitions // the partition that may go on
	lastKey []row.Value // of that partition; nil before the first row

	giving *partitions
	cursor *window.Cursor
	given  int
	out    row.Batch
}

func (r *windowReader) newPartitions() *partitions {
	p := &partitions{store: window.NewStore(r.e.space()), starts: []int{0}}
	for _, kind := range kindsOf(r.exprs) {
		p.columns = append(p.columns, p.store.Column(kind))
	}
	return p
}

func (r *windowReader) Next() (_ *row.Batch, err error) {
	for r.given == r.giving.rows {
		if r.ended {
			return nil, io.EOF
		}
		if err := r.read(); err != nil {
			return nil, err
		}
	}
	r.out.Cols = row.Sized(r.out.Cols, r.passing+len(r.calls))
	most := min(row.BatchRows, r.giving.rows-r.given)
	for c := range r.passing {
		r.out.Cols[c] = r.giving.columns[c].Slice(r.given, r.given+most)
		most = r.out.Cols[c].Len()
	}
	results := r.out.Cols[r.passing:]
	for i, c := range r.calls {
		results[i].Reset(c.Out.Type.Kind())
	}
	if r.out.Len, err = r.cursor.Next(r.e.ctx, results, most); err != nil {
		return nil, err
	}
	for c := range r.passing {
		r.out.Cols[c] = r.out.Cols[c].Slice(0, r.out.Len)
	}
	r.given += r.out.Len
	return &r.out, nil
}

// read takes in a batch. If partitions end in it, they are the next to be given.
func (r *windowReader) read() error {
	b, err := r.in.Next()
	if err == io.EOF {
		r.ended = true
		r.filling.starts = append(r.filling.starts, r.filling.rows)
		return r.give()
	} else if err != nil {
		return err
	}
	if err := r.e.space().CheckRow(widestRow(b)); err != nil && r.filling.rows > 1 {
		return err
	}
	last := 0
	for i := 0; i < b.Len && len(r.partition) > 0; i++ {
		if r.startsPartition(b, i) {
			last = i
			r.filling.starts = append(r.filling.starts, r.filling.rows+i)
		}
	}
	if len(r.filling.starts) > 1 {
		r.filling.add(b, 0, last)
		if err := r.give(); err != nil {
			return err
		}
	}
	r.filling.add(b, last, b.Len)
	if err := r.filling.store.Err(); err != nil {
		return err
	}
	return r.e.interrupted()
}

// startsPartition reports whether row i, which is not the very first, differs in its key from the one before.
func (r *windowReader) startsPartition(b *row.Batch, i int) (differs bool) {
	first := r.lastKey == nil
	if first {
		r.lastKey = make([]row.Value, len(r.partition))
	}
	for k, c := range r.partition {
		if v := b.Cols[c].Value(i); differs || row.Compare(v, r.lastKey[k]) != 0 {
			r.lastKey[k] = v
			differs = true
		}
	}
	return differs && !first
}

// give starts on the partitions that have been filled, in the place of those that have been given.
func (r *windowReader) give() error {
	err := r.giving.store.Close()
	p := r.filling
	r.giving, r.filling = p, r.newPartitions()
	rows := window.Rows{Store: p.store, Partitions: p.starts, Order: p.pick(r.order)}
	rows.Descending = len(r.order) > 0 && r.node.Order[0].Descending
	column := func(e *expr.Expr) *window.Column {
		if e == nil {
			return nil
		}
		return p.columns[r.bounds[e]]
	}
	calls := make([]window.Call, len(r.calls))
	for i, c := range r.windowCalls {
		calls[i] = window.Call{WindowCall: c, Args: p.pick(r.calls[i].args)}
		calls[i].Start = window.Bound{At: column(c.Frame.Start.At), Key: column(c.Frame.Start.Key)}
		calls[i].End = window.Bound{At: column(c.Frame.End.At), Key: column(c.Frame.End.Key)}
		if filter := r.calls[i].filter; filter >= 0 {
			calls[i].Filter = p.columns[filter]
		}
	}
	r.cursor, r.given = window.NewCursor(rows, calls), 0
	if err != nil {
		return err
	}
	return p.store.Err()
}

func (p *partitions) pick(positions []int) []*window.Column {
	columns := make([]*window.Column, len(positions))
	for i, at := range positions {
		columns[i] = p.columns[at]
	}
	return columns
}

func (r *windowReader) Close() error {
	if r.in == nil {
		return nil
	}
	err := errors.Join(r.in.Close(), r.giving.store.Close(), r.filling.store.Close())
	*r = windowReader{}
	return err
}
