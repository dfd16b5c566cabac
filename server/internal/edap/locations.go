package edap

import (
	"net/http"

	"github.com/miniyt/miniyt/catalog"
)

// location has the names that a table's storage gives to the same things.
type location struct {
	ID  string `json:"locationId"`
	URI string `json:"locationUri"`
}

func listLocations(c *catalog.Catalog, r *http.Request) (any, error) {
	all, err := c.ListLocations(r.Context())
	locations := make([]location, len(all))
	for i, l := range all {
		locations[i] = location(l)
	}
	return map[string]any{"locations": locations}, err
}

func createLocation(c *catalog.Catalog, r *http.Request) (any, error) {
	var body location
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	return nil, c.CreateLocation(r.Context(), catalog.Location(body))
}

func deleteLocation(c *catalog.Catalog, r *http.Request) (any, error) {
	return nil, c.DeleteLocation(r.Context(), r.PathValue("location"))
}
