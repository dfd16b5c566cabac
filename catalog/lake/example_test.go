package lake_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
)

func Example() {
	ctx := context.Background()
	c, err := miniyt.Open(lake.Enable())
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	err = c.Catalog().CreateTable(ctx, "default", catalog.Table{
		Name:       "visits",
		Type:       catalog.Managed,
		Storage:    &catalog.Storage{Format: catalog.Parquet, LocationID: "main"},
		Columns:    []catalog.Column{{Name: "url", Type: catalog.String}},
		Partitions: []catalog.Partition{{Name: "city", Type: catalog.String}},
	})
	if err != nil {
		log.Fatal(err)
	}
	type visit struct {
		URL  string `yson:"url"`
		City string `yson:"city"`
	}
	if _, err := lake.Append(ctx, c, "visits", slices.Values([]visit{{"/", "Oslo"}, {"/about", "Rome"}})); err != nil {
		log.Fatal(err)
	}
	for v, err := range lake.Scan[visit](ctx, c, "visits", &lake.ScanOptions{Where: map[string]any{"city": "Rome"}}) {
		fmt.Println(v, err)
	}
	// Output: {/about Rome} <nil>
}
