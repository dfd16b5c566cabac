package row

import (
	"io"

	"github.com/miniyt/miniyt/yt/schema"
)

// BatchRows is the number of rows at which a few columns still fit the processor's cache.
// Producers aim at it; consumers take any number.
const BatchRows = 2048

// Batch is a run of rows, stored by column. It may have rows and no columns.
type Batch struct {
	Len  int
	Cols []Vector
}

// BatchStream is a sequence of batches with the same columns. One goroutine uses it at a time.
type BatchStream interface {
	// Next returns the next batch, which is never empty, or io.EOF after the last. The batch and
	// its slices are read-only and valid until the next call. Strings, values and dictionaries are
	// immutable and may be kept.
	Next() (*Batch, error)
	// Close releases the stream. It may be called at any point, and again.
	Close() error
}

// Column names a column of a batch.
type Column struct {
	Name string
	Kind Kind
	// Digits, if positive, says that the strings are decimals of so many digits, up to 18. A source
	// may then give the integers of their digits in their place.
	Digits int
	// Place is where a source may look for the column first, among those that it stores.
	Place int
}

// Reset empties the batch and gives it these columns, keeping its memory.
func (b *Batch) Reset(columns []Column) {
	b.Len, b.Cols = 0, Sized(b.Cols, len(columns))
	for i := range columns {
		b.Cols[i].Reset(columns[i].Kind)
	}
}

// AppendRow adds a row, given as one value per column.
func (b *Batch) AppendRow(values []Value) {
	for i := range b.Cols {
		b.Cols[i].Append(values[i])
	}
	b.Len++
}

// AppendBatch adds the rows of src. An empty batch takes the columns of src.
func (b *Batch) AppendBatch(src *Batch) {
	if b.Len == 0 {
		b.Cols = Sized(b.Cols, len(src.Cols))
		for i := range b.Cols {
			b.Cols[i].Reset(src.Cols[i].Kind)
		}
	}
	for i := range b.Cols {
		b.Cols[i].AppendVector(&src.Cols[i])
	}
	b.Len += src.Len
}

// AppendOwned adds the rows of src with copies of their strings, lest a few rows keep whole
// blocks of a table in memory that no budget counts.
func (b *Batch) AppendOwned(src *Batch) {
	from := b.Len
	b.AppendBatch(src)
	for c := range b.Cols {
		added := b.Cols[c].Slice(from, b.Len)
		added.CopyStrings()
	}
}

// Gather makes b hold the rows of src at the given positions.
func (b *Batch) Gather(src *Batch, positions []uint32) {
	b.Len, b.Cols = len(positions), Sized(b.Cols, len(src.Cols))
	for i := range b.Cols {
		b.Cols[i].Gather(&src.Cols[i], positions)
	}
}

// View makes b a read-only view of the rows of src from position from up to position to.
func (b *Batch) View(src *Batch, from, to int) {
	b.Len, b.Cols = to-from, Sized(b.Cols, len(src.Cols))
	for i := range b.Cols {
		b.Cols[i] = src.Cols[i].Slice(from, to)
	}
}

// Size returns the sum of [Vector.Size] over the columns.
func (b *Batch) Size() int64 {
	var size int64
	for i := range b.Cols {
		size += b.Cols[i].Size()
	}
	return size
}

// Batches reads the given columns of a stream's rows. An absent cell is null, and control records
// are dropped. Each value must be null or fit its column's kind. Close closes src.
func Batches(src Stream, columns []Column) BatchStream {
	return &batcher{src: src, columns: columns}
}

type batcher struct {
	src     Stream
	columns []Column
	batch   Batch
	done    bool
}

func (s *batcher) Next() (*Batch, error) {
	s.batch.Reset(s.columns)
	for size := 0; !s.done && s.batch.Len < BatchRows && size < BatchBytes; {
		record, err := s.src.Next()
		switch {
		case err == io.EOF:
			s.done = true
		case err != nil:
			return nil, err
		case record.Type == RecordRow:
			for i := range s.columns {
				value, _ := record.Row.Get(s.columns[i].Name)
				s.batch.Cols[i].Append(value)
				size += len(value.str)
			}
			s.batch.Len++
		}
	}
	if s.batch.Len == 0 {
		return nil, io.EOF
	}
	return &s.batch, nil
}

func (s *batcher) Close() error { return s.src.Close() }

// BatchSource is a [Source] that can give its rows by the batch instead, which is much faster. A
// reader calls either Next or NextBatch, not both.
type BatchSource interface {
	Source
	// NextBatch is as [BatchStream.Next], and also returns the names of the columns, which never change.
	NextBatch() (names []string, b *Batch, err error)
}

// BatchesOf returns the rows of src by the batch if it can give them so, and else nil. A source that can do that
// only at times, or wraps one that may, has a method Batches that answers. Read either it or src, and close src.
func BatchesOf(src Source) BatchSource {
	switch src := src.(type) {
	case BatchSource:
		return src
	case interface{ Batches() BatchSource }:
		return src.Batches()
	}
	return nil
}

// Unbatch returns the rows of src, with a cell for each name, nulls included. The schema may be nil.
func Unbatch(src BatchStream, names []string, s *schema.Schema) *Unbatched {
	return &Unbatched{src: src, names: names, schema: s}
}

// Unbatched is a [Stream] and a [BatchSource] over batches.
type Unbatched struct {
	src    BatchStream
	names  []string
	schema *schema.Schema
	batch  *Batch
	next   int
	record Record
	rows   int64
}

// Count returns how many rows the batches so far have had.
func (s *Unbatched) Count() int64 { return s.rows }

// Next implements [Source].
func (s *Unbatched) Next() (*Record, error) {
	if s.batch == nil || s.next == s.batch.Len {
		var err error
		s.next = 0
		if _, s.batch, err = s.NextBatch(); err != nil {
			return nil, err
		}
	}
	if s.record.Row == nil {
		s.record.Row = make(Row, len(s.names))
		for i, name := range s.names {
			s.record.Row[i].Name = name
		}
	}
	for i := range s.record.Row {
		s.record.Row[i].Value = s.batch.Cols[i].Value(s.next)
	}
	s.next++
	return &s.record, nil
}

// NextBatch implements [BatchSource].
func (s *Unbatched) NextBatch() ([]string, *Batch, error) {
	b, err := s.src.Next()
	if err == nil {
		s.rows += int64(b.Len)
	}
	return s.names, b, err
}

// Schema implements [Stream].
func (s *Unbatched) Schema() *schema.Schema { return s.schema }

// Close closes the batches, whose memory may then be used again.
func (s *Unbatched) Close() error {
	s.batch = nil
	return s.src.Close()
}
