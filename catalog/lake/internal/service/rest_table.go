package service

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
)

func (t *table) isIceberg() bool {
	return t.usesFolder() && t.Table.Storage.DataLakeType == catalog.Iceberg
}

// iceberg returns the format of an Iceberg table that has been prepared.
func (t *table) iceberg() *iceberg.Table { return t.format.(*iceberg.Table) }

// findIceberg returns the definition of a table of the REST catalog.
func (c caller) findIceberg(ctx context.Context, database, name string) (*table, error) {
	// Spark asks for db.t.files as a table of the namespace db.t, and goes on only after this error.
	noTable := failWith(command.IcebergNoTable, "there is no Iceberg table %.64q in namespace %.64q", name, database)
	if strings.Contains(database, ".") || database == "" || name == "" {
		return nil, noTable
	}
	t, err := c.definition(ctx, database+"."+name)
	if errors.Is(err, catalog.ErrTableNotFound) || errors.Is(err, catalog.ErrDatabaseNotFound) || err == nil && !t.isIceberg() {
		return nil, noTable
	}
	return t, err
}

// openWhole opens a table whose metadata the caller may see. That leads to every value in its files.
func (c caller) openWhole(ctx context.Context, database, name string, use yt.Permission) (*table, error) {
	if _, err := c.findIceberg(ctx, database, name); err != nil {
		return nil, err
	}
	if use != yt.PermissionRead {
		if _, err := c.open(ctx, database+"."+name, use); err != nil {
			return nil, err
		}
	}
	t, err := c.open(ctx, database+"."+name, yt.PermissionRead)
	switch {
	case err != nil:
		return nil, err
	case len(t.closed) > 0:
		return nil, c.deniedColumn(t.node, t.closed[0])
	case !t.isIceberg():
		return nil, failWith(command.IcebergNoTable, "%s is no longer an Iceberg table", t.name())
	}
	return t, nil
}

func (c caller) tableExists(ctx context.Context, r *request) (any, error) {
	_, err := c.findIceberg(ctx, r.Namespace, r.Table)
	return nil, err
}

// maxLoads bounds the changes of its definition that may overtake the loading of a table.
const maxLoads = 20

func (c caller) loadTable(ctx context.Context, r *request) (any, error) {
	for range maxLoads {
		t, err := c.openWhole(ctx, r.Namespace, r.Table, yt.PermissionRead)
		if err != nil {
			return nil, err
		}
		loaded, err := c.loadMetadata(t)
		switch {
		case errors.Is(err, iceberg.ErrBehind):
			err = c.catchUp(ctx, t)
		// Another catalog may be about to put its metadata in the empty folder of an EXTERNAL table.
		case err == nil && loaded.Location == "" && (t.entry.Managed || c.tally(t).Seen) && c.writable(ctx, t):
			err = c.writeDefinition(ctx, t)
		default:
			return loaded, err
		}
		if err != nil && !errors.Is(err, catalog.ErrVersionConflict) {
			return nil, err
		}
	}
	return nil, errors.New("the definition of the table keeps changing")
}

// writable reports whether the lake may write a table's metadata on its own account. That takes the
// right of whoever defined it to write to the tables whose files it reaches.
func (s *Service) writable(ctx context.Context, t *table) bool {
	definer := caller{Service: s, user: t.entry.Definer}
	forbids := func(other register.Entry) bool {
		if !guards(other, t.entry, yt.PermissionWrite) {
			return false
		}
		return definer.user == "" || definer.mayReach(ctx, other, yt.PermissionWrite, definer.user) != nil
	}
	return !t.folder.ReadOnly() && t.entry.Vouched && !slices.ContainsFunc(s.register.Overlapping(s.space.Key(t.Folder)), forbids)
}

func (s *Service) loadMetadata(t *table) (loaded *iceberg.Loaded, err error) {
	err = s.viewFolder(t, func(dir storage.Dir) error {
		if err := s.recount(t, dir); err != nil {
			return err
		}
		loaded, err = t.iceberg().Load(dir, s.host.Now())
		return err
	})
	if err == nil && loaded == nil {
		return t.iceberg().Load(nil, s.host.Now())
	}
	return loaded, err
}

