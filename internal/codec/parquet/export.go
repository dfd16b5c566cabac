package parquet

import (
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// Write writes the rows of src as a whole file, and returns how many there were. They must follow
// s, spelt as [typecheck.OptionsOf] says; a cell that s does not list is an error. Each core encodes a row group.
func Write(out io.Writer, s *schema.Schema, src row.Source) (rows int64, err error) {
	const mostCores = 4 // since each holds its group in memory
	columns := field.Of(s)
	w, err := NewWriter(out, columns)
	if err != nil {
		return 0, err
	}
	w.noteOwnTypes(columns)
	r, groups := newRunReader(s, src, w.columns), make([]heldGroup, min(runtime.GOMAXPROCS(0), mostCores))
	err = parallel.Ordered(len(groups), parallel.Steps{
		Take: func(i int) (more bool, err error) {
			more, err = groups[i].read(r)
			if err == nil && w.file == nil {
				w.start(&groups[i].runs[0])
				for j := range groups {
					groups[j].groupWriter = w.newGroup()
				}
			}
			return more, err
		},
		Work:   func(i int) error { return groups[i].encode(r) },
		Finish: func(i int) error { return groups[i].commit() },
	})
	if err != nil {
		return r.rows, err
	}
	return r.rows, w.Close()
}

// heldGroup is the rows of a row group, as they were read.
type heldGroup struct {
	*groupWriter
	before int64 // the rows of earlier groups
	runs   []row.Batch
}

// read takes a group's worth of rows, and reports whether more may follow.
func (g *heldGroup) read(r *runReader) (more bool, err error) {
	var size groupSize
	for g.before, g.runs = r.rows, g.runs[:0]; !size.full(); {
		g.runs = slices.Grow(g.runs, 1)[:len(g.runs)+1]
		run := &g.runs[len(g.runs)-1]
		weight, err := r.read(run)
		if err != nil || run.Len == 0 {
			return false, err
		}
		size.count(run.Len, weight)
	}
	return true, nil
}

func (g *heldGroup) encode(r *runReader) error {
	before := g.before
	for i := range g.runs {
		if err := r.store(&g.runs[i], before); err != nil {
			return err
		}
		if err := g.add(&g.runs[i]); err != nil {
			return err
		}
		before += int64(g.runs[i].Len)
	}
	return g.out.Flush()
}

// runReader copies runs of rows out of a source.
type runReader struct {
	src      row.Source // nil once it has ended
	batches  row.BatchSource
	columns  []row.Column
	checker  *typecheck.Checker
	spelling typecheck.Options
	values   []row.Value
	rows     int64
}

func newRunReader(s *schema.Schema, src row.Source, columns []row.Column) *runReader {
	plain := schema.Schema{Strict: new(true)} // without expressions, whose values a checker would drop
	for _, c := range s.Columns {
		plain.Columns = append(plain.Columns, schema.Column{Name: c.Name, ComplexType: c.LogicalType()}.Normalize())
	}
	return &runReader{
		src: src, batches: row.BatchesOf(src), columns: columns, checker: typecheck.Compile(&plain),
		spelling: typecheck.OptionsOf(src), values: make([]row.Value, len(columns)),
	}
}

// read fills run, which stays empty after the last row.
func (r *runReader) read(run *row.Batch) (weight int64, err error) {
	run.Reset(r.columns)
	if r.src != nil && r.batches != nil {
		err = r.readBatch(run)
	} else if r.src != nil {
		err = r.readRows(run)
	}
	if err == io.EOF {
		r.src, err = nil, nil
	}
	for c := range run.Cols {
		weight += run.Cols[c].Weight()
	}
	return weight, err
}

func (r *runReader) readBatch(run *row.Batch) error {
	names, b, err := r.batches.NextBatch()
	if err != nil {
		return err
	}
	if !slices.EqualFunc(names, r.columns, func(name string, c row.Column) bool { return name == c.Name }) {
		return fmt.Errorf("the rows have the columns %q, which are not those of their schema", names)
	}
	run.AppendBatch(b)
	r.rows += int64(b.Len)
	return nil
}

func (r *runReader) readRows(run *row.Batch) error {
	for weight := int64(0); run.Len < runRows && weight < runWeight; {
		record, err := r.src.Next()
		if err != nil {
			return err
		}
		if record.Type != row.RecordRow {
			continue
		}
		r.rows++
		if _, err := r.checker.Row(record.Row, r.spelling, r.values, nil); err != nil {
			return fmt.Errorf("row %d: %w", r.rows, err)
		}
		run.AppendRow(r.values)
		weight += record.Row.Weight()
	}
	return nil
}

// store checks a run that came as a batch, after so many rows, and gives its values their stored form.
// It is safe for concurrent use.
func (r *runReader) store(run *row.Batch, before int64) error {
	for c := 0; c < len(run.Cols) && r.batches != nil; c++ {
		column, given := r.checker.Column(c), run.Cols[c]
		if column.TakesVector(&given, r.spelling) {
			continue
		}
		run.Cols[c] = row.Vector{Kind: r.columns[c].Kind}
		for i := range run.Len {
			v, err := column.Check(given.Value(i), r.spelling)
			if err != nil {
				return fmt.Errorf("row %d: %w", before+int64(i)+1, err)
			}
			run.Cols[c].Append(v)
		}
	}
	return nil
}
