// Package window computes window functions over sorted partitions, which may be larger than memory.
package window

import (
	"context"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// Rows describes whole partitions, one after another, each sorted.
type Rows struct {
	Store      *Store
	Partitions []int     // where each starts, and the last ends
	Order      []*Column // the order keys
	Descending bool      // the direction of the first
}

// Call is a function with the columns that hold the values of its expressions, or nil where it has none.
type Call struct {
	*plan.WindowCall
	Args       []*Column
	Filter     *Column
	Start, End Bound
}

// Bound has the columns of a [plan.FrameBound].
type Bound struct {
	At, Key *Column
	last    int // where it was for the row before
}

// span is the rows from from up to to.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// Cursor computes the results of calls, row after row.
type Cursor struct {
	Rows
	functions []func() (row.Value, error)

	row       int
	partition span
	// These three are kept only if some function minds peers: the rows that tie with the current one.
	peers             span
	group, firstGroup int // the positions of those, and of the first in the partition, among all groups
	mindsPeers        bool
	groupStarts       *Column // made on first use
}

// NewCursor returns a cursor at the first row.
func NewCursor(rows Rows, calls []Call) *Cursor {
	c := &Cursor{Rows: rows, group: -1}
	for i := range calls {
		c.functions = append(c.functions, c.function(&calls[i]))
	}
	return c
}

// Next appends to each of out the results of a call, for so many rows or until they take a batch's
// worth of bytes. It returns the number of rows.
func (c *Cursor) Next(ctx context.Context, out []row.Vector, most int) (rows int, _ error) {
	for bytes := 0; rows < most && bytes < row.BatchBytes; rows++ {
		c.locate()
		for i, compute := range c.functions {
			v, err := compute()
			if err != nil {
				return 0, err
			}
			out[i].Append(v)
			bytes += len(v.Bytes())
		}
		c.row++
		if c.Store.err != nil {
			return 0, c.Store.err
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
	}
	return rows, nil
}

// locate finds the partition and the peers of the current row.
func (c *Cursor) locate() {
	if c.row == c.partition.to {
		c.partition = span{c.Partitions[0], c.Partitions[1]}
		c.Partitions = c.Partitions[1:]
		c.firstGroup = c.group + 1
	}
	if !c.mindsPeers || c.row < c.peers.to {
		return
	}
	c.group++
	c.peers = span{c.row, c.row + 1}
	for c.peers.to < c.partition.to && c.tiesWithPrevious(c.peers.to) {
		c.peers.to++
	}
}

func (r *Rows) tiesWithPrevious(i int) bool {
	for _, key := range r.Order {
		if row.Compare(key.Value(i-1), key.Value(i)) != 0 {
			return false
		}
	}
	return true
}

// clamp cuts an offset down to one that still leaves the partition, and cannot overflow.
func (c *Cursor) clamp(offset int64) int {
	size := int64(c.partition.len()) + 1
	return int(min(max(offset, -size), size))
}
