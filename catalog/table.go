package catalog

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt/ypath"
)

type record stored.Record[Table]

const recordAttribute = stored.Attribute

func (r *record) usesFolder() bool { return r.Table.Type == Managed || r.Table.Type == External }

// present returns the table as callers see it.
func (c *Catalog) present(ctx context.Context, r *record) (*Table, error) {
	if r.Table.Storage != nil {
		site, err := c.files.Site(ctx)
		if err != nil {
			return nil, classify(err)
		}
		uri, err := c.files.URI(ctx, r.Folder)
		if err != nil {
			return nil, classify(err)
		}
		r.Table.Storage.LocationURI = cmp.Or(uri, r.Folder.URI(cmp.Or(site.URI, warehouse.NoURI)))
	}
	return &r.Table, nil
}

// atTable runs fn on the node of a table. If something is missing there, it says which of the
// database and the table.
func (c *Catalog) atTable(ctx context.Context, database, table string, fn func(node ypath.Path) error) error {
	_, parent, err := c.databaseNode(database)
	if err != nil {
		return err
	}
	if name, invalid := objectName("table", table); invalid == nil {
		if err := fn(parent.Child(name)); !stored.Missing(err) {
			return classify(err)
		}
	}
	if _, err := c.GetDatabase(ctx, database); err != nil {
		return err
	}
	return fail(ErrTableNotFound, "%.64q in database %q", table, database)
}

// GetTableOptions are the options of [Catalog.GetTable].
type GetTableOptions struct {
	// NeedAuthProperties asks for the credentials too, which takes the right to read them.
	NeedAuthProperties bool
}

// GetTable returns the current definition of a table.
func (c *Catalog) GetTable(ctx context.Context, database, table string, options *GetTableOptions) (*Table, error) {
	var r record
	err := c.atTable(ctx, database, table, func(node ypath.Path) error {
		err := c.cypress.GetNode(ctx, node.Attr(recordAttribute), &r, nil)
		if err == nil && ptr.Value(options).NeedAuthProperties {
			r.Table.AuthProperties, err = c.readSecrets(ctx, r.ID)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.present(ctx, &r)
}

// GetTableByVersion returns a table as it was at a version, without credentials. A version that it
// never had is [ErrTableNotFound].
func (c *Catalog) GetTableByVersion(ctx context.Context, database, table string, version int) (*Table, error) {
	var r record
	err := c.atTable(ctx, database, table, func(node ypath.Path) error {
		if version >= 0 {
			return c.cypress.GetNode(ctx, node.Child(strconv.Itoa(version)), &r, nil)
		}
		return cmp.Or(c.cypress.GetNode(ctx, node.Attr(recordAttribute), &r, nil), badRequest("version %d is negative", version))
	})
	if err != nil {
		return nil, err
	}
	return c.present(ctx, &r)
}

// ListTableVersionsOptions are the options of [Catalog.ListTableVersions].
type ListTableVersionsOptions struct {
	Paging
	// StartTime and EndTime, where not zero, bound the versions' times, inclusively.
	StartTime, EndTime time.Time
}

// ListTableVersions returns a page of a table's versions, in ascending order from 0.
func (c *Catalog) ListTableVersions(ctx context.Context, database, table string, options *ListTableVersionsOptions) (Page[TableVersion], error) {
	o := ptr.Value(options)
	var all []TableVersion
	err := c.atTable(ctx, database, table, func(node ypath.Path) (err error) {
		all, err = listSummaries(ctx, c, node, func(v TableVersion) bool {
			return !v.CreateTime.Before(o.StartTime) && (o.EndTime.IsZero() || !v.CreateTime.After(o.EndTime))
		})
		return err
	})
	if err != nil {
		return Page[TableVersion]{}, err
	}
	return paginate(all, o.Paging)
}

// ListTablesOptions are the options of [Catalog.ListTables] and [Catalog.ListTableNames].
type ListTablesOptions struct {
	Paging
	// TableTypes, if there are any, keeps the tables of these types.
	TableTypes []TableType
	// NamePattern keeps the names that contain it, in any case.
	NamePattern string
}

// ListTables returns a page of a database's tables, the newest first.
func (c *Catalog) ListTables(ctx context.Context, database string, options *ListTablesOptions) (page Page[TableSummary], err error) {
	d, err := c.GetDatabase(ctx, database)
	if err != nil {
		return page, err
	}
	o := ptr.Value(options)
	types := slices.Clone(o.TableTypes)
	for i := range types {
		if err := spell("tableTypes", &types[i], tableTypes...); err != nil {
			return page, err
		}
	}
	all, err := listSummaries(ctx, c, c.databases().Child(d.Name), func(t TableSummary) bool {
		return matches(t.Name, o.NamePattern) && (len(types) == 0 || slices.Contains(types, t.Type))
	})
	if err != nil && !stored.Missing(err) {
		return page, classify(err)
	}
	slices.Reverse(all)
	return paginate(all, o.Paging)
}

// ListTableNames is [Catalog.ListTables] with names alone.
func (c *Catalog) ListTableNames(ctx context.Context, database string, options *ListTablesOptions) (Page[string], error) {
	page, err := c.ListTables(ctx, database, options)
	names := make([]string, len(page.Items))
	for i, t := range page.Items {
		names[i] = t.Name
	}
	return Page[string]{names, page.PageNo, page.PageSize, page.TotalCount}, err
}
