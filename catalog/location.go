package catalog

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Location is a named folder that tables can lie in.
type Location struct {
	ID string
	// URI is such as "file:///srv/lake" or "bos://bucket/lake". An absolute path stands for a file URI.
	URI string
}

const (
	maxLocationID = 256
	maxPathLength = 1024
)

func (c *Catalog) locations() ypath.Path { return stored.Locations(c.root) }

func (c *Catalog) locationNode(id string) (ypath.Path, error) {
	if id == "" || len(id) > maxLocationID {
		return "", badRequest("locationId must have 1 to %d bytes", maxLocationID)
	}
	return c.locations().ChildKey(id), nil
}

// CreateLocation registers a location, which must not overlap the warehouse. Tables that already
// use its id keep their folders. To put a table there takes the permission "use" or "write" on its node.
func (c *Catalog) CreateLocation(ctx context.Context, l Location) error {
	node, err := c.locationNode(l.ID)
	if err != nil {
		return err
	}
	uri, err := locationURI(l.URI)
	if err != nil {
		return err
	}
	site, err := c.files.Site(ctx)
	if err != nil {
		return classify(err)
	}
	if w := strings.TrimSuffix(cmp.Or(site.URI, warehouse.NoURI), "/") + "/"; strings.HasPrefix(uri+"/", w) || strings.HasPrefix(w, uri+"/") {
		return badRequest("location %q overlaps the warehouse", uri)
	}
	return c.change(ctx, func(_ *Catalog, tx yt.Tx) error {
		_, err := tx.CreateNode(ctx, node, yt.NodeDocument, &yt.CreateNodeOptions{Attributes: map[string]any{"uri": uri}})
		if exists(err) {
			return fail(ErrLocationAlreadyExist, "%q", l.ID)
		}
		return err
	})
}

// locationURI returns the one spelling of a folder's address, so that overlaps show in the text.
func locationURI(given string) (string, error) {
	if filepath.IsAbs(given) {
		given = "file://" + path.Join("/", filepath.ToSlash(given))
	}
	scheme, rest, ok := strings.Cut(given, "://")
	host, folder, _ := strings.Cut(rest, "/")
	if u, err := url.Parse(scheme + "://" + host); !ok || err != nil || u.Scheme == "" || u.User != nil || len(given) > maxPathLength {
		return "", badRequest("a location must be an absolute path, or a URI with no credentials, of at most %d bytes", maxPathLength)
	}
	return strings.ToLower(scheme) + "://" + host + strings.TrimSuffix(path.Join("/", folder), "/"), nil
}

// ListLocations returns the registered locations, by id.
func (c *Catalog) ListLocations(ctx context.Context) ([]Location, error) {
	var nodes map[string]struct {
		URI   any `yson:"uri,attr"`
		Value any `yson:",value"`
	}
	if err := c.cypress.GetNode(ctx, c.locations(), &nodes, &yt.GetNodeOptions{Attributes: []string{"uri"}}); err != nil && !stored.Missing(err) {
		return nil, classify(err)
	}
	var all []Location
	for _, id := range slices.Sorted(maps.Keys(nodes)) {
		if uri, sound := nodes[id].URI.(string); sound {
			all = append(all, Location{id, uri})
		}
	}
	return all, nil
}

// DeleteLocation forgets a location. Its files stay, and its tables keep their folders.
func (c *Catalog) DeleteLocation(ctx context.Context, id string) error {
	node, err := c.locationNode(id)
	if err != nil {
		return err
	}
	return c.change(ctx, func(_ *Catalog, tx yt.Tx) error {
		err := tx.RemoveNode(ctx, node, nil)
		if stored.Missing(err) {
			return fail(ErrLocationNotFound, "%q", id)
		}
		return err
	})
}
