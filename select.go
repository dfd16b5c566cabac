package miniyt

import (
	"context"
	"iter"
	"maps"

	"github.com/miniyt/miniyt/yt"
)

// Select runs a query of select_rows on a client or in a tablet transaction, and yields its rows as
// values of T. An error ends the sequence. A query fails past a million rows; [Table.Range] does not.
// A [Named] gives a value, or a list of them, for each {name} in the query. Values never become text, so
// that is the safe way to pass a user's input.
func Select[T any](ctx context.Context, c yt.SelectClient, query string, params ...Named) iter.Seq2[T, error] {
	options := &yt.SelectRowsOptions{}
	if len(params) > 0 {
		all := map[string]any{}
		for _, some := range params {
			maps.Copy(all, some)
		}
		options.PlaceholderValues = all
	}
	return scanAll[T](func() (rowScanner, error) { return c.SelectRows(ctx, query, options) })
}

// each calls fn for the rows of reader while it returns true, and closes reader. It reports whether it
// reached the end.
func each[T any](reader yt.TableReader, fn func(T) (bool, error)) (done bool, err error) {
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
