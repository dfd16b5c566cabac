package folders

import (
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/warehouse"
	"github.com/miniyt/miniyt/yt"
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
	var pending []struct {
		Table  string           `yson:",value"`
		Folder warehouse.Folder `yson:"folder,attr"`
	}
	if err := c.ListNode(ctx, r.Trash(), &pending, &yt.ListNodeOptions{Attributes: []string{"folder"}}); err != nil {
		return unlessMissing(err)
	}
	for _, p := range pending {
		above, tree, err := r.survey(ctx, c, p.Folder)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(append(above, tree), func(c claim) bool { return len(c.External) > 0 }) {
			if err := erase(p.Folder, tree.readFolders()); err != nil {
				return err
			}
		}
		if err := c.RemoveNode(ctx, r.Trash().Child(p.Table), &yt.RemoveNodeOptions{Force: true}); err != nil {
			return err
		}
	}
	return nil
}

// readFolders returns the paths beneath c that EXTERNAL tables read.
func (c *claim) readFolders() (paths []string) {
	c.walk("", func(path string, c *claim) {
		if len(c.External) > 0 {
			paths = append(paths, path)
		}
	})
	return paths
}
