package table

import (
	"cmp"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// bulkInsert is an operation's write to a sorted dynamic table. Plan it, load its rows, then commit it.
type bulkInsert struct {
	// Schema is that of the rows to load, which must be sorted by its unique key.
	Schema *schema.Schema

	table            *dynamic.Table
	changes, replace bool
	batch            *dynamic.Batch
}

// planBulkInsert checks an output path. The operation must not run under a user's transaction.
func planBulkInsert(t Handle, path ypath.Rich) (*bulkInsert, error) {
	table, found := dynamic.Get(t.Session.Reader(), t.Node.ID())
	if !found {
		return nil, errTableSwitched(string(path.Path))
	}
	modification, err := static.PathAttribute[string](path, "schema_modification")
	if err := cmp.Or(table.CheckBulkInsert(), err); err != nil {
		return nil, err
	}
	b := &bulkInsert{
		Schema: table.Schema(), table: table, changes: modification == "unversioned_update", replace: !path.IsAppend(),
		batch: table.NewBatch(),
	}
	switch {
	case path.Schema != nil || path.SortedBy != nil:
		return nil, errs.Generic(`Attributes "schema" and "sorted_by" cannot be set for dynamic output table %s`,
			path.Path)
	case b.changes:
		b.Schema = new(table.UpdateSchema())
	case modifies(modification):
		return nil, errs.Generic("miniyt does not support the schema modification %.64q", modification)
	}
	return b, nil
}

// load takes rows, outside the store's sequencer.
func (b *bulkInsert) load(rows row.Source) error { return b.batch.Load(rows, b.changes) }

// commit writes the rows at the timestamp of a session's write. It is in no master transaction.
func (b *bulkInsert) commit(s *tree.Session) error {
	return serviceOf(s).BulkInsert(s.Writer(), b.batch, b.replace)
}
