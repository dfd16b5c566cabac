package field

import (
	"context"
	"errors"
	"fmt"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// File is the content of a data file, under the columns that it was written with.
type File interface {
	// Fields returns the columns.
	Fields() []Field
	// Read is as [scan.Table.Scan], for the columns at these positions, each in its own kind. The
	// request gives only Skip and Splits, and may have Columns for their Digits.
	Read(ctx context.Context, columns []int, req *scan.Request) []row.BatchStream
}

// Positioned is a stream of a [File] that knows where in the file it is. Rows can be deleted by position
// only from a file whose streams are such.
type Positioned interface {
	// Position returns how many rows of the file precede the last batch, those skipped and those of other splits too.
	Position() int64
}

// PositionColumn is a column that [Scan] adds on request: the position of each row in its file, as an int64.
// It counts from the value that the constants have for it, or from 0.
const PositionColumn = "\x00position"

// Scan reads a file as a table that has other columns, which match the file's as in [Find]. One
// that the file lacks has the value that constants gives for its name, else its default.
func Scan(ctx context.Context, file File, table []Field, constants row.Row, req *scan.Request) ([]row.BatchStream, error) {
	p := &projection{columns: make([]projected, len(req.Columns)), skip: req.Skip}
	have := file.Fields()
	var read []int
	inner := &scan.Request{Splits: req.Splits}
	for i, asked := range req.Columns {
		c := &p.columns[i]
		c.Column, c.source = asked, -1
		at := Index(table, asked.Name)
		constant, fixed := constants.Get(asked.Name)
		if asked.Name == PositionColumn {
			p.firstPosition = constant.Int64()
		}
		if at < 0 {
			continue
		}
		from := Find(have, &table[at])
		c.constant = table[at].Default
		if fixed {
			c.constant = constant
		}
		if from < 0 || fixed {
			continue
		}
		var err error
		if c.convert, err = Convert(&have[from], &table[at]); err != nil {
			return nil, fmt.Errorf("column %w", err)
		}
		c.source, read = len(read), append(read, from)
		if c.convert != nil {
			c.Digits = 0
		}
		inner.Columns = append(inner.Columns, c.Column)
		c.keepsStats = c.convert == nil || have[from].Kind() == row.KindInt64 && have[from].integer() && table[at].integer()
	}
	if req.Skip != nil {
		inner.Skip = p.skips
	}
	splits := file.Read(ctx, read, inner)
	for i, split := range splits {
		splits[i] = &projectedStream{BatchStream: split, projection: p}
	}
	return splits, nil
}

// Exactly returns the statistics of a block in which every value is v.
func Exactly(v row.Value) scan.Stats {
	return scan.Stats{Min: v, Max: v, NoNulls: !v.IsNull(), AllNulls: v.IsNull()}
}

type projection struct {
	columns []projected
	skip    func([]scan.Stats) bool

	firstPosition int64
}

// projected is a requested column.
type projected struct {
	row.Column
	source     int // among the columns read, or -1 for constant
	constant   row.Value
	convert    Converter
	keepsStats bool
}

func (p *projection) skips(block []scan.Stats) bool {
	stats := make([]scan.Stats, len(p.columns))
	for i, c := range p.columns {
		if c.Name == PositionColumn {
			continue
		}
		if c.source < 0 {
			stats[i] = Exactly(c.constant)
		} else if c.keepsStats {
			stats[i] = block[c.source]
		}
	}
	return p.skip(stats)
}

type projectedStream struct {
	row.BatchStream
	*projection
	batch   row.Batch
	buffers []row.Vector
}

func (s *projectedStream) Next() (*row.Batch, error) {
	in, err := s.BatchStream.Next()
	if err != nil {
		return nil, err
	}
	if s.buffers == nil {
		s.buffers, s.batch.Cols = make([]row.Vector, len(s.columns)), make([]row.Vector, len(s.columns))
	}
	for i := range s.columns {
		if s.columns[i].Name == PositionColumn {
			s.batch.Cols[i], err = s.positions(in.Len, &s.buffers[i])
		} else {
			s.batch.Cols[i], err = s.columns[i].vector(in, &s.buffers[i])
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", s.columns[i].Name, err)
		}
	}
	s.batch.Len = in.Len
	return &s.batch, nil
}

// positions returns those of the n rows of the last batch.
func (s *projectedStream) positions(n int, buf *row.Vector) (row.Vector, error) {
	stream, ok := s.BatchStream.(Positioned)
	if !ok {
		return row.Vector{}, errors.New("the file's format does not tell the positions of rows")
	}
	buf.Kind, buf.Bits = row.KindInt64, row.Sized(buf.Bits, n)
	first := uint64(s.firstPosition + stream.Position())
	for i := range buf.Bits {
		buf.Bits[i] = first + uint64(i)
	}
	return *buf, nil
}

func (c *projected) vector(in *row.Batch, buf *row.Vector) (row.Vector, error) {
	if c.source < 0 {
		if buf.Len() < in.Len {
			buf.Fill(c.Kind, c.constant, in.Len)
		}
		return buf.Slice(0, in.Len), nil
	}
	src := in.Cols[c.source]
	if c.Digits > 0 && src.Kind == row.KindInt64 {
		return src, nil
	}
	if c.convert == nil && (src.Kind == c.Kind || src.Kind == row.KindUint64 && c.Kind == row.KindInt64) {
		src.Kind = c.Kind
		return src, nil
	}
	buf.Reset(c.Kind)
	for i := range in.Len {
		v, err := c.convert.Apply(src.Value(i))
		if err != nil {
			return src, err
		}
		buf.Append(v)
	}
	return *buf, nil
}
