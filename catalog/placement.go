package catalog

import (
	"context"
	"errors"
	"path"
	"strconv"

	"github.com/miniyt/miniyt/catalog/internal/folders"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// maxSuffix bounds the search for a free default path, which finds none inside a MANAGED folder.
const maxSuffix = 1000

// place gives a table its folder, and records the claim.
func (c *Catalog) place(ctx context.Context, tx yt.Tx, database string, r *record) error {
	s := r.Table.Storage
	if s == nil {
		return nil
	}
	base, err := c.locate(ctx, database, s.LocationID)
	if err != nil {
		return err
	}
	if s.RelativePath == "" {
		if s.RelativePath, err = c.freePath(ctx, base, r.Table); err != nil {
			return err
		}
	}
	r.Folder = below(base, s.RelativePath)
	if !r.usesFolder() {
		return nil
	}
	err = c.folders.Claim(ctx, tx, r.Folder, r.ID, r.Table.Type == Managed)
	if errors.Is(err, folders.ErrOverlap) {
		return badRequest("relativePath %q: %v", s.RelativePath, err)
	}
	return err
}

// vacate undoes place.
func (c *Catalog) vacate(ctx context.Context, tx yt.Tx, r *record) error {
	if !r.usesFolder() {
		return nil
	}
	return c.folders.Release(ctx, tx, r.Folder, r.ID, r.Table.Type == Managed)
}

func (c *Catalog) locate(ctx context.Context, database, locationID string) (base warehouse.Folder, err error) {
	if node, unregistrable := c.locationNode(locationID); unregistrable == nil {
		if err := c.cypress.GetNode(ctx, node.Attr("uri"), &base.Root, nil); !stored.Missing(err) {
			return base, err
		}
	}
	site, err := c.files.Site(ctx)
	return warehouse.Folder{Root: site.Home, Path: database}, err
}

// freePath returns the table's name, with a numeric suffix if a MANAGED table would collide there.
func (c *Catalog) freePath(ctx context.Context, base warehouse.Folder, t Table) (string, error) {
	for n := 0; t.Type == Managed && n <= maxSuffix; n++ {
		candidate := t.Name
		if n > 0 {
			candidate += "_" + strconv.Itoa(n)
		}
		if free, err := c.unused(ctx, below(base, candidate)); free || err != nil {
			return candidate, err
		}
	}
	return t.Name, nil
}

// unused reports whether a MANAGED table may take a folder unasked. Files that are there, such as a
// deleted EXTERNAL table's, would become its rows and be erased with it.
func (c *Catalog) unused(ctx context.Context, f warehouse.Folder) (bool, error) {
	if free, err := c.folders.Free(ctx, c.cypress, f); !free || err != nil {
		return false, err
	}
	if doomed, err := c.folders.Pending(ctx, c.cypress, f); doomed || err != nil {
		return doomed, err
	}
	// A folder that cannot be listed is no reason to refuse a definition: its first use reports that.
	// But one whose server is down may be listed by then.
	has, err := c.files.HasData(ctx, f)
	if errors.Is(err, yterrors.CodeUnavailable) {
		return false, err
	}
	return !has, nil
}

func below(base warehouse.Folder, relativePath string) warehouse.Folder {
	return warehouse.Folder{Root: base.Root, Path: path.Join(base.Path, relativePath)}
}
