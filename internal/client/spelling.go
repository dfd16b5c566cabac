package client

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/yson"
)

// TypeOptions holds a writer's rows to what a cluster would take.
func (*batchSource) TypeOptions() typecheck.Options { return typecheck.Sent() }

// Exact is a row for InsertRows whose nulls stay null. In any other row, a null in a column of type
// any is stored as an entity, as on a cluster. The first row of a call decides for all.
type Exact row.Row

// MarshalYSON implements [yson.StreamMarshaler].
func (e Exact) MarshalYSON(w *yson.Writer) error { return row.Row(e).MarshalYSON(w) }

type exactRows struct{ row.Source }

// TypeOptions is as [typecheck.OptionsOf] asks.
func (exactRows) TypeOptions() typecheck.Options {
	options := typecheck.Sent()
	options.NullToEntity = new(false)
	return options
}

// sourceOf makes source give rows.
func sourceOf(source *rowcodec.Slice[any], rows []any) row.Source {
	source.Reset(rows)
	if len(rows) > 0 {
		if _, exact := rows[0].(Exact); exact {
			return exactRows{source}
		}
	}
	return source
}
