package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// caller is the lake as one user sees it, perhaps in a transaction.
type caller struct {
	*Service
	user string
	tx   *yt.TransactionOptions
}

func (c caller) client(user string) *client.Client {
	return client.New(command.DriverFunc(func(ctx context.Context, cmd command.Command) error {
		if c.tx != nil {
			command.SetGroup(cmd, c.tx)
		}
		return c.host.Driver.Do(ctx, cmd)
	}), user)
}

// SplitName returns the two parts of "database.table". A bare table is in the database "default".
func SplitName(name string) (database, table string) {
	if database, table, ok := strings.Cut(name, "."); ok {
		return database, table
	}
	return "default", name
}

// table is one version of a table that can have data.
type table struct {
	stored.Record[catalog.Table]
	node         ypath.Path
	nodeID, born string

	folder storage.Folder
	fields []field.Field // with the Hive partitions last
	format tableformat.Table
	leased

	entry     register.Entry
	tentative bool     // the definition is as a transaction sees it
	closed    []string // the columns that the caller may not read
}

func (t *table) name() string {
	return strings.Replace(strings.TrimPrefix(string(t.node), tablesPrefix), "/", ".", 1)
}

// readTable reads the table at a node, or at the end of a link.
func readTable(ctx context.Context, cypress yt.CypressClient, node ypath.Path) (*table, error) {
	var found struct {
		Record *stored.Record[catalog.Table] `yson:"definition"`
		ID     string                        `yson:"id"`
		Path   ypath.Path                    `yson:"path"`
		Born   string                        `yson:"creation_time"`
	}
	options := &yt.GetNodeOptions{Attributes: []string{stored.Attribute, "id", "path", "creation_time"}}
	if err := cypress.GetNode(ctx, node.Attrs(), &found, options); err != nil {
		return nil, err
	}
	if found.Record == nil {
		return nil, yterrors.Errorf(yterrors.CodeResolveError, "Node %s holds no definition", node)
	}
	return &table{Record: *found.Record, node: found.Path, nodeID: found.ID, born: found.Born}, nil
}

// definition reads a table's record, which takes the permission to read its node.
func (c caller) definition(ctx context.Context, name string) (*table, error) {
	database, name := SplitName(name)
	node := stored.Databases(catalog.DefaultRoot).ChildKey(strings.ToLower(database)).ChildKey(strings.ToLower(name))
	cypress := c.client(c.user)
	t, err := readTable(ctx, cypress, node)
	if err != nil {
		_, reason := catalog.New(cypress).GetTable(ctx, database, name, nil)
		return nil, cmp.Or(reason, err)
	}
	return t, nil
}

// open returns a table whose data the caller may read or write, or says why not.
func (c caller) open(ctx context.Context, name string, use yt.Permission) (*table, error) {
	t, err := c.definition(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.load(ctx), c.makeFresh(ctx, t.Folder)); err != nil {
		return nil, err
	}
	if t, err = c.entered(ctx, t); err != nil {
		return nil, err
	}
	if err := c.prepare(t); err != nil {
		return nil, err
	}
	if err := c.authorize(ctx, t, use); err != nil {
		return t, err
	}
	return t, c.connect(ctx, t)
}

// entered returns a table with its entry in the register.
func (c caller) entered(ctx context.Context, t *table) (*table, error) {
	t.tentative = c.tx != nil && !guid.GUID(c.tx.TransactionID).IsZero()
	e, known := c.register.OfNode(t.nodeID)
	switch {
	case known && t.matches(e):
		t.entry = e
		return t, nil
	case t.tentative || !t.usesFolder():
		t.entry = c.draft(t)
		return t, nil
	}
	c.settling.Lock()
	defer c.settling.Unlock()
	c.followChanges(ctx)
	t, err := readTable(ctx, c.root, t.node) // the register must not go back to an older definition
	if err == nil && t.usesFolder() {
		t.entry = c.admit(ctx, t, "")
	}
	return t, err
}

// prepare finds the fields, the folder and the format of a table, or says why it has no data.
func (s *Service) prepare(t *table) (err error) {
	switch {
	case !t.usesFolder():
		return fmt.Errorf("a %s table is metadata only", t.Table.Type)
	case len(t.Table.Columns) == 0:
		return errors.New("the definition has no columns")
	}
	if t.fields, err = fieldsOf(&t.Table); err != nil {
		return err
	}
	folder, outside := s.space.Locate(t.Folder)
	t.folder = folder
	t.format, err = t.describe()
	if outside == nil {
		s.tie(t)
	}
	return cmp.Or(err, outside)
}
