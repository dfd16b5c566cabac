package folders

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// Discard records that the folder of a deleted MANAGED table is to be erased once tx, and every
// transaction around it, has committed.
func (r Records) Discard(ctx context.Context, tx yt.Tx, f warehouse.Folder, table string) error {
	_, err := tx.CreateNode(ctx, r.Trash().Child(table), yt.NodeDocument, &yt.CreateNodeOptions{Attributes: map[string]any{"folder": f}})
	return err
}

// Sweep calls erase for each committed record of Discard, and then drops the record. erase must
// spare the subfolders in keep, which EXTERNAL tables read; a folder that one reads whole is not
// passed to it at all. Sweep must run before anything is written to a MANAGED folder, since a new
// table may have taken the folder of a deleted one.
func (r Records) Sweep(ctx context.Context, c yt.CypressClient, erase func(f warehouse.Folder, keep []string) error) error {
	all, err := r.discarded(ctx, c)
	for _, d := range all {
		err = errors.Join(err, r.sweep(ctx, c, d, erase)) // one stuck folder does not hold up the rest
	}
	return err
}

type discarded struct {
	Table  string
	Folder warehouse.Folder
}

// discarded passes over a record that names no folder.
func (r Records) discarded(ctx context.Context, c yt.CypressClient) (all []discarded, _ error) {
	var nodes []struct {
		Table  string        `yson:",value"`
		Folder yson.RawValue `yson:"folder,attr"`
	}
	err := c.ListNode(ctx, r.Trash(), &nodes, &yt.ListNodeOptions{Attributes: []string{"folder"}})
	for _, node := range nodes {
		d := discarded{Table: node.Table}
		if yson.Unmarshal(node.Folder, &d.Folder) == nil {
			all = append(all, d)
		}
	}
	return all, unlessMissing(err)
}

// Discarded returns the ids of the tables that have a record of Discard.
func (r Records) Discarded(ctx context.Context, c yt.CypressClient) (tables []string, err error) {
	err = c.ListNode(ctx, r.Trash(), &tables, nil)
	return tables, unlessMissing(err)
}

// Forget drops a table's record of Discard.
func (r Records) Forget(ctx context.Context, c yt.CypressClient, table string) error {
	return c.RemoveNode(ctx, r.Trash().ChildKey(table), &yt.RemoveNodeOptions{Force: true, Recursive: true})
}

func (r Records) sweep(ctx context.Context, c yt.CypressClient, d discarded, erase func(warehouse.Folder, []string) error) error {
	above, tree, err := r.survey(ctx, c, d.Folder)
	if err == nil && !slices.ContainsFunc(append(above, tree), func(c claim) bool { return len(c.readers()) > 0 }) {
		err = erase(d.Folder, tree.readFolders())
	}
	if err != nil {
		return err
	}
	return r.Forget(ctx, c, d.Table)
}

// Pending reports whether f overlaps a folder that, as c sees it, waits to be erased.
func (r Records) Pending(ctx context.Context, c yt.CypressClient, f warehouse.Folder) (bool, error) {
	all, err := r.discarded(ctx, c)
	uri := f.URI(warehouse.NoURI) + "/"
	return slices.ContainsFunc(all, func(d discarded) bool {
		other := d.Folder.URI(warehouse.NoURI) + "/"
		return strings.HasPrefix(uri, other) || strings.HasPrefix(other, uri)
	}), err
}

// readFolders returns the paths beneath c that EXTERNAL tables read.
func (c *claim) readFolders() (paths []string) {
	c.walk("", func(path string, c *claim) {
		if len(c.readers()) > 0 {
			paths = append(paths, path)
		}
	})
	return paths
}
