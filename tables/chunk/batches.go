package chunk

import (
	"context"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Scan returns the rows of the spans as batches of the request's columns, which go by their stored
// names. It passes over the blocks that the request skips, and reads no other column.
func Scan(ctx context.Context, list chunklist.List, cache *Cache, spans []Span, req *scan.Request) row.BatchStream {
	return &batches{ctx: ctx, cursor: cursor{file: file{cache: cache}, list: list}, spans: spans, req: req}
}

type batches struct {
	cursor
	ctx   context.Context
	spans []Span // after the cursor's
	req   *scan.Request

	columns []scanned
	stats   []scan.Stats
	shapes  *segment
	at, end int // in the current block
	batch   row.Batch
}

// scanned is a requested column in the current block.
type scanned struct {
	number  int      // in the block, or -1
	segment *segment // nil if every value is null
	sparse  bool     // only some rows have it
	next    int      // of a sparse one
	buf     row.Vector
}

func (s *batches) Next() (*row.Batch, error) {
	rows := row.BatchRows
	if s.columns == nil {
		n := len(s.req.Columns)
		s.columns, s.stats, s.batch.Cols = make([]scanned, n), make([]scan.Stats, n), make([]row.Vector, n)
		if s.req.Limit > 0 {
			rows = int(min(s.req.Limit, row.BatchRows))
		}
	}
	for s.at == s.end {
		if err := s.nextBlock(); err != nil {
			return nil, err
		}
	}
	from, to := s.at, min(s.at+rows, s.end)
	for i, want := range s.req.Columns {
		c := &s.columns[i]
		if c.segment != nil && !c.sparse && c.segment.holds(want.Kind) {
			s.batch.Cols[i] = c.segment.vector(want.Kind, from, to, &c.buf)
			continue
		}
		if err := s.gather(c, want, from, to); err != nil {
			return nil, err
		}
		s.batch.Cols[i] = c.buf
	}
	s.at, s.batch.Len = to, to-from
	return &s.batch, nil
}

// gather fills c.buf value by value.
func (s *batches) gather(c *scanned, want row.Column, from, to int) error {
	if c.segment == nil {
		c.buf.Fill(want.Kind, row.Value{}, to-from)
		return nil
	}
	c.buf.Reset(want.Kind)
	for at := from; at < to; at++ {
		var v row.Value
		if !c.sparse {
			v = c.segment.value(at)
		} else if s.has(at, c.number) {
			if c.next >= c.segment.count {
				return errMalformed()
			}
			v = c.segment.value(c.next)
			c.next++
		}
		if err := appendAs(&c.buf, v, want.Name); err != nil {
			return err
		}
	}
	return nil
}

// has reports whether a row of the current block has a sparse column.
func (s *batches) has(at, number int) bool {
	shape := s.shapes.value(at).Bytes()
	for i := range len(shape) / 2 {
		if shapeAt(shape, i) == number {
			return true
		}
	}
	return false
}

// nextBlock moves on by one block, and leaves no rows to read if the request skips it.
func (s *batches) nextBlock() error {
	if err := s.ctx.Err(); err != nil {
		return yterrors.Convert(err)
	}
	for s.left.From >= s.left.To && len(s.spans) > 0 {
		s.left, s.spans = s.spans[0], s.spans[1:]
	}
	b, from, to, err := s.next()
	if err != nil {
		return err
	}
	for i, want := range s.req.Columns {
		c := &s.columns[i]
		c.number, s.stats[i] = b.find(want.Name, c.number), (scan.Stats{AllNulls: true})
		if c.number >= 0 {
			info := &b.columns[c.number]
			s.stats[i] = scan.Stats{Min: asKind(info.min, want.Kind), Max: asKind(info.max, want.Kind),
				NoNulls: info.count-info.nulls == b.rows, AllNulls: info.nulls == info.count}
		}
	}
	if s.req.Skip != nil && s.req.Skip(s.stats) {
		return nil
	}
	for i := range s.columns {
		if err := s.loadColumn(b, i, from); err != nil {
			return err
		}
	}
	s.at, s.end = from, to
	return nil
}

func asKind(bound row.Value, kind row.Kind) row.Value {
	if bound.Kind() == row.KindUint64 && kind == row.KindInt64 {
		return row.Int64(bound.Int64())
	}
	return bound
}

func (s *batches) loadColumn(b *block, i, from int) (err error) {
	c := &s.columns[i]
	c.segment = nil
	if s.stats[i].AllNulls {
		return nil
	}
	info := &b.columns[c.number]
	c.sparse, c.next = info.count < b.rows, 0
	if c.sparse {
		if s.shapes, err = s.load(b.shapes); err != nil {
			return err
		}
		for skipped := range from {
			if s.has(skipped, c.number) {
				c.next++
			}
		}
	}
	c.segment, err = s.load(info)
	return err
}

func (s *batches) Close() error {
	s.spans, s.at = nil, s.end
	return s.cursor.Close()
}
