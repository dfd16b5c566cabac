package miniyt

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/rowcodec"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Key is the values of a table's key columns, or of the first few. The key of an ordered table is
// the index of a tablet and that of a row.
type Key []any

// All yields every row in key order. See [Table.Range].
func (t *Table[T]) All(ctx context.Context) iter.Seq2[T, error] { return t.Range(ctx, nil, nil) }

// Range yields the rows from one key up to, and without, another, in key order. An empty key is no
// limit. An error ends the sequence.
//
// The rows of a sorted table are one snapshot, however many they are and however long the loop takes.
// The loop may write to the table.
func (t *Table[T]) Range(ctx context.Context, from, to Key) iter.Seq2[T, error] {
	return t.scan(ctx, rangeShape{from: len(from), to: len(to)}, from, to)
}

// Prefix yields the rows whose keys start with these values. See [Table.Range].
func (t *Table[T]) Prefix(ctx context.Context, prefix ...any) iter.Seq2[T, error] {
	return t.scan(ctx, rangeShape{from: len(prefix), to: len(prefix), through: true}, prefix, prefix)
}

// rangeShape is what the text of a range's query depends on.
type rangeShape struct {
	from, to       int // the lengths of the bounds
	after, through bool
}

// A range is read in pages, since a query holds its whole result. They start small for the loop that
// ends early.
const (
	firstPageRows = 1 << 10
	lastPageRows  = 16 << 10
)

// page is the part of a range that one query reads.
type page struct {
	from, to []any
	limit    int
}

func (t *Table[T]) scan(ctx context.Context, shape rangeShape, from, to Key) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := t.scanPages(ctx, shape, page{from, to, firstPageRows}, yield); err != nil {
			yield(*new(T), err)
		}
	}
}

func (t *Table[T]) scanPages(ctx context.Context, shape rangeShape, p page, yield func(T, error) bool) error {
	if err := cmp.Or(t.checkBound(p.from), t.checkBound(p.to)); err != nil {
		return err
	}
	rows := t.rows
	if !t.inTx {
		// Unlike a bare timestamp, a transaction keeps the versions that it reads from being freed.
		tx, err := t.client.BeginTabletTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Abort() }() // it wrote nothing, and would expire
		rows = tx
	}
	for longest := lastPageRows; ; {
		reader, err := rows.SelectRows(ctx, t.query(shape), &yt.SelectRowsOptions{
			PlaceholderValues: map[string]any{"from": p.from, "to": p.to, "limit": p.limit},
		})
		if p.limit > 1 && errors.Is(err, yterrors.CodeMemoryLimitExceeded) {
			p.limit /= 2
			longest = p.limit
			continue
		}
		if err != nil {
			return err
		}
		if p.from, err = t.readPage(reader, p.limit, yield); p.from == nil {
			return err
		}
		shape.from, shape.after, p.limit = len(p.from), true, min(4*p.limit, longest)
	}
}

func (t *tableInfo) checkBound(bound Key) error {
	if len(bound) > len(t.order) {
		return errs.Generic("The key of table %s is %q, but a bound has %d values", t.path, t.order, len(bound))
	}
	for _, i := range t.unsigned {
		if i >= len(bound) {
			break
		}
		// The query language would take it for a huge one.
		if v, _ := rowcodec.ToValue(bound[i]); v.Kind() == row.KindInt64 && v.Int64() < 0 {
			return errs.Generic("Key column %q of table %s is unsigned, but a bound is %d", t.order[i], t.path, v.Int64())
		}
	}
	return nil
}

// readPage yields the rows of a page, and returns the last key if the range goes on.
func (t *Table[T]) readPage(reader yt.TableReader, limit int, yield func(T, error) bool) (last Key, err error) {
	var cells row.Row
	count := 0
	more, err := each(reader, func(value T) (bool, error) {
		if count++; count == limit {
			if err := reader.Scan(&cells); err != nil {
				return false, err
			}
		}
		return yield(value, nil), nil
	})
	if !more || count < limit {
		return nil, err
	}
	for _, name := range t.order {
		value, _ := cells.Get(name)
		last = append(last, value)
	}
	return last, nil
}

func (t *tableInfo) query(shape rangeShape) string {
	if text, known := t.queries.Load(shape); known {
		return text.(string)
	}
	lower, upper := " >= {from}", " < {to}"
	if shape.after {
		lower = " > {from}"
	}
	if shape.through {
		upper = " <= {to}"
	}
	var conditions []string
	if shape.from > 0 {
		conditions = append(conditions, t.tuple(shape.from)+lower)
	}
	if shape.to > 0 {
		conditions = append(conditions, t.tuple(shape.to)+upper)
	}
	text := "* FROM " + syntax.QuoteName(string(t.path))
	if conditions != nil {
		text += " WHERE " + strings.Join(conditions, " AND ")
	}
	text += " LIMIT {limit}"
	t.queries.Store(shape, text)
	return text
}

// tuple spells the first n columns of the key.
func (t *tableInfo) tuple(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = syntax.QuoteName(t.order[i])
	}
	return "(" + strings.Join(names, ", ") + ")"
}
