package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// defaultDatabase always exists. Until the first change creates its node, reads answer for it.
const defaultDatabase = "default"

var unbornDefault = Database{Name: defaultDatabase, Creator: "root", CreateTime: time.Unix(0, 0).UTC()}

func (c *Catalog) databases() ypath.Path { return stored.Databases(c.root) }

// databaseNode returns the stored name of a database and its node. No database has an invalid name.
func (c *Catalog) databaseNode(name string) (string, ypath.Path, error) {
	lower, err := objectName("database", name)
	if err != nil {
		return "", "", fail(ErrDatabaseNotFound, "%.64q", name)
	}
	return lower, c.databases().Child(lower), nil
}

// ListDatabasesOptions are the options of [Catalog.ListDatabases].
type ListDatabasesOptions struct {
	Paging
	// NamePattern keeps the names that contain it, in any case.
	NamePattern string
}

// ListDatabases returns a page of databases, the newest first.
func (c *Catalog) ListDatabases(ctx context.Context, options *ListDatabasesOptions) (Page[Database], error) {
	o := ptr.Value(options)
	keep := func(d Database) bool { return matches(d.Name, o.NamePattern) }
	all, err := listSummaries(ctx, c, c.databases(), keep)
	switch {
	case stored.Missing(err) && keep(unbornDefault):
		all = []Database{unbornDefault}
	case err != nil && !stored.Missing(err):
		return Page[Database]{}, classify(err)
	}
	slices.Reverse(all)
	return paginate(all, o.Paging)
}

// GetDatabase returns a database. The one named "default" always exists.
func (c *Catalog) GetDatabase(ctx context.Context, name string) (Database, error) {
	name, node, err := c.databaseNode(name)
	if err != nil {
		return Database{}, err
	}
	var s summary[Database]
	err = c.cypress.GetNode(ctx, node.Attr(summaryAttribute), &s, nil)
	switch {
	case stored.Missing(err) && name == defaultDatabase:
		return unbornDefault, nil
	case stored.Missing(err):
		return Database{}, fail(ErrDatabaseNotFound, "%q", name)
	}
	return s.Value, classify(err)
}

// CreateDatabase makes an empty database. Its name follows the rule of [Table.Name]. The catalog sets
// the creator and the time.
func (c *Catalog) CreateDatabase(ctx context.Context, d Database) error {
	name, err := objectName("database", d.Name)
	if err != nil {
		return err
	}
	if err := checkDescription("the database", d.Description); err != nil {
		return err
	}
	return c.change(ctx, func(c *Catalog, _ yt.Tx) error {
		err := c.createDatabase(ctx, name, d.Description)
		if exists(err) {
			return fail(ErrDatabaseAlreadyExist, "%q", name)
		}
		return err
	})
}

func (c *Catalog) createDatabase(ctx context.Context, name, description string) error {
	node := c.databases().Child(name)
	b, err := c.create(ctx, node, yt.NodeMap)
	if err != nil {
		return err
	}
	d := Database{Name: name, Description: description, Creator: b.Owner, CreateTime: b.Time}
	return c.cypress.SetNode(ctx, node.Attr(summaryAttribute), summary[Database]{d, b.Revision}, nil)
}

// UpdateDatabase replaces the description of the database that d names.
func (c *Catalog) UpdateDatabase(ctx context.Context, d Database) error {
	return c.changeDatabase(ctx, d.Name, func(tx yt.Tx, _ string, node ypath.Path) error {
		if err := checkDescription("the database", d.Description); err != nil {
			return err
		}
		return tx.SetNode(ctx, node.Attr(summaryAttribute)+"/value/description", d.Description, nil)
	})
}

// DeleteDatabase removes a database that has no tables, and is not "default".
func (c *Catalog) DeleteDatabase(ctx context.Context, name string) error {
	return c.changeDatabase(ctx, name, func(tx yt.Tx, name string, node ypath.Path) error {
		if name == defaultDatabase {
			return badRequest("the default database cannot be deleted")
		}
		if _, err := tx.LockNode(ctx, node, yt.LockExclusive, nil); err != nil {
			return err
		}
		var tables int
		if err := tx.GetNode(ctx, node.Attr("count"), &tables, nil); err != nil {
			return err
		}
		if tables > 0 {
			return fail(ErrDatabaseNotEmpty, "%q", name)
		}
		return tx.RemoveNode(ctx, node, nil)
	})
}

// changeDatabase is change inside a database. If fn fails and the database is missing, that is the error.
func (c *Catalog) changeDatabase(ctx context.Context, name string, fn func(tx yt.Tx, name string, node ypath.Path) error) error {
	name, node, err := c.databaseNode(name)
	if err != nil {
		return err
	}
	return c.change(ctx, func(c *Catalog, tx yt.Tx) error {
		err := fn(tx, name, node)
		if err != nil {
			if _, gone := c.GetDatabase(ctx, name); gone != nil {
				return gone
			}
		}
		return err
	})
}
