package miniyt

import "github.com/miniyt/miniyt/catalog"

func (h *handle) Catalog() *catalog.Catalog { return catalog.New(h) }
