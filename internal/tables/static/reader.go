package static

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/chunk"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/scan"
	"github.com/miniyt/miniyt/internal/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Control says which control records a stream has. Each comes before the row that it describes:
// the table's index once, and the other two at the start of each span.
type Control struct {
	TableIndex, RangeIndex, RowIndex bool
	// Table is the index to report.
	Table int64
}

// Open returns the selected rows, in their stored form.
func (s *Selection) Open(ctx context.Context, control Control) row.Stream {
	r := &reader{ctx: ctx, selection: s, spans: s.Spans, control: control, lastRange: -1}
	for _, c := range s.renamed.Columns {
		if c.StoredName() != c.Name {
			if r.renames == nil {
				r.renames = map[string]string{}
			}
			r.renames[c.StoredName()] = c.Name
		}
	}
	r.rows = chunk.NewRows(s.Table.Chunks, s.cache, r.project)
	return r
}

type reader struct {
	ctx       context.Context
	selection *Selection
	renames   map[string]string // by stored name
	control   Control
	rows      *chunk.Rows

	spans     []Span       // those not yet begun
	pending   []row.Record // control records due before the next row
	lastRange int
	read      uint8 // wraps, to pace the checks of the context
	record    row.Record
	err       error
}

func (r *reader) project(stored string) (name string, wanted bool) {
	name, renamed := r.renames[stored]
	if !renamed {
		name = stored
	}
	wanted = r.selection.has(name)
	if wanted && !renamed && r.renames != nil && r.selection.storedName(name) != stored {
		r.err = duplicateName(name)
	}
	return name, wanted
}

func (r *reader) Next() (*row.Record, error) {
	for r.err == nil {
		if len(r.pending) > 0 {
			record := &r.pending[0]
			r.pending = r.pending[1:]
			return record, nil
		}
		if r.read++; r.read == 0 && r.ctx.Err() != nil {
			r.err = yterrors.Convert(r.ctx.Err())
			break
		}
		cells, err := r.rows.Next()
		switch {
		case r.err != nil:
		case err == nil:
			r.record.Row = cells
			return &r.record, nil
		case err == io.EOF && len(r.spans) > 0:
			r.nextSpan()
		default:
			r.err = err
		}
	}
	return nil, r.err
}

func (r *reader) nextSpan() {
	span := r.spans[0]
	r.spans = r.spans[1:]
	r.rows.Seek(span.Span)
	if r.control.TableIndex && r.lastRange < 0 {
		r.pending = append(r.pending, row.Record{Type: row.RecordTableIndex, Index: r.control.Table})
	}
	if r.control.RangeIndex && r.lastRange != span.Range {
		r.pending = append(r.pending, row.Record{Type: row.RecordRangeIndex, Index: int64(span.Range)})
	}
	if r.lastRange = span.Range; r.control.RowIndex {
		r.pending = append(r.pending, row.Record{Type: row.RecordRowIndex, Index: span.From})
	}
}

func (r *reader) Schema() *schema.Schema { return r.selection.Schema() }

// TypeOptions tells a writer that is fed from this stream how its values are spelled.
func (r *reader) TypeOptions() typecheck.Options { return typecheck.Stored() }

func (r *reader) Close() error {
	r.err = io.EOF
	return r.rows.Close()
}

// storedName returns the name in chunks of a column, or one that no chunk has if it is not selected.
func (s *Selection) storedName(name string) string {
	i := s.renamed.Index(name)
	switch hidden := i < 0 && slices.ContainsFunc(s.renamed.Columns, func(c schema.Column) bool { return c.StableName == name }); {
	case hidden || !s.has(name):
		return strings.Repeat("-", typecheck.MaxNameLength+1)
	case i >= 0:
		return s.renamed.Columns[i].StoredName()
	}
	return name
}

// minSplit is the fewest rows that are worth a goroutine.
const minSplit = 16 << 10

// Source returns the selection as a table for queries.
func (s *Selection) Source() scan.Table { return &source{s, s.Schema()} }

type source struct {
	selection *Selection
	schema    *schema.Schema
}

func (s *source) Schema() *schema.Schema {
	if len(s.schema.Columns) == 0 && !s.schema.IsStrict() {
		return nil
	}
	return s.schema
}

func (s *source) EstimateRows() int64 { return s.selection.Rows() }

func (s *source) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	rows, err := s.narrow(req.Ranges)
	if err != nil {
		return nil, err
	}
	stored := *req
	stored.Columns = slices.Clone(req.Columns)
	for i := range stored.Columns {
		stored.Columns[i].Name = rows.storedName(stored.Columns[i].Name)
	}
	total := rows.Rows()
	splits := make([]row.BatchStream, max(1, min(int64(req.Splits), total/minSplit)))
	size := total/int64(len(splits)) + 1
	for i := range splits {
		var spans []chunk.Span
		for _, span := range rows.Slice(int64(i)*size, int64(i+1)*size).Spans {
			spans = append(spans, span.Span)
		}
		splits[i] = chunk.Scan(ctx, rows.Table.Chunks, rows.cache, spans, &stored)
	}
	return splits, nil
}

// narrow returns the selected rows that may lie in the key ranges.
func (s *source) narrow(ranges []scan.Range) (*Selection, error) {
	all := s.selection
	if ranges == nil {
		return all, nil
	}
	spans, err := all.Table.keySpans(all.cache, ranges)
	rows := *all
	rows.Spans = nil
	for _, own := range all.Spans {
		for _, span := range spans {
			if span.From, span.To = max(span.From, own.From), min(span.To, own.To); span.From < span.To {
				rows.Spans = append(rows.Spans, Span{span, own.Range})
			}
		}
	}
	return &rows, err
}
