package datafile

import (
	"context"
	"errors"
	"io"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// set is the files of a folder or a pattern as one table. It has the columns of them all, matched by name.
type set struct {
	members []*member
	columns []field.Field
	schema  schema.Schema
}

// member is a file of a set.
type member struct {
	name      string
	rows      int64
	has       map[string]bool // the columns that are read from it
	partition row.Row         // the texts in the names of its folders
	constants row.Row         // the values of the columns that it takes from those
	// scan opens the file, which stays open until release is called.
	scan func(_ context.Context, _ *scan.Request, constants row.Row) (_ []row.BatchStream, release func() error, _ error)
}

func (s *set) add(c schema.Column) {
	s.schema.Columns = append(s.schema.Columns, c)
	s.columns = append(s.columns, field.Of(&schema.Schema{Columns: []schema.Column{c}})...)
}

func (s *set) Schema() *schema.Schema { return &s.schema }

func (s *set) EstimateRows() (rows int64) {
	for _, m := range s.members {
		rows += m.rows
	}
	return rows
}

// minSplitRows is the least that is worth a goroutine.
const minSplitRows = 10_000

// Scan cuts large files into parts, and joins small ones into runs.
func (s *set) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	share := max(minSplitRows, s.EstimateRows()/int64(max(req.Splits, 1))+1)
	current := &run{ctx: ctx, req: req}
	splits, before := []row.BatchStream{current}, int64(0)
	for _, m := range s.members {
		parts := max(1, (m.rows+share/2)/share)
		for i := range parts {
			if before+m.rows/parts/2 >= share*int64(len(splits)) && len(splits) < req.Splits {
				current = &run{ctx: ctx, req: req}
				splits = append(splits, current)
			}
			current.parts = append(current.parts, part{m, int(i), int(parts)})
			before += m.rows / parts
		}
	}
	return splits, nil
}

// part is one of the splits of a file. The file may turn out to have fewer.
type part struct {
	*member
	index, of int
}

// run is a split of a set: parts that are opened and read one after another.
type run struct {
	ctx     context.Context
	req     *scan.Request
	parts   []part
	splits  []row.BatchStream // of the file of the first part, once it is open
	release func() error
}

func (r *run) Next() (*row.Batch, error) {
	for ; len(r.parts) > 0; r.parts = r.parts[1:] {
		batch, err := r.read(r.parts[0])
		if err == nil {
			return batch, nil
		}
		if err == io.EOF {
			err = r.closeFile()
		}
		if err != nil {
			return nil, cannotRead(r.parts[0].name, err)
		}
	}
	return nil, io.EOF
}

func (r *run) read(p part) (_ *row.Batch, err error) {
	if r.release == nil {
		constants, wanted := p.fixed(r.req)
		if !wanted {
			return nil, io.EOF
		}
		req := *r.req
		req.Splits = p.of
		if r.splits, r.release, err = p.scan(r.ctx, &req, constants); err != nil {
			return nil, err
		}
	}
	if p.index >= len(r.splits) {
		return nil, io.EOF
	}
	return r.splits[p.index].Next()
}

// fixed returns the value of each requested column that is not read from the file, and whether the
// request has any use for rows with those values.
func (m *member) fixed(req *scan.Request) (constants row.Row, wanted bool) {
	stats := make([]scan.Stats, len(req.Columns))
	for i, c := range req.Columns {
		if !m.has[c.Name] {
			v, _ := m.constants.Get(c.Name)
			constants, stats[i] = append(constants, row.Cell{Name: c.Name, Value: v}), field.Exactly(v)
		}
	}
	return constants, req.Skip == nil || !req.Skip(stats)
}

func (r *run) closeFile() (err error) {
	for _, split := range r.splits {
		err = errors.Join(err, split.Close())
	}
	if r.release != nil {
		err = errors.Join(err, r.release())
	}
	r.splits, r.release = nil, nil
	return err
}

func (r *run) Close() error {
	r.parts = nil
	return r.closeFile()
}
