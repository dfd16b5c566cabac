// Package scan is the seam between the query executor and whatever holds rows: static and dynamic
// tables, and files. A source implements [Table] without importing the executor.
package scan

import (
	"context"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Table is one snapshot of a table. It is safe for concurrent use, and may be scanned many times.
type Table interface {
	// Schema returns the columns, or nil if the table declares none.
	Schema() *schema.Schema
	// EstimateRows returns roughly how many rows the table has, at little cost.
	EstimateRows() int64
	// Scan returns the splits of a read: streams that, one after another, give the rows in table
	// order. They may be read concurrently, and the caller closes every one. A split should take
	// its buffers on the first Next, no larger than its rows need. The request is not changed
	// until every split is closed.
	Scan(ctx context.Context, req *Request) ([]row.BatchStream, error)
}

// Request says what to read. Only Columns, Ranges and Reverse bind the source; the rest saves it work.
type Request struct {
	// Columns are the columns of each batch; there may be none. One that the table lacks is null.
	// Any column may be asked for as [row.KindAny], and a uint64 one (a date, say) as int64.
	Columns []row.Column
	// Ranges are the sorted, disjoint key ranges to read; nil means the whole table. A dynamic
	// table gives exactly their rows, as those count against the input row limit. Other sources
	// may give more, since the executor applies its filter again.
	Ranges []Range
	// Skip, if set, reports that a block holds no row of use. It takes one entry per requested
	// column. Ask just before reading a block: the answer sharpens as the query runs. It is safe
	// for concurrent use.
	Skip func(block []Stats) bool
	// Splits is the most splits the caller has use for, at least 1. Return fewer when they would
	// have under some ten thousand rows each: a single split is read with no goroutine.
	Splits int
	// Limit, if positive, is how many rows the caller expects to stop after: a size for the first
	// batch. The stream still goes on if asked.
	Limit int64
	// Reverse asks for one split, from the last row to the first. It binds a table that is [Reversible], and is
	// not set for any other.
	Reverse bool
}

// Reversible is a table that may honour [Request.Reverse].
type Reversible interface{ CanReverse() bool }

// Stats describes the values of a column in a block. The zero value says nothing.
type Stats struct {
	// Min and Max bound the values other than null, in the order of [row.Compare]. A bound that is
	// null is unknown.
	Min, Max row.Value
	NoNulls  bool
	AllNulls bool
	// Exact says that the rows which would be read have both Min and Max.
	Exact bool
}

// Range is the keys between two bounds.
type Range struct {
	Lower, Upper Bound
}

// Bound is one end of a range. A key is compared with it on the length of Prefix, so an inclusive
// bound takes every key that starts with Prefix, and the zero Bound takes all keys.
type Bound struct {
	Prefix    []row.Value
	Exclusive bool
}

// Opposite turns an upper bound into the lower bound of the keys that it leaves out, and the reverse.
func (b Bound) Opposite() Bound { return Bound{Prefix: b.Prefix, Exclusive: !b.Exclusive} }

// Point returns the range of the keys that start with prefix.
func Point(prefix []row.Value) Range { return Range{Bound{Prefix: prefix}, Bound{Prefix: prefix}} }

// LazyStream is a split that can put off decoding its columns. A reader calls Next or Advance, not both.
type LazyStream interface {
	row.BatchStream
	// Advance moves on by n rows, at least one and at most limit, or returns io.EOF. The rows are
	// valid until the next call.
	Advance(limit int) (_ row.Lazy, n int, _ error)
}
