package exec

import (
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/window"
	"github.com/miniyt/miniyt/internal/spill"
)

// windowStage sorts its input by partition and order, and computes over whole partitions. Its
// input starts with the columns that pass through.
type windowStage struct {
	node             *plan.Window
	passing          int
	partition, order []int
	calls            []call
	frames           []plan.Frame
}

func compileWindow(n *plan.Window, need columnSet) *stage {
	layout := need.among(n.Input.Columns())
	w, exprs := &windowStage{node: n, passing: len(layout)}, slices.Clone(layout)
	for i := range n.Calls {
		if c := &n.Calls[i]; need[c.Out] {
			layout, w.calls, w.frames = append(layout, c.Out), append(w.calls, newCall(&c.Aggregate, &exprs)), append(w.frames, c.Frame)
		}
	}
	var keys []plan.SortKey
	for _, e := range n.Partition {
		keys, w.partition = append(keys, plan.SortKey{Expr: e}), append(w.partition, place(&exprs, e))
	}
	for _, k := range n.Order {
		keys, w.order = append(keys, k), append(w.order, place(&exprs, k.Expr))
	}
	var in *stage
	if len(keys) == 0 {
		in = compileAs(n.Input, exprs)
	} else {
		sort := newSort(n.Input, exprs, keys)
		in = &stage{layout: exprs, open: sort.open, costly: true, inputs: []*stage{sort.in}}
	}
	open := func(e env) ([]row.BatchStream, error) {
		rows, err := e.plain().openOrdered(in)
		if err != nil {
			return nil, err
		}
		r := &windowReader{windowStage: w, e: e, in: &narrower{BatchStream: rows}, account: e.account("A window partition")}
		return holding(single(&chain{more: r.advance}), rows, r.account), nil
	}
	label := func() string {
		return "Window " + listCalls(w.calls) + " partition by " + list(n.Partition) + " order by " + listKeys(n.Order)
	}
	return &stage{layout: layout, open: open, inputs: []*stage{in}, label: label}
}

type windowReader struct {
	*windowStage
	e       env
	in      row.BatchStream
	account *spill.Account
	rest    *row.Batch // read, but of a partition that may go on
	ended   bool
}

// advance reads until it has whole partitions, and returns their rows.
func (r *windowReader) advance() ([]row.BatchStream, error) {
	if r.ended {
		return nil, io.EOF
	}
	rows, starts, err := r.read()
	if err != nil || rows.Len == 0 {
		return nil, err
	}
	whole := starts[len(starts)-1]
	r.rest = new(row.Batch)
	r.rest.View(rows, whole, rows.Len)
	out := &row.Batch{}
	out.View(rows, 0, whole)
	input := window.Rows{Partitions: starts, Descending: len(r.order) > 0 && r.node.Order[0].Descending}
	input.Reserve = r.reserve
	for _, c := range r.order {
		input.Order = append(input.Order, out.Cols[c])
	}
	results := make([]row.Vector, len(r.calls))
	for i := range r.calls {
		c := &r.calls[i]
		args, filter := c.inputs(nil, out)
		if err := input.Compute(r.e.ctx, &results[i], plan.WindowCall{Aggregate: *c.Aggregate, Frame: r.frames[i]}, args, filter); err != nil {
			return nil, err
		}
	}
	out.Cols = append(out.Cols[:r.passing], results...)
	return single(&slicer{all: out}), nil
}

func (r *windowReader) reserve(bytes int64) error {
	if !r.account.Grow(bytes) {
		return r.account.Exceeded()
	}
	return nil
}

// read returns rows, and where each partition starts in them. The last start is that of a partition
// that may go on, or the end of the input.
func (r *windowReader) read() (rows *row.Batch, starts []int, err error) {
	rows, starts = new(row.Batch), []int{0}
	err = r.account.Close()
	if r.rest != nil {
		rows.AppendBatch(r.rest)
	}
	for len(starts) == 1 && err == nil {
		var b *row.Batch
		b, err = r.in.Next()
		if err == io.EOF {
			r.ended = true
			return rows, append(starts, rows.Len), nil
		} else if err != nil {
			break
		}
		from := max(1, rows.Len)
		rows.AppendBatch(b)
		keys := make([]row.Vector, len(r.partition))
		for i, c := range r.partition {
			keys[i] = rows.Cols[c]
		}
		for i := from; i < rows.Len && len(keys) > 0; i++ {
			if !window.SameAsPrevious(keys, i) {
				starts = append(starts, i)
			}
		}
		const resultBytes = 16
		err = r.e.interrupted()
		if !r.account.Grow(b.Size()+int64(resultBytes*b.Len*len(r.calls))) && len(starts) == 1 {
			err = r.account.Exceeded()
		}
	}
	return rows, starts, err
}
