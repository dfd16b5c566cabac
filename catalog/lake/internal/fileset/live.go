package fileset

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// Filter is a test of the rows of a file.
type Filter struct {
	// Columns are what it reads. They match those of a file by id, and have names that no column can have.
	Columns []field.Field
	// Keep returns those of the rows that pass, in the memory of rows. It is safe for concurrent use.
	Keep func(columns []row.Vector, rows []uint32) ([]uint32, error)
}

// liveRows says which rows of a file are still the table's.
type liveRows struct {
	deleted *roaring64.Bitmap // nil if no position is
	filters []Filter
}

func (o *openFile) liveRows() (live liveRows, err error) {
	if o.Deleted != nil {
		if live.deleted, err = o.Deleted(o.ctx); err != nil {
			return live, err
		}
	}
	if o.Filters != nil {
		live.filters, err = o.Filters(o.ctx)
	}
	return live, err
}

// scan is [field.Scan] of the live rows. It reads what the tests need after the columns that were asked for.
func (l liveRows) scan(ctx context.Context, file field.File, table []field.Field, constants row.Row, req *scan.Request) ([]row.BatchStream, error) {
	if l.deleted == nil && len(l.filters) == 0 {
		return field.Scan(ctx, file, table, constants, req)
	}
	asked := len(req.Columns)
	wider := *req
	wider.Columns = append(slices.Clip(req.Columns), row.Column{Name: field.PositionColumn, Kind: row.KindInt64})
	for _, f := range l.filters {
		table = slices.Concat(table, f.Columns)
		wider.Columns = append(wider.Columns, field.Columns(f.Columns)...)
	}
	if req.Skip != nil {
		wider.Skip = func(block []scan.Stats) bool {
			for i := range block {
				block[i].Exact = false // the row that has a bound may be deleted
			}
			return req.Skip(block[:asked])
		}
	}
	streams, err := field.Scan(ctx, file, table, constants, &wider)
	for i, s := range streams {
		streams[i] = &liveStream{BatchStream: s, liveRows: l, asked: asked}
	}
	return streams, err
}

// liveStream drops the dead rows of a stream that has the asked columns, the position, and those of each filter.
type liveStream struct {
	row.BatchStream
	liveRows
	asked int

	dead           roaring64.IntPeekable64 // at the first position that is not behind
	rows           []uint32
	whole, thinned row.Batch
}

func (s *liveStream) Next() (*row.Batch, error) {
	for {
		in, err := s.BatchStream.Next()
		if err != nil {
			return nil, err
		}
		if err := s.choose(in); err != nil {
			return nil, err
		}
		s.whole = row.Batch{Len: in.Len, Cols: in.Cols[:s.asked]}
		if len(s.rows) == in.Len {
			return &s.whole, nil
		}
		if len(s.rows) > 0 {
			s.thinned.Gather(&s.whole, s.rows)
			return &s.thinned, nil
		}
	}
}

// choose sets rows to the live ones of a batch.
func (s *liveStream) choose(in *row.Batch) (err error) {
	all, from := row.All(in.Len), 0
	s.rows = s.rows[:0]
	if s.deleted != nil {
		if s.dead == nil {
			s.dead = s.deleted.Iterator()
		}
		_, first := Locate(in.Cols[s.asked].Bits[0])
		s.dead.AdvanceIfNeeded(first)
		for s.dead.HasNext() && s.dead.PeekNext() < first+uint64(in.Len) {
			at := int(s.dead.Next() - first)
			s.rows = append(s.rows, all[from:at]...)
			from = at + 1
		}
	}
	s.rows = append(s.rows, all[from:]...)
	rest := in.Cols[s.asked+1:]
	for _, f := range s.filters {
		if s.rows, err = f.Keep(rest[:len(f.Columns)], s.rows); err != nil {
			return err
		}
		rest = rest[len(f.Columns):]
	}
	return nil
}
