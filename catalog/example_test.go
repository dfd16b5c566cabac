package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
)

func Example() {
	ctx := context.Background()
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	cat := c.Catalog()

	table := catalog.Table{
		Name:    "visits",
		Type:    catalog.Managed,
		Storage: &catalog.Storage{Format: catalog.Parquet, LocationID: "main"},
		Columns: []catalog.Column{{Name: "url", Type: catalog.String}},
	}
	if err := cat.CreateTable(ctx, "default", table); err != nil {
		log.Fatal(err)
	}
	table.Name = "page_views"
	if err := cat.UpdateTable(ctx, "default", "visits", table, nil); err != nil {
		log.Fatal(err)
	}

	first, _ := cat.GetTableByVersion(ctx, "default", "page_views", 0)
	_, err = cat.GetTable(ctx, "default", "visits", nil)
	fmt.Println(first.Name, errors.Is(err, catalog.ErrTableNotFound))
	// Output: visits true
}
