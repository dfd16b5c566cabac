package miniyt

import (
	"context"
	"iter"
	"maps"
	"reflect"

	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt"
)

// Select runs a query of select_rows on a client or in a tablet transaction, and yields its rows as
// values of T, whose fields match columns as in [ReadRows]. An error ends the sequence. A query fails
// past a million rows; [Table.Range] does not.
//
// A [Named] gives a value, or a list of them, for each {name} in the query. Values never become text, so
// that is the safe way to pass a user's input. A time, a duration or a decimal is passed in the form of
// the column that the query compares it with.
func Select[T any](ctx context.Context, c yt.SelectClient, query string, params ...Named) iter.Seq2[T, error] {
	var all Named
	if len(params) > 0 {
		all = Named{}
		for _, some := range params {
			maps.Copy(all, some)
		}
	}
	return scanTyped[T](func() (rowScanner, rowcodec.Origin, error) {
		q := &tracedQuery{ctx: ctx, client: c, text: query, params: all}
		options, err := q.options(rowcodec.HasDecimals(reflect.TypeFor[T]()))
		if err != nil {
			return nil, rowcodec.Origin{}, err
		}
		rows, err := c.SelectRows(ctx, query, options)
		return rows, rowcodec.Origin{TypeOf: q.typeOf}, err
	})
}

// each calls fn for the rows of reader while it returns true, and closes reader. It reports whether it
// reached the end.
func each[T any](reader rowScanner, fn func(T) (bool, error)) (done bool, err error) {
	defer func() { _ = reader.Close() }() // Err has reported whatever matters
	var value T
	for reader.Next() {
		if err := reader.Scan(&value); err != nil {
			return false, err
		}
		if more, err := fn(value); !more {
			return false, err
		}
	}
	return reader.Err() == nil, reader.Err()
}
