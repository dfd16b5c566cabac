package table

import (
	"cmp"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// bulkInsert is an operation's write to a sorted dynamic table. Plan it, load its rows, commit it and close it.
type bulkInsert struct {
	// Schema is that of the rows to load, which must be sorted by its unique key.
	Schema *schema.Schema

	*dynamic.Bulk
	changes   bool
	atomicity yt.Atomicity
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
		Schema: table.Schema(), changes: modification == "unversioned_update", atomicity: table.Settings.Atomicity,
		Bulk: serviceOf(t.Session).NewBulk(table, !path.IsAppend()),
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
