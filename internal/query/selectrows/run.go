package selectrows

import (
	"context"
	"io"
	"sync"
	"unsafe"

	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Run runs the statement to its end, as a cluster does before it answers: a query gives all its
// rows or an error, and its result holds no table. The options need no tables or parameters.
func (s Statement) Run(ctx context.Context, o exec.Options) (*Result, error) {
	o.Tables, o.Params = s.tables, s.params
	batches, err := s.program.Run(ctx, o)
	if err != nil {
		return nil, err
	}
	defer batches.Close()
	r := &Result{schema: s.result, record: row.Record{Row: make(row.Row, len(s.names))}}
	for i, name := range s.names {
		r.record.Row[i].Name = name
	}
	r.chunks = r.inline[:0]

	var reserved int64
	defer func() { o.Budget.Release(reserved) }()
	for {
		batch, err := batches.Next()
		if err == io.EOF {
			return r, nil
		}
		if err != nil {
			return nil, err
		}
		size := int64(batch.Len*len(batch.Cols)) * int64(unsafe.Sizeof(row.Value{}))
		if !o.Budget.Reserve(size) {
			return nil, yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
				"The result of select_rows does not fit in the memory budget of %d bytes: read it in pages, with LIMIT", o.Budget.Limit())
		}
		reserved += size
		r.add(batch)
	}
}

// Result is the rows of a finished query, as a [row.Stream].
type Result struct {
	// Rows is how many there are in all.
	Rows int64

	schema *schema.Schema
	chunks []*chunk
	inline [4]*chunk
	next   int // in the first chunk
	record row.Record
}

// chunk is whole rows, one after another. Fresh memory for it would cost as much as reading them.
type chunk struct{ values []row.Value }

var chunks = sync.Pool{New: func() any { return new(chunk) }}

func (r *Result) add(batch *row.Batch) {
	width, filled := len(batch.Cols), chunks.Get().(*chunk)
	filled.values = row.Sized(filled.values, batch.Len*width)
	values := filled.values
	for c := range batch.Cols {
		for i := range batch.Len {
			values[i*width+c] = batch.Cols[c].Value(i)
		}
	}
	r.chunks, r.Rows = append(r.chunks, filled), r.Rows+int64(batch.Len)
}

// Next implements [row.Source].
func (r *Result) Next() (*row.Record, error) {
	for len(r.chunks) > 0 && r.next == len(r.chunks[0].values) {
		chunks.Put(r.chunks[0])
		r.chunks[0], r.chunks, r.next = nil, r.chunks[1:], 0
	}
	if len(r.chunks) == 0 {
		return nil, io.EOF
	}
	for i, value := range r.chunks[0].values[r.next:][:len(r.record.Row)] {
		r.record.Row[i].Value = value
	}
	r.next += len(r.record.Row)
	return &r.record, nil
}

// Schema implements [row.Stream].
func (r *Result) Schema() *schema.Schema { return r.schema }

// TypeOptions tells a writer that is fed from this stream how its values are spelled.
func (r *Result) TypeOptions() typecheck.Options { return typecheck.Stored() }

// Close implements [row.Stream].
func (r *Result) Close() error {
	r.chunks = nil
	return nil
}
