package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
)

// A new table is defined in a transaction, like any other, so it gets a folder only by the rights that
// any other needs. Its metadata is written before the transaction commits, so a crash between the two
// leaves a file, and no table.

func (c caller) createTable(ctx context.Context, r *request) (any, error) {
	given, draft, err := iceberg.ParseCreation(ctx, []byte(r.Body), c.host.Now())
	if err != nil {
		return nil, err
	}
	n, err := c.namespace(ctx, r.Namespace)
	if err != nil {
		return nil, err
	}
	// Nothing holds the folder of a staged table while its client writes there, so no other may come by its name.
	unique := strings.ToLower(given.Name + "_" + rand.Text()[:8])
	location := given.Location
	if home := n.Properties[locationProperty]; location == "" && home != "" {
		location = strings.TrimRight(home, "/") + "/" + unique
	}
	blank, _, err := c.placed(ctx, r.Namespace, given.Name, location)
	if err != nil {
		return nil, err
	}
	if !given.Staged {
		return c.create(ctx, r.Namespace, blank, draft)
	}
	blank.Storage.RelativePath = cmp.Or(blank.Storage.RelativePath, unique)
	outline, err := draft.Outline()
	if err != nil {
		return nil, err
	}
	var loaded *iceberg.Loaded
	err = c.rehearse(ctx, r.Namespace, outlined(&table{Record: record{Table: blank}}, outline), func(t *table) (err error) {
		if err := t.folder.View(t.iceberg().CheckVacant); err != nil {
			return err
		}
		loaded, err = draft.Preview(t.iceberg())
		return err
	})
	return loaded, err
}

func (c caller) createByCommit(ctx context.Context, r *request, commit *iceberg.Request) (any, error) {
	exists := failWith(command.IcebergCommitFailed, "table %.64q already exists in namespace %.64q", r.Table, r.Namespace)
	if _, err := c.findIceberg(ctx, r.Namespace, r.Table); err == nil {
		return nil, exists
	}
	draft, err := iceberg.NewDraft(ctx, commit, c.host.Now())
	if err != nil {
		return nil, err
	}
	blank, _, err := c.placed(ctx, r.Namespace, r.Table, draft.Location())
	if err != nil {
		return nil, err
	}
	loaded, err := c.create(ctx, r.Namespace, blank, draft)
	if errors.Is(err, catalog.ErrTableAlreadyExist) {
		return nil, exists
	}
	return loaded, err
}

func (c caller) registerTable(ctx context.Context, r *request) (any, error) {
	var given struct {
		Name      string `json:"name"`
		File      string `json:"metadata-location"`
		Overwrite bool   `json:"overwrite"`
	}
	if err := parseBody(r, &given); err != nil {
		return nil, err
	}
	location, base, found := cutLast(given.File, "/metadata/")
	switch {
	case given.Overwrite:
		return nil, badRequest("overwrite is not supported; drop the table first")
	case !found || location == "" || base != path.Base(base) || !strings.Contains(base, ".metadata.json"):
		return nil, badRequest("metadata-location must be LOCATION/metadata/NAME.metadata.json")
	}
	blank, atHome, err := c.placed(ctx, r.Namespace, given.Name, location)
	if err != nil {
		return nil, err
	}
	if !atHome {
		blank.Type = catalog.External
	}
	// The file is read only once the caller is known to have the right to a table in its folder.
	stub := blank
	stub.Columns = []catalog.Column{{Name: "unknown", Type: catalog.Int}}
	var draft *iceberg.Draft
	err = c.rehearse(ctx, r.Namespace, stub, func(t *table) (err error) {
		draft, err = c.adopt(ctx, t, "metadata/"+base)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.create(ctx, r.Namespace, blank, draft)
}

func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+len(separator):], true
}

func (s *Service) adopt(ctx context.Context, t *table, file string) (draft *iceberg.Draft, err error) {
	var owner string
	err = t.folder.View(func(dir storage.Dir) (err error) {
		draft, owner, err = iceberg.Adopt(ctx, dir, file, s.host.Now())
		return err
	})
	if err != nil {
		return nil, err
	}
	if draft == nil {
		return nil, badRequest("there is no folder %s", t.folder.URI())
	}
	for _, e := range s.register.Select(func(e *register.Entry) bool { return e.Table == owner && e.Folder == t.Folder }) {
		if !s.gone(ctx, e) {
			return nil, failWith(command.IcebergExists, "the folder holds the metadata of table %s", e.Node)
		}
	}
	return draft, nil
}

