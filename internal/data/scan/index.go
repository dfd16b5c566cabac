package scan

import (
	"context"

	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
)

// Indexed is a [Table] that may have secondary indexes.
type Indexed interface {
	Indexes() []Index
	// Narrow returns ranges of the table's key that hold every row which is in the given ones and in those of
	// all the choices. As in a [Request], nil is the whole table.
	Narrow(ctx context.Context, ranges []Range, choices []Choice) ([]Range, error)
}

// Index describes one. Its key starts with the columns that it finds rows by.
type Index struct {
	ID         guid.GUID
	Name       string
	Schema     *schema.Schema
	SkipsNulls bool // it lacks the rows that have a null in its key
}

// Choice is the ranges of an index that hold every row of use.
type Choice struct {
	Index
	Ranges []Range
}

// As returns a table, or one that it wraps, as a T.
func As[T any](t Table) (_ T, ok bool) {
	if wrapper, wraps := t.(interface{ Unwrap() Table }); wraps {
		t = wrapper.Unwrap()
	}
	found, ok := t.(T)
	return found, ok
}
