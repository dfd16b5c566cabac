package field

import (
	"context"
	"errors"
	"io"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// RowReader is a file that is read once, row by row.
type RowReader interface {
	// Fields returns the columns.
	Fields() []Field
	// ReadRow sets values to those of the columns at these positions in the next row, or gives io.EOF.
	ReadRow(columns []int, values []row.Value) error
}

// ErrNeedsNewFile is how a [RowWriter] declines a row that it could take only as the first of a file.
var ErrNeedsNewFile = errors.New("the row needs a new file")

// RowWriter is a file that is being written.
type RowWriter interface {
	// WriteRow adds a row of valid values, one for each column.
	WriteRow(values []row.Value) error
	// Close ends the file, but does not close its output.
	Close() error
}

// Sequential returns r as a file of one split, which can be read once.
func Sequential(r RowReader) File { return sequential{r} }

type sequential struct{ RowReader }

func (f sequential) Read(ctx context.Context, columns []int, _ *scan.Request) []row.BatchStream {
	s := &rowBatches{ctx: ctx, rows: f.RowReader, columns: columns, values: make([]row.Value, len(columns))}
	for _, c := range columns {
		s.kinds = append(s.kinds, row.Column{Kind: f.Fields()[c].Kind()})
	}
	return []row.BatchStream{s}
}

const batchWeight = 4 << 20

type rowBatches struct {
	ctx     context.Context
	rows    RowReader
	columns []int
	kinds   []row.Column
	values  []row.Value
	batch   row.Batch
	before  int64 // the rows of earlier batches
	err     error
}

func (s *rowBatches) Next() (*row.Batch, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	s.before += int64(s.batch.Len)
	s.batch.Reset(s.kinds)
	for weight := int64(0); s.err == nil && s.batch.Len < row.BatchRows && weight < batchWeight; {
		if s.err = s.rows.ReadRow(s.columns, s.values); s.err == nil {
			s.batch.AppendRow(s.values)
			for _, v := range s.values {
				weight += v.Weight()
			}
		}
	}
	if s.batch.Len == 0 || s.err != nil && s.err != io.EOF {
		return nil, s.err
	}
	return &s.batch, nil
}

// Position implements [Positioned].
func (s *rowBatches) Position() int64 { return s.before }

func (*rowBatches) Close() error { return nil }
