package miniyt

import (
	"context"
	"iter"

	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
)

// Key is the values of a table's key columns, or of the first few. The key of an ordered table is
// the index of a tablet and that of a row.
type Key []any

// All yields every row in key order. See [Table.Range].
func (t *Table[T]) All(ctx context.Context) iter.Seq2[T, error] { return t.Range(ctx, nil, nil) }

// Range yields the rows from one key up to, and without, another, in key order. An empty key is no
// limit. An error ends the sequence.
//
// The rows of a sorted table are one snapshot, however many they are, so the loop may write to the table.
// A dialled loop fails if it outlasts the snapshot: a real cluster keeps one for the table's retention,
// and a miniyt server for at least 30 minutes.
func (t *Table[T]) Range(ctx context.Context, from, to Key) iter.Seq2[T, error] {
	return t.scan(ctx, from, to, false)
}

// Prefix yields the rows whose keys start with these values. See [Table.Range].
func (t *Table[T]) Prefix(ctx context.Context, prefix ...any) iter.Seq2[T, error] {
	return t.scan(ctx, prefix, prefix, true)
}

func (t *Table[T]) scan(ctx context.Context, from, to Key, through bool) iter.Seq2[T, error] {
	return scanAll[T](func() (_ rowScanner, err error) {
		r := keyed.Range{Through: through}
		r.From, err = t.bound(from, !through)
		if err != nil {
			return nil, err
		}
		r.To, err = t.bound(to, !through)
		if err != nil {
			return nil, err
		}
		var rows keyed.Rows
		if t.tx != nil {
			rows, err = t.table.ReadIn(ctx, t.tx, r)
		} else {
			rows, err = t.table.Read(ctx, t.client, r)
		}
		return decodedRows{rows, &t.codec}, err
	})
}

func (t *tableInfo) bound(key Key, ordered bool) (values []row.Value, err error) {
	if err := t.table.CheckBound(len(key)); err != nil {
		return nil, err
	}
	values = make([]row.Value, len(key))
	for i := range key {
		values[i], err = t.codec.keyValue(&t.table.Order[i], key[i], ordered)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// decodedRows scans by a table's codec.
type decodedRows struct {
	keyed.Rows
	codec *tableCodec
}

func (d decodedRows) Scan(target any) error { return d.codec.decode(d.Rows, target) }
