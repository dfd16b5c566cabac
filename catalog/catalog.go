// Package catalog is a table catalog with the API of Baidu's EDAP: databases, tables with their
// history of versions, and the locations of their files.
//
// Its metadata is plain Cypress nodes, reached through any client, so it is transactional, durable
// and under access control, in this process or on a real cluster. Package lake adds the data.
package catalog

import (
	"context"
	"time"

	"github.com/miniyt/miniyt/catalog/internal/folders"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// DefaultRoot is the node that holds a catalog, unless [Root] names another.
const DefaultRoot ypath.Path = "//home/catalog"

// Catalog is a handle on the catalog of a cluster. It is safe for concurrent use.
type Catalog struct {
	cypress cypress
	root    ypath.Path
	folders folders.Records
	files   warehouse.Files
}

// cypress is what a client and a transaction have in common.
type cypress interface {
	yt.CypressClient
	BeginTx(ctx context.Context, options *yt.StartTxOptions) (yt.Tx, error)
}

// Option is a setting of [New].
type Option interface {
	option
}

type option = warehouse.Option

// Root keeps the catalog under another node. The first change creates it, which takes the
// administer permission on its parent.
func Root(path ypath.Path) Option {
	return warehouse.OptionFunc(func(s *warehouse.Settings) { s.Root = string(path) })
}

// New returns the catalog that c can reach, acting as the user of c. It sends no request. It keeps
// metadata only: the catalog that knows of an instance's files is that of its client's Catalog method.
func New(c yt.Client, options ...Option) *Catalog {
	settings := warehouse.Settings{Root: string(DefaultRoot)}
	for _, o := range options {
		settings.Apply(o)
	}
	root := ypath.Path(settings.Root)
	if settings.Files == nil {
		settings.Files = warehouse.NoFiles{}
	}
	return &Catalog{cypress: c, root: root, folders: folders.Of(root), files: settings.Files}
}

// In returns the same catalog inside a master transaction. Its changes show, and the files of
// the tables that it deletes are erased, once the topmost transaction commits.
func (c *Catalog) In(tx yt.Tx) *Catalog {
	inside := *c
	inside.cypress = tx
	return &inside
}

// change runs fn in a transaction of its own, and again for as long as it meets another's lock.
// inside is the catalog in that transaction.
func (c *Catalog) change(ctx context.Context, fn func(inside *Catalog, tx yt.Tx) error) error {
	return classify(stored.Patiently(ctx, func() error {
		if err := c.furnish(ctx); err != nil {
			return err
		}
		return c.transact(ctx, fn)
	}))
}

func (c *Catalog) transact(ctx context.Context, fn func(inside *Catalog, tx yt.Tx) error) error {
	tx, err := c.cypress.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Abort() }() // after a commit there is nothing left to abort
	if err := fn(c.In(tx), tx); err != nil {
		return err
	}
	return tx.Commit()
}

// furnish creates the catalog's nodes, all at once, unless they exist.
func (c *Catalog) furnish(ctx context.Context) error {
	if ready, err := c.cypress.NodeExists(ctx, c.databases(), nil); err != nil || ready {
		return err
	}
	err := c.transact(ctx, func(inside *Catalog, tx yt.Tx) error {
		for _, node := range append(c.folders.Nodes(), c.databases(), c.locations()) {
			if _, err := tx.CreateNode(ctx, node, yt.NodeMap, &yt.CreateNodeOptions{Recursive: true}); err != nil {
				return err
			}
		}
		if _, err := tx.CreateNode(ctx, c.secrets(), yt.NodeMap, &yt.CreateNodeOptions{Attributes: secretsAttributes}); err != nil {
			return err
		}
		return inside.createDatabase(ctx, defaultDatabase, "")
	})
	if exists(err) { // another caller was first
		return nil
	}
	return err
}

// birth is what Cypress knows of a new node. The cluster's word on who and when holds for every
// client, whatever its own clock says.
type birth struct {
	Owner    string    `yson:"owner"`
	Time     time.Time `yson:"creation_time"`
	Revision uint64    `yson:"revision"`
}

// create makes a node and returns its birth, to the second.
func (c *Catalog) create(ctx context.Context, path ypath.Path, typ yt.NodeType) (b birth, err error) {
	if _, err = c.cypress.CreateNode(ctx, path, typ, nil); err != nil {
		return b, err
	}
	err = c.cypress.GetNode(ctx, path.Attrs(), &b, &yt.GetNodeOptions{Attributes: []string{"owner", "creation_time", "revision"}})
	b.Time = b.Time.UTC().Truncate(time.Second)
	return b, err
}
