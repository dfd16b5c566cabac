package window

import (
	"slices"
	"sort"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// frame is the rows that a function sees. An exclusion leaves the row itself and those after it as the
// second and third span.
type frame [3]span

// framer returns what finds the frame of a call for the current row.
func (c *Cursor) framer(call *Call) func() frame {
	f := &call.Frame
	bounded := !f.Start.Unbounded || !f.End.Unbounded
	if bounded && f.Unit != plan.Rows || f.Exclude > plan.ExcludeRow {
		c.mindsPeers = true
	}
	if f.Unit == plan.Groups && c.groupStarts == nil {
		c.groupStarts = c.Store.positions(c.Partitions[len(c.Partitions)-1], func(i int) bool {
			_, first := slices.BinarySearch(c.Partitions, i)
			return first || !c.tiesWithPrevious(i)
		})
	}
	return func() frame {
		s := c.partition
		if !f.Start.Unbounded {
			s.from = c.edge(f.Unit, f.Start.Preceding, &call.Start, 0)
		}
		if !f.End.Unbounded {
			s.to = c.edge(f.Unit, f.End.Preceding, &call.End, 1)
		}
		return c.exclude(span{s.from, max(s.from, s.to)}, f.Exclude)
	}
}

func (c *Cursor) exclude(s span, what plan.Exclusion) (f frame) {
	self := span{c.row, c.row + 1}
	gap := c.peers
	switch what {
	case plan.ExcludeNone:
		return frame{s}
	case plan.ExcludeRow:
		gap = self
	case plan.ExcludeTies:
		f[1] = s.cut(self)
	}
	f[0], f[2] = s.cut(span{s.from, gap.from}), s.cut(span{gap.to, s.to})
	return f
}

// cut returns the part of other that lies in s.
func (s span) cut(other span) span {
	from := min(max(other.from, s.from), s.to)
	return span{from, min(max(other.to, from), s.to)}
}

// edge returns the first row at a bound or, with past = 1, the first row beyond it.
func (c *Cursor) edge(unit plan.FrameUnit, preceding bool, b *Bound, past int) int {
	if unit == plan.Range {
		if b.At == nil || b.Key.Value(c.row).IsNull() {
			return [...]int{c.peers.from, c.peers.to}[past]
		}
		return c.rangeEdge(preceding, b, past)
	}
	offset := 0
	if b.At != nil {
		offset = c.clamp(b.At.Value(c.row).Int64())
	}
	if preceding {
		offset = -offset
	}
	at := c.row + offset + past
	if unit == plan.Groups {
		group := max(0, c.group+offset+past)
		at = c.partition.to
		if group < c.groupStarts.Len() {
			at = int(c.groupStarts.Value(group).Int64())
		}
	}
	return min(max(at, c.partition.from), c.partition.to)
}

func (c *Cursor) rangeEdge(preceding bool, b *Bound, past int) int {
	edge := b.At.Value(c.row)
	side := -1 // of the edge, on which the current row lies
	if preceding {
		side = 1
	}
	beside := func(key row.Value) int {
		switch {
		case edge.IsNull():
			return side
		case c.Descending:
			return row.Compare(edge, key)
		}
		return row.Compare(key, edge)
	}
	if beside(b.Key.Value(c.row))*side < 0 {
		c.Store.fail(errs.Generic("The offset of a frame cannot be negative"))
	}
	b.last = search(c.partition, b.last, func(i int) bool {
		key := b.Key.Value(i)
		if key.IsNull() {
			return i > c.row
		}
		return beside(key) >= past
	})
	return b.last
}

// search returns the first position in s that has reached something, or its end. It looks near a hint
// first, which spares both time and reads from disk.
func search(s span, hint int, reached func(i int) bool) int {
	low := min(max(hint, s.from), s.to)
	high := low
	for step := 1; low > s.from && reached(low-1); step *= 2 {
		high = low - 1
		low = max(s.from, low-step)
	}
	for step := 1; high < s.to && !reached(high); step *= 2 {
		low = high + 1
		high = min(s.to, high+step)
	}
	return low + sort.Search(high-low, func(i int) bool { return reached(low + i) })
}
