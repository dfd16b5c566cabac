package static

import (
	"context"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// WriteBatch adds the rows of a batch whose columns have these names. A batch that needs no
// conversion and has no fault is stored by column; any other goes row by row.
func (w *Writer) WriteBatch(names []string, batch *row.Batch) error {
	if columns, weight, ok := w.asStored(names, batch); ok {
		return w.writeColumns(columns, weight)
	}
	cells := make(row.Row, len(names))
	for at := range batch.Len {
		for i, name := range names {
			cells[i] = row.Cell{Name: name, Value: batch.Cols[i].Value(at)}
		}
		if err := w.WriteRow(cells); err != nil {
			return err
		}
	}
	return nil
}

// asStored returns the batch in the order of the schema, and its weight, if it has just the
// schema's columns and they can be stored as they are.
func (w *Writer) asStored(names []string, batch *row.Batch) (columns *row.Batch, weight int64, ok bool) {
	if len(names) != w.checker.Len() || len(w.computed) > 0 {
		return nil, 0, false
	}
	columns, weight = &row.Batch{Len: batch.Len, Cols: make([]row.Vector, len(names))}, int64(batch.Len)
	for i := range columns.Cols {
		column, at := w.checker.Column(i), i
		if names[at] != column.Name {
			at = slices.Index(names, column.Name)
		}
		if at < 0 || !column.TakesVector(&batch.Cols[at], w.Spelling) {
			return nil, 0, false
		}
		columns.Cols[i], weight = batch.Cols[at], weight+batch.Cols[at].Weight()
	}
	return columns, weight, weight <= w.rowLimit
}

func (w *Writer) writeColumns(b *row.Batch, weight int64) error {
	end, key := w.rows+int64(b.Len), w.values[:len(w.key)]
	for at := 0; at < b.Len && len(key) > 0; at++ {
		for i := range key {
			key[i] = b.Cols[i].Value(at)
		}
		if err := w.checkKey(key); err != nil {
			return w.atRow(err)
		}
		w.rows++
	}
	w.rows, w.weight = end, w.weight+weight
	return w.out.AppendBatch(b)
}

// copyBatches is [Writer.Copy] by the batch.
func (w *Writer) copyBatches(ctx context.Context, src row.BatchSource, limit int64) (ended bool, err error) {
	for w.weight < limit {
		if ctx.Err() != nil {
			return false, yterrors.Convert(ctx.Err())
		}
		names, batch, err := src.NextBatch()
		if err == io.EOF {
			return true, nil
		} else if err != nil {
			return false, w.atRow(err)
		}
		if err := w.WriteBatch(names, batch); err != nil {
			return false, err
		}
	}
	return false, nil
}
