package exec

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/yt/schema"
)

// memTable is a source that uses all that the interface allows: splits, statistics, dictionaries
// and ranges over its first column.
type memTable struct {
	names     []string
	types     []expr.Type
	rows      [][]row.Value
	blockRows int
	onBlock   func() // called for each block that is read

	blocksRead, openSplits atomic.Int64
}

func (t *memTable) Schema() *schema.Schema { return nil }
func (t *memTable) EstimateRows() int64    { return int64(len(t.rows)) }

func (t *memTable) Scan(_ context.Context, req *scan.Request) ([]row.BatchStream, error) {
	rows := t.rows
	if req.Ranges != nil {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r []row.Value) bool {
			return !slices.ContainsFunc(req.Ranges, func(k scan.Range) bool { return k.Lower.Prefix[0] == r[0] })
		})
	}
	var splits []row.BatchStream
	for part := range slices.Chunk(rows, max(t.blockRows, (len(rows)+req.Splits-1)/req.Splits)) {
		splits = append(splits, &memSplit{t: t, req: req, rows: part})
		t.openSplits.Add(1)
	}
	return splits, nil
}

func (t *memTable) scan(index int) *plan.Scan {
	s := &plan.Scan{Table: index, Label: "t" + string(rune('0'+index)), Names: t.names}
	for i, name := range t.names {
		s.Out = append(s.Out, expr.NewColumn(name, t.types[i]))
	}
	return s
}

type memSplit struct {
	t      *memTable
	req    *scan.Request
	rows   [][]row.Value
	closed bool
}

func (s *memSplit) Next() (*row.Batch, error) {
	for len(s.rows) > 0 {
		block := s.rows[:min(len(s.rows), s.t.blockRows)]
		s.rows = s.rows[len(block):]
		b, stats := &row.Batch{Len: len(block)}, []scan.Stats{}
		for _, column := range s.req.Columns {
			v, c := row.Vector{Kind: column.Kind}, slices.Index(s.t.names, column.Name)
			for _, r := range block {
				v.Append(r[c])
			}
			stats = append(stats, statsOf(&v))
			if v.Kind == row.KindString && len(s.rows)/s.t.blockRows%2 == 0 {
				encodeDictionary(&v)
			}
			b.Cols = append(b.Cols, v)
		}
		if s.req.Skip == nil || !s.req.Skip(stats) {
			if s.t.blocksRead.Add(1); s.t.onBlock != nil {
				s.t.onBlock()
			}
			return b, nil
		}
	}
	return nil, io.EOF
}

func (s *memSplit) Close() error {
	if !s.closed {
		s.t.openSplits.Add(-1)
	}
	s.closed = true
	return nil
}

func statsOf(v *row.Vector) scan.Stats {
	s := scan.Stats{NoNulls: len(v.Nulls) == 0, AllNulls: true}
	for i := range v.Len() {
		if x := v.Value(i); !x.IsNull() {
			if s.AllNulls || row.Compare(x, s.Min) < 0 {
				s.Min = x
			}
			if s.AllNulls = false; row.Compare(x, s.Max) > 0 {
				s.Max = x
			}
		}
	}
	return s
}

func encodeDictionary(v *row.Vector) {
	v.Dict = &row.Dictionary{Strs: slices.Compact(slices.Sorted(slices.Values(v.Strs)))}
	for _, s := range v.Strs {
		code, _ := slices.BinarySearch(v.Dict.Strs, s)
		v.Codes = append(v.Codes, uint32(code))
	}
	v.Strs = nil
}

// query runs a plan to its end, and checks that it leaves nothing behind.
func query(ctx context.Context, t *testing.T, q plan.Query, o Options) ([][]row.Value, error) {
	t.Helper()
	p, err := Prepare(q, NewSampler(t.Context(), o.Tables, nil, new(Distincts)))
	if err != nil {
		t.Fatalf("Prepare: %+v", err)
	}
	return runPrepared(ctx, t, p, o)
}

func runPrepared(ctx context.Context, t *testing.T, p *Prepared, o Options) (rows [][]row.Value, err error) {
	t.Helper()
	defer func() {
		for _, table := range o.Tables {
			if open := table.(*memTable).openSplits.Load(); open != 0 {
				t.Errorf("%d splits are left open by\n%s", open, p.Explain())
			}
		}
		if o.Budget != nil && o.Budget.Used() != 0 {
			t.Errorf("%d bytes are still held by\n%s", o.Budget.Used(), p.Explain())
		}
	}()
	stream, err := p.Run(ctx, o)
	for err == nil {
		var b *row.Batch
		if b, err = stream.Next(); err == io.EOF {
			return rows, stream.Close()
		}
		for i := 0; err == nil && i < b.Len; i++ {
			values := make([]row.Value, len(b.Cols))
			for c := range values {
				values[c] = b.Cols[c].Value(i)
			}
			rows = append(rows, values)
		}
	}
	return rows, err
}
