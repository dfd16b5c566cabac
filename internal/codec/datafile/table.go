package datafile

import (
	"context"
	"errors"
	"io"
	"sync"
	"unsafe"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// survey is what the first pass over a text file has found.
type survey struct {
	in     *input
	names  []string
	fields map[string]*fieldProfile
	blocks []span
	rows   int64
	// newDecoder returns a decoder of some columns, where nil stands for one that the file lacks.
	newDecoder func(columns []*column) decoder
}

// table is a surveyed file whose columns have their types.
type table struct {
	*survey
	columns []*column
}

// table returns the file under those of the columns that it has.
func (s *survey) table(columns []*column) *table {
	t := &table{survey: s}
	for _, c := range columns {
		if f := s.fields[c.Name]; f != nil {
			own := *c
			own.field = f.position
			t.columns = append(t.columns, &own)
		}
	}
	return t
}

// decoder gives the rows of one block after another. One goroutine uses it at a time.
type decoder interface {
	start(block span) error
	// fill gives the empty b the next rows of the block, if there are any.
	fill(b *row.Batch) error
}

func (t *table) Schema() *schema.Schema {
	s := &schema.Schema{Columns: make([]schema.Column, len(t.columns))}
	for i, c := range t.columns {
		s.Columns[i] = c.Column
	}
	return s
}

func (t *table) EstimateRows() int64 { return t.rows }

func (t *table) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	return t.splits(ctx, req.Columns, req.Splits), nil
}

// Fields implements [field.File].
func (t *table) Fields() []field.Field { return field.Of(t.Schema()) }

// Read implements [field.File].
func (t *table) Read(ctx context.Context, columns []int, req *scan.Request) []row.BatchStream {
	wanted := make([]row.Column, len(columns))
	for i, at := range columns {
		wanted[i] = row.Column{Name: t.columns[at].Name, Kind: t.columns[at].check.Kind}
	}
	return t.splits(ctx, wanted, req.Splits)
}

func (t *table) splits(ctx context.Context, wanted []row.Column, most int) []row.BatchStream {
	columns, byName := make([]*column, len(wanted)), make(map[string]*column, len(t.columns))
	for _, c := range t.columns {
		byName[c.Name] = c
	}
	for i, want := range wanted {
		columns[i] = byName[want.Name]
	}
	readers := &sync.Pool{New: func() any { return &blockReader{decoder: t.newDecoder(columns)} }}
	splits := make([]row.BatchStream, max(1, min(most, len(t.blocks))))
	for i := range splits {
		blocks := t.blocks[i*len(t.blocks)/len(splits) : (i+1)*len(t.blocks)/len(splits)]
		splits[i] = &split{ctx: ctx, table: t, wanted: wanted, readers: readers, blocks: blocks}
	}
	return splits
}

// split reads consecutive blocks.
type split struct {
	ctx     context.Context
	table   *table
	wanted  []row.Column
	readers *sync.Pool
	blocks  []span       // those not started
	reader  *blockReader // nil until the first is
}

// blockReader has the memory of a split, which the next one takes over.
type blockReader struct {
	decoder
	batch row.Batch
}

func (s *split) Next() (*row.Batch, error) {
	for ; s.ctx.Err() == nil; s.blocks = s.blocks[1:] {
		if r := s.reader; r != nil {
			r.batch.Reset(s.wanted)
			if err := r.fill(&r.batch); err != nil {
				return nil, s.table.in.explain(err)
			} else if r.batch.Len > 0 {
				return &r.batch, nil
			}
		}
		if len(s.blocks) == 0 {
			return nil, io.EOF
		}
		if s.reader == nil {
			s.reader = s.readers.Get().(*blockReader)
		}
		if err := s.reader.start(s.blocks[0]); err != nil {
			return nil, s.table.in.explain(err)
		}
		s.table.in.advance(s.blocks[0])
	}
	return nil, s.ctx.Err()
}

func (s *split) Close() error {
	if s.reader != nil {
		s.readers.Put(s.reader)
	}
	s.blocks, s.reader = nil, nil
	return nil
}

// window is a buffer for reading blocks.
type window []byte

// load returns the text of a block. The next load overwrites it, so whatever is kept must be cloned.
func (w *window) load(in *input, block span) (string, error) {
	*w = row.Sized(*w, int(block.end-block.start))
	n, err := in.data.ReadAt(*w, block.start)
	switch {
	case n == len(*w):
		return unsafe.String(unsafe.SliceData(*w), n), nil
	case err == io.EOF:
		return "", errors.New("the file became shorter while it was read")
	}
	return "", err
}
