package chunk

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
)

// AppendBatch is [Writer.Append] for each row of a batch whose columns are Config.Columns.
func (w *Writer) AppendBatch(b *row.Batch) error {
	var piece row.Batch
	values := make([]row.Value, len(b.Cols))
	rowAt := func(i int) []row.Value {
		for c := range values {
			values[c] = b.Cols[c].Value(i)
		}
		return values
	}
	// The last row of each piece goes by Append, which ends the block if it is full, and so does the
	// first, which opens the chunk and resets the shape.
	for at := 0; at < b.Len; at++ {
		if w.rows > 0 && !w.varied && len(w.shape) == 0 {
			n := min(b.Len-at, blockRows-w.rows) - 1
			for ; n > 0; n /= 2 {
				piece.View(b, at, at+n)
				if w.addPiece(&piece) {
					break
				}
			}
			at += n
		}
		if err := w.Append(rowAt(at), nil); err != nil {
			return err
		}
	}
	return nil
}

// addPiece adds rows to the open block, if they leave room in it.
func (w *Writer) addPiece(b *row.Batch) bool {
	size := int64(cellCost * b.Len * len(b.Cols))
	for c := range b.Cols {
		size += b.Cols[c].Bytes()
	}
	if w.held+size >= w.config.BlockBytes {
		return false
	}
	for c := range b.Cols {
		w.builders[c].addVector(&b.Cols[c])
	}
	w.rows, w.held = w.rows+b.Len, w.held+size
	return true
}

func (b *builder) addVector(v *row.Vector) {
	n, from := v.Len(), len(b.kinds)
	if len(v.Values) > 0 {
		for i := range n {
			b.add(v.Value(i))
		}
		return
	}
	b.kinds, b.numbers = slices.Grow(b.kinds, n)[:from+n], slices.Grow(b.numbers, n)[:from+n]
	kinds, numbers := b.kinds[from:], b.numbers[from:]
	row.Fill(kinds, v.Kind)
	copy(numbers, v.Bits)
	if v.Kind == row.KindString {
		bytes := b.bytes
		for i := range numbers {
			if s := v.Str(i); !v.IsNull(i) {
				numbers[i], bytes = spanOf(len(bytes), s), append(bytes, s...)
			}
		}
		b.bytes = bytes
	}
	for i, null := range v.Nulls {
		if null {
			kinds[i], numbers[i] = row.KindNull, nullSpan
		}
	}
}