// placed returns the definition, with no columns, of a MANAGED table at a location, or at the usual one
// if that is "". atHome says that the location is in the warehouse.
func (c caller) placed(ctx context.Context, database, name, location string) (_ catalog.Table, atHome bool, _ error) {
	where := &catalog.Storage{Format: catalog.Parquet, DataLakeType: catalog.Iceberg, LocationID: "warehouse"}
	t := catalog.Table{Name: name, Type: catalog.Managed, Storage: where}
	d, err := c.catalog().GetDatabase(ctx, database)
	if err != nil {
		return t, false, err
	}
	registered, err := catalog.New(c.client("")).ListLocations(ctx)
	if err != nil {
		return t, false, err
	}
	// Only an id that is not registered means the warehouse.
	for slices.ContainsFunc(registered, func(l catalog.Location) bool { return l.ID == where.LocationID }) {
		where.LocationID += "_"
	}
	if location == "" {
		return t, true, nil
	}
	location = strings.TrimRight(location, "/")
	site := c.space.Site()
	home := warehouse.Folder{Root: site.Home, Path: d.Name}.URI(site.URI)
	if where.RelativePath, atHome = storage.NameIn(home, location); atHome {
		return t, true, nil
	}
	where.RelativePath = ""
	for _, l := range registered {
		below, inside := storage.NameIn(l.URI, location)
		if inside && below != "." && (where.RelativePath == "" || len(below) < len(where.RelativePath)) {
			where.LocationID, where.RelativePath = l.ID, below
		}
	}
	if where.RelativePath == "" {
		return t, false, badRequest("%.256q lies neither in %s nor in a registered location", location, home)
	}
	return t, false, nil
}

// define creates a table in the caller's transaction, and opens it for a client that reads and writes its files.
func (c caller) define(ctx context.Context, database string, defined catalog.Table) (*table, error) {
	if err := c.catalog(warehouse.WithFiles(placer{caller: c})).CreateTable(ctx, database, defined); err != nil {
		return nil, err
	}
	t, err := c.openWhole(ctx, database, defined.Name, yt.PermissionWrite)
	switch {
	case err != nil && kindOf(err) == command.IcebergServiceFailure:
		return nil, badRequest("%w", err) // as for a location that the server has not been given
	case err == nil && t.folder.ReadOnly():
		return nil, storage.ErrForeign
	}
	return t, err
}

var errRehearsed = errors.New("the table was only tried")

// rehearse gives fn a table as it would be, and stores nothing.
func (c caller) rehearse(ctx context.Context, database string, defined catalog.Table, fn func(*table) error) error {
	err := c.transact(ctx, func(in caller) error {
		t, err := in.define(ctx, database, defined)
		if err != nil {
			return err
		}
		return cmp.Or(fn(t), errRehearsed)
	})
	if errors.Is(err, errRehearsed) {
		return nil
	}
	return err
}

func (c caller) create(ctx context.Context, database string, blank catalog.Table, draft *iceberg.Draft) (loaded *iceberg.Loaded, _ error) {
	outline, err := draft.Outline()
	if err != nil {
		return nil, err
	}
	err = c.transact(ctx, func(in caller) error {
		t, err := in.define(ctx, database, outlined(&table{Record: record{Table: blank}}, outline))
		if err != nil {
			return err
		}
		if _, err := draft.Preview(t.iceberg()); err != nil { // so that a refusal makes no folder
			return err
		}
		return c.alone(t, func(dir storage.Dir) (err error) {
			loaded, err = draft.Publish(t.iceberg(), dir)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	// From now on the loss of its metadata is noticed.
	if t, err := c.open(ctx, database+"."+blank.Name, yt.PermissionRead); err == nil {
		_ = c.verify(t)
	}
	return loaded, nil
}
