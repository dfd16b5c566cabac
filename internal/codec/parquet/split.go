package parquet

import (
	"context"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// split reads a run of row groups.
type split struct {
	ctx        context.Context
	file       *File
	columns    []int
	request    *scan.Request
	group, end int // the row groups still to start

	readers []columnReader
	left    int64 // rows of the current group
	through int64 // rows of the file, to the end of the current group
	batch   row.Batch
}

type columnReader struct {
	*node
	assembler
	buf row.Vector
}

func (r *columnReader) addLeaves(n *node) error {
	if n.variant {
		return fmt.Errorf("column %q has Parquet's type VARIANT, which cannot be read; write it as JSON", r.Name)
	}
	if !n.Composite() {
		r.leaves = append(r.leaves, &leaf{node: n, kind: n.Kind()})
	}
	for _, part := range n.parts {
		if err := r.addLeaves(part); err != nil {
			return err
		}
	}
	return nil
}

func (s *split) Next() (_ *row.Batch, err error) {
	defer guard(&err)
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	for s.left <= 0 {
		if s.group == s.end {
			return nil, io.EOF
		}
		if err := s.startGroup(); err != nil {
			return nil, err
		}
	}
	// A batch ends with the first page that ends, so that it can be a view of the pages.
	rows := int(min(s.left, row.BatchRows))
	for i := range s.readers {
		if r := &s.readers[i]; !r.Composite() {
			if err := r.leaves[0].need(); err != nil {
				return nil, err
			}
			rows = min(rows, r.leaves[0].size-r.leaves[0].at)
		}
	}
	for i := range s.readers {
		if s.batch.Cols[i], err = s.readers[i].read(rows); err != nil {
			return nil, err
		}
	}
	s.left, s.batch.Len = s.left-int64(rows), rows
	return &s.batch, nil
}

// Position implements [field.Positioned].
func (s *split) Position() int64 { return s.through - s.left - int64(s.batch.Len) }

func (r *columnReader) read(rows int) (row.Vector, error) {
	if !r.Composite() {
		return r.leaves[0].vector(rows)
	}
	r.buf.Reset(row.KindAny)
	for range rows {
		v, err := r.value(r.node)
		if err != nil {
			return r.buf, err
		}
		r.buf.Append(v)
	}
	return r.buf, nil
}

// startGroup moves to the next row group, unless the request skips it.
func (s *split) startGroup() error {
	if s.readers == nil {
		for _, earlier := range s.file.footer.RowGroups[:s.group] {
			s.through += earlier.NumRows
		}
		s.readers, s.batch.Cols = make([]columnReader, len(s.columns)), make([]row.Vector, len(s.columns))
		for i, c := range s.columns {
			r := &s.readers[i]
			r.node, r.offset = s.file.columns[c], s.file.columns[c].first
			if err := r.addLeaves(r.node); err != nil {
				return err
			}
			storedAsInteger := r.Type == field.Decimal && (r.physical == format.Int32 || r.physical == format.Int64)
			if storedAsInteger && s.request.Columns != nil && s.request.Columns[i].Digits > 0 {
				r.leaves[0].kind = row.KindInt64
			}
		}
	}
	footer := &s.file.footer.RowGroups[s.group]
	s.group++
	s.through += footer.NumRows
	if s.request.Skip != nil {
		stats := make([]scan.Stats, len(s.readers))
		for i := range s.readers {
			if r := &s.readers[i]; !r.Composite() {
				stats[i] = r.stats(&footer.Columns[r.first].MetaData)
			}
		}
		if s.request.Skip(stats) {
			return nil
		}
	}
	for i := range s.readers {
		for _, l := range s.readers[i].leaves {
			if err := l.open(s.file, &footer.Columns[l.first]); err != nil {
				return err
			}
		}
	}
	s.left = footer.NumRows
	return nil
}

func (s *split) Close() error {
	for i := range s.readers {
		for _, l := range s.readers[i].leaves {
			l.close()
		}
	}
	s.readers, s.left, s.group = nil, 0, s.end
	return nil
}
