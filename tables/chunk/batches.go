package chunk

import (
	"context"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Scan returns the rows of the spans as batches of the request's columns, which go by their stored
// names. It passes over the blocks that the request skips, and reads a segment only when it is needed.
func Scan(ctx context.Context, list chunklist.List, cache *Cache, spans []Span, req *scan.Request) scan.LazyStream {
	return &batches{ctx: ctx, cursor: cursor{file: file{cache: cache}, list: list}, spans: spans, req: req}
}

type batches struct {
	cursor
	ctx   context.Context
	spans []Span // after the cursor's
	req   *scan.Request

	block   *block
	columns []scanned
	stats   []scan.Stats
	// The current rows of the block are those from from up to to. The span's part of it goes on to end.
	from, to, end int

	eager bool // the reader calls Next
	batch row.Batch
	bufs  []row.Vector // of batch
}

// scanned is a requested column in the current block.
type scanned struct {
	number  int      // in the block, or -1
	segment *segment // nil until it is needed, or if every value is null

	// A column whose segment does not hold its kind, or that only some rows have, goes value by value.
	values row.Vector // of the rows before upTo
	upTo   int
	next   int // the value in the segment for the first row from upTo on that has one
}

// Next implements [row.BatchStream].
func (s *batches) Next() (*row.Batch, error) {
	limit := row.BatchRows
	if !s.eager {
		s.eager = true
		s.batch.Cols = make([]row.Vector, len(s.req.Columns))
		s.bufs = make([]row.Vector, len(s.req.Columns))
		if s.req.Limit > 0 {
			limit = int(min(s.req.Limit, row.BatchRows))
		}
	}
	_, n, err := s.Advance(limit)
	for i := 0; i < len(s.bufs) && err == nil; i++ {
		s.batch.Cols[i], err = s.Read(&s.bufs[i], i, row.All(n))
	}
	if err != nil {
		return nil, err
	}
	s.batch.Len = n
	return &s.batch, nil
}

// Advance implements [scan.LazyStream].
func (s *batches) Advance(limit int) (row.Lazy, int, error) {
	if s.columns == nil {
		s.columns = make([]scanned, len(s.req.Columns))
		s.stats = make([]scan.Stats, len(s.req.Columns))
		for i := range s.columns {
			s.columns[i].number = s.req.Columns[i].Place
		}
	}
	for s.to == s.end {
		if err := s.nextBlock(); err != nil {
			return nil, 0, err
		}
	}
	s.from = s.to
	s.to = min(s.from+limit, s.end)
	return s, s.to - s.from, nil
}

// Read implements [row.Lazy].
func (s *batches) Read(buf *row.Vector, column int, rows []uint32) (row.Vector, error) {
	c := &s.columns[column]
	kind, direct, err := s.loadColumn(column)
	switch {
	case err != nil:
		return row.Vector{}, err
	case direct:
		return c.segment.vector(buf, kind, s.from, s.to, rows), nil
	case c.segment == nil:
		buf.Fill(kind, row.Value{}, len(rows))
		return *buf, nil
	}
	if c.upTo < s.to {
		if err := s.gather(c, s.req.Columns[column]); err != nil {
			return row.Vector{}, err
		}
	}
	buf.Gather(&c.values, rows)
	return *buf, nil
}

// Packed implements [row.Lazy].
func (s *batches) Packed(column int) (row.Packed, bool, error) {
	_, direct, err := s.loadColumn(column)
	segment := s.columns[column].segment
	if !direct || !segment.isPacked() {
		return row.Packed{}, false, err
	}
	return segment.numbers.Slice(s.from, s.to), true, nil
}

// loadColumn loads the segment of a requested column, and returns the kind of its vectors. It
// reports whether they can be cut straight from the segment.
func (s *batches) loadColumn(i int) (kind row.Kind, direct bool, err error) {
	c, want := &s.columns[i], &s.req.Columns[i]
	if s.stats[i].AllNulls {
		return want.Kind, false, nil
	}
	info := &s.block.columns[c.number]
	everyRow := info.count == s.block.rows
	asDigits := want.Digits > 0 && everyRow && !s.eager
	switch {
	case c.segment != nil:
	case asDigits:
		c.segment, err = s.loadDigits(info, want.Digits)
	default:
		c.segment, err = s.load(info)
	}
	if err != nil {
		return want.Kind, false, err
	}
	if asDigits && c.segment.kind == row.KindInt64 {
		return row.KindInt64, true, nil
	}
	return want.Kind, everyRow && c.segment.holds(want.Kind), nil
}

// gather fills c.values with those of the current rows.
func (s *batches) gather(c *scanned, want row.Column) (err error) {
	var shapes *segment
	if c.segment.count < s.block.rows {
		if shapes, err = s.load(s.block.shapes); err != nil {
			return err
		}
	}
	c.values.Reset(want.Kind)
	for ; c.upTo < s.to; c.upTo++ {
		var v row.Value
		if shapes == nil || has(shapes, c.upTo, c.number) {
			if c.next >= c.segment.count {
				return errMalformed()
			}
			v = c.segment.value(c.next)
			c.next++
		}
		if c.upTo < s.from {
			continue
		}
		if err := appendAs(&c.values, v, want.Name); err != nil {
			return err
		}
	}
	return nil
}

// has reports whether a row of a block has a column that only some do.
func has(shapes *segment, at, number int) bool {
	shape := shapes.value(at).Bytes()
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
		*c = scanned{number: b.find(want.Name, c.number), values: c.values}
		s.stats[i] = scan.Stats{AllNulls: true}
		if c.number >= 0 {
			info := &b.columns[c.number]
			s.stats[i] = scan.Stats{Min: asKind(info.min, want.Kind), Max: asKind(info.max, want.Kind),
				NoNulls: info.count-info.nulls == b.rows, AllNulls: info.nulls == info.count}
			s.stats[i].Exact = to-from == b.rows && (info.min.Kind() == row.KindInt64 || info.min.Kind() == row.KindUint64)
		}
	}
	if s.req.Skip != nil && s.req.Skip(s.stats) {
		return nil
	}
	s.block = b
	s.to, s.end = from, to
	return nil
}

func asKind(bound row.Value, kind row.Kind) row.Value {
	if bound.Kind() == row.KindUint64 && kind == row.KindInt64 {
		return row.Int64(bound.Int64())
	}
	return bound
}

func (s *batches) Close() error {
	s.spans = nil
	s.to = s.end
	return s.cursor.Close()
}
