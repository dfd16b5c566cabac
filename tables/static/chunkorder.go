package static

import (
	"cmp"
	"maps"

	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// ChunkOrder is the promise of a write that its chunks are in a stricter order than their table. Such
// chunks can be concatenated into a table with that order.
type ChunkOrder struct {
	key    []schema.SortColumn
	unique *bool
}

// TakeChunkOrder removes the attributes chunk_sort_columns and chunk_unique_keys from a path, and returns them.
func TakeChunkOrder(path *ypath.Rich) (ChunkOrder, error) {
	key, keyErr := PathAttribute[[]schema.SortColumn](*path, "chunk_sort_columns")
	unique, uniqueErr := PathAttribute[bool](*path, "chunk_unique_keys")
	order := ChunkOrder{key: key}
	if path.Attributes["chunk_unique_keys"] != nil {
		order.unique = &unique
	}
	path.Attributes = maps.Clone(path.Attributes)
	delete(path.Attributes, "chunk_sort_columns")
	delete(path.Attributes, "chunk_unique_keys")
	return order, cmp.Or(keyErr, uniqueErr)
}

// Apply returns the schema of the chunks of a table.
func (o ChunkOrder) Apply(table *schema.Schema) (*schema.Schema, error) {
	if o.key == nil && o.unique == nil {
		return table, nil
	}
	chunks := *table
	if o.key != nil {
		if err := o.checkKey(table); err != nil {
			return nil, err
		}
		chunks = table.WithKey(o.key...)
	}
	chunks.UniqueKeys = o.unique != nil && *o.unique
	if table.UniqueKeys && !chunks.UniqueKeys {
		return nil, yterrors.Errorf(yterrors.CodeSchemaViolation, "The table has unique keys, so chunk_unique_keys must be true")
	}
	return ValidateSchema(chunks)
}

func (o ChunkOrder) checkKey(table *schema.Schema) error {
	switch {
	case len(o.key) < table.KeyCount():
		return yterrors.Errorf(yterrors.CodeSchemaViolation, "chunk_sort_columns is shorter than the table's key %q", table.KeyColumns())
	case !hasPrefix(o.key, table.SortColumns()):
		return yterrors.Errorf(yterrors.CodeIncompatibleKeyColumns, "chunk_sort_columns does not start with the table's key %q", table.KeyColumns())
	case table.UniqueKeys && len(o.key) > table.KeyCount():
		return yterrors.Errorf(yterrors.CodeSchemaViolation, "chunk_sort_columns cannot extend the unique key %q", table.KeyColumns())
	}
	for _, c := range o.key {
		if table.IsStrict() && table.Index(c.Name) < 0 {
			return yterrors.Errorf(yterrors.CodeIncompatibleKeyColumns, "Column %q of chunk_sort_columns is not in the strict schema", c.Name)
		}
	}
	return nil
}
