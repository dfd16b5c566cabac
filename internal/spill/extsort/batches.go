package extsort

import (
	"io"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
)

// Key is one term of an ordering, in which values go as [row.Compare] has them.
type Key struct {
	Column     int
	Descending bool
	NullsLast  bool // whatever the direction
}

// AppendKey appends the sort key of row i of a batch.
func AppendKey(dst []byte, keys []Key, b *row.Batch, i int) []byte {
	for _, k := range keys {
		// No encoded value starts with 00 or FF, in either direction.
		switch v := &b.Cols[k.Column]; {
		case !v.IsNull(i):
			dst = row.AppendKeyValue(dst, v.Value(i), k.Descending)
		case k.NullsLast:
			dst = append(dst, 0xff)
		default:
			dst = append(dst, 0)
		}
	}
	return dst
}

// keyPrefix returns the first values of a key that [AppendKey] has made.
func keyPrefix(key string, values int) string {
	rest := key
	for range values {
		if rest[0] == 0 || rest[0] == 0xff {
			rest = rest[1:]
		} else {
			_, rest = row.CutKeyValue(rest)
		}
	}
	return key[:len(key)-len(rest)]
}

// AddBatch adds the rows of b, ordered by keys. Only their first width columns are kept.
func (w *Writer) AddBatch(b *row.Batch, keys []Key, width int) error {
	for i := range b.Len {
		w.scratch = AppendKey(w.scratch[:0], keys, b, i)
		keyEnd := len(w.scratch)
		w.scratch = spill.AppendRow(w.scratch, b.Cols[:width], i)
		if err := w.Add(w.scratch[:keyEnd], w.scratch[keyEnd:]); err != nil {
			return err
		}
	}
	return nil
}

// Batches reads the rows that [Writer.AddBatch] added, whose columns have these kinds.
func Batches(c Cursor, kinds []row.Kind) row.BatchStream {
	return &batchReader{cursor: c, kinds: kinds}
}

type batchReader struct {
	cursor  Cursor
	kinds   []row.Kind
	records []Record
	rows    []string
	batch   row.Batch
}

func (r *batchReader) Next() (_ *row.Batch, err error) {
	if r.records, err = r.cursor.Next(r.records[:0]); err != nil {
		return nil, err
	}
	if len(r.records) == 0 {
		return nil, io.EOF
	}
	r.rows = row.Sized(r.rows, len(r.records))
	for i := range r.records {
		r.rows[i] = r.records[i].Payload
	}
	spill.Unpack(&r.batch, r.kinds, r.rows)
	// The records are scattered over all the pages: in cache now, but not when the reader gets to them.
	for c := range r.batch.Cols {
		r.batch.Cols[c].CopyStrings()
	}
	return &r.batch, nil
}

func (r *batchReader) Close() error {
	*r = batchReader{}
	return nil
}
