package rpc

import (
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
)

// run is neighbouring rows of a request to modify rows that have one treatment.
type run struct {
	start rpcwire.Place
	count int
	treatment
}

// treatment is what is done with a row.
type treatment struct {
	typ     int32
	locks   lockMask
	flagged []string // the columns with the aggregate flag
	columns []string // all that the row has; nil unless it is special
}

// special reports whether the row needs more than a plain write or deletion.
func (t *treatment) special() bool {
	return t.typ == writeAndLock || t.typ == writeRow && (len(t.flagged) > 0 || t.locks != lockMask{})
}

// fits reports whether a row of the treatment next, which has no columns yet, can join a run of t.
func (t *treatment) fits(next *treatment, cells row.Row) bool {
	if t.typ != next.typ || t.locks != next.locks || !slices.Equal(t.flagged, next.flagged) {
		return false
	}
	return !t.special() || slices.EqualFunc(t.columns, cells, func(name string, c row.Cell) bool { return name == c.Name })
}

func (r run) without(columns []string) runRows {
	return runRows{start: r.start, left: r.count, dropped: columns}
}

// runRows is a [row.Source] of the rows of a run, less some columns.
type runRows struct {
	start   rpcwire.Place
	rows    *rpcwire.RowReader
	left    int
	dropped []string
}

// open returns a source that reads from the start, and may be called again.
func (r runRows) open() *runRows {
	r.rows = r.start.Reader()
	return &r
}

func (*runRows) TypeOptions() typecheck.Options { return rpcwire.StoredForm() }

func (r *runRows) Next() (*row.Record, error) {
	if r.left == 0 {
		return nil, io.EOF
	}
	r.left--
	record, err := r.rows.Next()
	if err == nil && len(r.dropped) > 0 {
		record.Row = slices.DeleteFunc(record.Row, func(c row.Cell) bool { return slices.Contains(r.dropped, c.Name) })
	}
	return record, err
}