// writeDefinition gives a table the metadata file that clients expect. It writes nothing that the caller chose.
func (s *Service) writeDefinition(ctx context.Context, t *table) error {
	return caller{Service: s}.fenced(ctx, t.name(), t, func(t *table) error {
		return s.inFolder(t, func(dir storage.Dir) error { return t.iceberg().Settle(dir, s.host.Now()) })
	})
}

func (c caller) renameTable(ctx context.Context, r *request) (any, error) {
	var given struct{ Source, Destination identifier }
	if err := parseBody(r, &given); err != nil {
		return nil, err
	}
	from, to := given.Source, given.Destination
	if len(from.Namespace) == 0 || to.database() == "" {
		return nil, badRequest("a rename needs a source and a destination")
	}
	if t, err := c.findIceberg(ctx, from.database(), from.Name); err == nil {
		_ = c.catchUp(ctx, t) // a table whose metadata cannot be read can be renamed
	}
	return nil, c.transact(ctx, func(in caller) error {
		t, err := in.lockIceberg(ctx, from.database(), from.Name)
		if err != nil {
			return err
		}
		if strings.EqualFold(from.database(), to.database()) {
			if strings.EqualFold(from.Name, to.Name) {
				return failWith(command.IcebergExists, "the table is already named %s", t.name())
			}
		} else if err := c.mayReadAll(ctx, t.node, c.everyColumn(t)); err != nil {
			return err // in another database it inherits other rights
		}
		t.Table.Name = to.Name
		return in.catalog().UpdateTable(ctx, from.database(), from.Name, t.Table, &catalog.UpdateTableOptions{Database: to.database()})
	})
}

// everyColumn returns the columns that the files of t may hold.
func (s *Service) everyColumn(t *table) []string {
	e, _ := s.register.OfNode(t.nodeID)
	return union(e.Columns, t.columnNames())
}

// lockIceberg returns the definition of a table that nobody else can then change or append to.
func (c caller) lockIceberg(ctx context.Context, database, name string) (*table, error) {
	t, err := c.findIceberg(ctx, database, name)
	if err != nil {
		return nil, err
	}
	_, lockErr := c.client(c.user).LockNode(ctx, t.node, yt.LockExclusive, nil)
	if t, err = c.findIceberg(ctx, database, name); err != nil {
		return nil, err
	}
	if lockErr != nil {
		return nil, lockErr
	}
	return t, c.load(ctx)
}

func (c caller) dropTable(ctx context.Context, r *request) (any, error) {
	var dropped *table
	err := c.transact(ctx, func(in caller) (err error) {
		if dropped, err = in.lockIceberg(ctx, r.Namespace, r.Table); err != nil {
			return err
		}
		switch {
		case r.Purge && dropped.Table.Type != catalog.Managed:
			return badRequest("the files of an EXTERNAL table are never erased; drop it without purgeRequested")
		case r.Purge && strings.EqualFold(dropped.Table.Properties["gc.enabled"], "false"):
			return badRequest("the property gc.enabled is false, so the files are not erased; drop the table without purgeRequested")
		case r.Purge:
			return in.catalog().DeleteTable(ctx, r.Namespace, r.Table)
		}
		return in.catalog().DetachTable(ctx, r.Namespace, r.Table)
	})
	if err != nil {
		return nil, err
	}
	if r.Purge {
		return nil, c.makeFresh(ctx, dropped.Folder)
	}
	c.disown(dropped)
	return nil, nil
}

// disown records that the files which a table has left are never to be erased as its own.
func (s *Service) disown(t *table) {
	s.settling.Lock()
	defer s.settling.Unlock()
	for _, e := range s.register.Select(func(e *register.Entry) bool { return e.Left && e.NodeID == t.nodeID }) {
		s.tidy(s.register.Edit(e.Order, func(e *register.Entry) { e.Managed = false }))
	}
}
