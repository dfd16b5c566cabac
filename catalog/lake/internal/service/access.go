package service

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func (c caller) superuser() bool { return c.host.Superuser(c.user) }

func (c caller) denied(format string, args ...any) error {
	cause := yterrors.Errorf(yterrors.CodeAuthorizationError, "Access denied for user %q: "+format, append([]any{c.user}, args...)...)
	return &catalog.Error{Code: catalog.ErrAccessDenied, Cause: cause}
}

// authorize checks a permission on t, and on each table whose files t reaches: or else whoever may
// define a table could point it at another's folder. For a read it finds the columns that are closed.
func (c caller) authorize(ctx context.Context, t *table, use yt.Permission) error {
	if c.superuser() {
		return nil
	}
	closed, err := c.check(ctx, t.node, use, union(t.entry.Columns, t.columnNames()))
	if err != nil {
		return err
	}
	if len(closed) > 0 && t.entry.Shape != t.digest() {
		return c.denied("%s has closed columns, and was last changed by one who may not read them", t.node)
	}
	t.closed = closed
	if !t.entry.Vouched {
		if err := c.mayUseLocation(ctx, t); err != nil {
			return err
		}
	}
	for _, other := range c.register.Overlapping(c.space.Key(t.Folder)) {
		if guards(other, t.entry, use) {
			if err := c.mayReach(ctx, other, use, t.entry.Definer); err != nil {
				return err
			}
		}
	}
	return nil
}

// guards reports whether a use of e takes the same permission on other, whose folder overlaps. The
// earlier table guards the later. The later guards the earlier only if its definer had that in hand,
// or else anybody could shut a table by pointing another at it.
func guards(other, e register.Entry, use yt.Permission) bool {
	switch {
	case other.Order == e.Order:
		return false
	case other.Vouched != e.Vouched:
		return other.Vouched
	case e.Order == 0 || other.Order < e.Order:
		return true
	}
	return other.Senior && (other.Managed || use == yt.PermissionRead)
}

// mayReach checks a use of the files of e that does not go through its table, but through one that
// definer made, if any.
func (c caller) mayReach(ctx context.Context, e register.Entry, use yt.Permission, definer string) error {
	committed := caller{Service: c.Service, user: c.user}
	switch {
	case !c.gone(ctx, e) && use == yt.PermissionRead:
		return committed.mayReadAll(ctx, e.Node, e.Columns)
	case !c.gone(ctx, e):
		return committed.permitted(ctx, e.Node, use)
	case c.inherits(c.user, e) || c.inherits(definer, e) || c.tidy(e):
		return nil
	}
	return c.denied("the folder holds files that table %s left", e.Node)
}

// inherits reports whether the files that a table left are this user's.
func (s *Service) inherits(user string, e register.Entry) bool {
	return user != "" && (user == e.Definer || s.host.Superuser(user))
}

// check returns those of the columns that a read may not have.
func (c caller) check(ctx context.Context, node ypath.Path, use yt.Permission, columns []string) (closed []string, _ error) {
	if c.superuser() {
		return nil, nil
	}
	verdict, err := c.client("").CheckPermission(ctx, c.user, use, node, &yt.CheckPermissionOptions{Columns: columns})
	if err != nil {
		return nil, err
	}
	if verdict.Action != yt.ActionAllow {
		return nil, c.denied("%q permission for node %s is not allowed", use, node)
	}
	for i, column := range verdict.Columns {
		if column.Action != yt.ActionAllow {
			closed = append(closed, columns[i])
		}
	}
	return closed, nil
}

func (c caller) permitted(ctx context.Context, node ypath.Path, use yt.Permission) error {
	_, err := c.check(ctx, node, use, nil)
	return err
}

func (c caller) mayReadAll(ctx context.Context, node ypath.Path, columns []string) error {
	closed, err := c.check(ctx, node, yt.PermissionRead, columns)
	if len(closed) > 0 {
		return c.deniedColumn(node, closed[0])
	}
	return err
}

func (c caller) deniedColumn(node ypath.Path, column string) error {
	return c.denied("\"read\" permission for column %q of node %s is not allowed", column, node)
}

// databaseOf returns the node of the database in whose part of a warehouse a folder lies, or "".
func (s *Service) databaseOf(f warehouse.Folder) ypath.Path {
	if !s.space.IsWarehouse(f.Root) {
		return ""
	}
	database, _, _ := strings.Cut(path.Clean(f.Path), "/")
	return stored.Databases(catalog.DefaultRoot).ChildKey(database)
}

// atHome reports whether a table lies in its own database's part of a warehouse, which takes no right.
func (s *Service) atHome(t *table) bool {
	database := s.databaseOf(t.Folder)
	return database != "" && strings.HasPrefix(string(t.node), string(database)+"/")
}

// mayUseLocation checks the right to put a table where t lies. That is a right on every registered
// location that the folder overlaps, since anybody who may register one could name another's again.
func (c caller) mayUseLocation(ctx context.Context, t *table) error {
	if c.superuser() || c.atHome(t) {
		return nil
	}
	if database := c.databaseOf(t.Folder); database != "" {
		return c.permitted(ctx, database, yt.PermissionWrite)
	}
	key, registered := c.space.Key(t.Folder), false
	err := c.eachLocation(ctx, key, func(node ypath.Path, locationKey string) error {
		registered = registered || strings.HasPrefix(key, locationKey)
		return cmp.Or(c.permitted(ctx, node, yt.PermissionRead), c.mayUse(ctx, node))
	})
	if err == nil && !registered {
		return c.denied("%s lies in no registered location", t.Folder.URI(""))
	}
	return err
}

// mayUse lets whoever may change a location use it too, unless an entry denies the use.
func (c caller) mayUse(ctx context.Context, location ypath.Path) error {
	verdict, err := c.client("").CheckPermission(ctx, c.user, yt.PermissionUse, location, nil)
	if err != nil || verdict.Action == yt.ActionAllow {
		return err
	}
	if verdict.SubjectName == nil && c.permitted(ctx, location, yt.PermissionWrite) == nil {
		return nil
	}
	return c.denied("\"use\" permission for location %s is not allowed", location)
}

// eachLocation visits the registered locations that overlap the folder with this key.
func (c caller) eachLocation(ctx context.Context, key string, visit func(node ypath.Path, key string) error) error {
	locations, err := catalog.New(c.client("")).ListLocations(ctx)
	if err != nil {
		return err
	}
	for _, l := range locations {
		other := c.space.Key(warehouse.Folder{Root: l.URI})
		if !strings.HasPrefix(key, other) && !strings.HasPrefix(other, key) {
			continue
		}
		if err := visit(stored.Locations(catalog.DefaultRoot).ChildKey(l.ID), other); err != nil {
			return err
		}
	}
	return nil
}

// mayReadLoose checks a query's read of a file or a folder by its path, which must not open what a
// table or a location around it keeps closed.
func (c caller) mayReadLoose(ctx context.Context, file warehouse.Folder) error {
	if c.superuser() {
		return nil
	}
	if err := c.load(ctx); err != nil {
		return err
	}
	key := c.space.Key(file)
	for _, e := range c.register.Overlapping(key) {
		if e.Vouched && strings.HasPrefix(key, c.space.Key(e.Folder)) {
			if err := c.mayReach(ctx, e, yt.PermissionRead, ""); err != nil {
				return err
			}
		}
	}
	return c.eachLocation(ctx, key, func(node ypath.Path, locationKey string) error {
		if !strings.HasPrefix(key, locationKey) {
			return nil
		}
		return c.permitted(ctx, node, yt.PermissionRead)
	})
}
