package window

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// function returns what computes a call for the current row.
func (c *Cursor) function(call *Call) func() (row.Value, error) {
	switch call.Func {
	case plan.RowNumber:
		return func() (row.Value, error) { return row.Int64(int64(c.row - c.partition.from + 1)), nil }
	case plan.Rank, plan.DenseRank, plan.PercentRank, plan.CumeDist:
		c.mindsPeers = true
		return func() (row.Value, error) { return c.rank(call.Func), nil }
	case plan.Ntile:
		return func() (row.Value, error) { return c.ntile(call.Args[0].Value(c.row)) }
	case plan.Lag, plan.Lead:
		values := c.candidates(call)
		return func() (row.Value, error) { return c.neighbour(call, values), nil }
	case plan.FirstValue, plan.LastValue, plan.NthValue:
		values, frame := c.candidates(call), c.framer(call)
		return func() (row.Value, error) { return c.nth(call, values, frame()), nil }
	}
	folder, frame := newFolder(c.Store, call, c.Partitions[len(c.Partitions)-1]), c.framer(call)
	return func() (row.Value, error) { return folder.result(frame()) }
}

func (c *Cursor) rank(f plan.Func) row.Value {
	before, size := c.peers.from-c.partition.from, c.partition.len()
	switch f {
	case plan.Rank:
		return row.Int64(int64(before + 1))
	case plan.DenseRank:
		return row.Int64(int64(c.group - c.firstGroup + 1))
	case plan.PercentRank:
		return row.Double(float64(before) / float64(max(1, size-1)))
	}
	return row.Double(float64(before+c.peers.len()) / float64(size))
}

func (c *Cursor) ntile(buckets row.Value) (row.Value, error) {
	if buckets.IsNull() {
		return buckets, nil
	}
	if buckets.Int64() < 1 {
		return row.Value{}, errs.Generic("The argument of ntile must be positive, got %d", buckets.Int64())
	}
	// The first buckets take one row more than the rest.
	index, size := int64(c.row-c.partition.from), int64(c.partition.len())
	small, larger := size/buckets.Int64(), size%buckets.Int64()
	if index < larger*(small+1) {
		return row.Int64(index/(small+1) + 1), nil
	}
	return row.Int64((index-larger)/small + 1), nil
}

// candidates is the values that a function picks one of: all, or those that are not null.
type candidates struct {
	values *Column
	rows   *Column // where they are in values; nil for all
	hints  frame   // what among last returned
}

func (c *Cursor) candidates(call *Call) *candidates {
	v := &candidates{values: call.Args[0]}
	if call.IgnoreNulls {
		v.rows = c.Store.positions(v.values.Len(), func(i int) bool { return !v.values.Value(i).IsNull() })
	}
	return v
}

// among returns the positions of the candidates that are in some rows, which are that part of a frame.
func (v *candidates) among(part int, s span) span {
	if v.rows == nil {
		return s
	}
	return v.search(&v.hints[part], s)
}

func (v *candidates) search(hint *span, s span) span {
	first := func(from, hint int) int {
		return search(span{0, v.rows.Len()}, hint, func(i int) bool { return v.rows.Value(i).Int64() >= int64(from) })
	}
	*hint = span{first(s.from, hint.from), first(s.to, hint.to)}
	return *hint
}

func (v *candidates) value(i int) row.Value {
	if v.rows != nil {
		i = int(v.rows.Value(i).Int64())
	}
	return v.values.Value(i)
}

func (c *Cursor) neighbour(call *Call, values *candidates) row.Value {
	offset := 1
	if len(call.Args) > 1 {
		distance := call.Args[1].Value(c.row)
		if distance.IsNull() {
			return distance
		}
		offset = c.clamp(distance.Int64())
	}
	if call.Func == plan.Lag {
		offset = -offset
	}
	before, after := values.among(0, span{c.partition.from, c.row}), values.among(1, span{c.row + 1, c.partition.to})
	switch {
	case offset == 0:
		return call.Args[0].Value(c.row)
	case offset < 0 && -offset <= before.len():
		return values.value(before.to + offset)
	case offset > 0 && offset <= after.len():
		return values.value(after.from + offset - 1)
	case len(call.Args) > 2:
		return call.Args[2].Value(c.row)
	}
	return row.Value{}
}

func (c *Cursor) nth(call *Call, values *candidates, f frame) row.Value {
	for i := range f {
		f[i] = values.among(i, f[i])
	}
	n := 1
	switch call.Func {
	case plan.LastValue:
		n = f[0].len() + f[1].len() + f[2].len()
	case plan.NthValue:
		n = c.clamp(call.Args[1].Value(c.row).Int64())
	}
	for _, s := range f {
		if n >= 1 && n <= s.len() {
			return values.value(s.from + n - 1)
		}
		n -= s.len()
	}
	return row.Value{}
}
